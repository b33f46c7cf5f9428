//! Every single run, as kept in `results.json`.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{files, plan::Task, quality::Quality};

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub machine: Machine,
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Machine {
    pub processor: String,
    pub cores: usize,
    pub system: String,
    pub threads: usize,
    pub adapter: Option<Adapter>,
    /// By the engine's name.
    pub versions: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub api: String,
    pub kind: String,
    pub driver: String,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub task: Task,
    pub runs: Vec<Run>,
    /// An entry that has failed is not tried again.
    pub error: Option<String>,
}

/// The names are those of Trundle's JSON, where it has one.
#[derive(Default, Serialize, Deserialize)]
pub struct Run {
    /// Of the stepping alone.
    pub wall_seconds: f64,
    #[serde(alias = "time")]
    pub simulated_seconds: f64,
    pub steps: u64,
    /// None for the game engines, whose steps are another kind of thing.
    pub ball_steps_per_second: Option<f64>,
    /// Processor time over wall time, for the game engines.
    pub cores_busy: Option<f64>,
    pub quality: Option<Quality>,
    pub sound: Option<bool>,
    pub asleep: Option<u64>,
    /// The walls' force over the weight, for a pile at rest.
    pub weight_borne: Option<f64>,
    pub bytes_per_ball: Option<f64>,
    pub dispatches_per_step: Option<f64>,
    pub traffic_per_ball_step: Option<f64>,
}

impl Run {
    pub fn seconds_per_simulated_second(&self) -> Option<f64> {
        (self.simulated_seconds > 0.0).then(|| self.wall_seconds / self.simulated_seconds)
    }

    pub fn ball_steps(&self) -> Option<f64> {
        self.ball_steps_per_second
    }

    pub fn mean_overlap(&self) -> Option<f64> {
        Some(self.quality?.mean_overlap)
    }
}

#[derive(Clone, Copy)]
pub struct Spread {
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

impl Entry {
    /// Over the runs that have the figure.
    pub fn spread(&self, figure: impl Fn(&Run) -> Option<f64>) -> Option<Spread> {
        let mut values: Vec<f64> = self.runs.iter().filter_map(figure).collect();
        values.sort_by(f64::total_cmp);
        let (&min, &max) = (values.first()?, values.last()?);
        Some(Spread { min, median: values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]), max })
    }

    pub fn median(&self, figure: impl Fn(&Run) -> Option<f64>) -> Option<f64> {
        Some(self.spread(figure)?.median)
    }
}

impl Machine {
    /// The adapter and the versions are filled in as the engines run.
    pub fn detect(threads: usize) -> Self {
        use sysinfo::{CpuRefreshKind, RefreshKind, System};
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        Self {
            processor: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).into(),
            cores: system.cpus().len(),
            system: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
            threads,
            adapter: None,
            versions: BTreeMap::new(),
        }
    }
}

impl Results {
    pub fn load(path: &Path) -> Result<Self> {
        serde_json::from_str(&files::read(path)?).with_context(|| format!("{} does not hold results", path.display()))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join("results.json"), &(serde_json::to_string_pretty(self)? + "\n"))
    }
}
