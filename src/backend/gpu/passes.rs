//! Binds the stages to the buffers, and records their dispatches in a compute pass.

use std::collections::HashMap;

use wgpu::BindGroup;

use super::abi::{Op, Params, WORKGROUP, WORKGROUPS_PER_ROW};
use super::buffers::{Buffers, OP_STRIDE};
use super::pipelines::{Pipelines, shared_layout};
use super::{stages::Dispatch, tables::Constants};
use crate::base::device::Gpu;

/// Pipelines and bind groups, each made when it is first needed.
#[derive(Default)]
pub struct Passes {
    pub pipelines: Pipelines,
    shared: Option<BindGroup>,
    prepared: HashMap<Dispatch, (wgpu::ComputePipeline, BindGroup)>,
}

impl Passes {
    /// Call this when a buffer has been replaced, or the constants have changed.
    pub fn unbind(&mut self) {
        self.shared = None;
        self.prepared.clear();
    }

    /// Makes what [`Passes::dispatch`] needs.
    pub fn prepare(&mut self, gpu: &Gpu, buffers: &Buffers, constants: &Constants, dispatch: Dispatch) {
        self.shared.get_or_insert_with(|| {
            let size = wgpu::BufferSize::new(size_of::<Op>() as u64);
            let op = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffers.ops, offset: 0, size });
            gpu.bind_group(
                &shared_layout(gpu),
                [
                    buffers.params.as_entire_binding(),
                    op,
                    buffers.world.as_entire_binding(),
                    buffers.law.as_entire_binding(),
                ],
            )
        });
        self.prepared.entry(dispatch).or_insert_with(|| {
            let pipeline = self.pipelines.get(gpu, dispatch.stage, constants);
            let bound = dispatch
                .stage
                .bindings()
                .concat()
                .into_iter()
                .map(|it| dispatch.buffer(it, buffers).as_entire_binding());
            let group = gpu.bind_group(&pipeline.get_bind_group_layout(1), bound);
            (pipeline, group)
        });
    }

    /// `op` is the place of its record in the submission.
    pub fn dispatch(&self, pass: &mut wgpu::ComputePass, params: &Params, dispatch: Dispatch, op: usize) {
        let (pipeline, group) = &self.prepared[&dispatch];
        let workgroups = dispatch.threads(params).div_ceil(WORKGROUP).max(1);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, self.shared.as_ref(), &[(op * OP_STRIDE) as u32]);
        pass.set_bind_group(1, group, &[]);
        pass.dispatch_workgroups(workgroups.min(WORKGROUPS_PER_ROW), workgroups.div_ceil(WORKGROUPS_PER_ROW), 1);
    }
}
