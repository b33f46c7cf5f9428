//! From a scene to the model and the first state.

pub mod contacts;
pub mod contradictions;
mod fill;
pub mod forecast;
pub mod machine;
mod movers;
pub mod newcomers;
mod occupancy;
mod population;
pub mod setting;
mod space;
pub mod stiffness;
pub mod tangles;
pub mod walls;

use std::{ops::ControlFlow, sync::Arc};

use machine::Draft;
use population::Population;

use crate::dynamics::{IdAllocator, neighbours::visit_close_pairs};
use crate::model::{Ball, Machine, Model};
use crate::scene::{Filling, Listed, Place, Sensor, to_toml};
use crate::solver::Rules;
use crate::state::{State, checkpoint::Checkpoint, checkpoint::Notes, control::Control, survey::Survey};
use crate::{Result, Scene, base::numbers::brief, contact::Touch, formats::envelope::Envelope};

pub struct Setup {
    pub model: Arc<Model>,
    pub state: State,
    pub time: f64,
    /// `None` if the stiffness and the step are fixed.
    pub control: Option<Control>,
    pub warnings: Vec<String>,
    pub notes: Notes,
}

pub fn build(scene: &Scene) -> Result<Setup> {
    let mut setup = scene.start.resumes.as_ref().map_or_else(|| begin(scene), |envelope| resume(scene, envelope))?;
    setup.state.tally.crossings.resize(scene.sensors.len(), Default::default());
    Ok(setup)
}

fn begin(scene: &Scene) -> Result<Setup> {
    let space = space::measure(scene)?;
    let mut model = setting::bare_model(scene, space)?;
    let walls = model.walls_at(0);

    let mut population = Population::new(scene, &space);
    for listed in scene.listed() {
        match listed {
            Listed::Ball(ball) => population.add_listed_ball(ball)?,
            Listed::Body(body) => population.add_listed_body(body)?,
        }
    }
    let listed = population.balls.len();
    for ball in population.balls.iter().filter(|ball| !ball.fixed) {
        if let Some(cause) = model.trap(&walls, ball.position, ball.radius, ball.material) {
            return Err(place_of(scene, ball).error(format!("a ball's centre {cause}")));
        }
    }
    let mut ends = vec![[listed, population.bodies.len()]];
    ends.extend(fill::add_all(scene, &space, &walls, &mut population)?);

    let Population { balls, bodies, shapes, .. } = population;
    let ids = IdAllocator { next_id: balls.len() as u64, emitted_until: 0.0 };
    let state = State { balls, bodies, ids, ..State::default() };
    model.shapes = shapes.into();
    let (model, mut state) = assemble(scene, Draft::of(&model, state, scene.world.place.clone()), &ends)?;
    let mut model = stiffness::choose(scene, model, &state, scene.expected_balls())?;
    model.stats.sizes = state.balls.iter().map(|ball| (ball.radius, ball.mass)).collect();
    let mut warnings = scene.start.notes.clone();
    let usual_modulus = crate::scene::Material::USUAL_MODULUS / model.units_per_meter;
    if !scene.solver.is_hertz && scene.materials.iter().any(|material| material.youngs_modulus != usual_modulus) {
        warnings
            .push("`youngs_modulus` has no effect on the linear law; set solver.contact = \"hertz\" to use it".into());
    }
    let stiffnesses = contacts::restore(&scene.start.contacts.rows, &model, &mut state, listed);
    warnings.extend(overlap_warnings(scene, &model, &state, &state.balls[..listed])?);
    if let Some(tangle) = tangles::find(&model, &state) {
        if let (Some(listed), None) = (scene.start.bodies.get(tangle.0 as usize), tangle.1) {
            return Err(listed.assembly.place.error(tangle.cause(&model)));
        }
        warnings.push(tangle.warning(&model));
    }
    let mut control = None;
    if scene.solver.adapts() {
        let control = control.insert(forecast::start(scene, &model, &state, &state.balls[..listed])?);
        forecast::note_masses(control, &model, &state);
        // Only a pile is worth more than the forecast.
        if let Some(frequency) =
            scene.start.contacts.frequency.filter(|_| 2 * (state.pairs.len() + state.walls.len()) >= state.balls.len())
        {
            control.go_on_at(Rules { solver: &scene.solver, model: &model }, frequency, Survey::of(&model, &state));
        }
        model.law = control.schedule(&model, 0);
    } else if !scene.solver.is_hertz {
        warnings.extend(speed_warning(&model, &state.balls));
    }
    stiffnesses.refit(&model, &mut state);
    Ok(Setup { model: Arc::new(model), state, time: 0.0, control, warnings, notes: Notes::default() })
}

/// Builds a scene's machine. `ends` says where the listed balls and bodies end, and then where those of each fill do.
fn assemble(scene: &Scene, mut draft: Draft, ends: &[[usize; 2]]) -> Result<(Model, State)> {
    for (ball, id) in scene.start.balls.iter().zip(0..) {
        ball.name.iter().for_each(|name| draft.name_ball(name, id));
    }
    for (body, number) in scene.start.bodies.iter().zip(0..) {
        draft.add_body(number, &body.assembly, Some(body))?;
    }
    scene.start.joints.iter().try_for_each(|joint| draft.add_joint(joint))?;
    for (fill, ends) in scene.start.fills.iter().zip(ends.windows(2)) {
        if let Filling::Bodies(assembly) = &fill.filling {
            (ends[0][1]..ends[1][1]).try_for_each(|number| draft.add_body(number as u32, assembly, None))?;
        }
        fill.bond.iter().try_for_each(|&bond| draft.add_bonds(ends[0][0]..ends[1][0], bond, &fill.place))?;
    }
    let (model, mut state) = draft.finish(0)?;
    machine::start_held(&model, &mut state, model.machine.bodies.iter().map(|own| (own.number, own.hold)));
    Ok((model, state))
}

fn resume(scene: &Scene, envelope: &Envelope) -> Result<Setup> {
    let Checkpoint {
        time,
        radii,
        law,
        epoch,
        top_speed,
        least_impact,
        shapes,
        stats,
        mut state,
        mut control,
        machine,
        notes,
        ..
    } = Checkpoint::open(envelope, scene.materials.len(), scene.world.region.size())?;
    let bare = setting::bare_model(scene, space::for_radii(scene, radii, &scene.world.place)?)?;
    let machine = Arc::new(Machine::new(machine, &shapes));
    let stored = Model { law, epoch, top_speed, least_impact, shapes: shapes.into(), machine, stats, ..bare };
    let stored = if control.is_some() { stored } else { setting::with_law(stored, law) };
    let mut model = stored.clone();
    let old = Scene::from_toml(&envelope.setting)?;
    if to_toml(&scene.setting)? != to_toml(&old.setting)? {
        let crossings = |sensor: &Sensor| {
            let index = old.sensors.iter().position(|other| other.name == sensor.name);
            index.and_then(|index| state.tally.crossings.get(index).copied()).unwrap_or_default()
        };
        state.tally.crossings = scene.sensors.iter().map(crossings).collect();
        if old.emitters.is_empty() {
            state.ids.emitted_until = envelope.time;
        }
        let has_more_gravity = scene.world.gravity.length() > old.world.gravity.length();
        model = newcomers::allow_for_setting(scene, model, state.step, has_more_gravity, control.is_some())?;
        state.rescale(&stored, model.law.stiffening_from(&law));
        control.iter_mut().for_each(|control| control.expect_change(&model, state.step));
        state.wake_all();
    }
    if !model.can_sleep() {
        state.wake_all();
    }
    Ok(Setup { model: Arc::new(model), state, time, control, warnings: Vec::new(), notes })
}

/// Where the scene lists a ball or its body.
fn place_of<'a>(scene: &'a Scene, ball: &Ball) -> &'a Place {
    let mut of_each_id = scene.listed().flat_map(|it| std::iter::repeat_n(it.material_and_place().1, it.ball_count()));
    of_each_id.nth(ball.id as usize).unwrap_or(&scene.world.place)
}

/// Names a ball that starts so fast that a head-on hit would press it through its like.
fn speed_warning(model: &Model, balls: &[Ball]) -> Option<String> {
    let is_too_fast = |ball: &&Ball| {
        ball.velocity.length() * (0.5 / (ball.inverse_mass * model.law.stiffness)).sqrt() > 2.0 * ball.radius
    };
    let ball = balls.iter().find(is_too_fast).filter(|_| balls.len() > 1)?;
    let advice = "raise solver.stiffness or solver.max_speed, or leave them out";
    Some(format!("ball {} starts too fast for the stiffness, and may pass through others; {advice}", ball.id))
}

/// Names the balls that start pressed into each other or into a wall. A fill never makes any, and contacts that the scene lists are meant.
fn overlap_warnings(scene: &Scene, model: &Model, state: &State, balls: &[Ball]) -> Result<Vec<String>> {
    const NAMED: usize = 5;
    /// This is far more than the six that fit round a ball, each seen in up to four cells.
    const MOST_PER_BALL: u16 = 800;
    let slack = 0.01 * model.space.smallest_radius;
    let (mut pairs, mut seen, mut last) = (std::collections::BTreeSet::new(), vec![0; balls.len()], 0);
    let mut fastest = 0.0;
    let search = visit_close_pairs(balls, &model.space, -slack, |pair| {
        let [a, b] = pair.map(|index| &balls[index as usize]);
        // A large ball may well cover that many small ones.
        last = pair[usize::from(b.radius < a.radius)] as usize;
        if model.can_touch(a, b) && state.pair_history([a.id.min(b.id), a.id.max(b.id)]).is_none() {
            pairs.extend((pairs.len() <= NAMED).then_some(pair));
            let Touch { overlap, coefficients, .. } = model.pair_touch([a, b], None);
            let speed = overlap * (coefficients.stiffness * (a.inverse_mass + b.inverse_mass)).sqrt();
            fastest = if overlap <= model.law.deep_overlap { speed.max(fastest) } else { fastest };
        }
        // Those that never touch are counted too, since every search must go through them.
        seen[last] += u16::from(a.body.is_none() || a.body != b.body);
        if seen[last] > MOST_PER_BALL { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if search.is_break() {
        return Err(place_of(scene, &balls[last]).error("hundreds of balls lie on top of each other; spread them out"));
    }
    let walls = state.walls(model);
    let in_wall = balls.iter().filter(|ball| state.wall_contacts(ball.id).next().is_none()).filter(|ball| {
        let mut near = walls.near(ball.position).filter(|&it| !walls[it].is_absent && model.can_meet(ball, &walls[it]));
        near.any(|piece| walls.reaches(piece, ball.position, ball.radius - slack))
    });
    let warn = |what: &str, mut names: Vec<String>| {
        if let Some(last) = names.get_mut(NAMED) {
            *last = "...".into();
        }
        (!names.is_empty()).then(|| format!("{what} and will be pushed apart: {}", names.join(", ")))
    };
    let warnings = [
        warn("balls start overlapping", pairs.iter().map(|[a, b]| format!("{a} and {b}")).collect()),
        warn(if walls.bars.is_empty() { "balls start overlapping a wall" } else { "balls start overlapping a wall or a bar" }, in_wall.take(NAMED + 1).map(|ball| ball.id.to_string()).collect()),
        ((scene.solver.stiffness.is_some() || scene.solver.is_hertz) && fastest > model.top_speed).then(|| {
            let speed = brief(fastest / model.units_per_meter);
            match scene.solver.is_hertz {
                true => format!("under Hertz's law an overlap is a spring, here worth {speed} m/s"),
                false => format!("at this solver.stiffness an overlap is a spring worth {speed} m/s; leave it out to have them eased apart"),
            }
        }),
    ];
    Ok(warnings.into_iter().flatten().collect())
}
