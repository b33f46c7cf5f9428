//! The flags that several commands share.

use std::path::Path;

use clap::Args;
use trundle::internal::{AdapterChoice, Gpu, OpenBackend, count, device, limits, memory};
use trundle::{Backend, ColorMode, Coloring, Error, ErrorKind, Result, Scene, Simulation};

use super::report::tell;
use crate::bad_input;

const MOST_THREADS: i64 = 1024;

#[derive(Args, Clone)]
pub struct Overrides {
    /// Override one key of the scene, such as material.default.friction=0.2; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub assignments: Vec<String>,
}

#[derive(Args, Clone)]
pub struct SceneEdits {
    /// Resize a built-in scene to exactly this many balls: 250000, 250k or 1.5M
    #[arg(long, value_name = "N", value_parser = ball_count, allow_negative_numbers = true)]
    pub balls: Option<usize>,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl Overrides {
    pub fn load(&self, scene: &str, balls: Option<usize>) -> Result<Scene> {
        Scene::find(Path::new(scene), balls, &self.assignments)
    }
}

#[derive(Args, Clone)]
pub struct BackendFlags {
    /// What takes the steps: auto, gpu, cpu or reference
    #[arg(long, value_name = "NAME", value_parser = backend)]
    pub backend: Option<Backend>,
    /// Use the GPU whose name, API or driver contains this text
    #[arg(long, value_name = "TEXT")]
    adapter: Option<String>,
    /// Treat a software adapter as an error
    #[arg(long)]
    require_hardware: bool,
    /// The threads of the cpu backend [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS))]
    threads: Option<u16>,
}

impl BackendFlags {
    pub fn choice(&self) -> AdapterChoice {
        AdapterChoice { text: self.adapter.clone(), require_hardware: self.require_hardware }
    }

    /// The backend that was asked for, unless the choice is left open.
    pub fn named(&self) -> Option<Backend> {
        self.backend.filter(|&backend| backend != Backend::Auto)
    }

    /// Starts the pool now, since rayon would panic later if the system refused it the threads.
    pub fn start_threads(&self) -> Result<()> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if let Some(threads) = self.threads.filter(|&threads| usize::from(threads) > cores) {
            tell(format!("note: {threads} threads will be slower than {cores}, one for each core"));
        }
        memory::check_room_for_threads(self.threads.map_or(cores, usize::from))?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        let failure = |cause| format!("cannot start the threads: {cause}; allow more memory, or try a lower --threads");
        pool.build_global().map_err(|cause| Error::new(ErrorKind::Device, failure(cause)))
    }

    /// Opens the backend for a run with no window.
    pub fn open(&self, by_default: Backend, balls: usize) -> Result<OpenBackend> {
        let backend = self.named().unwrap_or(by_default);
        if matches!(backend, Backend::Reference | Backend::Cpu) && self.choice().is_specific() {
            let name = backend.name();
            return Err(bad_input(format!(
                "the {name} backend uses no GPU, so --adapter and --require-hardware do not apply"
            )));
        }
        let opened = OpenBackend::choose(backend, &self.choice(), balls)?;
        match &opened {
            OpenBackend::Gpu(gpu) => note_if_software(gpu),
            OpenBackend::Cpu => self.start_threads()?,
            OpenBackend::Reference => {}
        }
        Ok(opened)
    }
}

#[derive(Args, Clone, Default)]
pub struct ColorFlags {
    /// Colour the balls by material, speed, spin, pressure or slip
    #[arg(long, value_name = "MODE", value_parser = color_mode)]
    color: Option<ColorMode>,
    /// The top of the colours' scale, in m/s, rad/s or Pa [default: follows the balls]
    #[arg(long, value_name = "VALUE", value_parser = positive, allow_negative_numbers = true)]
    color_max: Option<f64>,
    /// Show the force chains
    #[arg(long)]
    chains: bool,
}

impl ColorFlags {
    pub fn coloring(&self) -> Result<Coloring> {
        let mut coloring = Coloring::new(self.color.unwrap_or_default()).with_chains(self.chains);
        if self.color_max.is_some() && !coloring.mode().has_scale() {
            return Err(bad_input("--color-max needs --color speed, spin or pressure"));
        }
        coloring.hold(self.color_max)?;
        Ok(coloring)
    }
}

fn color_mode(text: &str) -> std::result::Result<ColorMode, String> {
    let names = || Vec::from_iter(ColorMode::ALL.iter().map(|mode| mode.name())).join(", ");
    ColorMode::ALL.iter().copied().find(|mode| mode.name() == text).ok_or_else(|| format!("the modes are {}", names()))
}

pub fn positive(text: &str) -> std::result::Result<f64, String> {
    let number = text.parse().ok().filter(|number| (1e-30..=1e30).contains(number));
    number.ok_or_else(|| "expected a number from 1e-30 to 1e30".into())
}

pub fn note_if_software(gpu: &Gpu) {
    let info = gpu.device.adapter_info();
    if device::is_software(&info) {
        tell(format!(
            "note: {} is a software adapter: the shaders run on the CPU, far slower than on a GPU",
            info.name
        ));
    }
}

pub fn start(scene: &Scene, opened: &OpenBackend) -> Result<Simulation> {
    let simulation = opened.start(scene)?;
    simulation.warnings().iter().for_each(|warning| tell(format!("warning: {warning}")));
    Ok(simulation)
}

#[derive(Args, Clone, Copy)]
#[group(multiple = false)]
pub struct Duration {
    /// Simulated seconds
    #[arg(long, value_name = "T", value_parser = seconds, allow_negative_numbers = true)]
    pub time: Option<f64>,
    /// Whole steps, in place of --time
    #[arg(long, value_name = "N", value_parser = step_count, allow_negative_numbers = true)]
    pub steps: Option<u64>,
}

impl Duration {
    pub fn is_given(self) -> bool {
        self.time.is_some() || self.steps.is_some()
    }

    /// Where a run ends, if that was given.
    pub fn end(self, simulation: &Simulation) -> Result<Option<End>> {
        let start = simulation.time();
        if self.time.is_some_and(|time| time < start) || self.steps.is_some_and(|steps| steps < simulation.steps()) {
            let cause = "--time and --steps count from the scene's start";
            return Err(bad_input(format!("the checkpoint is at {start} s already; {cause}")));
        }
        Ok(self.time.map(|time| End { time, step: u64::MAX }).or(self.steps.map(End::at_step)))
    }
}

/// A run ends at a time or at a step, and the other is out of reach. Steps change their length, so neither tells the other.
#[derive(Clone, Copy)]
pub struct End {
    pub time: f64,
    pub step: u64,
}

impl End {
    pub fn at_step(step: u64) -> Self {
        Self { time: f64::INFINITY, step }
    }

    /// Its time and its step, if the steps keep their length.
    pub fn guess(self, simulation: &Simulation) -> (f64, u64) {
        let step = simulation.steps().saturating_add(simulation.steps_until(self.time)).min(self.step);
        (if self.time.is_finite() { self.time } else { simulation.time_at(step).max(simulation.time()) }, step)
    }
}

fn backend(text: &str) -> std::result::Result<Backend, String> {
    let named = Backend::ALL.iter().copied().find(|backend| backend.name() == text);
    named.ok_or_else(|| "the backends are auto, gpu, cpu and reference".into())
}

pub fn seconds(text: &str) -> std::result::Result<f64, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
    seconds.map(f64::abs).ok_or_else(|| "expected a number of seconds, zero or more".into())
}

pub fn ball_count(text: &str) -> std::result::Result<usize, String> {
    count(text, limits::BALLS).map(|count| count as usize)
}

fn step_count(text: &str) -> std::result::Result<u64, String> {
    count(text, limits::STEPS)
}
