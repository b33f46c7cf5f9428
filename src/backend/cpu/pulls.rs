//! What the machine hands to the tiles for one step.

use glam::DVec3;

use crate::model::{Body, Model};
use crate::{contact::Load, dynamics::walls::WallContact, scene::Hold};

/// A ball that is a member, or a part of one.
#[derive(Clone, Copy)]
pub struct Tie {
    pub index: usize,
    pub member: usize,
    /// Which of its body's parts it is. The first takes the body's load.
    pub part: usize,
}

/// What the tiles read of the machine.
#[derive(Clone, Copy, Default)]
pub struct Pulls<'a> {
    pub ties: &'a [Tie],
    pub loads: &'a [DVec3],
    pub bodies: &'a [Option<Body>],
}

/// A ball's contact with a bar, in the step that is being taken.
pub struct BarPush {
    pub ball: u32,
    pub contact: WallContact,
    pub load: Load,
    pub overlap: f64,
    pub member: u32,
    pub reaction: DVec3,
}

impl<'a> Pulls<'a> {
    pub fn within(&self, indices: &std::ops::Range<usize>) -> &'a [Tie] {
        let [first, end] = [indices.start, indices.end].map(|index| self.ties.partition_point(|tie| tie.index < index));
        &self.ties[first..end]
    }

    /// The hold of each member among the bodies whose first parts have some indices, with its place among those.
    pub fn holds(
        &self,
        model: &'a Model,
        indices: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (usize, Hold)> + use<'a> {
        self.within(&indices).iter().map(move |tie| (tie.index - indices.start, model.machine.bodies[tie.member].hold))
    }
}
