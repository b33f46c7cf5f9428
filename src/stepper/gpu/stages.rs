//! The compute stages: their sources, what they bind, and their dispatch.

use std::collections::HashMap;

use wgpu::BindGroup;

use super::{
    buffers::{Banks, Buffers, OP_STRIDE},
    layout::{CELLS_PER_THREAD, Op, Params, WORKGROUP, WORKGROUPS_PER_ROW},
    pipelines::{Pipelines, shared_layout},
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

/// A storage buffer that a stage binds. The new ones are those of the bank that is not current before the op.
#[derive(Clone, Copy)]
pub enum Binding {
    Places,
    Motions,
    Owns,
    Links,
    Histories,
    NewPlaces,
    NewMotions,
    NewOwns,
    NewLinks,
    NewHistories,
    Sort,
    Bodies,
    Answers,
    Sprites,
    Readouts,
}

impl Stage {
    /// Those that every frame needs come first, up to the sprites.
    pub const ALL: [Self; 17] = {
        use Stage::*;
        [
            Step, MoveBodies, Count, ScanCells, ScanBlocks, Scatter, Link, Carry, FindParts, Sprites, Edit, Pick,
            Watch, Block, Admit, Readouts, Measure,
        ]
    };

    /// The buffers that it reads, and then those that it may write, in the order of its shader's group 1.
    pub fn bindings(self) -> [&'static [Binding]; 2] {
        use Binding::*;
        match self {
            Self::Step => [&[Places, Motions], &[NewPlaces, NewMotions, Owns, Links, Histories]],
            Self::Count => [&[Places, Motions, Owns], &[Sort]],
            Self::ScanCells | Self::ScanBlocks => [&[], &[Sort]],
            Self::Scatter => [&[Places, Motions, Owns], &[NewPlaces, NewMotions, NewOwns, Sort]],
            Self::Link => [&[NewPlaces, NewMotions, NewOwns, Sort], &[NewLinks]],
            Self::Carry => [&[NewPlaces, Sort, Links, Histories], &[NewLinks, NewHistories]],
            Self::MoveBodies => [&[], &[NewPlaces, NewMotions, Owns, Bodies]],
            Self::FindParts => [&[NewPlaces, NewOwns], &[Bodies]],
            Self::Edit => [&[], &[Places, Motions, Owns, Bodies]],
            Self::Block | Self::Admit => [&[], &[Places, Motions, Owns]],
            Self::Watch | Self::Pick => [&[Places, Motions, Owns], &[Answers]],
            Self::Measure => [&[Places, Motions, Owns], &[Links, Histories, Bodies, Answers]],
            Self::Sprites => [&[Places, Owns], &[Sprites]],
            Self::Readouts => [&[Places, Motions, Owns], &[Links, Histories, Readouts]],
        }
    }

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
            Self::Edit => (sources!("common", "fixed", "sums", "incidents", "zones", "body", "edit"), "main"),
            Self::Block => (sources!("common", "fixed", "sums", "incidents", "zones", "arrive"), "block"),
            Self::Admit => (sources!("common", "fixed", "sums", "incidents", "zones", "arrive"), "admit"),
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
    fn buffer(self, binding: Binding, buffers: &Buffers) -> &wgpu::Buffer {
        let Self { stage, banks, page, old_page } = self;
        let lists = &buffers.lists[banks.lists][if stage == Stage::Carry { old_page } else { page }];
        let new_lists = &buffers.lists[banks.lists ^ 1][page];
        match binding {
            Binding::Places => &buffers.places[banks.state],
            Binding::Motions => &buffers.motions[banks.state],
            Binding::Owns => &buffers.owns[banks.lists],
            Binding::Links => &lists.links,
            Binding::Histories => &lists.histories,
            Binding::NewPlaces => &buffers.places[banks.state ^ 1],
            Binding::NewMotions => &buffers.motions[banks.state ^ 1],
            Binding::NewOwns => &buffers.owns[banks.lists ^ 1],
            Binding::NewLinks => &new_lists.links,
            Binding::NewHistories => &new_lists.histories,
            Binding::Sort => &buffers.sort,
            Binding::Bodies => &buffers.bodies,
            Binding::Answers => &buffers.answers,
            Binding::Sprites => &buffers.sprites[page],
            Binding::Readouts => &buffers.readouts[page],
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
    pub pipelines: Pipelines,
    shared: Option<BindGroup>,
    prepared: HashMap<Dispatch, (wgpu::ComputePipeline, BindGroup)>,
}

impl Stages {
    /// Call this when a buffer has been replaced, or the constants have changed.
    pub fn unbind(&mut self) {
        self.shared = None;
        self.prepared.clear();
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
