//! Finding a scene by what the user typed, looking into it, and the viewer's edits to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::DVec2;

use crate::scene::{Body, Floor, Material, Node, Scope, Wall, built_in};
use crate::{Error, Result, Scene, formats::input::Input};

#[doc(hidden)]
impl Scene {
    /// Loads a built-in scene or a file. A built-in name wins; `./pile` is a file.
    pub fn find(name: &Path, balls: Option<usize>, overrides: &[String]) -> Result<Self> {
        let (text, is_path) =
            (name.to_string_lossy(), name.extension().is_some() || name.components().count() > 1 || name.exists());
        if built_in::find(&text).is_ok() || !is_path {
            Self::built_in_with(&text, balls, overrides)
        } else if balls.is_some() {
            Err(Error::input("--balls resizes built-in scenes only; for a file, use --set fill.0.count=N"))
        } else {
            Self::from_path_with(name, overrides)
        }
    }

    /// The document in a scene's file.
    pub fn document_in(path: &Path) -> Result<Node> {
        Node::read(Input::open(path)?, &path.display().to_string())
    }

    /// What its file said when it was read. Empty if it came from none.
    pub fn text(&self) -> &str {
        self.start.text.as_deref().unwrap_or_default()
    }

    /// Fails if a simulation of it would not start.
    pub fn check_start(&self) -> Result<()> {
        crate::setup::build(self).map(drop)
    }

    /// Its imports are looked for in the current folder.
    pub fn of_document(document: Node) -> Result<Self> {
        Self::overridden(document, &[], Path::new(""))
    }

    /// Its document, less the entries that make balls.
    pub fn setting(&self) -> &Node {
        &self.setting
    }

    pub fn is_checkpoint(&self) -> bool {
        self.start.resumes.is_some()
    }

    /// The scene's own file, and those that it imports.
    pub fn sources(&self) -> &[PathBuf] {
        &self.start.sources
    }

    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    pub fn floor(&self) -> Option<&Floor> {
        self.floor.as_ref()
    }

    pub fn walls(&self) -> &[Wall] {
        &self.walls
    }

    pub fn listed_bodies(&self) -> &[Body] {
        &self.start.bodies
    }

    pub fn sensor_names(&self) -> impl Iterator<Item = &str> {
        self.sensors.iter().map(|sensor| &*sensor.name)
    }

    /// The middle of each sensor's top.
    pub fn sensor_tops(&self) -> impl Iterator<Item = DVec2> {
        self.sensors.iter().map(|sensor| match sensor.scope {
            Scope::Region(region) => region.min.midpoint(region.max).with_y(region.max.y),
            Scope::Line([start, end]) => start.midpoint(end),
        })
    }

    /// Refuses a size of cell that [`Snapshot::fields`](crate::Snapshot::fields) would.
    pub fn check_cell(&self, cell: f64) -> Result<()> {
        crate::state::coarse::count_cells(self.world.region.size(), cell).map(drop)
    }

    /// In kg/m³.
    pub fn air_density(&self) -> f64 {
        self.world.air_density * self.world.units_per_meter.powi(3)
    }

    /// The scene without its balls, and with one key set in the table that `path` leads to.
    pub fn with_value(&self, path: &[&str], key: &str, value: impl serde::Serialize) -> Result<Self> {
        self.with_keys(path, BTreeMap::from([(key, value)]), "the new value")
    }

    /// This scene from its beginning, in another's setting.
    pub fn in_setting(&self, other: &Self) -> Self {
        other.clone().with_balls_of(self)
    }

    /// This scene, with another's materials, gravity, air and floor.
    pub fn with_physics_of(&self, other: &Self) -> Result<Self> {
        let paths =
            "material world.gravity world.air_density floor.gravity floor.tilt_degrees floor.resistance floor.material";
        let find =
            |path: &'static str| Some((path, path.split('.').try_fold(&other.setting, |node, key| node.get(key))?));
        let mut found = paths.split(' ').filter_map(find);
        let copy = |setting: &mut Node| {
            found.try_for_each(|(path, node)| setting.reach(path, &node.place).map(|old| *old = node.clone()))
        };
        Ok(self.with_setting(copy)?.with_balls_of(self))
    }

    pub fn remove_walls_named(&mut self, is_meant: impl Fn(&str) -> bool) -> Result<()> {
        let is_meant = |&index: &usize| self.walls[index].name.as_deref().is_some_and(&is_meant);
        self.remove_walls(&(0..self.walls.len()).filter(is_meant).collect())
    }
}
