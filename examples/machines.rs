//! A benchmark of what a machine costs, and of a game's checkpoints and casts.
//!
//! `cargo run --release --example machines` uses the CPU stepper, and `-- gpu` the GPU.

use std::{hint::black_box, time::Instant};

use trundle::{Backend, Result, Scene, Simulation, glam::DVec2};

const ROUNDS: usize = 5;

/// The least seconds of each of two jobs. They take turns, so that both meet the same noise from the machine.
fn side_by_side(mut jobs: [&mut dyn FnMut() -> Result<f64>; 2]) -> Result<[f64; 2]> {
    (0..ROUNDS).try_fold([f64::INFINITY; 2], |least, _| Ok([least[0].min(jobs[0]()?), least[1].min(jobs[1]()?)]))
}

/// The seconds that a simulated second takes, over some time.
fn cost(simulation: &mut Simulation, time: f64) -> Result<f64> {
    let started = Instant::now();
    simulation.advance(time)?;
    simulation.wait()?;
    Ok(started.elapsed().as_secs_f64() / time)
}

fn wheel(backend: Backend) -> Result<()> {
    let scene = Scene::built_in("wheel", None)?;
    let [mut alone, mut with_wheel] =
        [Simulation::with_backend(&scene, backend)?, Simulation::with_backend(&scene, backend)?];
    alone.remove_body("wheel")?;
    // By then the stream fills the buckets.
    cost(&mut alone, 2.0).and(cost(&mut with_wheel, 2.0))?;
    let [alone, with_wheel] = side_by_side([&mut || cost(&mut alone, 0.1), &mut || cost(&mut with_wheel, 0.1)])?;
    println!(
        "| 100,000 balls, alone and with a wheel | s a simulated second | {alone:.1} | {with_wheel:.1} | {:.2} |",
        with_wheel / alone
    );
    Ok(())
}

fn joints(backend: Backend) -> Result<()> {
    let cradle = |balls: usize| Simulation::with_backend(&Scene::built_in("cradle", Some(balls))?, backend);
    let step = |simulation: &mut Simulation, steps: u64| {
        let started = Instant::now();
        simulation.step(steps).and(simulation.wait())?;
        Ok(1e6 * started.elapsed().as_secs_f64() / steps as f64)
    };
    let [mut few, mut many] = [cradle(1000)?, cradle(10_000)?];
    let [few, many] = side_by_side([&mut || step(&mut few, 2000), &mut || step(&mut many, 200)])?;
    println!("| 1,000 balls on rods, and 10,000 | µs a step | {few:.0} | {many:.0} | {:.1} |", many / few);
    Ok(())
}

fn game_calls(backend: Backend) -> Result<()> {
    let pit = "world = { min = [0, 0], max = [8, 6] }\nsolver.preset = 'game'\nfill = [{ count = 2000, radius = [0.05, 0.06] }]";
    let mut simulation = Simulation::with_backend(&Scene::from_toml(pit)?, backend)?;
    cost(&mut simulation, 3.0)?;
    let mut least = [f64::INFINITY; 2];
    for _ in 0..20 * ROUNDS {
        cost(&mut simulation, 1.0 / 60.0)?;
        let started = Instant::now();
        let checkpoint = simulation.checkpoint()?;
        simulation.restore(&checkpoint)?;
        least[0] = least[0].min(1e3 * started.elapsed().as_secs_f64());

        let (started, eye) = (Instant::now(), DVec2::new(4.0, 5.0));
        let frame = simulation.frame()?;
        (0..1000).for_each(|ray| _ = black_box(frame.cast_ball(eye, eye + 10.0 * DVec2::from_angle(ray.into()), 0.05)));
        least[1] = least[1].min(1e3 * started.elapsed().as_secs_f64());
    }
    println!("| Among 2,000 balls: a checkpoint and its restore | ms | {:.2} | | |", least[0]);
    println!("| Among 2,000 balls: a frame and 1,000 casts of a ball | ms | {:.2} | | |", least[1]);
    Ok(())
}

fn main() -> Result<()> {
    let backend = if std::env::args().any(|word| word == "gpu") { Backend::Gpu } else { Backend::Cpu };
    println!("| Job | Unit | First | Second | Ratio |\n| --- | --- | --- | --- | --- |");
    game_calls(backend)?;
    joints(backend)?;
    wheel(backend)
}
