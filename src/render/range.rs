//! Fits the top of a scale to a sample of the balls, which comes from the GPU with no wait.

use crate::Result;
use crate::base::{device::Gpu, waiting::Download};
use crate::state::readout::{Page, Readout};

/// A sample is so many runs of so many records from each page.
const RUNS: u64 = 256;
const RUN_LENGTH: u64 = 16;
/// A scale leaves out this share of the values, so that a few wild balls do not wash out the rest.
const OUTLIERS: f64 = 0.02;
/// A scale shrinks once it has been too large for this many samples in a row.
const PATIENCE: u32 = 40;

/// A round number that changes seldom, so that a colour keeps its meaning.
#[derive(Clone, Copy, Debug, Default)]
pub struct Top {
    /// Zero until something has been seen.
    pub value: f64,
    pub is_held: bool,
    too_large_for: u32,
}

impl Top {
    pub fn follow(&mut self, sizes: impl Iterator<Item = f32>, least: f64) {
        let mut sizes = Vec::from_iter(sizes.filter(|size| size.is_normal()));
        sizes.sort_by(|a, b| b.total_cmp(a));
        let wanted =
            sizes.get((OUTLIERS * sizes.len() as f64) as usize).map_or(0.0, |&size| f64::from(size)).max(least);
        self.too_large_for = if wanted < 0.5 * self.value { self.too_large_for + 1 } else { 0 };
        if !self.is_held && wanted > 0.0 && (wanted > self.value || self.too_large_for > PATIENCE) {
            let decade = 10f64.powf(wanted.log10().floor());
            self.value =
                [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0].into_iter().find(|step| step * decade >= wanted).unwrap_or(10.0)
                    * decade;
        }
    }
}

/// Starts to copy a sample of the readouts to the host, if there are any.
pub fn send_for_sample(gpu: &Gpu, pages: &[Page]) -> Result<Option<Download>> {
    let record = size_of::<Readout>() as u64;
    let mut runs = Vec::new();
    for (buffer, count) in pages.iter().filter_map(|page| Some((page.readouts.as_ref()?, u64::from(page.count)))) {
        let (length, stride) = if count <= RUNS * RUN_LENGTH { (count, count + 1) } else { (RUN_LENGTH, count / RUNS) };
        runs.extend(
            (0..=count - length).step_by(stride as usize).map(|first| (buffer, first * record, length * record)),
        );
    }
    let size = runs.iter().map(|run| run.2).sum();
    let copy = |encoder: &mut wgpu::CommandEncoder, staging: &wgpu::Buffer| {
        let mut filled = 0;
        for &(buffer, offset, length) in &runs {
            encoder.copy_buffer_to_buffer(buffer, offset, staging, filled, length);
            filled += length;
        }
    };
    (size > 0).then(|| Download::of(gpu, size, copy)).transpose()
}
