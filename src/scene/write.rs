//! Writes a scene's setting as TOML for people to edit.

use super::{
    Scene,
    document::{Node, Value, quoted},
    entries::Entry,
};
use crate::Result;

const TIME_KEYS: [&str; 6] = ["from", "until", "start", "stop", "surface_start", "surface_stop"];

fn key_text(key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_bare { key.into() } else { quoted(key) }
}

/// Writes a table's plain keys, and then its tables and its lists of tables under their own headings.
fn write_table(text: &mut String, path: &str, table: &Node) {
    let Value::Table(entries) = &table.value else { return };
    let is_table = |node: &Node| matches!(node.value, Value::Table(_));
    let has_heading = |node: &Node| match &node.value {
        Value::List(items) => items.first().is_some_and(is_table),
        _ => is_table(node),
    };
    for (key, node) in entries.iter().filter(|(_, node)| !has_heading(node)) {
        *text += &format!("{} = {}\n", key_text(key), node.value);
    }
    for (key, node) in entries.iter().filter(|(_, node)| has_heading(node)) {
        let path = format!("{path}{}", key_text(key));
        let (heading, tables) = match &node.value {
            Value::List(items) => (format!("[[{path}]]"), items.as_slice()),
            _ => (format!("[{path}]"), std::slice::from_ref(node)),
        };
        for table in tables {
            *text += &format!("\n{heading}\n");
            write_table(text, &format!("{path}."), table);
        }
    }
}

/// An entry whose times count from a later moment.
fn rewound(node: &Node, time: f64) -> Entry {
    TIME_KEYS.iter().fold(Entry(node.clone()), |entry, key| match node.get(key).map(|it| &it.value) {
        Some(&Value::Integer(at)) => entry.number(key, (at as f64 - time).max(0.0)),
        Some(&Value::Real(at)) => entry.number(key, (at - time).max(0.0)),
        _ => entry,
    })
}

impl Scene {
    /// The setting of a scene that begins at what is `time` in this one, with a solver that is settled.
    pub(crate) fn setting_from(&self, time: f64, [stiffness, max_speed]: [f64; 2]) -> Result<String> {
        let mut setting = self.setting.without(&["wall", "emitter"]);
        let list = |key| match self.setting.get(key).map(|it| &it.value) {
            Some(Value::List(entries)) => entries.as_slice(),
            _ => &[],
        };
        for (node, wall) in list("wall").iter().zip(&self.walls).filter(|(_, wall)| wall.drive.exists[1] > time) {
            let (mut entry, (offset, angle)) = (rewound(node, time), wall.drive.pose(time));
            if (offset, angle) != (wall.drive.offset, wall.drive.angle) {
                entry = entry.vector("offset", offset).number("angle", angle);
            }
            setting.list_mut("wall")?.push(entry.0);
        }
        for (node, _) in list("emitter").iter().zip(&self.emitters).filter(|(_, emitter)| emitter.span[1] > time) {
            setting.list_mut("emitter")?.push(rewound(node, time).0);
        }
        setting.set("format=1")?;
        setting.set(&format!("solver.stiffness={stiffness:?}"))?;
        setting.set(&format!("solver.max_speed={max_speed:?}"))?;
        setting.set(&format!("solver.creep={}", self.solver.creep))?;
        let mut text = String::new();
        write_table(&mut text, "", &setting);
        Ok(text)
    }
}
