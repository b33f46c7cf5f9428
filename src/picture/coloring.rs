//! What the balls' colours stand for.

use super::range::{Top, send_for_sample};
use crate::{
    Result,
    device::{Gpu, Readback},
    physics::model::Model,
    readout::{Look, NO_VALUE, Page, Quantity, Readout},
    render::Ramp,
};

/// Viridis and plasma (Smith, van der Walt and Firing; CC0), less the darkest eighth, which would sink
/// into the background. Their lightness rises evenly, so they can be read with any colour vision.
const VIRIDIS: [u32; 8] = [0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
const PLASMA: [u32; 8] = [0x4c02a1, 0x7e03a8, 0xaa2395, 0xcc4778, 0xe66c5c, 0xf89540, 0xfdc527, 0xf0f921];
const BLUE_TO_ORANGE: [u32; 5] = [0xa8e0ff, 0x3d9be0, 0x50565f, 0xdb8a00, 0xffd98a];
const GRADES: [u32; 4] = [0xe8eaee, 0x5a616d, 0x56b4e9, 0xe69f00];
pub const GRADE_NAMES: [&str; 4] = ["in the air", "at rest", "rolling", "slipping"];
/// As a share of the top speed. A finer scale would show only the tremor of balls at rest.
const LEAST_SPEED: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorMode {
    pub name: &'static str,
    pub quantity: Option<Quantity>,
}

pub const COLOR_MODES: [ColorMode; 5] = [
    ColorMode { name: "material", quantity: None },
    ColorMode { name: "speed", quantity: Some(Quantity::Speed) },
    ColorMode { name: "spin", quantity: Some(Quantity::Spin) },
    ColorMode { name: "pressure", quantity: Some(Quantity::Pressure) },
    ColorMode { name: "slip", quantity: Some(Quantity::Slip) },
];

pub struct Coloring {
    mode: ColorMode,
    has_chains: bool,
    /// Of the quantity and of the chains' force, in SI units.
    pub top: Top,
    pub top_force: Top,
    sample: Option<Readback>,
}

/// What turns a quantity in a scene's units into one in SI.
fn to_si(quantity: Option<Quantity>, model: &Model) -> f64 {
    match quantity {
        Some(Quantity::Speed) => 1.0 / model.units_per_meter,
        Some(Quantity::Pressure) => model.units_per_meter,
        _ => 1.0,
    }
}

impl Coloring {
    pub fn new(mode: ColorMode, has_chains: bool) -> Self {
        Self { mode, has_chains, top: Top::default(), top_force: Top::default(), sample: None }
    }

    pub fn mode(&self) -> ColorMode {
        self.mode
    }

    pub fn look(&self) -> Look {
        Look { quantity: self.mode.quantity, has_chains: self.has_chains }
    }

    /// Whether the colours lie on a scale of numbers.
    pub fn has_scale(&self) -> bool {
        !matches!(self.mode.quantity, None | Some(Quantity::Slip))
    }

    /// The colours at even steps, and the values of the first and the last.
    pub fn scale(&self, model: &Model) -> (Vec<[u8; 3]>, [f64; 2]) {
        let top = if self.top.value > 0.0 { self.top.value } else { 1.0 };
        let (colors, range): (&[u32], _) = match self.mode.quantity {
            None => (&[], [0.0, 1.0]),
            Some(Quantity::Spin) if model.floor.is_none() => (&BLUE_TO_ORANGE, [-top, top]),
            Some(Quantity::Speed | Quantity::Spin) => (&VIRIDIS, [0.0, top]),
            Some(Quantity::Pressure) => (&PLASMA, [0.0, top]),
            Some(Quantity::Slip) => (&GRADES, [0.0, 3.0]),
        };
        (colors.iter().map(|color| [16, 8, 0].map(|shift| (color >> shift) as u8)).collect(), range)
    }

    pub(super) fn ramp(&self, model: &Model) -> Ramp {
        let (colors, range) = self.scale(model);
        let ([low, high], last_stop) =
            (range.map(|it| it / to_si(self.mode.quantity, model)), colors.len() as f64 - 1.0);
        let top_force = self.top_force.value.max(1e-30) * model.units_per_meter;
        let mut ramp = Ramp {
            low: low as f32,
            stops_per_unit: (last_stop / (high - low)) as f32,
            last_stop: last_stop as f32,
            per_force: (f64::from(self.has_chains) / top_force) as f32,
            ..Ramp::default()
        };
        for (stop, [red, green, blue]) in ramp.stops.iter_mut().zip(colors) {
            *stop = [red, green, blue, 255].map(|level| f32::from(level) / 255.0);
        }
        ramp
    }

    /// Takes in the last sample if that has come, and sends for the next.
    pub(super) fn fit(&mut self, gpu: &Gpu, pages: &[Page], model: &Model, may_wait: bool) -> Result<()> {
        if self.sample.is_none() || may_wait {
            self.sample = send_for_sample(gpu, pages)?;
        }
        match &self.sample {
            Some(sample) if may_wait => sample.wait(gpu)?,
            _ => gpu.poll(None)?,
        }
        let Some(sample) = self.sample.take_if(|sample| sample.is_ready()) else { return Ok(()) };
        let mut readouts: Vec<Readout> = sample.take(gpu)?;
        readouts.retain(|readout| readout.value > 0.5 * NO_VALUE);
        let least = match self.mode.quantity {
            Some(Quantity::Speed) => LEAST_SPEED * model.top_speed,
            Some(Quantity::Spin) => LEAST_SPEED * model.top_speed / model.space.largest_radius,
            _ => 0.0,
        };
        let factor = to_si(self.mode.quantity, model);
        self.top.follow(readouts.iter().map(|it| it.value.abs() * factor as f32), least * factor);
        self.top_force.follow(readouts.iter().map(|it| it.strongest_force() / model.units_per_meter as f32), 0.0);
        Ok(())
    }
}
