//! Fits the model of a run that is under way to balls, walls and materials that it did not begin with.

use super::{
    movers::{self, Mover},
    population::listed_ball,
    setting::{refitted, with_law},
    space,
    stiffness::{choose, fitted_step, needed_stiffness, steps},
};
use crate::{
    Result, Scene,
    physics::{ball::Ball, law::Law, model::Model},
    scene,
    state::State,
};

/// The stiffness rises once it is this many times too low, which doubles an impact's overlap.
const MOST_SOFTNESS: f64 = 4.0;
/// A step that must shorten does so by this much more, so that the next ball need not shorten it again.
const STEP_MARGIN: f64 = 0.9;
/// A step lengthens again once it is less than this share of what is needed, as after a restitution has risen.
const LEAST_STEP_SHARE: f64 = 0.7;

/// The model with room for some more balls after a number of steps, and those balls with no ids.
pub fn admit(scene: &Scene, old: &Model, step: u64, listed: &[scene::Ball]) -> Result<(Model, Vec<Ball>)> {
    let is_first = old.cast.materials.is_empty();
    let mut space = old.space;
    for (index, ball) in listed.iter().enumerate() {
        let (low, high) = (space.smallest_radius, space.largest_radius);
        let radii =
            if is_first && index == 0 { [ball.radius; 2] } else { [low.min(ball.radius), high.max(ball.radius)] };
        if radii != [low, high] {
            space = space::for_radii(scene, radii, &ball.place)?;
        }
    }
    let balls = listed.iter().map(|ball| listed_ball(ball, scene, &space)).collect::<Result<Vec<Ball>>>()?;
    let model = if !old.cast.has_movers {
        let bare = Model { epoch: (step, old.time_at(step)), ..refitted(old, scene, space)? };
        let mut model =
            choose(scene, bare, &State { balls: balls.clone(), ..State::default() }, scene.expected_balls())?;
        balls.iter().for_each(|ball| movers::note_newcomer(&mut model.cast, ball));
        model
    } else {
        let mut model = if space == old.space { old.clone() } else { refitted(old, scene, space)? };
        // Smaller neighbours crowd the old balls more.
        model.cast.lightest = model.cast.lightest.map(|mass| mass * space.smallest_radius / old.space.smallest_radius);
        model.cast.counts[0] = model.cast.counts[0].saturating_add(balls.len() as u64);
        allow_for(scene, model, step, &balls, None)?
    };
    let balls = balls.into_iter().map(|ball| model.newcomer(ball)).collect();
    Ok((model, balls))
}

/// After a change of materials, walls, emitters or gravity. If that has grown, any ball may fall all the way.
pub fn allow_for_setting(scene: &Scene, mut model: Model, step: u64, has_more_gravity: bool) -> Result<Model> {
    let samples = movers::samples_of_emitters(&model)?;
    for emitter in &scene.emitters {
        let (low, high) = (model.space.smallest_radius, model.space.largest_radius);
        if emitter.radii[0] < low || emitter.radii[1] > high {
            let radii = [low.min(emitter.radii[0]), high.max(emitter.radii[1])];
            model = refitted(&model, scene, space::for_radii(scene, radii, &emitter.place)?)?;
        }
    }
    let up = if has_more_gravity { model.gravity } else { -model.gravity };
    let position = movers::highest(up, glam::DVec2::ZERO, model.space.size);
    let heaviest = Ball { position, radius: model.space.largest_radius, mass: model.cast.heaviest, ..Ball::default() };
    let heaviest = Mover::of(&heaviest, &model);
    allow_for(scene, model, step, &samples, Some(heaviest))
}

fn allow_for(scene: &Scene, mut model: Model, step: u64, balls: &[Ball], old_ball: Option<Mover>) -> Result<Model> {
    let mut moving = Vec::from_iter(balls.iter().filter(|ball| !ball.fixed).map(|ball| Mover::of(ball, &model)));
    for ball in balls {
        movers::note_kind(&mut model.cast, ball);
        movers::note_newcomer(&mut model.cast, ball);
    }
    moving.iter().for_each(|mover| mover.note(&mut model.cast, model.space.smallest_radius));

    model.cast.has_movers |= !moving.is_empty();
    moving.extend(old_ball);

    let mut law = model.law;
    let heaviest = moving.iter().map(|mover| mover.mass).fold(0.0, f64::max);
    let (needed, top_speed) = needed_stiffness(scene, &model, &moving, heaviest);
    if scene.solver.stiffness.is_none() && needed > MOST_SOFTNESS * law.stiffness {
        // Creep keeps its pace, so that a pile swells to the new stiffness gently.
        law = Law { stiffness: needed, tangential_stiffness: scene.solver.tangential_ratio * needed, ..law };
        model.top_speed = model.top_speed.max(top_speed);
    }
    let [wanted, stable] = steps(scene, &model, law.stiffness);
    let fitted = fitted_step(scene, [STEP_MARGIN * wanted, stable], law.stiffness)?;
    let is_too_long = law.time_step > (wanted / STEP_MARGIN).min(stable * (1.0 + 1e-9));
    if scene.solver.time_step.is_none() && (is_too_long || law.time_step < LEAST_STEP_SHARE * fitted) {
        (model.epoch, law.time_step) = ((step, model.time_at(step)), fitted);
    }
    Ok(with_law(model, law))
}
