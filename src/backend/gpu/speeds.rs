//! How fast the balls are likely to be, going by the last rebuilds. A wrong guess costs time, and nothing else.

use glam::{DVec2, DVec4, Vec4Swizzles};

use super::abi::TOP_SPEEDS;
use crate::{model::Model, state::State};

/// Collisions make balls faster than any was. A halt costs more than a rebuild that comes early.
const SPEED_MARGIN: f64 = 1.2;

pub struct Speeds {
    /// The top speeds towards +x, +y, -x and -y, and in any direction, in m/s.
    towards: DVec4,
    top: f64,
    /// The step at which they were found.
    step: u64,
    /// The share of a free fall's gain that the top speed made between its last two reports.
    falling: f64,
}

/// A velocity, and the most by which any ball's is expected to differ from it. Balls that fall on to a pile are at most half their
/// speed from the middle, and so keep their lists for twice as long.
pub struct Spread {
    pub middle: DVec2,
    pub radius: f64,
}

impl Speeds {
    pub fn of(state: &State) -> Self {
        let velocities = || state.balls.iter().map(|ball| ball.velocity);
        let (towards, top) = (
            velocities().map(towards).fold(DVec4::ZERO, DVec4::max),
            velocities().map(DVec2::length).fold(0.0, f64::max),
        );
        Self { towards, top, step: state.step, falling: 1.0 }
    }

    /// The velocity that gravity can have added from the last report to some step.
    fn free_fall(&self, model: &Model, step: u64) -> DVec2 {
        model.gravity * model.law.time_step * step.saturating_sub(self.step) as f64
    }

    pub fn note_report(&mut self, speeds: [u32; TOP_SPEEDS], model: &Model, step: u64) {
        let [towards @ .., top] = speeds.map(|bits| f64::from(f32::from_bits(bits)));
        let most = self.free_fall(model, step).length();
        let falling = if most > 0.0 { ((top - self.top) / most).clamp(0.0, 1.0) } else { self.falling };
        *self = Self { towards: towards.into(), top, step, falling };
    }

    /// Notes that some ball has been at least so far from the middle of the spread.
    pub fn note_outrun(&mut self, least: f64, model: &Model, step: u64) {
        let lack = (SPEED_MARGIN * least - self.spread(model, step).radius / SPEED_MARGIN).max(0.0);
        let gain = self.falling * self.free_fall(model, step);
        (self.towards, self.top, self.step) =
            (self.towards + towards(gain) + lack, self.top + gain.length() + lack, step);
    }

    pub fn spread(&self, model: &Model, step: u64) -> Spread {
        let gain = self.falling * self.free_fall(model, step);
        let (towards, top) = (self.towards + towards(gain), self.top + gain.length());
        let radius = 0.5 * (towards.xy() + towards.zw()).length();
        // Walls that move take the other half of the skin, which leaves none for a shared drift.
        match radius < top && model.walls.live.is_empty() {
            true => Spread { middle: 0.5 * (towards.xy() - towards.zw()), radius: SPEED_MARGIN * radius },
            false => Spread { middle: DVec2::ZERO, radius: SPEED_MARGIN * top },
        }
    }
}

fn towards(velocity: DVec2) -> DVec4 {
    DVec4::from((velocity, -velocity)).max(DVec4::ZERO)
}
