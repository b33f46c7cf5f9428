//! The part of the window that shows the scene, and the camera on it.

use egui::{Pos2, Rect};
use glam::{DVec2, UVec2};
use trundle::{Camera, Simulation};

use crate::painter;

/// A press that strays further than this many points is a drag, not a click.
pub const CLICK_SLACK: f32 = 5.0;

pub struct View {
    pub camera: Camera,
    /// The view's top left corner, in the window's pixels.
    pub corner: UVec2,
    /// The view's place, in egui's points.
    pub rect: Rect,
    /// The corner and size, in pixels, of what photos and films show: the view, and the strip of a lesson's card.
    pub pictured: [UVec2; 2],
    pixels_per_point: f64,
    /// What the camera keeps in view as the window is resized, until the user moves it.
    pub framed: Option<[DVec2; 2]>,
    pub follows: bool,
}

impl View {
    pub fn of(region: [DVec2; 2]) -> Self {
        let camera = painter::framing(region, UVec2::ONE);
        Self {
            camera,
            corner: UVec2::ZERO,
            rect: Rect::ZERO,
            pictured: [UVec2::ZERO, UVec2::ONE],
            pixels_per_point: 1.0,
            framed: Some(region),
            follows: false,
        }
    }

    /// Takes the place `rect`, within the `room` that the panels leave.
    pub fn fill(&mut self, rect: Rect, room: Rect, pixels_per_point: f32) {
        (self.rect, self.pixels_per_point) = (rect, pixels_per_point.into());
        let [outer, corner, far] = [room.min, rect.min, rect.max]
            .map(|it| (DVec2::new(it.x.into(), it.y.into()) * self.pixels_per_point).round().as_uvec2());
        (self.corner, self.camera.size) = (corner, far.saturating_sub(corner).max(UVec2::ONE));
        self.pictured = [outer, far.saturating_sub(outer).max(UVec2::ONE)];
        if let Some(region) = self.framed {
            self.camera = painter::framing(region, self.camera.size);
        }
    }

    fn pixel(&self, position: Pos2) -> DVec2 {
        DVec2::new(position.x.into(), position.y.into()) * self.pixels_per_point - self.corner.as_dvec2()
    }

    pub fn to_scene(&self, position: Pos2) -> DVec2 {
        self.camera.to_scene(self.pixel(position))
    }

    pub fn to_window(&self, point: DVec2) -> Pos2 {
        let position = (self.camera.to_pixel(point) + self.corner.as_dvec2()) / self.pixels_per_point;
        position.clamp(DVec2::splat(-1e6), DVec2::splat(1e6)).as_vec2().to_array().into()
    }

    /// The length in the scene of so many points.
    pub fn length(&self, points: f32) -> f64 {
        f64::from(points) * self.pixels_per_point / self.camera.pixels_per_meter
    }

    pub fn points(&self, length: f64) -> f32 {
        (length / self.length(1.0)) as f32
    }

    pub fn pan(&mut self, from: Pos2, to: Pos2) {
        self.camera.center += self.to_scene(from) - self.to_scene(to);
        (self.framed, self.follows) = (None, false);
    }

    /// Zooms about a point, at most until the world is a speck or one ball fills the window.
    pub fn zoom(&mut self, at: Option<Pos2>, factor: f64, simulation: &Simulation) {
        let ([min, max], [smallest, _]) = (simulation.scene().bounds(), simulation.overview().radii);
        let (scale, side) = (self.camera.pixels_per_meter, f64::from(self.camera.size.max_element()));
        let wanted = (scale * factor).min(side / smallest).max(32.0 / (max - min).max_element());
        let at = at.filter(|_| !self.follows).unwrap_or(self.rect.center());
        self.camera.zoom(self.pixel(at), wanted / scale);
        self.framed = None;
    }
}
