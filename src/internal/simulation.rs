//! Driving a simulation in slices, looking into it, and the viewer's tools.

use std::sync::Arc;

use glam::DVec2;

use crate::backend::{Change, Costs, OpenBackend, Pace, Query, gpu::GpuStepper};
use crate::dynamics::Burst;
use crate::dynamics::edit::{Brush, Edit, Edits};
use crate::model::{self, Body, Model};
use crate::scene::{ALWAYS, Emitter, Material, Place, Region};
use crate::setup::{Setup, newcomers};
use crate::state::{control::Control, masses::Bounds};
use crate::{Ball, BallState, BodyState, Result, Scene, Simulation, Snapshot};

#[doc(hidden)]
impl OpenBackend {
    pub fn start(&self, scene: &Scene) -> Result<Simulation> {
        let mut simulation = Simulation::start(scene, self)?;
        let is_cold = |stepper: &&mut GpuStepper| stepper.gpu().compiles_in_background;
        simulation.stepper.as_gpu().filter(is_cold).map_or(Ok(()), GpuStepper::warm_up).map(|()| simulation)
    }
}

#[doc(hidden)]
impl Simulation {
    /// Goes on from where it is, on another backend or device.
    pub fn move_to(&mut self, backend: &OpenBackend) -> Result<()> {
        let mut state = self.state()?;
        state.restore_sizes(&self.model);
        self.stepper = backend.stepper(&self.model, &state)?;
        self.adapter = backend.gpu().map(|gpu| gpu.device.adapter_info());
        Ok(())
    }

    /// A copy that goes on from the same numbers on the reference.
    pub fn copy_to_reference(&mut self) -> Result<Self> {
        let (state, control) = (self.state()?, self.control.clone());
        let setup = Setup {
            notes: self.notes.clone(),
            state,
            model: self.model.clone(),
            time: self.time,
            control,
            warnings: Vec::new(),
        };
        Self::from_setup(&self.scene, setup, &OpenBackend::Reference)
    }

    /// Steps up to a time but not past the `last` step, and waits. Returns whether it has reached the time. `progress` is
    /// called now and then, and may stop the run.
    pub fn drive(&mut self, time: f64, last: u64, mut progress: impl FnMut(&Self) -> Result<()>) -> Result<bool> {
        let is_reached = self.queue_to(time, last, &mut progress)?;
        while progress(self).map(|()| self.pending_steps() > 0)? {
            self.stepper.work(Pace::Slice)?;
        }
        Ok(is_reached)
    }

    /// Gives up the steps that are not yet begun.
    pub fn cancel(&mut self) -> Result<()> {
        let dropped = self.stepper.cancel();
        if dropped > 0 {
            self.steps -= dropped;
            (self.time, self.ids) = (self.model.time_at(self.steps), self.stepper.state()?.ids);
        }
        Ok(())
    }

    /// Whether the GPU's work is held back while shaders compile. Waiting for it would hold up a window.
    pub fn awaits_shaders(&mut self) -> Result<bool> {
        self.flush().map(|()| self.stepper.as_gpu().is_some_and(|stepper| stepper.awaits_shaders()))
    }

    /// Times a GPU's stages from now on, for [`Simulation::costs`].
    pub fn start_timer(&mut self) -> Result<()> {
        self.stepper.as_gpu().map_or(Ok(()), GpuStepper::start_timer)
    }

    pub fn costs(&self) -> Costs {
        self.stepper.costs()
    }

    pub fn time_at(&self, step: u64) -> f64 {
        self.model.time_at(step)
    }

    pub fn steps_until(&self, time: f64) -> u64 {
        self.step_at(time).saturating_sub(self.steps)
    }

    pub fn overview(&self) -> Overview {
        let Model { space, top_speed, law, ref stats, .. } = *self.model;
        let (has_creep, takes_newcomers) = (law.creep_rate > 0.0, stats.newcomers.is_some());
        Overview {
            radii: [space.smallest_radius, space.largest_radius],
            top_speed,
            adapts: self.control.is_some(),
            has_creep,
            takes_newcomers,
        }
    }

    /// Whether rows are means. A checkpoint keeps that.
    pub fn is_averaging(&self) -> bool {
        self.notes.mean.is_some()
    }

    /// The indices among the scene's materials of those that balls have.
    pub fn ball_materials(&self) -> Vec<usize> {
        self.model.stats.materials.iter().map(|&index| index.into()).collect()
    }

    pub fn material_of(&self, ball: &BallState) -> &Material {
        &self.model.materials[usize::from(ball.material)]
    }

    /// The shortest way from one point to another, which may lead over a periodic edge.
    pub fn offset(&self, from: DVec2, to: DVec2) -> DVec2 {
        self.model.space.offset(from, to)
    }

    /// The state after the last whole step, which is what is drawn.
    pub fn drawn_snapshot(&mut self) -> Result<Snapshot> {
        Ok(Snapshot::new(self.model.clone(), self.state()?, self.time_at(self.steps)))
    }

    /// The body that a ball is a part of, as it was at the same moment.
    pub fn body_of(&self, ball: &BallState) -> Option<BodyState> {
        let body = &self.bodies[self.bodies.binary_search_by_key(&ball.body?, |body| body.number).ok()?];
        let shape = self.model.shape(body);
        let arm =
            DVec2::from_angle(ball.angle).rotate(shape.parts.get(ball.id.checked_sub(body.first_id)? as usize)?.offset);
        let (position, velocity) =
            (ball.position - self.model.space.origin - arm, ball.velocity - ball.spin * arm.perp());
        Some(BodyState::of(&Body { position, velocity, angle: ball.angle, spin: ball.spin, ..*body }, &self.model))
    }

    /// Turns a motor's spin round, if there is a pin of this name that has one.
    pub fn reverse_motor(&mut self, name: &str) -> Result<()> {
        let machine = &self.model.machine;
        match machine.joint_names.get(name).map(|&index| machine.joints[index].kind) {
            Some(model::JointKind::Pin {
                motor: Some(crate::scene::Motor { spin, max_torque: Some(torque) }), ..
            }) => self.set_motor(name, -spin, torque),
            _ => Ok(()),
        }
    }

    /// Asks for the energies, with no wait.
    pub fn request_energies(&mut self) -> Result<()> {
        self.ask(Query::Measure)
    }

    /// The energies that have come back, with their time: kinetic, rotational, potential and elastic. Then each sensor's count.
    pub fn take_energies(&mut self) -> Option<(f64, [f64; 4], Vec<i64>)> {
        let reading = self.stepper.readback().reading.take()?;
        Some((self.time_at(reading.step), reading.energy, reading.sensors.iter().map(|amount| amount.count).collect()))
    }

    /// Like [`Simulation::pick`], but if no ball covers the point, one within some `slack` of it will do.
    pub fn pick_within(&mut self, point: DVec2, slack: f64) -> Result<()> {
        self.ask(Query::Pick { point: point - self.model.space.origin, slack })
    }

    /// Takes on the setting of a scene that was made from its own.
    pub fn set_scene(&mut self, scene: Scene) -> Result<()> {
        self.change_setting(|_| Ok(scene))
    }

    /// Like [`Simulation::set_motion`], but on a floor the ball rolls on with no slip.
    pub fn set_rolling(&mut self, id: u32, velocity: DVec2, spin: f64) -> Result<()> {
        self.edit(id, Edit::Launch { velocity, spin, rolls: true })
    }

    /// Whether a ball, with its body, could be put at a point and overlap nothing there.
    pub fn fits_at(&mut self, id: u32, target: DVec2) -> Result<bool> {
        let (state, space, world) = (self.state()?, self.model.space, self.scene.world.region);
        let Some(held) = state.index_of(id).map(|index| &state.balls[index]) else { return Ok(false) };
        let (shift, walls) = (target - space.origin - held.position, state.walls(&self.model));
        let moves = |ball: &&model::Ball| ball.id == id || (held.body.is_some() && ball.body == held.body);
        Ok(state.balls.iter().filter(moves).all(|ball| {
            let point = ball.position + shift;
            let mut others = state.balls.iter().filter(|other| !moves(other));
            let touches = others.any(|it| space.offset(point, it.position).length() < ball.radius + it.radius);
            world.contains(space.origin + point) && !touches && !walls.is_within(point, ball.radius)
        }))
    }

    /// Applies a brush whose point is in the scene's coordinates.
    pub fn brush(&mut self, brush: Brush) -> Result<()> {
        // Far outside the world, a point would not fit in fixed point.
        let size = self.model.space.size;
        let point = (brush.point - self.model.space.origin).clamp(-100.0 * size, 100.0 * size);
        self.announce(|control, _| {
            control.expect_stroke(brush.stroke);
            true
        })?;
        self.flush()?;
        self.stepper.change(Change::Edit(Arc::new(Edits::Brush(Brush { point, ..brush }))))
    }

    /// Emits up to so many balls like the smallest in the scene, where a square about a point has room.
    pub fn pour(&mut self, center: DVec2, half_side: f64, velocity: DVec2, count: u64) -> Result<()> {
        let (space, world) = (self.model.space, self.scene.world.region);
        let radii = [space.smallest_radius, space.largest_radius.min(1.25 * space.smallest_radius)];
        let half_side = half_side.max(1.1 * radii[1]);
        let (min, max) = ((center - half_side).max(world.min), (center + half_side).min(world.max));
        if count == 0 || (max - min).min_element() < 2.0 * radii[1] {
            return Ok(());
        }
        let material = self.model.stats.materials.first().map_or(0, |&index| usize::from(index));
        let sample = |end: usize| {
            let ball = Ball::new(min.midpoint(max), radii[end]).velocity(velocity);
            self.scene.check(&ball.material(&self.model.materials[material].name))
        };
        let samples = [sample(0), sample(0), sample(1)];
        self.lay_out_walls()?;
        let (model, mut samples) =
            newcomers::admit(&self.scene, &self.model, self.steps, samples, self.control.is_some())?;
        self.make_room(model, &mut samples)?;
        if let Some(Control { masses, .. }) = &mut self.control {
            masses.emitted = samples.iter().fold(masses.emitted, |most, ball| most.or(Bounds::of(ball, None)));
        }
        self.flush()?;
        let region = Region { min: space.snap(min - space.origin), max: space.snap(max - space.origin) };
        let emitter =
            Emitter { region, rate: 0.0, radii, velocity, material, span: ALWAYS, place: Place::named("the pour") };
        let burst = Burst::new(&self.model, &emitter, self.steps, (self.ids.next_id as u32, count));
        self.ids.allocate(burst.balls.len() as u64)?;
        self.stepper.change(Change::Emit(Arc::new(burst)))
    }
}

/// What the program needs to know of a run's balls and solver.
#[derive(Clone, Copy)]
pub struct Overview {
    /// The smallest radius and the largest.
    pub radii: [f64; 2],
    /// The fastest that a ball is expected to be. Only a solver that `adapts` allows for more.
    pub top_speed: f64,
    pub adapts: bool,
    pub has_creep: bool,
    pub takes_newcomers: bool,
}

#[doc(hidden)]
impl Snapshot {
    /// A sound state has every ball once, finite and in the world, or counted as gone.
    pub fn flaw(&self) -> Option<String> {
        let balls = &self.state.balls;
        let all = self.model.stats.sizes.len() + self.emitted() + self.state.tally.added as usize;
        if balls.len() + self.escaped() + self.removed() != all || balls.windows(2).any(|two| two[0].id >= two[1].id) {
            return Some("balls were lost or doubled".into());
        }
        let size = self.model.space.size;
        let is_inside = |point: DVec2| point.min_element() >= 0.0 && point.cmple(size).all();
        let stray =
            balls.iter().find(|ball| !(is_inside(ball.position) && ball.velocity.is_finite() && ball.spin.is_finite()));
        stray.map(|ball| format!("ball {} is outside the world or not finite", ball.id))
    }
}
