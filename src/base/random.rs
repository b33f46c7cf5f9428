//! Seeded random numbers whose stream is the same in every version.

use glam::DVec2;
use rand_pcg::{Pcg64, rand_core::Rng};

#[derive(Clone)]
pub struct Random(Pcg64);

impl Random {
    /// Different `stream`s of one seed are independent.
    pub fn new(seed: u64, stream: u64) -> Self {
        let key = (u128::from(seed) << 64 | u128::from(stream)).to_le_bytes();
        Self(Pcg64::new(xxhash_rust::xxh3::xxh3_128(&key), stream.into()))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        let unit = (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        low + (high - low) * unit
    }

    /// A point in the box that reaches `half` to either side of zero.
    pub fn within(&mut self, half: DVec2) -> DVec2 {
        DVec2::new(self.between(-half.x, half.x), self.between(-half.y, half.y))
    }

    /// Found without `sin` and `cos`, whose last digits differ between systems.
    pub fn direction(&mut self) -> DVec2 {
        loop {
            let point = self.within(DVec2::ONE);
            if (1e-6..=1.0).contains(&point.length_squared()) {
                return point.normalize();
            }
        }
    }
}
