//! Changing walls, gravity and materials while the balls move.

use std::sync::Arc;

use glam::DVec2;

use super::Simulation;
use crate::{
    Error, Material, Result, Scene, Wall,
    physics::model::Model,
    setup::{newcomers, setting, walls},
    stepper::needs_restart,
};

impl Simulation {
    /// Adds a wall under a name that no other has. If it moves, it starts now.
    pub fn add_wall(&mut self, name: &str, wall: Wall) -> Result<()> {
        let mut scene = self.scene.clone();
        scene.put_wall(scene.new_wall(name, wall, self.model.time_at(self.steps))?)?;
        self.take_setting(scene)
    }

    /// Moves a wall steadily, over some `seconds`, until its pivot is at a point and it is turned by an
    /// `angle` from how it was made. It pushes balls on its way, and then stays. In no seconds, it jumps.
    pub fn move_wall(&mut self, name: &str, pivot: impl Into<DVec2>, angle: f64, seconds: f64) -> Result<()> {
        if !(seconds.is_finite() && seconds >= 0.0) {
            return Err(Error::input(format!("a wall's move must take zero seconds or more, not {seconds}")));
        }
        let (index, now) = (self.scene.wall_index(name)?, self.model.time_at(self.steps));
        let drive = &self.scene.walls[index].drive;
        let poses = [drive.pose(now), (pivot.into() - drive.pivot, angle)];
        let mut scene = self.scene.clone();
        scene.put_wall(self.scene.gliding_wall(index, poses, [now, now + seconds])?)?;
        self.take_walls(scene)
    }

    /// Removes a wall, one of the scene's or one that was added.
    pub fn remove_wall(&mut self, name: &str) -> Result<()> {
        let mut scene = self.scene.clone();
        scene.remove_wall(self.scene.wall_index(name)?)?;
        self.take_walls(scene)
    }

    /// Sets `world.gravity`.
    pub fn set_gravity(&mut self, gravity: impl Into<DVec2>) -> Result<()> {
        self.take_setting(self.scene.with_gravity(gravity.into())?)
    }

    /// Sets `floor.tilt_degrees`: downhill is -x by the first, and -y by the second.
    pub fn set_tilt(&mut self, degrees: impl Into<DVec2>) -> Result<()> {
        self.take_setting(self.scene.with_tilt(degrees.into())?)
    }

    /// Changes a material, or makes a new one from `default`. Those that take a value from `default` follow it.
    pub fn set_material(&mut self, name: &str, material: Material) -> Result<()> {
        self.take_setting(self.scene.with_material(name, material)?)
    }

    pub(crate) fn take_setting(&mut self, scene: Scene) -> Result<()> {
        let model = setting::refitted(&self.model, &scene, self.model.space)?;
        let has_more_gravity = model.gravity.length() > self.model.gravity.length();
        self.adopt(newcomers::allow_for_setting(&scene, model, self.steps, has_more_gravity)?)?;
        self.scene = scene;
        Ok(())
    }

    fn take_walls(&mut self, scene: Scene) -> Result<()> {
        let walls = walls::lay_out(&scene, &self.model.space, Some(&self.model.walls))?;
        self.adopt(Model { walls, ..Model::clone(&self.model) })?;
        self.scene = scene;
        Ok(())
    }

    pub(super) fn adopt(&mut self, model: Model) -> Result<()> {
        let (has_new_step, model) = (model.law.time_step != self.time_step(), Arc::new(model));
        if needs_restart(&self.model, &model) {
            let mut state = self.state()?;
            state.restore_sizes(&self.model);
            state.stiffen(&self.model, model.law.stiffness / self.stiffness());
            self.stepper.restart(model.clone(), &state)?;
        } else {
            self.outbox.has_new_model = true;
        }
        self.model = model;
        // More whole steps may now fit before the time.
        if has_new_step { self.queue_until(self.time) } else { Ok(()) }
    }
}
