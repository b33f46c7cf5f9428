//! A scene as it is being built: its document, taken apart into the things that can be picked up.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::{path::Path, sync::Arc};

use trundle::internal::{Node, Place, Value};
use trundle::{Result, Scene};

use super::keys::{IntoNode, Keys, table};
use crate::bad_input;

/// Where several lie under the pointer, the later kind is picked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Patch,
    Field,
    Fill,
    Sink,
    Emitter,
    Sensor,
    Wall,
    Body,
    Ball,
    Joint,
}

impl Kind {
    pub const ALL: [Self; 10] = {
        use Kind::*;
        [Patch, Field, Fill, Sink, Emitter, Sensor, Wall, Body, Ball, Joint]
    };

    pub fn noun(self) -> &'static str {
        ["patch", "field", "fill", "sink", "emitter", "sensor", "wall", "body", "ball", "joint"][self as usize]
    }

    fn path(self) -> &'static str {
        if self == Self::Patch { "floor.patch" } else { self.noun() }
    }

    /// Whether a running simulation's own setting lists these.
    fn is_in_setting(self) -> bool {
        !matches!(self, Self::Fill | Self::Body | Self::Ball | Self::Joint)
    }

    /// Whether one can become a part of a body.
    pub fn can_be_joined(self) -> bool {
        self.is_holder() || self == Self::Wall
    }

    /// Whether a joint can hold one.
    pub fn is_holder(self) -> bool {
        matches!(self, Self::Body | Self::Ball)
    }
}

/// An entry, by its index among those of its kind.
pub type Item = (Kind, usize);
pub type Items = BTreeSet<Item>;

/// Entries are shared between drafts, so a step of the history costs little more than what it has changed.
#[derive(Clone)]
pub struct Draft {
    /// The world, the materials and whatever else is no entry.
    pub setting: Node,
    lists: [Vec<Arc<Node>>; Kind::ALL.len()],
    imports: Option<Node>,
    contacts: Option<Arc<Node>>,
    /// Whether it has been changed in the workshop, and not only by sliders and drawn walls.
    pub is_rebuilt: bool,
}

impl Draft {
    /// `folder` is where the document's imports are.
    pub fn of(mut document: Node, folder: &Path) -> Self {
        let lists = Kind::ALL.map(|kind| match document.take(kind.path()).map(|list| list.value) {
            Some(Value::List(entries)) => entries.into_iter().map(Arc::new).collect(),
            _ => Vec::new(),
        });
        let (mut imports, contacts) = (document.take("import"), document.take("contacts").map(Arc::new));
        rename_files(&mut imports, |file| std::path::absolute(folder.join(file)).ok());
        let mut draft = Self { setting: document, lists, imports, contacts, is_rebuilt: false };
        draft.name_what_joints_hold();
        draft
    }

    /// Ids change as balls are added and deleted, and names do not.
    fn name_what_joints_hold(&mut self) {
        let owners = self.owners_of_ids();
        for joint in Vec::from_iter(self.items_of(Kind::Joint)) {
            for end in ["between.0", "between.1"] {
                if let Some(&owner) = self[joint].number(end).and_then(|id| owners.get(id as usize)) {
                    let name = self.name_of(owner);
                    self.edit(joint).put(end, &*name);
                }
            }
        }
    }

    fn owners_of_ids(&self) -> Vec<Item> {
        let is_ball = |part: &&Node| part.get("radius").is_some() && part.get("points").is_none();
        let of_body = |body| std::iter::repeat_n(body, self[body].items("parts").iter().filter(is_ball).count());
        self.items_of(Kind::Ball).chain(self.items_of(Kind::Body).flat_map(of_body)).collect()
    }

    /// A joint may still hold a ball of a fill or an import by its id, which must move with the count of balls before it.
    pub fn renumber_from(&mut self, old: &Self) {
        let ends = self.items_of(Kind::Joint).flat_map(|joint| ["between.0", "between.1"].map(|end| (joint, end)));
        let ids = Vec::from_iter(ends.filter_map(|(joint, end)| Some((joint, end, self[joint].number(end)?))));
        let shift = self.owners_of_ids().len() as f64 - old.owners_of_ids().len() as f64;
        ids.into_iter().for_each(|(joint, end, id)| self.edit(joint).put(end, id + shift));
    }

    /// The same balls and joints in the setting of a running simulation.
    pub fn in_setting(&self, setting: &Node) -> Self {
        let (live, mut draft) = (Self::of(setting.clone(), Path::new("")), self.clone());
        for kind in Kind::ALL.into_iter().filter(|kind| kind.is_in_setting()) {
            draft.lists[kind as usize] = live.lists[kind as usize].clone();
        }
        Self { setting: live.setting, ..draft }
    }

    pub fn with_walls_of(mut self, other: &Self) -> Self {
        self.lists[Kind::Wall as usize] = other.lists[Kind::Wall as usize].clone();
        self
    }

    pub fn has_setting_of(&self, other: &Self) -> bool {
        let text = |it: &Self| it.document_of(it.items().filter(|(kind, _)| kind.is_in_setting())).to_tidy();
        text(self) == text(other)
    }

    /// The setting, and some of the entries. Each is labelled, so that an error names it.
    pub fn document_of(&self, items: impl Iterator<Item = Item>) -> Node {
        let (mut document, mut lists) = (self.setting.clone(), Kind::ALL.map(|_| Vec::new()));
        label(&mut document, &Place::named("the scene"));
        for item in items {
            let mut entry = self[item].clone();
            label(&mut entry, &Place::named(&self.title(item)));
            lists[item.0 as usize].push(entry);
        }
        for (kind, entries) in Kind::ALL.into_iter().zip(lists).filter(|(_, entries)| !entries.is_empty()) {
            document.put(kind.path(), entries);
        }
        document
    }

    fn document(&self, imports: Option<Node>) -> Node {
        let rest = [("import", imports), ("contacts", self.contacts.as_deref().cloned())];
        let rest = rest.into_iter().filter_map(|(key, node)| Some((key, node?)));
        rest.fold(self.document_of(self.items()), |document, (key, node)| document.and(key, node))
    }

    pub fn scene(&self) -> Result<Scene> {
        Scene::of_document(self.document(self.imports.clone()))
    }

    /// As a file in some `folder`. With none, its imports keep their whole paths.
    pub fn to_toml(&self, folder: Option<&Path>) -> String {
        let mut imports = self.imports.clone();
        rename_files(&mut imports, |file| pathdiff::diff_paths(file, folder?));
        self.document(imports).and("format", 1.0).to_tidy()
    }

    pub fn items_of(&self, kind: Kind) -> impl Iterator<Item = Item> + use<> {
        (0..self.lists[kind as usize].len()).map(move |index| (kind, index))
    }

    pub fn items(&self) -> impl Iterator<Item = Item> + use<'_> {
        Kind::ALL.into_iter().flat_map(|kind| self.items_of(kind))
    }

    pub fn has(&self, (kind, index): Item) -> bool {
        index < self.lists[kind as usize].len()
    }

    pub fn has_imports(&self) -> bool {
        self.imports.is_some()
    }

    pub fn has_floor(&self) -> bool {
        self.setting.get("floor").is_some()
    }

    /// Call this before adding a patch.
    pub fn check_floor(&self) -> Result<()> {
        self.has_floor().then_some(()).ok_or_else(|| bad_input("only a table has patches, and this is a side view"))
    }

    pub fn title(&self, item: Item) -> String {
        let noun = item.0.noun();
        self[item].name().map_or_else(|| format!("{noun} #{}", item.1), |name| format!("{noun} {name:?}"))
    }

    pub fn edit(&mut self, (kind, index): Item) -> &mut Node {
        Arc::make_mut(&mut self.lists[kind as usize][index])
    }

    pub fn add(&mut self, kind: Kind, entry: Node) -> Item {
        self.lists[kind as usize].push(Arc::new(entry));
        (kind, self.lists[kind as usize].len() - 1)
    }

    /// The balls and bodies that have names. As in a scene, a ball's name wins.
    pub fn holders(&self) -> HashMap<&str, Item> {
        let all = self.items_of(Kind::Body).chain(self.items_of(Kind::Ball));
        all.filter_map(|item| Some((self[item].name()?, item))).collect()
    }

    /// Whether a joint holds it.
    pub fn is_held(&self, item: Item) -> bool {
        let (holders, items) = (self.holders(), Items::from([item]));
        let mut ends = self.items_of(Kind::Joint).flat_map(|joint| self[joint].items("between"));
        ends.any(|end| holds_one_of(end, &holders, &items))
    }

    pub fn names(&self) -> Names {
        Names(self.items().filter_map(|item| self[item].name().map(String::from)).collect(), HashMap::new())
    }

    /// Gives it a name if it has none.
    pub fn name_of(&mut self, item: Item) -> String {
        let name = self[item].name().map_or_else(|| self.names().unused(item.0.noun()), String::from);
        self.edit(item).put("name", &*name);
        name
    }

    /// Has the joints that held something of the `old` name hold the `new`.
    pub fn redirect_joints(&mut self, old: &str, new: &str) {
        for joint in self.items_of(Kind::Joint) {
            for end in ["between.0", "between.1"] {
                if self[joint].text(end) == Some(old) {
                    self.edit(joint).put(end, new);
                }
            }
        }
    }

    /// The joints that hold any of the items go with them.
    pub fn remove(&mut self, items: &Items) {
        let holders = self.holders();
        let is_gone = |end: &Node| holds_one_of(end, &holders, items);
        let loose = self.items_of(Kind::Joint).filter(|&joint| self[joint].items("between").iter().any(is_gone));
        let gone = Items::from_iter(loose.chain(items.iter().copied()));
        for kind in Kind::ALL {
            let mut indices = 0..;
            self.lists[kind as usize].retain(|_| indices.next().is_some_and(|index| !gone.contains(&(kind, index))));
        }
    }

    /// The table of a material, which is made if the scene has none.
    pub fn material_mut(&mut self, name: &str) -> Option<&mut Node> {
        let place = table().place;
        self.setting.child("material", &place).and_then(|all| all.child(name, &place)).ok()
    }
}

impl std::ops::Index<Item> for Draft {
    type Output = Node;

    fn index(&self, (kind, index): Item) -> &Node {
        &self.lists[kind as usize][index]
    }
}

/// Whether an end of a joint names one of some items. `holders` is from [`Draft::holders`].
pub fn holds_one_of(end: &Node, holders: &HashMap<&str, Item>, items: &Items) -> bool {
    end.text("").and_then(|name| holders.get(name)).is_some_and(|holder| items.contains(holder))
}

/// The names that are taken, and the last number that each stem has been given.
pub struct Names(HashSet<String>, HashMap<String, usize>);

impl Names {
    /// Takes a name such as `ball 3`.
    pub fn unused(&mut self, like: &str) -> String {
        let stem = like.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end();
        let number = self.1.entry(stem.into()).or_default();
        loop {
            *number += 1;
            if self.0.insert(format!("{stem} {number}")) {
                return format!("{stem} {number}");
            }
        }
    }

    /// Takes this very name if it is free.
    pub fn like(&mut self, name: &str) -> String {
        if self.0.insert(name.into()) { name.into() } else { self.unused(name) }
    }
}

fn label(node: &mut Node, place: &Place) {
    node.place = place.clone();
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| label(item, place)),
        Value::Table(entries) => entries.iter_mut().for_each(|(_, item)| label(item, place)),
        _ => {}
    }
}

fn rename_files(imports: &mut Option<Node>, rename: impl Fn(&str) -> Option<std::path::PathBuf>) {
    let Some(Node { value: Value::List(imports), .. }) = imports else { return };
    for import in imports {
        if let Some(path) = import.text("file").and_then(&rename) {
            import.put("file", path.to_string_lossy().as_ref().into_node());
        }
    }
}
