//! The mapping between the scene and the pixels of a target.

use glam::{DVec2, UVec2};

/// What part of a scene is drawn, and on a target of what size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The point of the scene in the middle of the target.
    pub center: DVec2,
    /// The scale.
    pub pixels_per_meter: f64,
    /// The target's width and height in pixels.
    pub size: UVec2,
}

impl Camera {
    /// The closest view that shows all of the rectangle from `min` to `max`.
    pub fn fitting(min: DVec2, max: DVec2, size: UVec2) -> Self {
        Self { center: 0.5 * (min + max), pixels_per_meter: (size.as_dvec2() / (max - min)).min_element(), size }
    }

    /// The point of the scene under a pixel position, which is measured right and down from the top left.
    pub fn to_scene(&self, pixel: DVec2) -> DVec2 {
        self.center + (pixel - 0.5 * self.size.as_dvec2()) * DVec2::new(1.0, -1.0) / self.pixels_per_meter
    }

    /// The pixel position of a point of the scene.
    pub fn to_pixel(self, point: DVec2) -> DVec2 {
        0.5 * self.size.as_dvec2() + self.offset_of(point, DVec2::ZERO) * DVec2::new(1.0, -1.0)
    }

    /// Pixels right and up from the middle of the target, for a point measured from `origin`.
    pub(super) fn offset_of(&self, point: DVec2, origin: DVec2) -> DVec2 {
        (point + (origin - self.center)) * self.pixels_per_meter
    }

    /// Magnifies by `factor`, keeping the point under `pixel` where it is.
    pub fn zoom(&mut self, pixel: DVec2, factor: f64) {
        let held = self.to_scene(pixel);
        self.pixels_per_meter *= factor;
        self.center += held - self.to_scene(pixel);
    }
}
