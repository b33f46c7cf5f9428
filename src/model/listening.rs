//! The balls whose every touch a host wants to hear of.

use std::collections::BTreeSet;

use super::Ball;

#[derive(Clone, Debug, Default)]
pub struct Chosen {
    pub ids: BTreeSet<u32>,
    pub materials: BTreeSet<u8>,
}

impl Chosen {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.materials.is_empty()
    }

    pub fn has(&self, ball: &Ball) -> bool {
        self.ids.contains(&ball.id) || self.materials.contains(&ball.material)
    }
}
