//! A benchmark of how costs grow: each job is timed at one size and at ten times that. A ratio of
//! about ten or less means that the cost grows no faster than the job.
//!
//! `cargo run --release --example growth` uses the CPU stepper, and `-- gpu` the GPU.

use std::time::Instant;

use trundle::{Backend, Ball, Result, Scene, Simulation, Wall};

const BOX: &str = "world = { min = [0, 0], max = [400, 400], gravity = [0, 0] }\nsolver.expected_balls = 2000\n";
const ROUNDS: usize = 5;

/// Does its own set-up, and returns the seconds of the part that is measured.
type Job = fn(Backend, u32) -> Result<f64>;

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}

/// The corner of a cell of a lattice.
fn site(index: u32) -> [f64; 2] {
    [2.0 + 2.0 * f64::from(index % 190), 2.0 + 2.0 * f64::from(index / 190)]
}

fn start(backend: Backend, more: &str) -> Result<Simulation> {
    Simulation::with_backend(&Scene::from_toml(&format!("{BOX}{more}"))?, backend)
}

/// Takes a step, and waits for it.
fn finish(simulation: &mut Simulation) -> Result<()> {
    simulation.step(1)?;
    simulation.snapshot().map(drop)
}

fn sensors(backend: Backend, count: u32) -> Result<f64> {
    let line = |at: u32| format!("[[sensor]]\nline = [[0, {0}], [400, {0}]]\n", 400 * (at + 1) / (count + 1));
    let lines = String::from_iter((0..count).map(line));
    let mut simulation = start(backend, &format!("fill = [{{ count = 20000, radius = 0.8, speed = 5 }}]\n{lines}"))?;
    timed(|| simulation.step(300).and_then(|()| finish(&mut simulation)))
}

fn fills(_: Backend, count: u32) -> Result<f64> {
    let fill = |[x, y]: [f64; 2]| {
        format!("[[fill]]\ncount = 4\nradius = 0.3\nmin = [{x}, {y}]\nmax = [{}, {}]\n", x + 2.0, y + 2.0)
    };
    let text = String::from_iter((0..count).map(site).map(fill));
    timed(|| start(Backend::Cpu, &text).map(drop))
}

fn pairs(_: Backend, count: u32) -> Result<f64> {
    let all = (0..).flat_map(|a: u32| (0..a).map(move |b| (a, b))).take(count as usize);
    let materials = (0..=all.clone().last().map_or(0, |(a, _)| a)).map(|at| format!("[material.m{at}]\n"));
    let tables =
        all.map(|(a, b)| format!("[[pair]]\nmaterials = ['m{a}', 'm{b}']\nrestitution = {}\n", 1.0 / f64::from(a + b)));
    let text = String::from_iter(materials.chain(tables));
    timed(|| start(Backend::Cpu, &text).map(drop))
}

fn peg(index: u32) -> (String, Wall) {
    (format!("peg {index}"), Wall::circle(site(index), 0.3))
}

fn with_one_ball(backend: Backend) -> Result<Simulation> {
    start(backend, "ball = [{ position = [399, 399], radius = 0.5 }]")
}

fn wall_calls(backend: Backend, count: u32) -> Result<f64> {
    let mut simulation = with_one_ball(backend)?;
    timed(|| {
        (0..count).map(peg).try_for_each(|(name, wall)| simulation.add_wall(&name, wall))?;
        finish(&mut simulation)?;
        (0..count).try_for_each(|at| simulation.move_wall(&peg(at).0, site(at + 1), 0.0, 0.0))?;
        finish(&mut simulation)?;
        (0..count).try_for_each(|at| simulation.remove_wall(&peg(at).0))?;
        finish(&mut simulation)
    })
}

fn paddle_among_walls(backend: Backend, count: u32) -> Result<f64> {
    let mut simulation = with_one_ball(backend)?;
    (0..count).map(peg).try_for_each(|(name, wall)| simulation.add_wall(&name, wall))?;
    simulation.add_wall("paddle", Wall::line([[10.0, 390.0], [20.0, 390.0]]).velocity([1.0, 0.0]))?;
    finish(&mut simulation)?;
    timed(|| {
        for frame in 1..=600 {
            simulation.move_wall("paddle", [15.0 + 0.01 * f64::from(frame), 390.0], 0.0, 1.0 / 60.0)?;
            simulation.advance(1.0 / 60.0)?;
        }
        finish(&mut simulation)
    })
}

fn watched_balls(backend: Backend, count: u32) -> Result<f64> {
    let mut simulation = start(backend, &format!("fill = [{{ count = {count}, radius = 0.5 }}]"))?;
    timed(|| {
        for _ in 0..3 {
            (0..count).for_each(|id| _ = simulation.latest(id));
            finish(&mut simulation)?;
        }
        Ok(())
    })
}

fn growing_radii(backend: Backend, count: u32) -> Result<f64> {
    let mut simulation = start(backend, "")?;
    let ball = |at: u32| Ball::new(site(at), 0.2 + 0.6 * f64::from(at) / f64::from(count));
    timed(|| (0..count).try_for_each(|at| simulation.add(ball(at)).map(drop)).and_then(|()| finish(&mut simulation)))
}

fn main() -> Result<()> {
    let backend = if std::env::args().any(|word| word == "gpu") { Backend::Gpu } else { Backend::Cpu };
    let jobs: [(&str, Job, u32); 7] = [
        ("Line sensors, 300 steps of 20,000 balls", sensors, 6),
        ("`[[fill]]` tables, read and placed", fills, 500),
        ("`[[pair]]` tables, read", pairs, 2868),
        ("Walls added, moved and removed", wall_calls, 1000),
        ("Still walls, 600 frames of a paddle", paddle_among_walls, 1000),
        ("Watched balls, 3 frames", watched_balls, 2000),
        ("Balls of growing radii, added one by one", growing_radii, 2000),
    ];
    println!("| Job | Count | ms | Ten times as many, ms | Ratio |\n| --- | --- | --- | --- | --- |");
    for (name, job, count) in jobs {
        // The least of some rounds, since whatever else the machine does can only add time. The small job is
        // the mean of ten, because a short run finds a quiet moment more easily than a long one.
        let mut least = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            let few = (0..10).map(|_| job(backend, count)).sum::<Result<f64>>()? / 10.0;
            least = [least[0].min(few), least[1].min(job(backend, 10 * count)?)];
        }
        let [few, many] = least.map(|seconds| 1e3 * seconds);
        println!("| {name} | {count} | {few:.1} | {many:.1} | {:.1} |", many / few);
    }
    Ok(())
}
