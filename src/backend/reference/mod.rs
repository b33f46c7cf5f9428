//! The reference stepper, which the others are held to: `f64`, one thread, no tiles and no rounding tricks.

mod members;
mod stepper;

use std::{ops::Range, sync::Arc};

use glam::{DVec2, DVec3};

use super::{Readback, is_sound, runaway};
use crate::contact::{History, Law, Load};
use crate::dynamics::machine::{BarLists, MachineState};
use crate::dynamics::walls::{self, WallContact};
use crate::dynamics::{Burst, Encounter, IdAllocator, RawEvent, edit::Edits, neighbours::close_pairs};
use crate::model::zones::{Loss, Path};
use crate::model::{Ball, Body, Holder, Model, Rest, Walls, floor::turned, wrap_angle};
use crate::state::{State, Tally};
use crate::{Error, Result, base::memory};

pub struct Reference {
    model: Arc<Model>,
    step: u64,
    pending: u64,
    ball_steps: u64,
    tally: Tally,
    ids: IdAllocator,
    readback: Readback,
    /// The step at which the neighbours were listed.
    listed_in: u64,
    /// Once the run has failed, every later call says why.
    failure: Option<Error>,
    balls: Vec<Ball>,
    /// Each body, with the indices of its parts.
    bodies: Vec<(Body, Range<usize>)>,
    /// The indices of the pairs within the skin, each with its history if it touches.
    pairs: Vec<([u32; 2], Option<History>)>,
    /// What each ball is near.
    surroundings: Vec<Surroundings>,
    machine: MachineState,
    bar_lists: BarLists,
}

struct Surroundings {
    /// Where the ball was when its neighbours were listed.
    listed_at: DVec2,
    near_walls: Vec<usize>,
    wall_contacts: Vec<WallContact>,
}

impl Reference {
    /// Lists the neighbours of a state's balls.
    pub fn new(model: Arc<Model>, state: &State) -> Self {
        let (skin, walls) = (model.space.skin(), state.walls(&model));
        let mut bar_lists = BarLists::default();
        bar_lists.keep_up(&model, &walls, state.step, skin);
        let id = |index: u32| state.balls[index as usize].id;
        let pairs = close_pairs(&state.balls, &model.space, skin)
            .into_iter()
            .filter(|&[a, b]| model.can_touch(&state.balls[a as usize], &state.balls[b as usize]))
            .map(|pair| (pair, state.pair_history(pair.map(id))));
        let surroundings = state.balls.iter().map(|ball| Surroundings {
            listed_at: ball.position,
            near_walls: walls
                .near(ball.position)
                .filter(|&piece| walls.reaches(piece, ball.position, ball.radius + skin))
                .collect(),
            wall_contacts: state.wall_contacts(ball.id).copied().collect(),
        });
        Self {
            step: state.step,
            pending: 0,
            ball_steps: 0,
            failure: None,
            tally: state.tally.clone(),
            ids: state.ids,
            readback: Readback::default(),
            listed_in: state.step,
            balls: state.balls.clone(),
            bodies: state.bodies.iter().map(|body| (*body, state.parts_of(body))).collect(),
            pairs: pairs.collect(),
            surroundings: surroundings.collect(),
            machine: state.machine.clone(),
            bar_lists,
            model,
        }
    }

    fn relist(&mut self, state: &State) {
        *self = Self {
            pending: self.pending,
            ball_steps: self.ball_steps,
            readback: std::mem::take(&mut self.readback),
            ..Self::new(self.model.clone(), state)
        };
    }

    pub fn step(&mut self) -> Result<()> {
        self.step_by(self.model.law.time_step)?;
        for emitter in self.model.emitting(self.step) {
            if let Some(burst) = self.ids.burst(&self.model, self.step, emitter)? {
                memory::check_growth(self.balls.len(), burst.balls.len())?;
                self.emit(burst);
            }
        }
        Ok(())
    }

    fn emit(&mut self, burst: Burst) {
        let balls = burst.admit(&self.model, self.balls.iter().map(|ball| (ball.position, ball.radius)));
        self.tally.emitted += balls.len() as u64;
        self.add(&balls);
    }

    fn add(&mut self, balls: &[Ball]) {
        self.readback.note_arrivals(&self.model, self.step, balls);
        let mut state = self.current();
        state.balls.extend(balls);
        self.relist(&state);
    }

    /// A step of any length up to the usual one, in which nothing is emitted.
    pub fn step_by(&mut self, dt: f64) -> Result<()> {
        let skin = self.model.space.skin();
        let has_strayed = |(ball, around): (&Ball, &Surroundings)| {
            ball.position.distance_squared(around.listed_at) > (0.5 * skin).powi(2)
        };
        let (step, mut walls, mut events) = (self.step, self.model.walls_at(self.step), Vec::new());
        let members = self.member_bodies();
        self.machine.seat_bars(&self.model, &members, &mut walls);
        if self.bar_lists.keep_up(&self.model, &walls, step, skin)
            || self.balls.iter().zip(&self.surroundings).any(has_strayed)
            || self.model.walls_outrun([self.listed_in, self.step], skin)
        {
            self.relist(&self.current());
        }
        let (mut struck, mut on_bodies) = (Vec::new(), self.machine.press(&self.model, &walls, &self.bar_lists));
        let (mut loads, clearances) =
            self.contacts(Law { time_step: dt, ..self.model.law }, &walls, &mut events, (&mut struck, &mut on_bodies));
        self.wake(&struck);
        self.pull(&members, (&mut loads, &mut on_bodies), &mut events);
        let before = Vec::from_iter(self.balls.iter().map(|ball| ball.position));

        let model = &*self.model;
        let frame_end = model.floor.as_ref().zip(model.frame_end(self.step, dt));
        let limits = model.sleep_limits(self.step, dt);
        let next_rest = |rest, speed, change| limits.map_or(Rest::Stirring, |it| it.next(rest, speed, change));
        self.step += 1;
        let longest_move = model.space.longest_move();
        let check = |id: u32, velocity: DVec2, spin: f64| {
            if is_sound(velocity * dt, spin, longest_move) { Ok(()) } else { Err(runaway(id, self.step)) }
        };

        for (index, ball) in self.balls.iter_mut().enumerate().filter(|(_, ball)| ball.is_free()) {
            let earlier = *ball;
            ball.accelerate(loads[index], model, dt);
            check(ball.id, ball.velocity, ball.spin)?;
            let [speed, change] = ball.speed_and_change(&earlier);
            ball.rest = next_rest(ball.rest, speed, change);
            if ball.is_asleep() {
                (ball.velocity, ball.spin, ball.roll) = Default::default();
            }
            let mut travel = ball.velocity * dt;
            if let Some(bounce) = walls::sweep(ball, (travel, dt), clearances[index], &walls, model) {
                let impact = RawEvent::of_impact(model, step, ball, Encounter::of_bounce(&bounce, ball));
                events.extend(impact.filter(|_| clearances[index] == ball.radius));
                (ball.velocity, travel) = (bounce.rebound(ball.velocity), bounce.velocity * dt);
                ball.rest = Rest::Stirring;
            }
            ball.angle = wrap_angle(ball.angle + ball.spin * dt);
            if model.floor.is_some() {
                ball.orientation = turned(ball.orientation, ball.angular_velocity() * dt);
            }
            if let Some((floor, arcade)) = frame_end {
                ball.velocity *= arcade.slowing(ball.velocity.length(), floor.grip(ball));
                ball.roll_perfectly();
            }
            ball.position = model.space.wrap(ball.position + travel);
        }

        let mut flown = Vec::new();
        for (body, parts) in &mut self.bodies {
            let (balls, shape) = (&mut self.balls[parts.clone()], model.shape(body));
            let (earlier, member) = (*body, model.machine.member(Holder::Body(body.number)).map(|it| it as usize));
            if let Some(member) = member.filter(|_| balls.is_empty()) {
                flown.extend((!body.fly(member, on_bodies[member], model, dt)).then_some(body.number));
                check(body.first_id, body.velocity, body.spin)?;
                continue;
            }
            member.into_iter().for_each(|member| body.take(on_bodies[member] * dt, shape));
            body.accelerate(balls, &loads[parts.clone()], model, dt);
            member.into_iter().for_each(|member| body.keep(model.machine.bodies[member].hold));
            check(body.first_id, body.velocity, body.spin)?;
            let [speed, change] = body.speed_and_change(&earlier, shape.extent);
            let rest = next_rest(balls[0].rest, speed, change);
            if rest == Rest::Asleep {
                (body.velocity, body.spin) = Default::default();
            }
            let has_bounced = body.travel(balls, &clearances[parts.clone()], &walls, model, dt);
            balls.iter_mut().for_each(|ball| ball.rest = if has_bounced { Rest::Stirring } else { rest });
            if let Some((floor, arcade)) = frame_end {
                body.slow(arcade.slowing(body.rim_speed(shape), floor.grip(&balls[0])));
            }
            body.seat(shape, balls, &model.space);
        }

        let moved = self.member_bodies();
        self.machine.follow(&members, &moved);
        self.bodies.retain(|(body, _)| !flown.contains(&body.number));

        if model.has_losses() || !model.zones.sensors.is_empty() {
            let (all, mut losses) = (model.zones.all(), vec![None; before.len()]);
            for (index, ball) in self.balls.iter().enumerate().filter(|(_, ball)| !ball.fixed) {
                let path = Path::new(&model.space, before[index], ball.position);
                self.tally.follow(model, step, ball, (&path, all.sensors), &mut events);
                losses[index] = model.zones.loss(&model.space, &path, all.sinks);
            }
            for ball in self.lose(losses) {
                events.extend(RawEvent::of_loss(&self.model, step, &ball));
            }
        }
        self.readback.note(&self.model, events);
        Ok(())
    }

    fn rank_of(&self, number: u32) -> Option<usize> {
        self.bodies.binary_search_by_key(&number, |(body, _)| body.number).ok()
    }

    /// Drops each ball that has a loss, and returns them. A body goes with the first of its balls.
    fn lose(&mut self, mut losses: Vec<Option<Loss>>) -> Vec<Ball> {
        for (_, parts) in &self.bodies {
            let first = losses[parts.clone()].iter().find_map(|&loss| loss);
            losses[parts.clone()].fill(first);
        }
        let lost = Vec::from_iter(self.balls.iter().zip(&losses).filter_map(|(ball, loss)| loss.map(|_| *ball)));
        if !lost.is_empty() {
            let (mut state, stays) = (self.current(), |id: &u32| lost.binary_search_by_key(id, |it| it.id).is_err());
            losses.into_iter().flatten().for_each(|loss| state.tally.lose(loss));
            state.balls.retain(|ball| stays(&ball.id));
            state.bodies.retain(|body| stays(&body.first_id));
            state.forget_contacts(|id| !stays(&id));
            self.relist(&state);
        }
        lost
    }

    fn edit(&mut self, edits: &Edits) {
        if edits.recast() {
            let mut state = self.current();
            state.recast(edits, &self.model);
            return self.relist(&state);
        }
        let before = self.balls.clone();
        let mut is_removed: Vec<bool> =
            self.balls.iter_mut().map(|ball| ball.body.is_none() && edits.apply(ball, &self.model)).collect();
        for (body, parts) in self.bodies.iter_mut().filter(|(body, _)| body.has_balls()) {
            is_removed[parts.start] = edits.apply_to_body(body, &mut self.balls[parts.clone()], &self.model);
            body.seat(self.model.shape(body), &mut self.balls[parts.clone()], &self.model.space);
        }
        self.lose(is_removed.into_iter().map(|is_removed| is_removed.then_some(Loss::Removed)).collect());
        let jumps = before.iter().flat_map(|ball| {
            let after = self.index_of(ball.id).map(|index| self.balls[index].position);
            RawEvent::of_jump(&self.model, self.step, ball, [Some(ball.position), after])
        });
        self.readback.note(&self.model, jumps.collect());
    }

    fn wake(&mut self, indices: &[u32]) {
        for &index in indices {
            let index = index as usize;
            let rank = self.balls[index].body.and_then(|number| self.rank_of(number));
            let whole = rank.map_or(index..index + 1, |rank| self.bodies[rank].1.clone());
            self.balls[whole].iter_mut().filter(|ball| ball.is_asleep()).for_each(|ball| ball.rest = Rest::Stirring);
        }
    }

    fn index_of(&self, id: u32) -> Option<usize> {
        self.balls.binary_search_by_key(&id, |ball| ball.id).ok()
    }

    /// Moves every history on. Returns the load on each ball, and how near a wall may be to its centre.
    /// The indices of the balls that others have just met go to `struck`, and what bars take goes to `on_bodies`.
    fn contacts(
        &mut self,
        law: Law,
        walls: &Walls,
        events: &mut Vec<RawEvent>,
        (struck, on_bodies): (&mut Vec<u32>, &mut [DVec3]),
    ) -> (Vec<Load>, Vec<f64>) {
        let (model, step) = (&*self.model, self.step);
        let mut loads = Vec::from_iter(self.balls.iter().map(|ball| Load { force: ball.force, ..Load::default() }));
        for (pair, history) in &mut self.pairs {
            let [first, second] = pair.map(|index| &self.balls[index as usize]);
            let offset = model.space.offset(second.position, first.position);
            let before = history.take();
            if offset.length_squared() < (first.radius + second.radius).powi(2) {
                let (both, after) = law.between_balls(&model.pair_touch([first, second], before));
                loads[pair[0] as usize] += both[0];
                loads[pair[1] as usize] += both[1];
                let is_frozen = first.is_still() && second.is_still();
                *history = if is_frozen { before } else { Some(after) };
                if before.is_none() && !is_frozen {
                    events.extend(RawEvent::between(model, step, [first, second]));
                    struck.extend(*pair);
                }
            }
        }

        let mut clearances = Vec::with_capacity(loads.len());
        for ((ball, around), load) in self.balls.iter().zip(&mut self.surroundings).zip(&mut loads) {
            let mut clearance = ball.radius;
            let old_contacts = std::mem::take(&mut around.wall_contacts);
            if !around.near_walls.is_empty() {
                let near = (walls, around.near_walls.iter().copied());
                for (found, touch) in walls::contacts(model, ball, near, old_contacts.iter()) {
                    let (push, after) = law.against_wall(&touch);
                    let history =
                        touch.before.filter(|_| ball.is_asleep() && found.surface.is_still()).unwrap_or(after);
                    if touch.before.is_none() {
                        events.extend(RawEvent::of_impact(
                            model,
                            step,
                            ball,
                            Encounter::of_wall(&found, &touch, walls),
                        ));
                    }
                    if let Some(bar) = walls.bar(found.piece) {
                        on_bodies[bar.member as usize] += found.reaction(walls, ball.position, &push);
                    }
                    *load += push;
                    clearance = clearance.min(ball.radius - touch.overlap);
                    around.wall_contacts.push(WallContact { normal: touch.normal, history });
                }
            }
            clearances.push(clearance);
        }
        (loads, clearances)
    }

    pub fn current(&self) -> State {
        let pairs = self
            .pairs
            .iter()
            .filter_map(|&(pair, history)| Some((pair.map(|index| self.balls[index as usize].id), history?)));
        let contacts = self
            .balls
            .iter()
            .zip(&self.surroundings)
            .flat_map(|(ball, around)| around.wall_contacts.iter().map(|&it| (ball.id, it)));
        State {
            step: self.step,
            balls: self.balls.clone(),
            bodies: self.bodies.iter().map(|&(body, _)| body).collect(),
            pairs: pairs.collect(),
            walls: contacts.collect(),
            tally: self.tally.clone(),
            ids: self.ids,
            machine: self.machine.clone(),
        }
    }

    /// Whether anything touched in the last step.
    pub fn has_contact(&self) -> bool {
        self.pairs.iter().any(|(_, history)| history.is_some())
            || self.surroundings.iter().any(|it| !it.wall_contacts.is_empty())
            || !self.machine.contacts.is_empty()
    }

    /// Calls `change` on the position, velocity and spin of each free ball and each body, with the body's extent.
    pub fn disturb(&mut self, mut change: impl FnMut(&mut DVec2, &mut DVec2, &mut f64, f64)) {
        for ball in self.balls.iter_mut().filter(|ball| ball.is_free()) {
            change(&mut ball.position, &mut ball.velocity, &mut ball.spin, 0.0);
        }
        for (body, parts) in &mut self.bodies {
            let shape = self.model.shape(body);
            change(&mut body.position, &mut body.velocity, &mut body.spin, shape.extent);
            body.seat(shape, &mut self.balls[parts.clone()], &self.model.space);
        }
    }
}
