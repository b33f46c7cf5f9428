//! Which stepper a backend comes to on this machine.

use std::sync::Arc;

use super::{
    Fault, Stepper,
    cpu::CpuStepper,
    gpu::{self, GpuStepper},
    reference::Reference,
};
use crate::{
    Result,
    device::{self, AdapterChoice, Gpu},
    physics::model::Model,
    state::State,
};

/// One core steps this many balls in about the 10 µs that a step takes on a GPU, however small it is.
const FEWEST_BALLS_FOR_GPU: usize = 500;

/// What takes the steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Whichever is likely to be fastest for the scene.
    #[default]
    Auto,
    /// The compute shaders: on a software adapter if there is no other, and never on a CPU stepper.
    Gpu,
    /// The plain `f64` stepper on one thread, against which the others are checked.
    Reference,
    /// The `f32` SIMD stepper. It uses the threads of the current `rayon` pool, by default one for
    /// each core, and gives the same bits for any number of them.
    Cpu,
}

impl Backend {
    pub(crate) const ALL: [Self; 4] = [Self::Auto, Self::Gpu, Self::Cpu, Self::Reference];

    /// As `--backend` and the JSON spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Reference => "reference",
        }
    }
}

/// A backend with nothing left to choose.
#[derive(Clone)]
pub enum Engine {
    Gpu(Gpu),
    Cpu,
    Reference,
}

impl Engine {
    /// Opens a GPU if the backend calls for one.
    pub fn choose(backend: Backend, choice: &AdapterChoice, balls: usize) -> Result<Self> {
        let pick = || choice.pick(&device::headless_instance(), None);
        let adapter = match backend {
            Backend::Reference => return Ok(Self::Reference),
            Backend::Cpu => None,
            Backend::Auto if !choice.is_specific() && balls < FEWEST_BALLS_FOR_GPU => None,
            Backend::Auto if !choice.is_specific() => pick().ok().filter(|it| gpu_is_faster(&it.get_info(), balls)),
            Backend::Auto | Backend::Gpu => Some(pick()?),
        };
        adapter.map_or(Ok(Self::Cpu), |adapter| Gpu::open(&adapter).map(Self::Gpu))
    }

    /// The same choice, where a GPU is open already.
    pub fn choose_beside(gpu: &Gpu, backend: Backend, choice: &AdapterChoice, balls: usize) -> Self {
        match backend {
            Backend::Reference => Self::Reference,
            Backend::Cpu => Self::Cpu,
            Backend::Auto if !choice.is_specific() && !gpu_is_faster(&gpu.device.adapter_info(), balls) => Self::Cpu,
            Backend::Auto | Backend::Gpu => Self::Gpu(gpu.clone()),
        }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        if let Self::Gpu(gpu) = self { Some(gpu) } else { None }
    }

    /// Refuses a scene that it cannot hold, before any work is spent on that.
    pub fn check_fit(&self, scene: &crate::Scene) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| {
            gpu::check_fit(&gpu.device.limits(), scene.ball_count(), 1 + usize::from(scene.floor.is_some()))
        })
    }

    /// The reference takes no fault.
    pub fn start(&self, model: &Arc<Model>, state: &State, fault: Option<Fault>) -> Result<Box<dyn Stepper>> {
        Ok(match self {
            Self::Gpu(gpu) => Box::new(GpuStepper::new(gpu.clone(), model.clone(), state, fault)?),
            Self::Cpu => Box::new(CpuStepper::new(model.clone(), state, fault)),
            Self::Reference => Box::new(Reference::new(model.clone(), state)),
        })
    }
}

fn gpu_is_faster(adapter: &wgpu::AdapterInfo, balls: usize) -> bool {
    balls >= FEWEST_BALLS_FOR_GPU && !device::is_software(adapter)
}
