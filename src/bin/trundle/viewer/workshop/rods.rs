//! A rigid rod is as long as it lies, so a new length moves what hangs from it.

use std::collections::HashMap;

use super::draft::{Draft, Item, Items, Kind};
use super::reshape::{Rounding, Similarity};
use super::{figure::joint_ends, keys::Keys};

pub fn stretch_rod(draft: &mut Draft, rod: Item, length: f64) {
    let holders = draft.holders();
    let held = |joint: Item| ["between.0", "between.1"].map(|end| holders.get(draft[joint].text(end)?).copied());
    let is_rigid = draft[rod].get("stiffness").is_none();
    let Some(ends) = joint_ends(draft, &holders, &draft[rod]).filter(|_| is_rigid && length > 0.0) else { return };

    // The world is `None`.
    let mut links = HashMap::<Option<Item>, Vec<Option<Item>>>::new();
    for [a, b] in draft.items_of(Kind::Joint).filter(|&joint| joint != rod).map(held) {
        links.entry(a).or_default().push(b);
        links.entry(b).or_default().push(a);
    }
    let own = held(rod);
    // All that is joined to one end, unless some of that is anchored or leads round to the other end.
    let hanging = |end: usize| {
        let (mut found, mut next) = (Items::new(), vec![own[end]]);
        while let Some(link) = next.pop() {
            let item = link.filter(|&item| link != own[1 - end] && !draft[item].is_true("fixed"))?;
            if found.insert(item) {
                next.extend(links.get(&link).into_iter().flatten());
            }
        }
        Some((end, found))
    };
    let alone = |end: usize| Some((end, Items::from([own[end]?])));
    let Some((end, moved)) = hanging(1).or_else(|| hanging(0)).or(alone(1)).or(alone(0)) else { return };
    let way = ends[end] - ends[1 - end];
    let shift = length * way.normalize_or_zero() - way;
    *draft = Similarity { shift, ..Similarity::none(Rounding { decimals: 12 }) }.apply(draft, &moved);
}
