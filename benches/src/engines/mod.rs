//! The engines, and one way to run a task on any of them.

mod games;
mod lammps;
pub mod trundle;

use std::{
    collections::{HashMap, hash_map},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use trundle_bench::GameEngine;

use self::trundle::Trundle;
use crate::{
    compile, files,
    options::Options,
    plan::{Length, Part, Task},
    quality,
    results::{Machine, Run},
    scene::{Scene, Start},
};

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    /// With sleep off, as are all of Trundle's but the next.
    Cpu,
    /// With no setting at all.
    CpuSleep,
    /// Under the `game` preset.
    CpuGame,
    Gpu,
    Reference,
    Box2d,
    Box2dSleep,
    Rapier,
    RapierSleep,
    /// With `gran/hooke/history`, its fastest pair style that has friction.
    Lammps,
    /// With `pair_style granular`, which has all of Trundle's law.
    LammpsGranular,
}

impl Engine {
    /// Trundle's name for it, if it is one of Trundle's.
    pub fn backend(self) -> Option<&'static str> {
        match self {
            Self::Cpu | Self::CpuSleep | Self::CpuGame => Some("cpu"),
            Self::Gpu => Some("gpu"),
            Self::Reference => Some("reference"),
            _ => None,
        }
    }

    /// What one of Trundle's changes in a scene's `[solver]` table.
    fn settings(self) -> &'static [&'static str] {
        match self {
            Self::CpuSleep => &[],
            Self::CpuGame => &["solver.sleep=false", "solver.preset=game"],
            _ => &["solver.sleep=false"],
        }
    }

    /// The game engine, and whether its bodies may sleep.
    fn game(self) -> Option<(GameEngine, bool)> {
        match self {
            Self::Box2d | Self::Box2dSleep => Some((GameEngine::Box2d, self == Self::Box2dSleep)),
            Self::Rapier | Self::RapierSleep => Some((GameEngine::Rapier, self == Self::RapierSleep)),
            _ => None,
        }
    }
}

pub struct Engines {
    trundle: Trundle,
    /// A failed build fails only the rows that need it.
    game_program: Result<PathBuf>,
    starts: HashMap<Scene, Start>,
    work: PathBuf,
}

impl Engines {
    /// Builds all that is needed, before anything is timed.
    pub fn prepare(options: &Options, tasks: &[Task], out: &Path, machine: &mut Machine) -> Result<Self> {
        let work = out.join("work");
        files::create_folder(&work)?;
        let trundle = Trundle::new(options.trundle.clone().map_or_else(compile::trundle, Ok)?, &work);
        machine.versions.insert("Trundle".into(), trundle.version()?);
        let has_games = tasks.iter().any(|task| task.engine.game().is_some());
        let game_program = if has_games { compile::game_engines() } else { Err(anyhow!("no game engine was built")) };
        Ok(Self { trundle, game_program, starts: HashMap::new(), work })
    }

    pub fn run(&mut self, task: &Task, machine: &mut Machine) -> Result<Run> {
        match task.part {
            Part::SideBySide => {}
            Part::Rest => return self.trundle.rest(task, machine),
            _ => return self.trundle.stress(task, machine),
        }
        let Length::Seconds(seconds) = task.length else { bail!("engines are compared over a time, not over steps") };
        let start = match self.starts.entry(task.scene) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => new.insert(Start::load(&self.trundle, task.scene, task.balls, &self.work)?),
        };
        let (run, end) = if let Some((engine, sleeping)) = task.engine.game() {
            let program = self.game_program.as_ref().map_err(|error| anyhow!("{error:#}"))?;
            games::run(program, &games::job(engine, sleeping, task.threads, seconds, &start.case), &self.work, machine)?
        } else if matches!(task.engine, Engine::Lammps | Engine::LammpsGranular) {
            let is_granular = task.engine == Engine::LammpsGranular;
            let folder = format!("lammps-{}{}", task.scene.name(), if is_granular { "-granular" } else { "" });
            lammps::run(start, seconds, is_granular, task.threads, &self.work.join(folder), machine)?
        } else {
            self.trundle.run(task, start, machine)?
        };
        Ok(Run { quality: Some(quality::measure(&start.case, &end)), ..run })
    }
}
