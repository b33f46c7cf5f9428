//! A benchmark of what a game pays for a frame of 1/60 s, under the `game` preset on the CPU stepper.
//!
//! `cargo run --release --example frames`

use std::time::Instant;

use trundle::{Backend, Ball, Result, Scene, Simulation, glam::DVec2};

const FRAMES: u32 = 1200;
const ROUNDS: usize = 5;
/// A window of 800 by 600 pixels, at 100 to the metre.
const WINDOW: &str = "world = { min = [0, 0], max = [800, 600], units_per_meter = 100 }\nsolver.preset = 'game'\n";

/// A game: its start, and what the player does in each frame.
type Game = (&'static str, fn() -> Result<Simulation>, fn(&mut Simulation, u32) -> Result<()>);

fn start(scene: &str) -> Result<Simulation> {
    Simulation::with_backend(&Scene::from_toml(&format!("{WINDOW}{scene}"))?, Backend::Cpu)
}

fn one_pinball() -> Result<Simulation> {
    let mut simulation = Simulation::with_backend(&Scene::built_in("pinball", None)?, Backend::Cpu)?;
    (1..simulation.ball_count() as u32).try_for_each(|id| simulation.remove(id))?;
    Ok(simulation)
}

/// Sends the ball up the table at 3 m/s every second.
fn flip(simulation: &mut Simulation, frame: u32) -> Result<()> {
    if frame % 60 == 59 { simulation.set_motion(0, [0.5, 3.0], 0.0) } else { Ok(()) }
}

/// Drops 25 balls with radii from 8 to 80 pixels, one every three quarters of a second.
fn drop_fruit(simulation: &mut Simulation, frame: u32) -> Result<()> {
    let number = frame / 45;
    if !frame.is_multiple_of(45) || number >= 25 {
        return Ok(());
    }
    let radius = 8.0 * 10f64.powf(f64::from(number * 7 % 25) / 24.0);
    simulation.add(Ball::new([100.0 + f64::from(number * 229 % 600), 515.0], radius)).map(drop)
}

/// Throws one ball of the pit up at 8 m/s every second.
fn splash(simulation: &mut Simulation, frame: u32) -> Result<()> {
    if frame % 60 == 59 { simulation.set_motion(1999 - frame / 60, DVec2::new(100.0, 800.0), 0.0) } else { Ok(()) }
}

fn main() -> Result<()> {
    let games: [Game; 3] = [
        ("One pinball", one_pinball, flip),
        ("25 balls of sizes 1 to 10", || start(""), drop_fruit),
        ("2,000 balls in a pit", || start("fill = [{ count = 2000, radius = [5, 6], pattern = 'hex' }]"), splash),
    ];
    println!("{:<28}{:>14}{:>10}{:>20}", "Game", "steps a frame", "mean ms", "slowest frame, ms");
    for (name, begin, play) in games {
        // Every round is the same run, so a frame's least time is its cost with no noise from the machine.
        let (mut least, mut steps) = (vec![f64::INFINITY; FRAMES as usize], 0);
        for _ in 0..ROUNDS {
            let mut simulation = begin()?;
            for (frame, least) in (0..).zip(&mut least) {
                let started = Instant::now();
                play(&mut simulation, frame)?;
                simulation.advance(1.0 / 60.0)?;
                *least = least.min(1e3 * started.elapsed().as_secs_f64());
            }
            steps = simulation.steps();
        }
        let (steps, mean) = (steps as f64 / f64::from(FRAMES), least.iter().sum::<f64>() / f64::from(FRAMES));
        println!("{name:<28}{steps:>14.1}{mean:>10.3}{:>20.3}", least.into_iter().fold(0.0, f64::max));
    }
    Ok(())
}
