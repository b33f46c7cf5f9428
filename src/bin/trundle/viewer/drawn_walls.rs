//! The walls that are drawn on a running scene. One may lie where the scene's balls begin, and then cannot become a part of it.

use glam::DVec2;
use trundle::{Result, Scene, internal::Outline};

/// The names of the walls that the user has drawn begin with this.
pub const DRAWN: &str = "drawn ";

pub fn drawn_walls(scene: &Scene) -> impl Iterator<Item = (&str, &[DVec2])> {
    scene.walls().iter().filter_map(|wall| match (&wall.name, &wall.outline) {
        (Some(name), Outline::Polyline(points)) if name.starts_with(DRAWN) => Some((&**name, &**points)),
        _ => None,
    })
}

/// Which drawn walls leave a scene's balls no room to start. Finding out takes as long as starting it, so each wall is judged once.
pub struct WallCheck {
    judged: Vec<Vec<DVec2>>,
    misfits: Vec<Vec<DVec2>>,
}

impl WallCheck {
    /// For a scene that has started.
    pub fn of(scene: &Scene) -> Self {
        Self { judged: drawn_walls(scene).map(|(_, points)| points.into()).collect(), misfits: Vec::new() }
    }

    pub fn misfits_in<'a>(&self, live: &'a Scene) -> Vec<&'a str> {
        let is_misfit = |(_, points): &(&str, &[DVec2])| self.misfits.iter().any(|it| it == points);
        drawn_walls(live).filter(is_misfit).map(|(name, _)| name).collect()
    }

    /// The `live` setting, less the misfits.
    pub fn lasting(&self, live: &Scene) -> Result<Scene> {
        let (mut lasting, misfits) = (live.clone(), self.misfits_in(live));
        lasting.remove_walls_named(|name| misfits.contains(&name)).map(|()| lasting)
    }

    /// Returns whether the `live` setting has a new wall that leaves no room for the balls of the `loaded` scene.
    pub fn finds_misfit(&mut self, loaded: &Scene, live: &Scene) -> Result<bool> {
        let all = drawn_walls(live).map(|(_, points)| points);
        let new = Vec::from_iter(all.filter(|points| self.judged.iter().all(|it| it != points)).map(Vec::from));
        let is_misfit = !new.is_empty() && loaded.in_setting(&self.lasting(live)?).check_start().is_err();
        self.misfits.extend(new.iter().filter(|_| is_misfit).cloned());
        self.judged.extend(new);
        Ok(is_misfit)
    }
}
