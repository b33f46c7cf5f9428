//! What the balls' colours stand for.

use super::Ramp;
use super::range::{Top, send_for_sample};
use crate::base::{device::Gpu, waiting::Download, waiting::may_block};
use crate::state::readout::{Look, NO_VALUE, Page, Readout};
use crate::{ColorMode, Error, Result, Simulation, model::Model};

/// Viridis and plasma (Smith, van der Walt and Firing; CC0), less the darkest eighth, which would sink
/// into the background. Their lightness rises evenly, so they can be read with any colour vision.
const VIRIDIS: [u32; 8] = [0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
const PLASMA: [u32; 8] = [0x4c02a1, 0x7e03a8, 0xaa2395, 0xcc4778, 0xe66c5c, 0xf89540, 0xfdc527, 0xf0f921];
const BLUE_TO_ORANGE: [u32; 5] = [0xa8e0ff, 0x3d9be0, 0x50565f, 0xdb8a00, 0xffd98a];
const GRADES: [u32; 4] = [0xe8eaee, 0x5a616d, 0x56b4e9, 0xe69f00];
/// The finest scale of speed, as a share of the top speed. A finer one would show only the tremor of balls at rest.
const LEAST_SPEED: f64 = 0.02;

/// How to colour the balls, for [`Renderer::prepare`](crate::Renderer::prepare). Keep it from frame to frame:
/// its scale follows the balls, in round numbers that change seldom.
#[derive(Debug, Default)]
pub struct Coloring {
    pub(super) look: Look,
    /// The top of the colours' scale, and the force of the widest chain, in SI units.
    top: Top,
    top_force: Top,
    pub(super) sample: Option<Download>,
}

/// What the colours mean, as a legend needs it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColorScale {
    /// sRGB colours at even steps. There are none if each ball has its material's.
    pub colors: Vec<[u8; 3]>,
    /// The values of the first colour and of the last, in SI units.
    pub range: [f64; 2],
}

/// What turns a quantity in a scene's units into one in SI.
fn to_si(mode: ColorMode, model: &Model) -> f64 {
    match mode {
        ColorMode::Speed => 1.0 / model.units_per_meter,
        ColorMode::Pressure => model.units_per_meter,
        _ => 1.0,
    }
}

impl Coloring {
    /// Colours by a mode, with no force chains.
    pub fn new(mode: ColorMode) -> Self {
        Self { look: Look { mode, has_chains: false }, ..Self::default() }
    }

    /// Shows or hides the force chains: lines through the contacts, as wide as their forces are strong.
    pub fn with_chains(self, has_chains: bool) -> Self {
        Self { look: Look { has_chains, ..self.look }, top: self.top, ..Self::default() }
    }

    /// What the colours show.
    pub fn mode(&self) -> ColorMode {
        self.look.mode
    }

    /// The force of the widest chain in newtons, if chains are shown. It is zero until something has touched.
    pub fn chain_force(&self) -> Option<f64> {
        self.look.has_chains.then_some(self.top_force.value)
    }

    /// Holds the top of the scale at a positive value in SI units, or lets it follow the balls again.
    pub fn hold(&mut self, top: Option<f64>) -> Result<()> {
        if let Some(top) = top.filter(|top| !(top.is_finite() && *top > 0.0)) {
            return Err(Error::input(format!("the top of the colours' scale must be more than zero, not {top}")));
        }
        (self.top.value, self.top.is_held) = (top.unwrap_or(self.top.value), top.is_some());
        Ok(())
    }

    /// Whether the top of the scale is held.
    pub fn is_held(&self) -> bool {
        self.top.is_held
    }

    /// The scale as it now is.
    pub fn scale(&self, simulation: &Simulation) -> ColorScale {
        let top = if self.top.value > 0.0 { self.top.value } else { 1.0 };
        let (colors, range): (&[u32], _) = match self.look.mode {
            ColorMode::Material => (&[], [0.0, 1.0]),
            ColorMode::Spin if simulation.model.floor.is_none() => (&BLUE_TO_ORANGE, [-top, top]),
            ColorMode::Speed | ColorMode::Spin => (&VIRIDIS, [0.0, top]),
            ColorMode::Pressure => (&PLASMA, [0.0, top]),
            ColorMode::Slip => (&GRADES, [0.0, 3.0]),
        };
        ColorScale { colors: colors.iter().map(|color| [16, 8, 0].map(|at| (color >> at) as u8)).collect(), range }
    }

    pub(super) fn ramp(&self, simulation: &Simulation) -> Ramp {
        let (ColorScale { colors, range }, model) = (self.scale(simulation), &simulation.model);
        let ([low, high], last_stop) = (range.map(|it| it / to_si(self.look.mode, model)), colors.len() as f64 - 1.0);
        let top_force = self.top_force.value.max(1e-30) * model.units_per_meter;
        let mut ramp = Ramp {
            low: low as f32,
            stops_per_unit: (last_stop / (high - low)) as f32,
            last_stop: last_stop as f32,
            per_force: (f64::from(self.look.has_chains) / top_force) as f32,
            ..Ramp::default()
        };
        for (stop, [red, green, blue]) in ramp.stops.iter_mut().zip(colors) {
            *stop = [red, green, blue, 255].map(|level| f32::from(level) / 255.0);
        }
        ramp
    }

    /// Takes in the last sample if that has come, and sends for the next.
    pub(super) fn fit(&mut self, gpu: &Gpu, pages: &[Page], model: &Model, may_wait: bool) -> Result<()> {
        let may_wait = may_wait && may_block();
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
        let least = match self.look.mode {
            ColorMode::Speed => LEAST_SPEED * model.top_speed,
            ColorMode::Spin => LEAST_SPEED * model.top_speed / model.space.largest_radius,
            _ => 0.0,
        };
        let factor = to_si(self.look.mode, model);
        self.top.follow(readouts.iter().map(|it| it.value.abs() * factor as f32), least * factor);
        self.top_force.follow(readouts.iter().map(|it| it.strongest_force() / model.units_per_meter as f32), 0.0);
        Ok(())
    }
}
