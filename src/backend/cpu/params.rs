//! The model's constants, as the lanes use them.

use super::{lanes::Row, law::pair_row};
use crate::{contact::PackedLaw, model::Model};

/// Forces are rounded to this share of the force of one quantum of overlap between the lightest balls, and summed in `f64`.
/// Those sums are exact, so neither the order of the lists nor the tiles can change a bit.
const FORCE_GRAIN: f64 = 1.0 / 4096.0;

pub struct Params {
    pub law: PackedLaw,
    pub gravity: [f32; 2],
    pub quantum: f32,
    /// `Space::narrow_period` in quanta, unless it is zero.
    pub narrow_period: Option<[i32; 2]>,

    /// Forces are rounded to multiples of this many newtons, a power of two.
    pub force_grain: f32,
    /// The coefficients of all pairs, if all balls are of one material.
    pub one_pair: Option<Row>,
}

impl Params {
    pub fn new(model: &Model) -> Self {
        let (law, quantum) = (&model.law, model.space.quantum);
        Self {
            law: law.packed(),
            gravity: model.gravity.as_vec2().to_array(),
            quantum: quantum as f32,
            narrow_period: Some((model.space.narrow_period() / quantum).as_ivec2().to_array())
                .filter(|&it| it != [0; 2]),

            force_grain: (FORCE_GRAIN * law.stiffness * quantum).log2().ceil().max(-126.0).exp2() as f32,
            one_pair: model.stats.one_material().map(|material| pair_row(model.pair_table.get(material, material))),
        }
    }
}
