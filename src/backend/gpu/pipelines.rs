//! Compiles the stages' pipelines: each when it is first needed, or ahead of that on another thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{collections::HashMap, thread::JoinHandle};

use wgpu::{BufferBindingType, ComputePipeline, ShaderStages};

use super::{abi::Params, stages::Stage, tables::Constants};
use crate::base::device::Gpu;

/// Whichever thread wants it first compiles it, and the other waits.
type Slot = Arc<OnceLock<ComputePipeline>>;

#[derive(Default)]
pub struct Pipelines {
    /// Every pipeline is kept, so that going back to earlier constants costs nothing.
    slots: HashMap<(Stage, Constants), Slot>,
    /// The compilations in the background. The last is for the newest constants.
    jobs: Vec<Job>,
}

struct Job {
    constants: Constants,
    /// The pipelines that a frame cannot do without.
    awaited: Vec<Slot>,
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Job {
    fn is_over(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

/// A thread must not be inside the driver when the process ends.
impl Drop for Job {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Relaxed);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Pipelines {
    pub fn get(&mut self, gpu: &Gpu, stage: Stage, constants: &Constants) -> ComputePipeline {
        self.slots.entry((stage, *constants)).or_default().get_or_init(|| compile(gpu, stage, constants)).clone()
    }

    /// Begins to compile every stage for some constants, unless that has been begun.
    pub fn compile_ahead(&mut self, gpu: &Gpu, constants: Constants, params: &Params) {
        if self.jobs.last().is_some_and(|job| job.constants == constants) {
            return;
        }
        self.jobs.retain(|job| !job.is_over());
        self.jobs.iter().for_each(|job| job.is_cancelled.store(true, Relaxed));
        let stages = Stage::ALL.into_iter().filter(|stage| stage.is_needed(params));
        let slots =
            Vec::from_iter(stages.map(|stage| (stage, self.slots.entry((stage, constants)).or_default().clone())));
        let of_a_frame = slots.split_inclusive(|&(stage, _)| stage == Stage::Instances).next().unwrap_or_default();
        let (awaited, is_cancelled) =
            (of_a_frame.iter().map(|(_, slot)| slot.clone()).collect(), Arc::<AtomicBool>::default());
        let (gpu, must_stop) = (gpu.clone(), is_cancelled.clone());
        let work = move || {
            for (stage, slot) in slots.into_iter().take_while(|_| !must_stop.load(Relaxed)) {
                slot.get_or_init(|| compile(&gpu, stage, &constants));
            }
        };
        // With no thread, each is compiled when it is needed.
        self.jobs.push(Job { constants, awaited, is_cancelled, thread: std::thread::Builder::new().spawn(work).ok() });
    }

    pub fn are_awaited(&self) -> bool {
        self.jobs.last().is_some_and(|job| !job.is_over() && job.awaited.iter().any(|slot| slot.get().is_none()))
    }
}

/// Group 0 of every stage: the parameters, the op, the world and the law.
pub fn shared_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    use BufferBindingType::{Storage, Uniform};
    gpu.buffer_layout(
        ShaderStages::COMPUTE,
        [(Uniform, false), (Uniform, true), (Storage { read_only: false }, false), (Uniform, false)],
    )
}

fn compile(gpu: &Gpu, stage: Stage, constants: &Constants) -> ComputePipeline {
    let ((source, entry_point), [reads, writes]) = (stage.source(), stage.bindings());
    let label = format!("{stage:?}");
    let label = Some(label.as_str());
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let kinds =
        (0..reads.len() + writes.len()).map(|at| (BufferBindingType::Storage { read_only: at < reads.len() }, false));
    let layout = gpu.pipeline_layout(&[&shared_layout(gpu), &gpu.buffer_layout(ShaderStages::COMPUTE, kinds)]);
    let constants = &constants.map(|(name, value)| (name, f64::from(value)));
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        module: &module,
        entry_point: Some(entry_point),
        compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
        cache: None,
    })
}
