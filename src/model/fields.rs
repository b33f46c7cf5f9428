//! Regions in which balls are pushed, pulled to a point or blown. `shaders/step/fields.wgsl` is the twin.

use glam::DVec2;

use super::Model;
use crate::scene::{ForceField, Region};

/// What all fields add up to at one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Influence {
    pub acceleration: DVec2,
    /// The velocity of the air.
    pub wind: DVec2,
}

impl ForceField {
    /// How far a point is from where it begins or ends.
    pub fn distance_from_edge(&self, point: DVec2) -> f64 {
        (self.region.min - point).max(point - self.region.max).max_element().abs()
    }

    fn meets(&self, other: &Region) -> bool {
        self.region.min.cmple(other.max).all() && other.min.cmple(self.region.max).all()
    }
}

impl Model {
    /// Within this distance of its centre a pull fades to nothing, so that a ball can rest there.
    pub fn field_core(&self) -> f64 {
        self.space.scale().radii[0]
    }

    #[inline]
    pub fn influence_at(&self, point: DVec2) -> Influence {
        let mut sum = Influence::default();
        for field in self.fields.iter().filter(|field| field.region.contains(point)) {
            let inward = field.center - point;
            sum.acceleration += field.acceleration + inward * (field.pull / inward.length().max(self.field_core()));
            sum.wind += field.wind;
        }
        sum
    }

    /// The influence all over a region, if it is the same everywhere there.
    pub fn even_influence(&self, area: Region) -> Option<Influence> {
        let is_even = |it: &ForceField| it.pull == 0.0 && it.region.contains(area.min) && it.region.contains(area.max);
        let mut near = self.fields.iter().filter(|field| field.meets(&area));
        near.all(is_even).then(|| self.influence_at(area.min))
    }

    /// No point has a greater sum of some measure of its fields.
    fn most_of_fields(&self, measure: impl Fn(&ForceField) -> f64) -> f64 {
        let sum_round = |one: &ForceField| self.fields.iter().filter(|it| it.meets(&one.region)).map(&measure).sum();
        self.fields.iter().map(sum_round).fold(0.0, f64::max)
    }

    /// The most acceleration that fields give a ball, wind aside.
    pub fn field_pull(&self) -> f64 {
        self.most_of_fields(|field| field.acceleration.length() + field.pull.abs())
    }

    pub fn top_wind(&self) -> f64 {
        self.most_of_fields(|field| field.wind.length())
    }

    /// The most acceleration that wind gives a ball which is held still.
    pub fn wind_pull(&self, radius: f64, inverse_mass: f64) -> f64 {
        let drags = self.stats.materials.iter().map(|&it| self.drag(&self.materials[usize::from(it)]));
        drags.fold(0.0, f64::max) * (radius * self.top_wind()).powi(2) * inverse_mass
    }
}
