//! The compute stages: their sources, what they bind, and their dispatch.

use std::collections::HashMap;

use wgpu::{BindGroup, BufferBindingType, ShaderStages};

use super::{
    buffers::{Banks, Buffers, OP_STRIDE},
    layout::{CELLS_PER_THREAD, Op, Params, WORKGROUP, WORKGROUPS_PER_ROW},
    tables::Constants,
};
use crate::device::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Step,
    MoveBodies,
    Count,
    ScanCells,
    ScanBlocks,
    Scatter,
    Link,
    Carry,
    FindParts,
    Edit,
    Block,
    Admit,
    Watch,
    Pick,
    Measure,
    Sprites,
    Readouts,
}

/// One dispatch of a stage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub stage: Stage,
    /// Those before the op, for a whole rebuild too.
    pub banks: Banks,
    pub page: usize,
    /// The page that [`Stage::Carry`] reads.
    pub old_page: usize,
}

macro_rules! sources {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../../../shaders/", $file, ".wgsl")),)*)
    };
}

macro_rules! moving {
    () => {
        sources!("common", "fixed", "law", "walls", "floor", "travel", "sums", "incidents", "zones")
    };
}

/// A storage buffer that a stage binds, and whether it may write it.
type Binding<'a> = (&'a wgpu::Buffer, bool);

impl Stage {
    /// Whether a scene with no rigid bodies can do without it.
    pub fn is_for_bodies(self) -> bool {
        matches!(self, Self::MoveBodies | Self::FindParts)
    }

    /// The WGSL and its entry point.
    pub fn source(self) -> (&'static str, &'static str) {
        match self {
            Self::Step => (concat!(moving!(), sources!("contacts", "step")), "main"),
            Self::MoveBodies => (concat!(moving!(), sources!("body", "move_bodies")), "main"),
            Self::Measure => (concat!(moving!(), sources!("body", "contacts", "measure")), "main"),
            Self::FindParts => (sources!("common", "find_parts"), "main"),
            Self::Count => (sources!("common", "fixed", "grid", "count"), "main"),
            Self::ScanCells => (sources!("common", "grid", "scan"), "cells"),
            Self::ScanBlocks => (sources!("common", "grid", "scan"), "blocks"),
            Self::Scatter => (sources!("common", "fixed", "grid", "scatter"), "main"),
            Self::Link => (sources!("common", "fixed", "grid", "walls", "link"), "main"),
            Self::Carry => (sources!("common", "carry"), "main"),
            Self::Edit => (sources!("common", "fixed", "body", "edit"), "main"),
            Self::Block => (sources!("common", "fixed", "arrive"), "block"),
            Self::Admit => (sources!("common", "fixed", "arrive"), "admit"),
            Self::Watch => (sources!("common", "fixed", "ask"), "watch"),
            Self::Pick => (sources!("common", "fixed", "ask"), "pick"),
            Self::Sprites => (sources!("common", "fixed", "sprites"), "main"),
            Self::Readouts => (concat!(moving!(), sources!("contacts", "readouts")), "main"),
        }
    }

    /// A ball may come from any page into any other, so history is carried for each pair of them.
    pub fn dispatches(self, banks: Banks, pages: usize) -> impl Iterator<Item = Dispatch> {
        let count = match self {
            Self::Step | Self::Link | Self::Measure | Self::Sprites | Self::Readouts => pages,
            Self::Carry => pages * pages,
            _ => 1,
        };
        (0..count).map(move |turn| Dispatch { stage: self, banks, page: turn % pages, old_page: turn / pages })
    }
}

impl Dispatch {
    /// In the order of the shader's group 1.
    fn bindings(self, buffers: &Buffers) -> Vec<Binding<'_>> {
        let Self { stage, banks, page, old_page } = self;
        let (read, write) = (|buffer| (buffer, false), |buffer| (buffer, true));
        let (places, new_places) = (&buffers.places[banks.state], &buffers.places[banks.state ^ 1]);
        let (motions, new_motions) = (&buffers.motions[banks.state], &buffers.motions[banks.state ^ 1]);
        let (owns, new_owns) = (&buffers.owns[banks.lists], &buffers.owns[banks.lists ^ 1]);
        let (lists, new_lists) = (
            &buffers.lists[banks.lists][if stage == Stage::Carry { old_page } else { page }],
            &buffers.lists[banks.lists ^ 1][page],
        );
        let sort = &buffers.sort;
        let bind = |reads: &[_], writes: &[_]| {
            reads.iter().copied().map(read).chain(writes.iter().copied().map(write)).collect()
        };
        match stage {
            Stage::Step => bind(&[places, motions], &[new_places, new_motions, owns, &lists.links, &lists.histories]),
            Stage::Count => bind(&[places, motions, owns], &[sort]),
            Stage::ScanCells | Stage::ScanBlocks => bind(&[], &[sort]),
            Stage::Scatter => bind(&[places, motions, owns], &[new_places, new_motions, new_owns, sort]),
            Stage::Link => bind(&[new_places, new_motions, new_owns, sort], &[&new_lists.links]),
            Stage::Carry => {
                bind(&[new_places, sort, &lists.links, &lists.histories], &[&new_lists.links, &new_lists.histories])
            }
            Stage::MoveBodies => bind(&[], &[new_places, new_motions, owns, &buffers.bodies]),
            Stage::FindParts => bind(&[new_places, new_owns], &[&buffers.bodies]),
            Stage::Edit => bind(&[], &[places, motions, owns, &buffers.bodies]),
            Stage::Block | Stage::Admit => bind(&[], &[places, motions, owns]),
            Stage::Watch | Stage::Pick => bind(&[places, motions, owns], &[&buffers.answers]),
            Stage::Measure => {
                bind(&[places, motions, owns], &[&lists.links, &lists.histories, &buffers.bodies, &buffers.answers])
            }
            Stage::Sprites => bind(&[places, owns], &[&buffers.sprites[page]]),
            Stage::Readouts => {
                bind(&[places, motions, owns], &[&lists.links, &lists.histories, &buffers.readouts[page]])
            }
        }
    }

    fn threads(self, params: &Params) -> u32 {
        match self.stage {
            Stage::ScanCells => params.cell_count.div_ceil(CELLS_PER_THREAD),
            Stage::ScanBlocks | Stage::Admit => WORKGROUP,
            Stage::MoveBodies => params.bodies,
            Stage::Step | Stage::Link | Stage::Carry | Stage::Measure | Stage::Sprites | Stage::Readouts => {
                params.balls_in_page(self.page)
            }
            _ => params.balls,
        }
    }
}

/// Pipelines and bind groups, each made when it is first needed.
#[derive(Default)]
pub struct Stages {
    /// All that have been compiled, so that going back to some constants costs nothing.
    compiled: HashMap<(Stage, Constants), wgpu::ComputePipeline>,
    shared: Option<BindGroup>,
    prepared: HashMap<Dispatch, (wgpu::ComputePipeline, BindGroup)>,
}

fn shared_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    use BufferBindingType::{Storage, Uniform};
    gpu.buffer_layout(ShaderStages::COMPUTE, [(Uniform, false), (Uniform, true), (Storage { read_only: false }, false)])
}

impl Stages {
    /// Call this when a buffer has been replaced, or the constants have changed.
    pub fn unbind(&mut self) {
        self.shared = None;
        self.prepared.clear();
    }

    fn compile(
        gpu: &Gpu,
        stage: Stage,
        layout: &wgpu::BindGroupLayout,
        constants: &Constants,
    ) -> wgpu::ComputePipeline {
        let (source, entry_point) = stage.source();
        let label = format!("{stage:?}");
        let label = Some(label.as_str());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let constants = &constants.map(|(name, value)| (name, f64::from(value)));
        let pipeline_layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&shared_layout(gpu)), Some(layout)],
            immediate_size: 0,
        });
        gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }

    /// Makes what [`Stages::dispatch`] needs.
    pub fn prepare(&mut self, gpu: &Gpu, buffers: &Buffers, constants: &Constants, dispatch: Dispatch) {
        self.shared.get_or_insert_with(|| {
            let size = wgpu::BufferSize::new(size_of::<Op>() as u64);
            let op = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffers.ops, offset: 0, size });
            gpu.bind_group(
                &shared_layout(gpu),
                [buffers.params.as_entire_binding(), op, buffers.world.as_entire_binding()],
            )
        });
        self.prepared.entry(dispatch).or_insert_with(|| {
            let bindings = dispatch.bindings(buffers);
            let kinds = bindings.iter().map(|&(_, writes)| (BufferBindingType::Storage { read_only: !writes }, false));
            let layout = gpu.buffer_layout(ShaderStages::COMPUTE, kinds);
            let compile = || Self::compile(gpu, dispatch.stage, &layout, constants);
            let pipeline = self.compiled.entry((dispatch.stage, *constants)).or_insert_with(compile).clone();
            (pipeline, gpu.bind_group(&layout, bindings.iter().map(|(buffer, _)| buffer.as_entire_binding())))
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

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl, pipeline_constants::process_overrides};

    use super::Stage;

    /// No software adapter runs Metal or Direct3D, so this is the nearest check.
    #[test]
    fn every_stage_translates_to_msl_and_hlsl() {
        use Stage::*;
        let of_rebuild = [Count, ScanCells, ScanBlocks, Scatter, Link, Carry, FindParts];
        for stage in [Step, MoveBodies, Edit, Block, Admit, Watch, Pick, Measure, Sprites, Readouts]
            .into_iter()
            .chain(of_rebuild)
        {
            let (source, entry_point) = stage.source();
            let module =
                naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
            let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
            let info = validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
            let constants = module.overrides.iter().map(|(_, it)| it.name.clone().unwrap());
            let value = |name: &str| match name {
                "RECORDS" => 2.0,
                "OWNS" => 3.0,
                "IS_ARCADE" | "ONE_MATERIAL" => 0.0,
                _ => 1.0,
            };
            let constants = constants.map(|name| (name.clone(), value(&name))).collect();
            let entry = Some((naga::ShaderStage::Compute, entry_point));
            let (module, info) = process_overrides(&module, &info, entry, &constants).unwrap();

            let options = msl::Options { lang_version: (2, 0), ..Default::default() };
            let (metal, _) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(metal.contains("kernel void"), "{stage:?}");

            let (mut direct3d, options, pipeline) = (String::new(), Default::default(), Default::default());
            hlsl::Writer::new(&mut direct3d, &options, &pipeline).write(&module, &info, None).unwrap();
            assert!(direct3d.contains("[numthreads(64, 1, 1)]"), "{stage:?}");
        }
    }
}
