//! Turns the walls and the zones into line segments in pixels. Doing that in `f64` keeps them in place at any zoom.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::Camera;
use crate::model::{Model, Shape};
use crate::scene::{ForceField, Region, Scope};

const PLAIN_WALL: [u8; 3] = [0xb8, 0xc0, 0xcc];
const OPEN_OR_PERIODIC_EDGE: [u8; 3] = [0x38, 0x3f, 0x4c];
const EMITTER: [u8; 3] = [0x3f, 0x8f, 0x62];
const SINK: [u8; 3] = [0x8f, 0x45, 0x45];
const FIELD: [u8; 3] = [0x74, 0x5c, 0xa8];
const SENSOR: [u8; 3] = [0x3f, 0x7f, 0xa8];
/// A circle that spins shows it by so many notches.
const NOTCHES: u32 = 12;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Line {
    ends: [[f32; 2]; 2],
    color: [u8; 4],
}

pub fn lines(model: &Model, step: u64, camera: &Camera) -> Vec<Line> {
    let space = &model.space;
    let to_pixels = |point: DVec2| camera.offset_of(point, space.origin);
    // Every visible point lies within this many pixels of the middle.
    let reach = 0.5 * camera.size.as_dvec2().length() + 16.0;
    // The images of the walls beyond a periodic edge are not drawn.
    let world = [to_pixels(DVec2::ZERO) - 0.01, to_pixels(space.size) + 0.01];
    let is_periodic = space.period().cmpgt(DVec2::ZERO);
    let min = DVec2::select(is_periodic, world[0], DVec2::MIN).max(DVec2::splat(-reach));
    let max = DVec2::select(is_periodic, world[1], DVec2::MAX).min(DVec2::splat(reach));

    let mut lines = Vec::new();
    let mut add = |ends: [DVec2; 2], [red, green, blue]: [u8; 3]| {
        let ends = clip(ends, min, max).map(|ends| ends.map(|end| end.as_vec2().to_array()));
        lines.extend(ends.map(|ends| Line { ends, color: [red, green, blue, 255] }));
    };
    let zones = model.zones.sensors.iter().map(|sensor| (sensor.scope, SENSOR));
    let zones = zones.chain(model.zones.sinks.iter().map(|&region| (Scope::Region(region), SINK)));
    let zones = zones.chain(model.emitters.iter().map(|emitter| (Scope::Region(emitter.region), EMITTER)));
    let zones = zones.chain(model.fields.iter().flat_map(|field| marks_of(field, space.size)).map(|it| (it, FIELD)));
    let edges = (Scope::Region(Region { min: DVec2::ZERO, max: space.size }), OPEN_OR_PERIODIC_EDGE);
    for (scope, color) in zones.chain([edges]) {
        let points = match scope {
            Scope::Region(Region { min, max }) => vec![min, max.with_y(min.y), max, min.with_y(max.y), min],
            Scope::Line(ends) => ends.into(),
        };
        points.windows(2).for_each(|ends| add([to_pixels(ends[0]), to_pixels(ends[1])], color));
    }
    for piece in model.walls_at(step).iter().filter(|piece| !piece.is_absent) {
        let color = piece.material.map_or(PLAIN_WALL, |material| model.materials[material].color);
        match piece.shape {
            Shape::Segment { start, end } => add([to_pixels(start), to_pixels(end)], color),
            Shape::Circle { center, radius } => {
                let (center, radius) = (to_pixels(center), radius * camera.pixels_per_meter);
                if (center.length() - radius).abs() > reach {
                    continue;
                }
                let turned =
                    (piece.spin + piece.surface_speed * camera.pixels_per_meter / radius) * model.time_at(step);
                for notch in (0..NOTCHES).filter(|_| turned != 0.0) {
                    let way = DVec2::from_angle(turned + TAU * f64::from(notch) / f64::from(NOTCHES));
                    add([1.0, 1.04].map(|share| center + share * radius * way), color);
                }
                // Only the arc that can be seen, in chords that stray a tenth of a pixel from it.
                let half_arc = if center.length() > reach { (reach / center.length()).asin() } else { PI };
                let chords = (2.0 * half_arc / (0.8 / radius).sqrt().min(TAU / 6.0)).ceil();
                let first = (-center).to_angle() - half_arc;
                let point = |index: u32| {
                    center + radius * DVec2::from_angle(first + 2.0 * half_arc * f64::from(index) / chords)
                };
                (0..chords as u32).for_each(|index| add([point(index), point(index + 1)], color));
            }
        }
    }
    lines
}

/// A field's outline; an arrow along its push or its wind; and a cross at the centre of its pull.
fn marks_of(field: &ForceField, world_size: DVec2) -> Vec<Scope> {
    let region = Region { min: field.region.min.max(DVec2::ZERO), max: field.region.max.min(world_size) };
    let (middle, length) = (region.min.midpoint(region.max), 0.12 * region.size().min_element());
    let mut marks = vec![Scope::Region(region)];
    for way in [field.acceleration, field.wind].into_iter().filter_map(DVec2::try_normalize) {
        let tails = [-2.0 * way, 0.3 * way.perp() - 0.5 * way, -0.3 * way.perp() - 0.5 * way];
        marks.extend(tails.map(|tail| Scope::Line([way, way + tail].map(|end| middle + length * end))));
    }
    let arms = DVec2::AXES.into_iter().filter(|_| field.pull != 0.0).map(|axis| 0.2 * length * axis);
    marks.extend(arms.map(|arm| Scope::Line([field.center - arm, field.center + arm])));
    marks
}

/// The part of a segment that lies within a box.
fn clip([start, end]: [DVec2; 2], min: DVec2, max: DVec2) -> Option<[DVec2; 2]> {
    let (mut from, mut to) = (0.0f64, 1.0f64);
    for axis in 0..2 {
        let span = end[axis] - start[axis];
        if min[axis] > max[axis] || (span == 0.0 && !(min[axis]..=max[axis]).contains(&start[axis])) {
            return None;
        }
        if span != 0.0 {
            let [a, b] = [min, max].map(|bound| (bound[axis] - start[axis]) / span);
            (from, to) = (from.max(a.min(b)), to.min(a.max(b)));
        }
    }
    (from <= to).then(|| [start.lerp(end, from), start.lerp(end, to)])
}
