//! Where a scene comes from, and starting it without holding up the window.

use std::{
    path::PathBuf,
    sync::{Arc, mpsc},
    time::SystemTime,
};

use super::probe;
use crate::{
    Backend, Error, Result, Scene, Simulation,
    device::{AdapterChoice, Gpu},
    scene::built_in::{self, BuiltIn},
    stepper::Engine,
};

/// A built-in scene with fewer balls than this is lively on any machine.
const MANY_BALLS: usize = 20_000;

#[derive(Clone)]
pub struct Source {
    /// A built-in scene's name, or a file's path.
    pub name: PathBuf,
    pub balls: Option<usize>,
    pub overrides: Vec<String>,
}

/// Changes when a file does.
pub type Stamp = (Option<SystemTime>, u64);

impl Source {
    pub fn named(name: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), balls: None, overrides: Vec::new() }
    }

    pub fn built_in(&self) -> Option<&'static BuiltIn> {
        built_in::ALL.iter().find(|scene| self.name.as_os_str() == scene.name)
    }

    pub fn short_name(&self) -> String {
        self.name.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// `None` for a built-in scene, and for a file that is missing, as one is while some editors save it.
    pub fn stamp(&self) -> Option<Stamp> {
        let metadata = self.name.metadata().ok().filter(|_| self.built_in().is_none())?;
        Some((metadata.modified().ok(), metadata.len()))
    }

    fn load(&self, balls: Option<usize>) -> Result<Scene> {
        Scene::find(&self.name, balls.or(self.balls), &self.overrides)
    }
}

/// What a scene is to run on.
#[derive(Clone)]
pub struct Machine {
    pub gpu: Gpu,
    pub backend: Backend,
    pub adapter: AdapterChoice,
}

impl Machine {
    pub fn engine(&self, balls: usize) -> Engine {
        Engine::choose_beside(&self.gpu, self.backend, &self.adapter, balls)
    }

    fn start(&self, scene: &Scene) -> Result<Simulation> {
        Simulation::start(scene, &self.engine(scene.expected_balls()))
    }
}

pub struct Loaded {
    pub source: Source,
    /// From before the file was read.
    pub stamp: Option<Stamp>,
    pub scene: Arc<Scene>,
    pub simulation: Simulation,
    /// Whether it is the last scene over again, whose view and selection still make sense.
    pub is_again: bool,
}

pub enum Order {
    Open {
        source: Source,
        may_shrink: bool,
    },
    Reload(Source),
    /// The balls of a scene as they began, in the first of some settings that has room for them.
    Restart {
        source: Source,
        stamp: Option<Stamp>,
        scene: Arc<Scene>,
        settings: Box<[Scene; 2]>,
    },
}

impl Order {
    pub fn fill(self, machine: &Machine) -> Result<Loaded> {
        let is_again = !matches!(self, Self::Open { .. });
        let (source, may_shrink) = match self {
            Self::Open { source, may_shrink } => (source, may_shrink),
            Self::Reload(source) => (source, false),
            Self::Restart { source, stamp, scene, settings } => {
                let [first, second] =
                    settings.each_ref().map(|setting| || machine.start(&setting.peopled_from(&scene)));
                let is_same = settings[0].walls.len() == settings[1].walls.len();
                let simulation = match first() {
                    Ok(simulation) if simulation.warnings().is_empty() => simulation,
                    outcome if is_same => outcome?,
                    _ => second()?,
                };
                return Ok(Loaded { source, stamp, scene, simulation, is_again });
            }
        };
        let stamp = source.stamp();
        let is_large = source.balls.is_none() && source.built_in().is_some_and(|scene| scene.balls > MANY_BALLS);
        let scene = match may_shrink && is_large {
            true => probe::lively(&|balls| source.load(balls), |scene| machine.start(scene))?,
            false => source.load(None)?,
        };
        Ok(Loaded { simulation: machine.start(&scene)?, scene: Arc::new(scene), source, stamp, is_again })
    }
}

pub struct Loading {
    pub source: Source,
    outcome: mpsc::Receiver<Result<Loaded>>,
}

impl Loading {
    pub fn begin(order: Order, machine: Machine) -> Self {
        let (Order::Open { source, .. } | Order::Reload(source) | Order::Restart { source, .. }) = &order;
        let (source, (sender, outcome)) = (source.clone(), mpsc::channel());
        // GL's one context cannot serve two threads: the one that waits for it too long panics.
        let shares_context = machine.gpu.device.adapter_info().backend == wgpu::Backend::Gl;
        let fill = move || _ = sender.send(order.fill(&machine));
        if shares_context {
            fill();
        } else {
            _ = std::thread::Builder::new().spawn(fill);
        }
        Self { source, outcome }
    }

    pub fn outcome(&self) -> Option<Result<Loaded>> {
        match self.outcome.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(mpsc::TryRecvError::Empty) => None,
            Err(mpsc::TryRecvError::Disconnected) => Some(Err(Error::input("there is no thread to load the scene on"))),
        }
    }
}
