//! Changes to a scene. Each is made to its setting too, which is what a checkpoint keeps.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::Arc,
};

use glam::DVec2;

use super::{
    Scene,
    document::{Node, Value},
    entries::{self, Entry},
    field::{Field, nearest},
    read, read_wall, types,
};
use crate::{Error, Result};

impl Scene {
    /// An empty box with these corners, under the usual gravity.
    ///
    /// ```
    /// use trundle::{Ball, Material, Scene, Wall};
    ///
    /// let mut scene = Scene::new([0.0, 0.0], [4.0, 3.0])?;
    /// scene.set("world.edges=open")?;
    /// scene.set_material("rubber", Material::new().restitution(0.9))?;
    /// scene.add_wall("ramp", Wall::line([[0.0, 1.0], [3.0, 0.5]]))?;
    /// scene.add(Ball::new([1.0, 2.0], 0.05).material("rubber"))?;
    /// # Ok::<(), trundle::Error>(())
    /// ```
    pub fn new(min: impl Into<DVec2>, max: impl Into<DVec2>) -> Result<Self> {
        let world = Entry::new("the new scene").vector("min", min.into()).vector("max", max.into());
        read::scene(&Entry::new("the new scene").with("world", world.0.value).0, Path::new(""))
    }

    /// Overrides one key, as `--set` does: `"solver.expected_balls=5000"`. Once the scene has balls,
    /// the keys that place them are settled: the entries that make balls, and the world's size, edges
    /// and units.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let (key, place) = (assignment.split('=').next().unwrap_or_default().trim(), Entry::new(assignment).0.place);
        if read::POPULATION.contains(&key.split('.').next().unwrap_or_default()) {
            return Err(place.error("the entries that make balls are settled once a scene is read"));
        }
        let mut edited = self.with_setting(|setting| setting.set(assignment))?;
        let frame = |scene: &Self| {
            let (world, floor) = (&scene.world, scene.floor.as_ref().map(|floor| floor.arcade.is_some()));
            (world.region.min, world.region.max, world.edges, floor, world.units_per_meter)
        };
        let is_peopled = self.ball_count() > 0 || self.resumes.is_some();
        if is_peopled && frame(self) != frame(&edited) {
            return Err(place.error("the world's size, edges, units and kind of floor are settled once it has balls"));
        }
        let inertias =
            |scene: &Self| Vec::from_iter(scene.materials.iter().map(|it| it.inertia).take(self.materials.len()));
        let names = |scene: &Self| Vec::from_iter(scene.materials.iter().map(|it| it.name.clone()));
        if is_peopled && !names(&edited).starts_with(&names(self)) {
            return Err(place.error("a material cannot be taken away once the scene has balls"));
        }
        if self.resumes.is_some() && (key.starts_with("solver") || inertias(self) != inertias(&edited)) {
            return Err(place.error("the solver and each material's inertia are settled in a checkpoint"));
        }
        if let Some(checkpoint) = &self.resumes {
            edited.keep_walls_in_place(self, checkpoint.time)?;
        }
        edited.take_population(self);
        *self = edited;
        Ok(())
    }

    /// A wall whose motion has changed goes on from where the `old` motion had brought it by a time.
    fn keep_walls_in_place(&mut self, old: &Self, time: f64) -> Result<()> {
        for index in 0..self.walls.len() {
            let (wall, drive) = (&self.walls[index], self.walls[index].drive);
            let namesake = wall.name.as_ref().and_then(|name| old.wall_indices.get(name)).map(|&it| &old.walls[it]);
            let Some(before) = namesake.or(old.walls.get(index).filter(|_| old.walls.len() == self.walls.len())) else {
                continue;
            };
            let [(was_at, was_turned), (is_at, is_turned)] = [before.drive, drive].map(|it| it.pose(time));
            let is_put_there = (before.drive.offset, before.drive.angle) != (drive.offset, drive.angle);
            if (was_at, was_turned) != (is_at, is_turned) && !is_put_there && time >= before.drive.exists[0] {
                let entry = Entry(self.setting.list_mut("wall")?[index].clone())
                    .vector("offset", drive.offset + was_at - is_at);
                self.put_wall(self.read_wall(index, entry.number("angle", drive.angle + was_turned - is_turned))?)?;
            }
        }
        Ok(())
    }

    /// Adds a ball, after the other `[[ball]]` entries.
    pub fn add(&mut self, ball: entries::Ball) -> Result<()> {
        if self.resumes.is_some() {
            return Err(Error::input("add balls to a checkpoint's simulation, not to its scene"));
        }
        let ball = self.check(&ball)?;
        self.balls.push(ball);
        Ok(())
    }

    /// Adds a wall under a name that no other has.
    pub fn add_wall(&mut self, name: &str, wall: entries::Wall) -> Result<()> {
        let entry = self.new_wall(name, wall, 0.0)?;
        self.put_wall(entry)
    }

    /// Changes a material, or makes a new one from `default`.
    pub fn set_material(&mut self, name: &str, material: entries::Material) -> Result<()> {
        let mut edited = self.with_material(name, material)?;
        edited.take_population(self);
        *self = edited;
        Ok(())
    }

    fn take_population(&mut self, from: &mut Self) {
        use std::mem::take;
        (self.balls, self.imported, self.notes) =
            (take(&mut from.balls), take(&mut from.imported), take(&mut from.notes));
        self.sources = take(&mut from.sources);
        (self.bodies, self.fills, self.resumes) = (take(&mut from.bodies), take(&mut from.fills), from.resumes.take());
    }

    pub(crate) fn check(&self, ball: &entries::Ball) -> Result<types::Ball> {
        let table = Field { key: "ball", node: &ball.0.0 }.table(&read::BALL_KEYS)?;
        read::ball(table, &self.world, &self.materials, self.floor.is_some())
    }

    /// The scene's setting alone.
    pub(crate) fn unpeopled(&self) -> Self {
        let Self { world, view, solver, materials, pairs, floor, walls, emitters, sinks, sensors, setting, .. } = self;
        let (balls, bodies, fills, imported, notes, resumes, sources) = Default::default();
        Self {
            world: world.clone(),
            view: *view,
            solver: solver.clone(),
            materials: materials.clone(),
            pairs: pairs.clone(),
            floor: floor.clone(),
            walls: walls.clone(),
            wall_indices: self.wall_indices.clone(),
            sources,
            emitters: emitters.clone(),
            sinks: sinks.clone(),
            sensors: sensors.clone(),
            setting: setting.clone(),
            balls,
            bodies,
            fills,
            imported,
            notes,
            resumes,
        }
    }

    /// This setting, with the balls that another scene starts with.
    pub(crate) fn peopled_from(&self, other: &Self) -> Self {
        let mut scene = self.unpeopled();
        scene.take_population(&mut other.clone());
        scene
    }

    /// This scene, with another's materials, gravity, air and floor.
    pub(crate) fn with_physics_of(&self, other: &Self) -> Result<Self> {
        const PATHS: [&str; 7] = [
            "material",
            "world.gravity",
            "world.air_density",
            "floor.gravity",
            "floor.tilt_degrees",
            "floor.resistance",
            "floor.material",
        ];
        let find =
            |path: &'static str| Some((path, path.split('.').try_fold(&other.setting, |node, key| node.get(key))?));
        let copy = |setting: &mut Node| {
            PATHS
                .into_iter()
                .filter_map(find)
                .try_for_each(|(path, node)| setting.reach(path, &node.place).map(|old| *old = node.clone()))
        };
        Ok(self.with_setting(copy)?.peopled_from(self))
    }

    /// The scene's setting alone, after an edit.
    fn with_setting(&self, edit: impl FnOnce(&mut Node) -> Result<()>) -> Result<Self> {
        let mut setting = self.setting.clone();
        edit(&mut setting)?;
        read::scene(&setting, Path::new(""))
    }

    fn with_keys(&self, path: &[&str], keys: Entry) -> Result<Self> {
        self.with_setting(|setting| {
            let place = keys.0.place;
            let table = path.iter().try_fold(setting, |node, key| node.child(key, &place))?;
            let Value::Table(entries) = keys.0.value else { return Ok(()) };
            entries.into_iter().try_for_each(|(key, node)| table.child(&key, &place).map(|old| *old = node))
        })
    }

    /// `path` leads to a table.
    pub(crate) fn with_number(&self, path: &[&str], key: &str, number: f64) -> Result<Self> {
        self.with_keys(path, Entry::new("the new value").number(key, number))
    }

    pub(crate) fn with_floor_material(&self, name: &str) -> Result<Self> {
        self.with_keys(&["floor"], Entry::new("the new floor").text("material", name))
    }

    pub(crate) fn with_material(&self, name: &str, material: entries::Material) -> Result<Self> {
        self.with_keys(&["material", name], material.0)
    }

    pub(crate) fn with_gravity(&self, gravity: DVec2) -> Result<Self> {
        self.with_keys(&["world"], Entry::new("the new gravity").vector("gravity", gravity))
    }

    pub(crate) fn with_tilt(&self, degrees: DVec2) -> Result<Self> {
        if self.floor.is_none() {
            return Err(Error::input("only a floor can tilt; in a side view, set the gravity"));
        }
        self.with_keys(&["floor"], Entry::new("the new tilt").vector("tilt_degrees", degrees))
    }

    pub(crate) fn wall_index(&self, name: &str) -> Result<usize> {
        self.wall_indices.get(name).copied().ok_or_else(|| {
            let names = self.walls.iter().filter_map(|wall| wall.name.as_deref());
            let nearest = nearest(name, names.filter(|&name| self.has_wall(name)));
            let hint = if nearest.is_empty() { String::new() } else { format!("; the nearest is {nearest:?}") };
            Error::input(format!("no wall is called {name:?}{hint}"))
        })
    }

    pub(crate) fn has_wall(&self, name: &str) -> bool {
        self.wall_indices.contains_key(name)
    }

    /// It starts to move at the time `now`.
    pub(crate) fn new_wall(&self, name: &str, wall: entries::Wall, now: f64) -> Result<WallEntry> {
        if self.has_wall(name) {
            return Err(Error::input(format!("a wall is already called {name:?}")));
        }
        let entry = wall.0.text("name", name);
        let moves = ["velocity", "spin", "shake"].iter().any(|key| entry.0.get(key).is_some());
        self.read_wall(self.walls.len(), if moves { entry.number("start", now) } else { entry })
    }

    /// A wall that glides, within a span of time, from one offset and angle to another.
    pub(crate) fn gliding_wall(
        &self,
        index: usize,
        [from, to]: [(DVec2, f64); 2],
        span: types::Span,
    ) -> Result<WallEntry> {
        let Some(Node { value: Value::List(walls), .. }) = self.setting.get("wall") else {
            return Err(Error::input("the scene has no walls"));
        };
        let (seconds, mut entry) =
            (span[1] - span[0], Entry(walls[index].without(&["shake", "velocity", "spin", "start", "stop"])));
        entry.0.place = Entry::new("the wall's move").0.place;
        // A conveyor's surface keeps the times that it had.
        let types::Drive { surface_speed, runs: [start, stop], .. } = self.walls[index].drive;
        if surface_speed != 0.0 {
            entry = entry.number("surface_start", start);
            entry = if stop.is_finite() { entry.number("surface_stop", stop) } else { entry };
        }
        let (offset, angle) = if seconds > 0.0 { from } else { to };
        entry = entry.vector("offset", offset).number("angle", angle);
        if seconds > 0.0 {
            entry = entry.vector("velocity", (to.0 - from.0) / seconds).number("spin", (to.1 - from.1) / seconds);
            entry = entry.number("start", span[0]).number("stop", span[1]);
        }
        self.read_wall(index, entry)
    }

    fn read_wall(&self, index: usize, Entry(node): Entry) -> Result<WallEntry> {
        let table = Field { key: "wall", node: &node }.table(&[&read_wall::KEYS[..], &["name"]].concat())?;
        Ok(WallEntry { index, wall: read_wall::wall(table, &self.materials)?, node })
    }

    pub(crate) fn put_wall(&mut self, WallEntry { index, wall, node }: WallEntry) -> Result<()> {
        let replaced = index..(index + 1).min(self.walls.len());
        self.setting.list_mut("wall")?.splice(replaced.clone(), [node]);
        self.wall_indices.extend(wall.name.clone().map(|name| (name, index)));
        self.walls.splice(replaced, [wall]);
        Ok(())
    }

    /// Frees the name of a wall that [`Scene::remove_walls`] is to take away later.
    pub(crate) fn forget_wall(&mut self, name: &str) {
        self.wall_indices.remove(name);
    }

    pub(crate) fn remove_walls(&mut self, indices: &BTreeSet<usize>) -> Result<()> {
        fn remove<T>(list: &mut Vec<T>, indices: &BTreeSet<usize>) {
            let mut all = 0..;
            list.retain(|_| all.next().is_some_and(|index| !indices.contains(&index)));
        }
        if !indices.is_empty() {
            remove(self.setting.list_mut("wall")?, indices);
            remove(&mut self.walls, indices);
            self.wall_indices = indices_by_name(&self.walls);
        }
        Ok(())
    }
}

pub(super) fn indices_by_name(walls: &[types::Wall]) -> HashMap<Arc<str>, usize> {
    walls.iter().enumerate().filter_map(|(index, wall)| Some((wall.name.clone()?, index))).collect()
}

/// A checked wall, and where among the scene's it is to go.
pub struct WallEntry {
    pub index: usize,
    pub wall: types::Wall,
    node: Node,
}
