//! What a picture can show of a ball beyond its place: one quantity, and the forces on it.
//! `shaders/readouts.wgsl` is the twin.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use crate::{
    physics::{ball::Ball, law::History, model::Model, walls},
    state::State,
};

/// The value of a ball that is fixed or gone.
pub const NO_VALUE: f32 = -3e38;
/// A spoke's lowest bits are its direction, and the rest are those of its force as an `f32`.
const DIRECTION_MASK: u32 = 0x3ff;
/// A ball slips once its contacts slide at this share of the speed at which they roll.
const LEAST_SLIP: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Speed,
    /// About z; on a floor, about any axis and with no sign.
    Spin,
    /// The sum of the normal forces over the ball's surface.
    Pressure,
    /// 0 for a ball that touches nothing, 1 at rest, 2 rolling and 3 slipping.
    Slip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    /// In place of the balls' own colours.
    pub quantity: Option<Quantity>,
    pub has_chains: bool,
}

impl Look {
    pub fn is_plain(self) -> bool {
        self == Self::default()
    }

    pub fn needs_contacts(self) -> bool {
        self.has_chains || matches!(self.quantity, Some(Quantity::Pressure | Quantity::Slip))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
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
pub struct Page {
    pub sprites: wgpu::Buffer,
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
    fn add(&mut self, model: &Model, normal: DVec2, overlap: f64, history: History, [sliding, rolling]: [f64; 2]) {
        let force = (model.law.stiffness * (overlap - history.creep.max(0.0))).max(0.0);
        self.force += force;
        self.sliding += force * sliding.abs();
        self.rolling += force * rolling.abs();
        let direction = ((-normal).to_angle() / TAU * f64::from(DIRECTION_MASK + 1)).round() as i32 as u32;
        let mut spoke = (force as f32).to_bits() & !DIRECTION_MASK | direction & DIRECTION_MASK;
        for kept in &mut self.spokes {
            (*kept, spoke) = (spoke.max(*kept), spoke.min(*kept));
        }
    }

    fn value(&self, quantity: Quantity, ball: &Ball, model: &Model) -> f64 {
        let has_floor = model.floor.is_some();
        match quantity {
            Quantity::Speed => ball.velocity.length(),
            Quantity::Spin if has_floor => ball.angular_velocity().length(),
            Quantity::Spin => ball.spin,
            Quantity::Pressure => self.force / (4.0 * PI * ball.radius * ball.radius),
            Quantity::Slip if has_floor => grade(model, ball.velocity.distance(ball.roll), ball.roll.length()),
            Quantity::Slip if self.force > 0.0 => grade(model, self.sliding / self.force, self.rolling / self.force),
            Quantity::Slip => 0.0,
        }
    }
}

fn grade(model: &Model, sliding: f64, rolling: f64) -> f64 {
    if sliding.max(rolling) < stillness(model) { 1.0 } else { 2.0 + f64::from(sliding > LEAST_SLIP * rolling) }
}

fn feel_contacts(model: &Model, state: &State, feelings: &mut [Feeling]) {
    for &(ids, history) in &state.pairs {
        let [Some(first), Some(second)] = ids.map(|id| state.index_of(id)) else { continue };
        let (a, b) = (&state.balls[first], &state.balls[second]);
        let (normal, apart) = model.space.offset(b.position, a.position).normalize_and_length();
        let overlap = a.radius + b.radius - apart;
        let rim_speed = |ball: &Ball| (ball.radius - 0.5 * overlap) * ball.spin;
        let sliding = normal.perp_dot(a.velocity - b.velocity) - (rim_speed(a) + rim_speed(b));
        let speeds = [sliding, a.radius * b.radius / (a.radius + b.radius) * (a.spin - b.spin)];
        feelings[first].add(model, normal, overlap, history, speeds);
        feelings[second].add(model, -normal, overlap, history, speeds);
    }
    let pieces = model.walls_at(state.step);
    for of_ball in state.walls.chunk_by(|a, b| a.0 == b.0) {
        let Some(index) = state.index_of(of_ball[0].0) else { continue };
        let ball = &state.balls[index];
        for touch in walls::touches(ball, &pieces, pieces.near(ball.position)) {
            let Some(history) = walls::continued(touch.normal, of_ball.iter().map(|(_, it)| it)) else { continue };
            let sliding = touch.normal.perp_dot(ball.velocity - touch.glide.velocity) - ball.radius * ball.spin;
            let speeds = [sliding, ball.radius * (ball.spin - touch.glide.spin)];
            feelings[index].add(model, touch.normal, touch.overlap, history, speeds);
        }
    }
}

/// One for each ball of a state.
pub fn readouts(model: &Model, state: &State, look: Look) -> Vec<Readout> {
    let mut feelings = vec![Feeling::default(); state.balls.len()];
    if look.needs_contacts() {
        feel_contacts(model, state, &mut feelings);
    }
    let quantity = look.quantity.unwrap_or(Quantity::Speed);
    let readout = |(ball, feeling): (&Ball, Feeling)| match ball.fixed {
        true => Readout { value: NO_VALUE, ..Readout::default() },
        false => Readout { value: feeling.value(quantity, ball, model) as f32, spokes: feeling.spokes },
    };
    state.balls.iter().zip(feelings).map(readout).collect()
}
