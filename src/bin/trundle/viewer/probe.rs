//! Sizes the default scene by short timings of what this machine can do.

use std::time::Duration;

use trundle::{Result, Scene, Simulation};
use web_time::Instant;

const LONG_ENOUGH: Duration = Duration::from_millis(60);
/// A scene is lively at this real-time factor. It is probed before its balls touch, and with no drawing.
const LIVELY: f64 = 3.0;
const FEWEST_BALLS: usize = 300;

/// Steps a simulation for a moment, which spends it.
fn steps_per_second(mut simulation: Simulation) -> Result<f64> {
    let mut run = |steps: u64| -> Result<Duration> {
        let started = Instant::now();
        simulation.drive(f64::INFINITY, simulation.steps() + steps, |_| Ok(()))?;
        Ok(started.elapsed())
    };
    // The first step also builds the lists.
    run(1)?;
    let mut steps = 2;
    loop {
        let elapsed = run(steps)?;
        if elapsed > LONG_ENOUGH || steps > 10_000 {
            return Ok(steps as f64 / elapsed.as_secs_f64());
        }
        steps *= 3;
    }
}

/// Loads the scene with the most balls that stay lively, up to its own number.
pub fn lively(
    load: &dyn Fn(Option<usize>) -> Result<Scene>,
    start: impl Fn(&Scene) -> Result<Simulation>,
) -> Result<Scene> {
    let full = load(None)?.ball_count();
    // It tries a small size first, which spares a slow machine the large one.
    let mut balls = full / 10;
    for may_grow in [true, false] {
        let simulation = start(&load(Some(balls))?)?;
        let factor = simulation.time_step() * steps_per_second(simulation)?;
        // A GPU is not yet busy at the small size, so if it keeps up there it may well at the full one.
        // Otherwise the work grows as balls^1.25, since a taller scene also needs a shorter step.
        balls = if factor >= LIVELY && may_grow { full } else { (balls as f64 * (factor / LIVELY).powf(0.8)) as usize };
        balls = balls.clamp(FEWEST_BALLS, full.max(FEWEST_BALLS));
    }
    load(Some(balls / 100 * 100))
}
