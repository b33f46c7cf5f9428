//! Format 2 is [MessagePack](https://msgpack.org) with named fields, so it can gain more: a file that lacks a field
//! gets that field's default, and one with a field that this version does not know is refused. The stored structs'
//! field names are thus part of the format. `tests/format2/` fails if one changes.
//!
//! Balls and contacts are too many to repeat the names for each. So this file turns them into a list of keys and
//! a named column of little-endian `f64` for each number. A column that holds only its default is left out.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use crate::contact::{History, law::HISTORY_NAMES};
use crate::{dynamics::walls::WallContact, model::Ball, model::Rest};

pub trait Record: Copy {
    /// The fields that are no `f64`.
    type Key: Serialize + DeserializeOwned;

    fn key(&self) -> Self::Key;
    /// A record with this key, and the default of each number.
    fn blank(key: Self::Key) -> Self;
    /// Calls `visit` on each number and its name, always in the same order.
    fn visit(&mut self, visit: impl FnMut(&'static str, &mut f64));
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table<Key> {
    keys: Vec<Key>,
    columns: BTreeMap<String, ByteBuf>,
}

pub fn serialize<T: Record, S: Serializer>(records: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    let mut columns: Vec<(&str, [u8; 8], Vec<u8>)> = Vec::new();
    if let Some(first) = records.first() {
        T::blank(first.key()).visit(|name, default| columns.push((name, default.to_le_bytes(), Vec::new())));
    }
    for (row, mut record) in records.iter().copied().enumerate() {
        let mut rest = columns.iter_mut();
        record.visit(|_, number| match rest.next() {
            Some((_, default, bytes)) if bytes.is_empty() && number.to_le_bytes() != *default => {
                *bytes = [&default.repeat(row)[..], &number.to_le_bytes()].concat();
            }
            Some((.., bytes)) if !bytes.is_empty() => bytes.extend(number.to_le_bytes()),
            _ => {}
        });
    }
    let used = columns.into_iter().filter(|(.., bytes)| !bytes.is_empty());
    let columns = used.map(|(name, _, bytes)| (name.into(), bytes.into())).collect();
    Table { keys: records.iter().map(T::key).collect(), columns }.serialize(serializer)
}

pub fn deserialize<'de, T: Record, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let Table { keys, mut columns } = Table::<T::Key>::deserialize(deserializer)?;
    let (mut records, mut known) = (Vec::from_iter(keys.into_iter().map(T::blank)), Vec::new());
    let is_whole = columns.values().all(|bytes| bytes.len() == 8 * records.len());
    records.iter_mut().take(1).for_each(|first| first.visit(|name, _| known.push(columns.remove(name))));
    if !(is_whole && columns.is_empty()) {
        return Err(D::Error::custom(format!("a column is cut short, or unknown: {:?}", columns.keys())));
    }
    for (row, record) in records.iter_mut().enumerate() {
        let mut stored = known.iter().map(|column| Some(f64::from_le_bytes(column.as_ref()?.as_chunks().0[row])));
        record.visit(|_, number| *number = stored.next().flatten().unwrap_or(*number));
    }
    Ok(records)
}

impl Record for Ball {
    type Key = (u32, u8, bool, Option<u32>, Option<[u8; 3]>);

    fn key(&self) -> Self::Key {
        (self.id, self.material, self.fixed, self.body, self.color)
    }

    fn blank((id, material, fixed, body, color): Self::Key) -> Self {
        Self { id, material, fixed, body, color, ..Self::default() }
    }

    fn visit(&mut self, mut visit: impl FnMut(&'static str, &mut f64)) {
        macro_rules! numbers {
            ($($($field:ident).+),*) => { $(visit(stringify!($($field).+), &mut self.$($field).+);)* };
        }
        numbers! {
            position.x, position.y, velocity.x, velocity.y, angle, spin, radius, mass, inverse_mass, roll.x, roll.y,
            lever.x, lever.y, inverse_roll_mass, orientation.x, orientation.y, orientation.z, orientation.w, force.x, force.y
        }
        let mut rest = f64::from(self.rest as u32);
        visit("rest", &mut rest);
        self.rest = Rest::from_number(rest as u32);
    }
}

impl Record for ([u32; 2], History) {
    type Key = [u32; 2];

    fn key(&self) -> Self::Key {
        self.0
    }

    fn blank(ids: Self::Key) -> Self {
        (ids, History::default())
    }

    fn visit(&mut self, visit: impl FnMut(&'static str, &mut f64)) {
        visit_history(&mut self.1, visit);
    }
}

impl Record for (u32, WallContact) {
    type Key = (u32, glam::DVec2);

    fn key(&self) -> Self::Key {
        (self.0, self.1.normal)
    }

    fn blank((id, normal): Self::Key) -> Self {
        (id, WallContact { normal, history: History::default() })
    }

    fn visit(&mut self, visit: impl FnMut(&'static str, &mut f64)) {
        visit_history(&mut self.1.history, visit);
    }
}

fn visit_history(history: &mut History, mut visit: impl FnMut(&'static str, &mut f64)) {
    let mut words = history.words();
    HISTORY_NAMES.into_iter().zip(&mut words).for_each(|(name, word)| visit(name, word));
    *history = History::from_words(words);
}
