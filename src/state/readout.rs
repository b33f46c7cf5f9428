//! What a picture can show of a ball beyond its place: one quantity, and the forces on it.
//! `shaders/query/readouts.wgsl` is the twin.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::State;
use crate::contact::Touch;
use crate::model::{Ball, Model};

/// The value of a ball that is fixed or gone.
pub const NO_VALUE: f32 = -3e38;
/// A spoke's lowest bits are its direction, and the rest are those of its force as an `f32`.
pub const DIRECTION_MASK: u32 = 0x3ff;
/// A ball slips once its contacts slide at this share of the speed at which they roll.
pub const SLIPPING_SHARE: f64 = 0.1;

/// What the balls' colours show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColorMode {
    /// Each ball's own colour, or its material's.
    #[default]
    Material,
    /// The speed of its centre.
    Speed,
    /// Its spin about z; on a floor, about any axis and with no sign.
    Spin,
    /// The sum of the normal forces on it, over its surface.
    Pressure,
    /// 0 for a ball that touches nothing, 1 at rest, 2 rolling and 3 slipping.
    Slip,
}

impl ColorMode {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Material, Self::Speed, Self::Spin, Self::Pressure, Self::Slip];

    /// Its name, as `--color` spells it.
    pub fn name(self) -> &'static str {
        ["material", "speed", "spin", "pressure", "slip"][self as usize]
    }

    /// Whether the colours lie on a scale of numbers.
    pub fn has_scale(self) -> bool {
        !matches!(self, Self::Material | Self::Slip)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub mode: ColorMode,
    pub has_chains: bool,
}

impl Look {
    pub fn is_plain(self) -> bool {
        self == Self::default()
    }

    pub fn needs_contacts(self) -> bool {
        self.has_chains || matches!(self.mode, ColorMode::Pressure | ColorMode::Slip)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct Readout {
    pub value: f32,
    /// The strongest contacts, in falling order.
    pub spokes: [u32; 6],
}

impl Readout {
    pub fn strongest_force(&self) -> f32 {
        f32::from_bits(self.spokes[0] & !DIRECTION_MASK)
    }

    /// The sum of the spokes, each as long as its force.
    pub fn resultant(&self) -> DVec2 {
        let direction =
            |spoke: u32| DVec2::from_angle(TAU * f64::from(spoke & DIRECTION_MASK) / f64::from(DIRECTION_MASK + 1));
        self.spokes.iter().map(|&spoke| f64::from(f32::from_bits(spoke & !DIRECTION_MASK)) * direction(spoke)).sum()
    }
}

/// Vertex buffers with a record for each of some balls.
#[derive(Debug)]
pub struct Page {
    pub instances: wgpu::Buffer,
    pub readouts: Option<wgpu::Buffer>,
    pub count: u32,
}

/// Contacts that slide and roll more slowly than this are at rest.
pub fn stillness(model: &Model) -> f64 {
    1e-3 * model.top_speed
}

/// Sums over a ball's contacts. The speeds are weighted by the force.
#[derive(Clone, Copy, Default)]
struct Feeling {
    force: f64,
    sliding: f64,
    rolling: f64,
    spokes: [u32; 6],
}

impl Feeling {
    /// `normal` points at the ball. Only the spring's force counts, since the dashpot's would flicker.
    fn add(&mut self, touch: &Touch, normal: DVec2) {
        let force = touch.spring_force();
        self.force += force;
        self.sliding += force * touch.slide_speed.abs();
        self.rolling += force * touch.roll_speed.abs();
        let direction = ((-normal).to_angle() / TAU * f64::from(DIRECTION_MASK + 1)).round() as i32 as u32;
        let mut spoke = (force as f32).to_bits() & !DIRECTION_MASK | direction & DIRECTION_MASK;
        for kept in &mut self.spokes {
            (*kept, spoke) = (spoke.max(*kept), spoke.min(*kept));
        }
    }

    fn value(&self, quantity: ColorMode, ball: &Ball, model: &Model) -> f64 {
        let has_floor = model.floor.is_some();
        match quantity {
            ColorMode::Material | ColorMode::Speed => ball.velocity.length(),
            ColorMode::Spin if has_floor => ball.angular_velocity().length(),
            ColorMode::Spin => ball.spin,
            ColorMode::Pressure => self.force / (4.0 * PI * ball.radius * ball.radius),
            ColorMode::Slip if has_floor => grade(model, ball.velocity.distance(ball.roll), ball.roll.length()),
            ColorMode::Slip if self.force > 0.0 => grade(model, self.sliding / self.force, self.rolling / self.force),
            ColorMode::Slip => 0.0,
        }
    }
}

fn grade(model: &Model, sliding: f64, rolling: f64) -> f64 {
    if sliding.max(rolling) < stillness(model) { 1.0 } else { 2.0 + f64::from(sliding > SLIPPING_SHARE * rolling) }
}

fn feel_contacts(model: &Model, state: &State, feelings: &mut [Feeling]) {
    for &(ids, history) in &state.pairs {
        let [Some(first), Some(second)] = ids.map(|id| state.index_of(id)) else { continue };
        let touch = model.pair_touch([&state.balls[first], &state.balls[second]], Some(history));
        feelings[first].add(&touch, touch.normal);
        feelings[second].add(&touch, -touch.normal);
    }
    let walls = state.walls(model);
    for index in state.walls.chunk_by(|a, b| a.0 == b.0).filter_map(|of_ball| state.index_of(of_ball[0].0)) {
        for (_, touch) in state.wall_touches(model, &state.balls[index], &walls).filter(|it| it.1.before.is_some()) {
            feelings[index].add(&touch, touch.normal);
        }
    }
}

/// The readout of each ball of a state.
pub fn readouts(model: &Model, state: &State, look: Look) -> Vec<Readout> {
    let mut feelings = vec![Feeling::default(); state.balls.len()];
    if look.needs_contacts() {
        feel_contacts(model, state, &mut feelings);
    }
    let readout = |(ball, feeling): (&Ball, Feeling)| match ball.fixed {
        true => Readout { value: NO_VALUE, ..Readout::default() },
        false => Readout { value: feeling.value(look.mode, ball, model) as f32, spokes: feeling.spokes },
    };
    state.balls.iter().zip(feelings).map(readout).collect()
}
