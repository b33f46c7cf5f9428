//! Time per stage, from the GPU's own timestamps.

use wgpu::BufferUsages as Usage;

use super::{buffers::OPS, stages::Stage};
use crate::base::device::Gpu;

/// A rebuild is three passes and the steps after it one, each with two timestamps.
pub const QUERIES: u32 = 4 * OPS as u32 + 8;
pub const PHASES: [&str; 4] = ["step", "sort", "link", "carry"];

/// The index in [`PHASES`] that a stage's time counts under.
pub fn phase(stage: Stage) -> usize {
    match stage {
        Stage::Step | Stage::MoveBodies | Stage::Edit | Stage::Block | Stage::Admit | Stage::Rescale => 0,
        Stage::Watch | Stage::Pick | Stage::Measure | Stage::Survey | Stage::Instances | Stage::Readouts => 0,
        Stage::Act | Stage::Seat | Stage::Gauge | Stage::Mark | Stage::Strokes => 0,
        Stage::Count | Stage::Scan | Stage::Scatter => 1,
        Stage::Link => 2,
        Stage::Carry | Stage::FindParts => 3,
    }
}

pub struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    /// `None` once the device has given a timestamp that cannot be true.
    pub seconds: Option<[f64; PHASES.len()]>,
}

impl Timer {
    /// `None` if the device has no timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: QUERIES };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: gpu.buffer("timestamps", 8 * u64::from(QUERIES), Usage::QUERY_RESOLVE | Usage::COPY_SRC),
            seconds: Some(Default::default()),
        })
    }

    /// Timestamps are taken only at the ends of passes, since Apple's GPUs have none inside one.
    pub fn around_pass(&self, pass: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * pass as u32),
            end_of_pass_write_index: Some(2 * pass as u32 + 1),
        }
    }

    pub fn copy_out(&self, encoder: &mut wgpu::CommandEncoder, passes: usize, to: &wgpu::Buffer, offset: u64) {
        encoder.resolve_query_set(&self.queries, 0..2 * passes as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, to, offset, 16 * passes as u64);
    }

    pub fn add(&mut self, gpu: &Gpu, phases: &[usize], stamps: &[u64]) {
        let tick = 1e-9 * f64::from(gpu.queue.get_timestamp_period());
        self.seconds = self.seconds.and_then(|seconds| with_passes(seconds, phases, stamps, tick));
    }
}

/// Metal may leave a timestamp at zero, or mark it as failed with all bits set.
fn with_passes(
    mut seconds: [f64; PHASES.len()],
    phases: &[usize],
    stamps: &[u64],
    tick: f64,
) -> Option<[f64; PHASES.len()]> {
    for (&phase, &[start, end]) in phases.iter().zip(stamps.as_chunks().0) {
        if [start, end].iter().any(|stamp| [0, u64::MAX].contains(stamp)) {
            return None;
        }
        seconds[phase] += end.saturating_sub(start) as f64 * tick;
    }
    Some(seconds)
}

#[test]
fn timestamps_of_zero_are_not_trusted() {
    let times = |stamps: [u64; 4]| with_passes([1.0; 4], &[0, 2], &stamps, 0.5);
    assert_eq!(times([10, 14, 14, 20]), Some([3.0, 1.0, 4.0, 1.0]));
    assert_eq!([[0; 4], [10, 14, 0, 20], [10, u64::MAX, 14, 20]].map(times), [None; 3]);
}
