//! Hands the reference's balls and bodies to its machine, and takes the joints' loads back.

use glam::{DVec2, DVec3};

use super::Reference;
use crate::contact::Load;
use crate::dynamics::{RawEvent, joint::Pose};
use crate::model::{Body, Rest, at};

impl Reference {
    pub(super) fn member_bodies(&self) -> Vec<Option<Body>> {
        self.model.machine.bodies.iter().map(|own| Some(self.bodies[self.rank_of(own.number)?].0)).collect()
    }

    /// Notes what the machine's bodies feel, adds the joints' loads to those on balls and on bodies, and keeps the members awake.
    pub(super) fn pull(
        &mut self,
        members: &[Option<Body>],
        (loads, on_bodies): (&mut [Load], &mut [DVec3]),
        events: &mut Vec<RawEvent>,
    ) {
        let model = self.model.clone();
        let indices = Vec::from_iter(model.machine.balls.iter().map(|&id| self.index_of(id)));
        let of_bodies = members.iter().map(|body| Some(Pose::of_body(body.as_ref()?, &model)));
        let of_balls = indices.iter().map(|&index| Some(Pose::of_ball(&self.balls[index?], &model)));
        let pulls = self.machine.pull(&model, (self.step, false), &Vec::from_iter(of_bodies.chain(of_balls)), events);
        for (member, body) in members.iter().enumerate() {
            let (mut felt, rank) = (on_bodies[member], body.and_then(|it| self.rank_of(it.number)));
            if let Some((body, parts)) = rank.map(|rank| &self.bodies[rank]) {
                for (index, arm) in parts.clone().zip(body.arms(model.shape(body))) {
                    felt += at(arm, loads[index].force - self.balls[index].force) + DVec3::Z * loads[index].torque;
                    self.balls[index].rest = Rest::Stirring;
                }
                self.machine.gauges[member].load = felt;
            }
            on_bodies[member] += pulls[member];
        }
        for (index, pull) in indices.into_iter().zip(&pulls[members.len()..]).filter_map(|(it, pull)| Some((it?, pull)))
        {
            loads[index] += Load { force: pull.truncate(), torque: pull.z, tumble: DVec2::ZERO };
            self.balls[index].rest = Rest::Stirring;
        }
    }
}
