//! Drives the `trundle` program.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, de::DeserializeOwned};
use trundle_bench::Ball;

use super::Engine;
use crate::{
    plan::{Length, Part, Task},
    process,
    results::{Adapter, Machine, Run},
    scene::{Scene, Solver, Start},
};

/// A pile of 50,000 is asleep well before this.
const SETTLING_SECONDS: f64 = 40.0;
/// Packs the pile so closely, and shakes it so, that its balls touch from the first steps on.
const CROWDED: [&str; 3] = ["fill.balls.pattern=hex", "fill.balls.radius=[0.49,0.5]", "fill.balls.speed=6"];

pub struct Trundle {
    program: PathBuf,
    balls_file: PathBuf,
    /// The checkpoint of a pile at rest, and the steps that it has taken once it is written.
    settled_file: PathBuf,
    settling_steps: Option<u64>,
}

#[derive(Deserialize)]
struct Summary {
    adapter: Option<Adapter>,
    wall_force: [f64; 2],
    center_of_mass: [f64; 2],
    energy: Energy,
    #[serde(flatten)]
    run: Run,
}

#[derive(Deserialize)]
struct Energy {
    potential: f64,
}

impl Summary {
    fn into_run(self, machine: &mut Machine) -> Run {
        machine.adapter = self.adapter.or(machine.adapter.take());
        self.run
    }
}

impl Trundle {
    pub fn new(program: PathBuf, work: &Path) -> Self {
        Self {
            program,
            balls_file: work.join("balls.csv"),
            settled_file: work.join("settled.trundle"),
            settling_steps: None,
        }
    }

    pub fn version(&self) -> Result<String> {
        Ok(process::output(&mut self.command("--version"))?.trim().trim_start_matches("trundle ").into())
    }

    /// A built-in scene's document, and how many balls it has.
    pub fn scene(&self, scene: Scene) -> Result<(toml::Table, usize)> {
        #[derive(Deserialize)]
        struct BuiltIn {
            toml: String,
            balls: usize,
        }
        let built_in: BuiltIn = json(self.command("scenes").arg(scene.name()))?;
        Ok((built_in.toml.parse()?, built_in.balls))
    }

    pub fn start(&self, arguments: &[String]) -> Result<(Vec<Ball>, Solver)> {
        let solver = json(self.run_command(arguments).args(["--time", "0", "--backend", "reference"]))?;
        Ok((self.read_balls()?, solver))
    }

    pub fn run(&self, task: &Task, start: &Start, machine: &mut Machine) -> Result<(Run, Vec<Ball>)> {
        let summary: Summary = json(with_task(&mut self.run_command(&start.arguments), task)?)?;
        Ok((summary.into_run(machine), self.read_balls()?))
    }

    pub fn stress(&self, task: &Task, machine: &mut Machine) -> Result<Run> {
        let mut command = self.command("stress");
        command.args([task.scene.name(), "--balls", &task.balls.to_string()]);
        set(&mut command, if task.part == Part::Counts { &CROWDED } else { &[] });
        let [summary]: [Summary; 1] = json(with_task(&mut command, task)?)?;
        Ok(summary.into_run(machine))
    }

    /// Goes on with a pile that has come to rest.
    pub fn rest(&mut self, task: &Task, machine: &mut Machine) -> Result<Run> {
        let Length::Seconds(seconds) = task.length else { bail!("rest is measured over a time, not over steps") };
        let earlier_steps = self.settling_steps.map_or_else(|| self.settle(task), Ok)?;
        self.settling_steps = Some(earlier_steps);
        let later = Task { length: Length::Seconds(SETTLING_SECONDS + seconds), ..*task };
        let [summary]: [Summary; 1] = json(with_task(self.command("stress").arg(&self.settled_file), &later)?)?;
        // The potential energy is the weight times the height of the centre of mass.
        let weight_borne = Some(summary.wall_force[1] * summary.center_of_mass[1] / summary.energy.potential);
        let run = summary.into_run(machine);
        Ok(Run { simulated_seconds: seconds, steps: run.steps - earlier_steps, weight_borne, ..run })
    }

    fn settle(&self, task: &Task) -> Result<u64> {
        let mut command = self.command("run");
        command.args([task.scene.name(), "--balls", &task.balls.to_string(), "--checkpoint"]).arg(&self.settled_file);
        let settling = Task { engine: Engine::CpuSleep, length: Length::Seconds(SETTLING_SECONDS), ..*task };
        Ok(json::<Summary>(with_task(&mut command, &settling)?)?.run.steps)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(name);
        command
    }

    fn run_command(&self, arguments: &[String]) -> Command {
        let mut command = self.command("run");
        command.args(arguments).arg("--out").arg(&self.balls_file);
        command
    }

    fn read_balls(&self) -> Result<Vec<Ball>> {
        csv::Reader::from_path(&self.balls_file)
            .and_then(|mut reader| reader.deserialize().collect())
            .with_context(|| format!("cannot read {}", self.balls_file.display()))
    }
}

fn with_task<'a>(command: &'a mut Command, task: &Task) -> Result<&'a mut Command> {
    let backend = task.engine.backend().context("that engine is not one of Trundle's")?;
    match task.length {
        Length::Seconds(seconds) => command.args(["--time", &seconds.to_string()]),
        Length::Steps(steps) => command.args(["--steps", &steps.to_string()]),
    };
    set(command, task.engine.settings());
    let threads = task.threads.to_string();
    // The variable holds Mesa's software adapter to the same threads. A real GPU ignores it.
    Ok(command.args(["--backend", backend, "--threads", &threads]).env("LP_NUM_THREADS", &threads))
}

fn set(command: &mut Command, settings: &[&str]) {
    command.args(settings.iter().flat_map(|setting| ["--set", setting]));
}

fn json<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    serde_json::from_str(&process::output(command.arg("--json"))?).context("cannot read Trundle's JSON")
}
