//! Which stepper a backend comes to on this machine.

use std::sync::Arc;

use super::gpu::{self, GpuStepper};
use super::{Backend, Stepper, cpu::CpuStepper, reference::Reference};
use crate::base::device::{self, AdapterChoice, Gpu};
use crate::base::memory;
use crate::{Result, Scene, model::Model, scene::limits, state::State};

/// One core steps this many balls in about the 10 µs that a step takes on a GPU, however small it is.
const FEWEST_BALLS_FOR_GPU: usize = 500;

/// A backend with nothing left to choose.
#[derive(Clone)]
pub enum OpenBackend {
    Gpu(Gpu),
    Cpu,
    Reference,
}

impl OpenBackend {
    /// Opens a GPU if the backend calls for one.
    pub fn choose(backend: Backend, choice: &AdapterChoice, balls: usize) -> Result<Self> {
        device::blocking(Self::choose_async(backend, choice, balls))
    }

    pub async fn choose_async(backend: Backend, choice: &AdapterChoice, balls: usize) -> Result<Self> {
        let pick = async || choice.pick_async(&device::headless_instance()?, None).await;
        let adapter = match backend {
            Backend::Reference => return Ok(Self::Reference),
            Backend::Cpu => None,
            Backend::Auto if !choice.is_specific() && balls < FEWEST_BALLS_FOR_GPU => None,
            Backend::Auto if !choice.is_specific() => {
                pick().await.ok().filter(|it| gpu_is_faster(&it.get_info(), balls))
            }
            Backend::Auto | Backend::Gpu => Some(pick().await?),
        };
        let Some(adapter) = adapter else { return Ok(Self::Cpu) };
        Gpu::open_async(&adapter).await.map(Self::Gpu)
    }

    /// Like [`OpenBackend::choose`], where a GPU is open already.
    pub fn choose_beside(gpu: &Gpu, backend: Backend, choice: &AdapterChoice, balls: usize) -> Self {
        match backend {
            Backend::Reference => Self::Reference,
            Backend::Cpu => Self::Cpu,
            _ if !gpu.can_step() => Self::Cpu,
            Backend::Auto if !choice.is_specific() && !gpu_is_faster(&gpu.device.adapter_info(), balls) => Self::Cpu,
            Backend::Auto | Backend::Gpu => Self::Gpu(gpu.clone()),
        }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        if let Self::Gpu(gpu) = self { Some(gpu) } else { None }
    }

    /// Refuses a scene that it cannot hold, before any work is spent on that.
    pub(crate) fn check_fit(&self, scene: &Scene) -> Result<()> {
        let balls = scene.ball_count();
        if balls as u64 > limits::BALLS {
            return Err(scene.world.place.error(format!("{balls} balls is more than the limit of {}", limits::BALLS)));
        }
        if let Some(gpu) = self.gpu() {
            gpu::check_fit(&gpu.device.limits(), balls, 1 + usize::from(scene.floor.is_some()))?;
        }
        memory::check_room(balls as u64, self.host_bytes_per_ball())
    }

    /// The memory for each ball at the peak of a run that ends in a snapshot.
    fn host_bytes_per_ball(&self) -> u64 {
        match self {
            Self::Gpu(gpu) if device::is_software(&gpu.device.adapter_info()) => 1000,
            Self::Gpu(_) | Self::Cpu => memory::BYTES_PER_BALL,
            Self::Reference => 1000,
        }
    }

    /// Roughly how long so many steps of so many balls take, from the figures in `docs/performance.md`.
    pub fn guess_seconds(&self, steps: u64, balls: usize) -> f64 {
        let (each_step, balls_a_second) = match self {
            Self::Gpu(gpu) if device::is_software(&gpu.device.adapter_info()) => (3e-5, 3e6),
            Self::Gpu(_) => (1e-5, 2e9),
            Self::Cpu => (1e-6, 3e7 * rayon::current_num_threads().min(balls / 1000 + 1) as f64),
            Self::Reference => (1e-7, 8e6),
        };
        steps as f64 * (each_step + balls as f64 / balls_a_second)
    }

    pub(crate) fn stepper(&self, model: &Arc<Model>, state: &State) -> Result<Box<dyn Stepper>> {
        Ok(match self {
            Self::Gpu(gpu) => Box::new(GpuStepper::new(gpu.clone(), model.clone(), state)?),
            Self::Cpu => Box::new(CpuStepper::new(model.clone(), state)),
            Self::Reference => Box::new(Reference::new(model.clone(), state)),
        })
    }
}

fn gpu_is_faster(adapter: &wgpu::AdapterInfo, balls: usize) -> bool {
    balls >= FEWEST_BALLS_FOR_GPU && !device::is_software(adapter)
}
