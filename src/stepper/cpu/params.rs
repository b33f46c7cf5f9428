//! The model's constants, as the lanes use them.

use super::lanes::Row;
use crate::{
    physics::{law::Coefficients, model::Model},
    stepper::Fault,
};

/// Forces are rounded to this share of the force of one quantum of overlap, and summed in `f64`.
/// Those sums are exact, so neither the order of the lists nor the tiles can change a bit.
const FORCE_GRAIN: f64 = 1.0 / 4096.0;

pub struct Params {
    pub time_step: f32,
    pub stiffness: f32,
    pub root_stiffness: f32,
    pub tangential_stiffness: f32,
    pub creep_goal: f32,
    pub creep_share: f32,
    pub deep_overlap: f32,
    pub parting_speed: f32,
    pub gravity: [f32; 2],
    pub quantum: f32,
    /// `Space::narrow_period` in quanta, unless it is zero.
    pub narrow_period: Option<[i32; 2]>,

    /// In newtons, and a power of two.
    pub force_grain: f32,
    /// The coefficients of all pairs, if all balls are of one material.
    pub one_meeting: Option<Row>,
    pub fault: Option<Fault>,
}

impl Params {
    pub fn new(model: &Model, fault: Option<Fault>) -> Self {
        let (law, quantum) = (&model.law, model.space.quantum);
        Self {
            time_step: law.time_step as f32,
            stiffness: law.stiffness as f32,
            root_stiffness: law.stiffness.sqrt() as f32,
            tangential_stiffness: law.tangential_stiffness as f32,
            creep_goal: law.creep()[0] as f32,
            creep_share: law.creep()[1] as f32,
            deep_overlap: law.deep_overlap as f32,
            parting_speed: law.parting_speed as f32,
            gravity: model.gravity.as_vec2().to_array(),
            quantum: quantum as f32,
            narrow_period: Some((model.space.narrow_period() / quantum).as_ivec2().to_array())
                .filter(|&it| it != [0; 2]),

            force_grain: (FORCE_GRAIN * law.stiffness * quantum).log2().ceil().max(-126.0).exp2() as f32,
            one_meeting: model.cast.one_material().map(|material| meeting_row(model.meetings.get(material, material))),
            fault,
        }
    }

    /// The factor by which a fault, if it is the one injected, spoils a value.
    pub fn spoil(&self, fault: Fault, factor: f32) -> f32 {
        if self.fault == Some(fault) { factor } else { 1.0 }
    }
}

pub fn meeting_row(it: Coefficients) -> Row {
    [it.damping_ratio as f32, it.friction as f32, it.rolling_friction as f32, 0.0]
}
