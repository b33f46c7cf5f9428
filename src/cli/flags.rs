//! The flags that several commands share.

use std::path::Path;

use clap::Args;

use super::report::tell;
use crate::{
    Backend, Error, Result, Scene, Simulation,
    device::{self, AdapterChoice, Gpu},
    physics::model::Model,
    scene::{built_in, limits},
    stepper::Engine,
};

const MOST_THREADS: i64 = 1024;

#[derive(Args, Clone)]
pub struct Overrides {
    /// Override one key of the scene, such as material.default.friction=0.2; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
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
    /// Loads a built-in scene or a file. A built-in name wins; `./pile` is a file.
    pub fn load(&self, scene: &str, balls: Option<usize>) -> Result<Scene> {
        let path = Path::new(scene);
        let is_path = path.extension().is_some() || path.components().count() > 1 || path.exists();
        if built_in::find(scene).is_ok() || !is_path {
            Scene::built_in_with(scene, balls, &self.assignments)
        } else if balls.is_some() {
            Err(Error::input("--balls resizes built-in scenes only; for a file, use --set fill.0.count=N"))
        } else {
            Scene::from_path_with(path, &self.assignments)
        }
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
        let cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
        if let Some(threads) = self.threads.filter(|&threads| usize::from(threads) > cores) {
            tell(format!("note: {threads} threads will be slower than {cores}, one for each core"));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        pool.build_global()
            .map_err(|cause| Error::input(format!("cannot start the threads: {cause}; try a lower --threads")))
    }

    /// The engine for a headless run.
    pub fn open(&self, by_default: Backend, balls: usize) -> Result<Engine> {
        let backend = self.named().unwrap_or(by_default);
        if matches!(backend, Backend::Reference | Backend::Cpu) && self.choice().is_specific() {
            let name = backend.name();
            return Err(Error::input(format!(
                "the {name} backend uses no GPU, so --adapter and --require-hardware do not apply"
            )));
        }
        let engine = Engine::choose(backend, &self.choice(), balls)?;
        match &engine {
            Engine::Gpu(gpu) => note_if_software(gpu),
            Engine::Cpu => self.start_threads()?,
            Engine::Reference => {}
        }
        Ok(engine)
    }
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

pub fn start(scene: &Scene, engine: &Engine) -> Result<Simulation> {
    let simulation = Simulation::start(scene, engine)?;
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

    /// The time at which a run that stands at `start` ends, if one was given.
    pub fn end(self, model: &Model, start: f64) -> Result<Option<f64>> {
        let (end, step) = (self.time.or(self.steps.map(|steps| model.time_at(steps))), model.law.time_step);
        // A checkpoint may lie a part of a step beyond its last whole one.
        if end.is_some_and(|end| end < start - if self.steps.is_some() { 0.999_999 * step } else { 0.0 }) {
            let cause = "--time and --steps count from the scene's start";
            return Err(Error::input(format!("the checkpoint is at {start} s already; {cause}")));
        }
        Ok(end.map(|end| end.max(start)))
    }
}

fn backend(text: &str) -> std::result::Result<Backend, String> {
    let all = [Backend::Auto, Backend::Gpu, Backend::Cpu, Backend::Reference];
    all.into_iter()
        .find(|backend| backend.name() == text)
        .ok_or_else(|| "the backends are auto, gpu, cpu and reference".into())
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

fn count(text: &str, most: u64) -> std::result::Result<u64, String> {
    let text = text.trim();
    if text.len() > 1 && text.starts_with('0') && !text.starts_with("0.") {
        return Err("a comma separates counts, so write a thousand as 1000 or 1k".into());
    }
    // As an exponent, the suffix is read exactly: 1.1 × 1e6 in floating point is no whole number.
    let spelled = match (text.strip_suffix(['k', 'K']), text.strip_suffix(['M', 'm'])) {
        (Some(number), _) => format!("{number}e3"),
        (_, Some(number)) => format!("{number}e6"),
        _ => text.into(),
    };
    match spelled.parse::<f64>() {
        Ok(number) if number > most as f64 => Err(format!("the limit is {most}")),
        Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
        _ => Err("expected a whole number such as 250000, 250k or 1.5M".into()),
    }
}
