//! Drives LAMMPS, with an MPI rank for each thread.

mod input;
mod law;

use std::{path::Path, process::Command};

use anyhow::{Context, Result};
use trundle_bench::Ball;

use crate::{
    files, process,
    results::{Machine, Run},
    scene::Start,
};

pub fn run(
    start: &Start,
    seconds: f64,
    is_granular: bool,
    ranks: usize,
    folder: &Path,
    machine: &mut Machine,
) -> Result<(Run, Vec<Ball>)> {
    require("lmp", "lammps")?;
    require("mpirun", "openmpi-bin")?;
    let steps = ((seconds / start.solver.time_step).round() as u64).max(1);
    files::create_folder(folder)?;
    files::write(&folder.join(input::DATA_FILE), &input::data(&start.case))?;
    files::write(&folder.join("input"), &input::script(start, steps, is_granular, ranks))?;

    let screen = process::output(
        Command::new("mpirun")
            // Open MPI counts a core's hardware threads as one slot. No other engine is pinned.
            .args(["--oversubscribe", "--bind-to", "none", "-np", &ranks.to_string(), "lmp", "-in", "input"])
            .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"), ("OMP_NUM_THREADS", "1")])
            .current_dir(folder),
    )?;

    let after = |prefix| screen.lines().find_map(|line| line.strip_prefix(prefix));
    let version = after("LAMMPS (").map_or("unknown", |rest| rest.trim_end_matches(')'));
    machine.versions.insert("LAMMPS".into(), version.into());
    let loop_time = after("Loop time of ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    let wall_seconds: f64 = loop_time.context("LAMMPS printed no loop time")?;
    let run = Run {
        wall_seconds,
        simulated_seconds: steps as f64 * start.solver.time_step,
        steps,
        ball_steps_per_second: Some(start.case.balls.len() as f64 * steps as f64 / wall_seconds),
        ..Run::default()
    };
    Ok((run, read_dump(&files::read(&folder.join(input::DUMP_FILE))?)?))
}

fn require(program: &str, package: &str) -> Result<()> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).find(|folder| folder.join(program).is_file());
    found.map(drop).with_context(|| format!("`{program}` is not on the path; Debian's package is `{package}`"))
}

fn read_dump(dump: &str) -> Result<Vec<Ball>> {
    let (_, rows) = dump.split_once("ITEM: ATOMS").context("LAMMPS's dump has no atoms")?;
    let ball = |row: &str| {
        let numbers: Vec<f64> = row.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let [x, y, vx, vy, radius] = numbers.try_into().ok()?;
        Some(Ball { x, y, vx, vy, radius, ..Ball::default() })
    };
    rows.lines().skip(1).map(|row| ball(row).with_context(|| format!("LAMMPS's dump has the row `{row}`"))).collect()
}
