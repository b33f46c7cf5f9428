//! A scene's setting as it is at a later moment.

use super::{Node, Scene, field::Field};
use crate::Result;

const TIME_KEYS: [&str; 6] = ["from", "until", "start", "stop", "surface_start", "surface_stop"];

/// An entry whose times count from a later moment.
fn rewound(node: &Node, time: f64) -> Result<Node> {
    TIME_KEYS.iter().try_fold(node.clone(), |entry, key| match node.get(key) {
        Some(node) => entry.with(key, (Field { key, node }.not_negative()? - time).max(0.0)),
        None => Ok(entry),
    })
}

impl Scene {
    /// The setting of a scene that begins at what is `time` in this one, with more keys for its `solver`.
    pub(crate) fn setting_from(&self, time: f64, solver: &[(&str, f64)], creeps: Option<bool>) -> Result<Node> {
        let mut setting = self.setting.without(&["wall", "emitter"]);
        let list = |key| self.setting.list(key);
        for (node, wall) in list("wall").iter().zip(&self.walls).filter(|(_, wall)| wall.drive.exists[1] > time) {
            let (mut entry, (offset, angle)) = (rewound(node, time)?, wall.drive.pose(time));
            if (offset, angle) != (wall.drive.offset, wall.drive.angle) {
                entry = entry.with("offset", offset)?.with("angle", angle)?;
            }
            setting.list_mut("wall")?.push(entry);
        }
        for (node, _) in list("emitter").iter().zip(&self.emitters).filter(|(_, emitter)| emitter.span[1] > time) {
            setting.list_mut("emitter")?.push(rewound(node, time)?);
        }
        setting.set("format=1")?;
        solver.iter().try_for_each(|(key, value)| setting.set(&format!("solver.{key}={value:?}")))?;
        creeps.iter().try_for_each(|creeps| setting.set(&format!("solver.creep={creeps}")))?;
        Ok(setting)
    }
}
