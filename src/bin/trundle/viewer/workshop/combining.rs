//! Joins things into one body, and copies them through the clipboard as TOML.

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine2, DVec2};
use trundle::internal::{Node, Value};
use trundle::{Result, Scene};

use super::draft::{Draft, Item, Items, Kind, holds_one_of};
use super::figure::{Figure, frame, joint_ends};
use super::keys::{Keys, table};
use super::making::{material_of, part_mass};
use super::reshape::{Rounding, significant};
use crate::bad_input;

pub fn can_join(items: &Items) -> bool {
    let parts = Vec::from_iter(items.iter().filter(|(kind, _)| kind.can_be_joined()).take(2));
    matches!(parts[..], [_, _] | [(Kind::Wall, _)])
}

/// Makes one body, at rest, of the balls, bodies and walls among the items. A wall becomes a bar of some `radius`, and a round one a ball.
/// Every part keeps its mass. Joints to the rest of the scene hold the new body, and those within it go.
pub fn join(draft: &mut Draft, items: &Items, scene: &Scene, radius: f64, rounding: Rounding) -> Result<Item> {
    let members = Items::from_iter(items.iter().copied().filter(|(kind, _)| kind.can_be_joined()));
    let figures = Figure::all(draft, members.iter().copied());
    let Some([low, high]) = Figure::bounds(figures.iter().map(|(_, figure)| figure)).filter(|_| can_join(items)) else {
        return Err(bad_input("select some balls, bars or walls to join"));
    };
    let (origin, lead) = (rounding.point(low.midpoint(high)), members.iter().find(|it| it.0.is_holder()));
    let material = material_of(&draft[*lead.unwrap_or(&figures[0].0)], scene);
    let (mut parts, mut forces) = (Vec::new(), Vec::new());
    for &member in &members {
        let (entry, own) = (&draft[member], material_of(&draft[member], scene));
        let frame = DAffine2::from_translation(-origin) * frame(member.0, entry);
        let place = |point: DVec2| rounding.point(frame.transform_point2(point));
        for mut part in parts_of(member.0, entry, radius) {
            if own.density != material.density {
                part.put("mass", significant(part_mass(&part, own), 9));
            }
            let (at, points) = (part.take("at").and_then(|at| at.point("")).unwrap_or_default(), part.points("points"));
            parts.push(match points.is_empty() {
                true => part.and("at", place(at)),
                false => part.and("points", Vec::from_iter(points.iter().map(|point| place(at + point)))),
            });
        }
        let of_ball = entry.point("force").zip(entry.point("position"));
        forces
            .extend(of_ball.map(|(force, at)| table().and("at", place(at)).and("force", force).and("frame", "world")));
        for force in entry.items("forces") {
            let mut force = force.clone().and("at", place(force.point("at").unwrap_or_default()));
            if let Some(vector) = force.point("force").filter(|_| force.text("frame") != Some("world")) {
                force.put("force", frame.transform_vector2(vector));
            }
            forces.push(force);
        }
    }
    let mut body = table().and("position", origin).and("parts", parts);
    if material.name != "default" {
        body.put("material", &*material.name);
    }
    let is_fixed = members.iter().any(|&member| draft[member].is_true("fixed"));
    let still = ["vx", "vy", "spin"].into_iter().fold(table(), |hold, key| hold.and(key, 0.0));
    if let Some(hold) = is_fixed.then_some(still).or(members.iter().find_map(|&it| draft[it].get("hold").cloned())) {
        body.put("hold", hold);
    }
    if !forces.is_empty() {
        body.put("forces", forces);
    }
    let body = draft.add(Kind::Body, body);
    let within = hand_over_joints(draft, &members, body);
    draft.remove(&(&members | &within));
    Ok(draft.items_of(Kind::Body).last().unwrap_or(body))
}

/// What a body that is joined of some items cannot keep of them, in words.
pub fn lost_in_joining(draft: &Draft, items: &Items) -> Option<String> {
    let members = || items.iter().filter(|(kind, _)| kind.can_be_joined()).map(|&item| &draft[item]);
    let any_has = |keys: &[&str]| members().any(|entry| keys.iter().any(|key| entry.get(key).is_some()));
    let materials = BTreeSet::from_iter(members().map(|entry| entry.text("material").unwrap_or("default")));
    let facts = [
        (materials.len() > 1, "has one material, though each part keeps its mass"),
        (any_has(&["color"]), "has its material's colour"),
        (any_has(&["velocity", "spin", "shake", "surface_speed", "kick"]), "starts at rest, and has no wall's motion"),
    ];
    let lost = Vec::from_iter(facts.into_iter().filter(|it| it.0).map(|it| it.1));
    (!lost.is_empty()).then(|| format!("The new body {}.", lost.join("; it ")))
}

fn parts_of(kind: Kind, entry: &Node, bar_radius: f64) -> Vec<Node> {
    let copy = |keys: &[[&str; 2]], part: Node| {
        keys.iter()
            .filter_map(|[from, to]| Some((to, entry.at(from)?)))
            .fold(part, |part, (to, it)| part.and(to, it.clone()))
    };
    match kind {
        Kind::Ball => vec![copy(&[["position", "at"], ["radius"; 2], ["mass"; 2]], table())],
        Kind::Wall => {
            let keys = [["points"; 2], ["closed"; 2], ["circle.center", "at"], ["circle.radius", "radius"]];
            vec![copy(&keys, table().and("radius", bar_radius))]
        }
        _ => entry.items("parts").to_vec(),
    }
}

/// Has the joints of some `members` hold a `body` at the same points. Returns those that then cannot: it has both their ends, or they are bonds.
fn hand_over_joints(draft: &mut Draft, members: &Items, body: Item) -> Items {
    let (old, mut within) = (draft.clone(), Items::new());
    let holders = old.holders();
    for joint in old.items_of(Kind::Joint) {
        let is_member = |end: &&str| old[joint].at(end).is_some_and(|end| holds_one_of(end, &holders, members));
        match Vec::from_iter(["between.0", "between.1"].into_iter().filter(is_member))[..] {
            [] => {}
            [end] if old[joint].text("kind") != Some("bond") => {
                let name = draft.name_of(body);
                let entry = draft.edit(joint);
                entry.put(end, &*name);
                match joint_ends(&old, &holders, &old[joint]) {
                    Some([at, _]) if entry.text("kind") == Some("pin") => entry.put("at", at),
                    ends => ends.into_iter().for_each(|ends| entry.put("at", ends.to_vec())),
                }
            }
            _ => _ = within.insert(joint),
        }
    }
    within
}

/// The items, the joints that hold nothing else, and the materials that they name.
pub fn copy(draft: &Draft, items: &Items) -> String {
    let holders = draft.holders();
    let is_copied = |end: &Node| holds_one_of(end, &holders, items);
    let joints = draft.items_of(Kind::Joint).filter(|&joint| draft[joint].items("between").iter().all(is_copied));
    let (mut excerpt, mut part) = (Draft::of(table(), "".as_ref()), Vec::from_iter(joints));
    part.extend(items.iter().filter(|(kind, _)| *kind != Kind::Joint));
    for item in part {
        excerpt.add(item.0, draft[item].clone());
        let named =
            draft[item].text("material").and_then(|name| Some((name, draft.setting.get("material")?.get(name)?)));
        if let Some((name, material)) = named {
            excerpt.material_mut(name).into_iter().for_each(|table| *table = material.clone());
        }
    }
    excerpt.document_of(excerpt.items()).to_tidy().trim_start().into()
}

/// Adds the entries in some text, under new names where theirs are taken. A material that the draft has already stays as it is.
pub fn paste(draft: &mut Draft, text: &str) -> Result<Items> {
    let excerpt = Draft::of(Node::parse(text, "the clipboard")?, "".as_ref());
    if excerpt.items().next().is_none() {
        return Err(bad_input("the clipboard holds no ball, wall or other entry of a scene"));
    }
    if excerpt.items_of(Kind::Patch).next().is_some() {
        draft.check_floor()?;
    }
    if let Some(Node { value: Value::Table(materials), .. }) = excerpt.setting.get("material") {
        for (name, material) in materials {
            if draft.setting.get("material").and_then(|all| all.get(name)).is_none() {
                draft.material_mut(name).into_iter().for_each(|table| *table = material.clone());
            }
        }
    }
    let (mut names, mut renamed) = (draft.names(), HashMap::new());
    let add = |item: Item| {
        let mut entry = excerpt[item].clone();
        if let Some(old) = excerpt[item].name() {
            let new = names.like(old);
            entry.put("name", &*new);
            renamed.extend(item.0.is_holder().then_some((old, new)));
        }
        // Joints come last, so what they hold has its new name by now.
        for end in ["between.0", "between.1"] {
            excerpt[item].text(end).and_then(|old| renamed.get(old)).into_iter().for_each(|new| entry.put(end, &**new));
        }
        draft.add(item.0, entry)
    };
    Ok(excerpt.items().map(add).collect())
}
