//! The walls that are drawn on a running scene. One may lie where the scene's balls begin, and then cannot become a part of it.

use glam::DVec2;
use trundle::{Scene, internal::Outline};

/// The names of the walls that the user has drawn begin with this.
pub const DRAWN: &str = "drawn ";

pub fn drawn_walls(scene: &Scene) -> impl Iterator<Item = (&str, &[DVec2])> {
    scene.walls().iter().filter_map(|wall| match (&wall.name, &wall.outline) {
        (Some(name), Outline::Polyline(points)) if name.starts_with(DRAWN) => Some((&**name, &**points)),
        _ => None,
    })
}

/// Whether a scene can start among the walls that have been drawn since. Finding out takes as long as starting it, so the answer is kept.
pub struct WallCheck {
    walls: Vec<Vec<DVec2>>,
    pub leave_room: bool,
}

impl WallCheck {
    /// For a scene that has started.
    pub fn of(scene: &Scene) -> Self {
        Self { walls: drawn_walls(scene).map(|(_, points)| points.into()).collect(), leave_room: true }
    }

    /// Returns whether the walls of the `live` setting are new, and leave no room for the balls of the `loaded` scene.
    pub fn finds_fault(&mut self, loaded: &Scene, live: &Scene) -> bool {
        if drawn_walls(live).map(|(_, points)| points).eq(&self.walls) {
            return false;
        }
        *self = Self { leave_room: loaded.in_setting(live).check_start().is_ok(), ..Self::of(live) };
        !self.leave_room
    }
}
