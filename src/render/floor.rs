//! Turns the floor and its patches into outlines in pixels.

use glam::DVec2;

use super::Camera;
use crate::model::{Model, floor::Floor};
use crate::scene::{Outline, Surface};

/// The length of the shader's array of edges.
pub const EDGES: usize = 1024;
const PLAIN_FLOOR: [u8; 3] = [0x3c, 0x46, 0x55];

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Area {
    bounds: [[f32; 2]; 2],
    /// sRGB, and how rough to make it look.
    color: [u8; 4],
    edges: [u32; 2],
}

/// The areas from the bottom up, and the edges that they refer to. A floor `is_muted` under balls whose colours mean something.
pub fn areas(model: &Model, floor: &Floor, camera: &Camera, is_muted: bool) -> (Vec<Area>, Vec<[f32; 4]>) {
    let space = &model.space;
    let to_pixels = |point: DVec2| camera.offset_of(point, space.origin);
    let half = 0.5 * camera.size.as_dvec2();
    let (min, max) = (to_pixels(DVec2::ZERO).max(-half), to_pixels(space.size).min(half));
    let whole = Outline::Polyline(space.corners().into());
    let layers =
        [(&whole, floor.base)].into_iter().chain(floor.patches.iter().map(|patch| (&patch.outline, patch.surface)));

    let (mut areas, mut edges) = (Vec::new(), Vec::new());
    for (outline, surface) in layers {
        let [low, high] = outline.bounds().map(to_pixels);
        let (low, high, first) = ((low - 1.0).max(min), (high + 1.0).min(max), edges.len() as u32);
        if low.cmpge(high).any() {
            continue;
        }
        let pack = |a: DVec2, b: DVec2| [a.x, a.y, b.x, b.y].map(|value| value as f32);
        match outline {
            Outline::Polyline(corners) => {
                edges.extend(corners.windows(2).map(|ends| pack(to_pixels(ends[0]), to_pixels(ends[1]))))
            }
            Outline::Circle { center, radius } => {
                edges.push(pack(to_pixels(*center), DVec2::splat(radius * camera.pixels_per_meter)))
            }
        }
        let bounds = [low, high].map(|corner| corner.as_vec2().to_array());
        let mut color = look(model, floor, surface);
        if is_muted {
            let gray = 12 + color[..3].iter().map(|level| level / 12).sum::<u8>();
            color[..3].copy_from_slice(&[gray, gray + 2, gray + 6]);
        }
        areas.push(Area { bounds, color, edges: [first, edges.len() as u32] });
    }
    edges.resize(EDGES, [0.0; 4]);
    (areas, edges)
}

/// The more a surface slows a ball, the rougher it looks. With no material to give it a colour, it is also darker.
fn look(model: &Model, floor: &Floor, surface: Surface) -> [u8; 4] {
    let material = surface.material.map(|index| &model.materials[index]);
    let drag = match floor.arcade {
        Some(_) => 4.0 * (1.0 - surface.resistance),
        None => material.unwrap_or(&model.materials[0]).rolling_friction,
    };
    let drag = drag.sqrt().min(1.0);
    let plain = PLAIN_FLOOR.map(|level| (f64::from(level) * (1.4 - drag)) as u8);
    let [red, green, blue] = material.map_or(plain, |material| material.color);
    [red, green, blue, (220.0 * drag) as u8]
}
