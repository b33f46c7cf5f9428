//! The simulation's memory on the GPU.

use wgpu::BufferUsages as Usage;

use super::abi::{Op, Params, TABLES_AT};
use super::{abi::row_bytes, capacity, machine::SLOT_WORDS, page::NewPage, page::histories_at, upload::Records};
use crate::{Instance, base::device::Gpu, contact::PackedLaw, state::readout::Readout, state::stroke::Stroke};

/// The most records of ops in one submission. An op has one for each page, or pair of pages, that it works on.
pub const OPS: usize = 256;
/// The largest alignment of a uniform's offset that a device may ask for.
pub const OP_STRIDE: usize = 256;
const STORAGE: Usage = Usage::STORAGE.union(Usage::COPY_SRC).union(Usage::COPY_DST);

/// Which buffer of each pair holds the current state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Banks {
    /// The bank of places and motions. A step or a rebuild flips it.
    pub state: usize,
    /// The bank of cold records and lists. Only a rebuild flips it.
    pub lists: usize,
}

/// One page of the neighbour lists.
pub struct Lists {
    pub buffer: wgpu::Buffer,
    pub slots: u32,
}

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub law: wgpu::Buffer,
    pub ops: wgpu::Buffer,
    pub world: wgpu::Buffer,
    pub places: [wgpu::Buffer; 2],
    pub motions: [wgpu::Buffer; 2],
    pub cold: [wgpu::Buffer; 2],
    pub lists: [Vec<Lists>; 2],
    /// The counts of cells, blocks and runs; then ranks and sources.
    pub sort: wgpu::Buffer,
    pub bodies: wgpu::Buffer,
    /// The sums of the loads on the machine's members.
    pub loads: wgpu::Buffer,
    /// What a query leaves for the host to read.
    pub answers: wgpu::Buffer,
    /// The buffers that balls are drawn from: one for each page, made when something first draws them.
    pub instances: Vec<wgpu::Buffer>,
    pub readouts: Vec<wgpu::Buffer>,
    pub strokes: wgpu::Buffer,
}

impl Lists {
    /// A new buffer is zero, which reads as an empty list for every ball.
    pub fn new(gpu: &Gpu, balls: u32, slots: u32) -> Self {
        Self { buffer: gpu.buffer("lists", capacity::page_bytes(balls, slots), STORAGE), slots }
    }
}

impl Buffers {
    /// The parameters and the tables are still to be written.
    pub fn new(gpu: &Gpu, params: &Params, records: &Records, step: u64) -> Self {
        let Records { places, motions, cold, bodies, pages } = records;
        let with_spare = |label, first: wgpu::Buffer| {
            let second = gpu.buffer(label, first.size(), STORAGE);
            [first, second]
        };
        let page = |page: usize, is_current: bool| {
            let used = pages.get(page).map_or(0, NewPage::room);
            let lists = Lists::new(gpu, params.page_length, capacity::first_slots(params.page_length).max(used));
            if let Some(contents) = pages.get(page).filter(|_| is_current) {
                gpu.queue.write_buffer(&lists.buffer, 0, bytemuck::cast_slice(&contents.words));
                let histories_at = 4 * histories_at(params.page_length, lists.slots, step) as u64;
                gpu.queue.write_buffer(&lists.buffer, histories_at, bytemuck::cast_slice(&contents.histories));
            }
            lists
        };
        const { assert!(size_of::<Op>() <= OP_STRIDE) };
        Self {
            params: gpu.buffer_with("params", &[*params], Usage::UNIFORM),
            law: gpu.buffer(
                "law",
                size_of::<PackedLaw>().next_multiple_of(16) as u64,
                Usage::UNIFORM | Usage::COPY_DST,
            ),
            ops: gpu.buffer("ops", (OPS * OP_STRIDE) as u64, Usage::UNIFORM | Usage::COPY_DST),
            world: gpu.buffer("world", TABLES_AT + row_bytes(params.payload_at as usize + 1), STORAGE),
            answers: gpu.buffer("answers", row_bytes(1), STORAGE),
            places: with_spare("places", gpu.buffer_with("places", places, STORAGE)),
            motions: with_spare("motions", gpu.buffer_with("motions", motions, STORAGE)),
            cold: with_spare("cold", gpu.buffer_with("cold", cold, STORAGE)),
            lists: [true, false].map(|is_current| (0..params.pages()).map(|it| page(it, is_current)).collect()),
            sort: gpu.buffer("sort", 4 * (u64::from(params.sources_at) + u64::from(params.balls)), STORAGE),
            bodies: gpu.buffer_with("bodies", bodies, STORAGE),
            loads: gpu.buffer(
                "loads",
                (4 * SLOT_WORDS as u64 * u64::from(params.members + params.member_bodies)).max(4),
                STORAGE,
            ),
            strokes: gpu.buffer(
                "strokes",
                size_of::<Stroke>() as u64 * u64::from(params.segments + params.joints).max(1),
                STORAGE | Usage::VERTEX,
            ),
            instances: Vec::new(),
            readouts: Vec::new(),
        }
    }

    /// Makes room for so many rows of tables and payload, and of answers. If it returns true, a buffer is new and the
    /// tables must be written again.
    pub fn fit(&mut self, gpu: &Gpu, rows: usize, answer_rows: usize) -> bool {
        let (grows_world, grows_answers) =
            (TABLES_AT + row_bytes(rows) > self.world.size(), row_bytes(answer_rows) > self.answers.size());
        if grows_world {
            let world = gpu.buffer("world", TABLES_AT + row_bytes(rows + rows / 2), STORAGE);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&self.world, 0, &world, 0, TABLES_AT);
            gpu.submit(encoder);
            self.world = world;
        }
        if grows_answers {
            self.answers = gpu.buffer("answers", row_bytes(answer_rows + answer_rows / 2), STORAGE);
        }
        grows_world || grows_answers
    }

    /// Makes the buffers to draw from that are still missing.
    pub fn add_drawn(&mut self, gpu: &Gpu, params: &Params, has_readouts: bool) {
        let add = |label, pages: &mut Vec<wgpu::Buffer>, record: usize| {
            let size = |page| u64::from(params.balls_in_page(page).max(1)) * record as u64;
            pages.extend(
                (pages.len()..params.pages()).map(|page| gpu.buffer(label, size(page), STORAGE | Usage::VERTEX)),
            );
        };
        add("instances", &mut self.instances, size_of::<Instance>());
        if has_readouts {
            add("readouts", &mut self.readouts, size_of::<Readout>());
        }
    }

    pub fn bytes(&self) -> u64 {
        let lists = self.lists.iter().flatten().map(|lists| &lists.buffer);
        let banks = [&self.places, &self.motions, &self.cold].into_iter().flatten();
        let others =
            [&self.params, &self.ops, &self.world, &self.sort, &self.bodies, &self.loads, &self.strokes, &self.answers]
                .into_iter()
                .chain(&self.instances)
                .chain(&self.readouts);
        lists.chain(banks).chain(others).map(wgpu::Buffer::size).sum()
    }
}
