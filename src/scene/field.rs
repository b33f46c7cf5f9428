//! Typed, checked access to a document's values. Every error names the key and its place.

use std::{fmt::Display, ops::RangeInclusive};

use glam::DVec2;

use super::document::{Node, Place, Value};
use super::limits::MAGNITUDE;
use crate::{Error, Result};

/// A value with the key that it stands under.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub key: &'a str,
    pub node: &'a Node,
}

/// A table whose keys are all known ones.
#[derive(Clone, Copy)]
pub struct Table<'a>(Field<'a>);

impl<'a> Field<'a> {
    pub fn error(self, cause: impl Display) -> Error {
        self.node.place.error(format!("`{}` {cause}", self.key))
    }

    pub fn expected(self, wanted: impl Display) -> Error {
        let found = match &self.node.value {
            Value::Integer(number) => number.to_string(),
            Value::Real(number) => format!("{number:?}"),
            Value::Text(text) => format!("the text {text:?}"),
            Value::Flag(flag) => flag.to_string(),
            Value::Date => "a date".into(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".into(),
        };
        self.error(format!("must be {wanted}, not {found}"))
    }

    pub fn within(self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = match self.node.value {
            Value::Integer(number) => number as f64,
            Value::Real(number) if number.is_finite() => number,
            _ => return Err(self.expected("a finite number")),
        };
        let (low, high) = range.into_inner();
        if low > 0.0 && number <= 0.0 {
            Err(self.expected("positive"))
        } else if number < low || number > high {
            Err(self.expected(format!("from {} to {}", short(low), short(high))))
        } else {
            Ok(number)
        }
    }

    pub fn number(self) -> Result<f64> {
        self.within(-MAGNITUDE..=MAGNITUDE)
    }

    pub fn not_negative(self) -> Result<f64> {
        self.within(0.0..=MAGNITUDE)
    }

    pub fn whole(self, most: u64) -> Result<u64> {
        let number = match self.node.value {
            Value::Integer(number) => u64::try_from(number).ok(),
            Value::Real(number) if number >= 0.0 && number.fract() == 0.0 => Some(number as u64),
            _ => None,
        };
        number.filter(|&n| n <= most).ok_or_else(|| self.expected(format!("a whole number from 0 to {most}")))
    }

    pub fn flag(self) -> Result<bool> {
        match self.node.value {
            Value::Flag(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn text(self) -> Result<&'a str> {
        match &self.node.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text().ok();
        let found = choices.iter().find(|(name, _)| text.is_some_and(|text| text.eq_ignore_ascii_case(name)));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<String> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
            self.expected(format!("one of {}", names.join(", ")))
        })
    }

    pub fn list(self, wanted: impl Display) -> Result<Vec<Field<'a>>> {
        match &self.node.value {
            Value::List(items) => Ok(items.iter().map(|node| Field { key: self.key, node }).collect()),
            _ => Err(self.expected(wanted)),
        }
    }

    pub fn two(self, wanted: &str) -> Result<[Field<'a>; 2]> {
        self.list(wanted)?.try_into().map_err(|_| self.expected(wanted))
    }

    /// A list of two, or one value that does for both.
    pub fn one_or_two(self) -> Result<[Field<'a>; 2]> {
        match self.node.value {
            Value::List(_) => self.two("one value or a list of two"),
            _ => Ok([self; 2]),
        }
    }

    pub fn vector(self) -> Result<DVec2> {
        let [x, y] = self.two("two numbers, [x, y]")?;
        Ok(DVec2::new(x.number()?, y.number()?))
    }

    /// A list of `N` numbers, or one number that stands for the last of them.
    pub fn vector_or_last<const N: usize>(self) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        let wanted = format!("one number or a list of {N}");
        match self.list(&wanted) {
            Ok(items) if items.len() != N => return Err(self.expected(wanted)),
            Ok(items) => (0..N).try_for_each(|index| items[index].number().map(|number| numbers[index] = number))?,
            Err(_) => numbers[N - 1] = self.number()?,
        }
        Ok(numbers)
    }

    /// The entries of a table whose keys are the user's own.
    pub fn members(self) -> Result<Vec<Field<'a>>> {
        match &self.node.value {
            Value::Table(entries) => Ok(entries.iter().map(|(key, node)| Field { key, node }).collect()),
            _ => Err(self.expected("a table")),
        }
    }

    /// A table that has none but the `known` keys, which are separated by spaces.
    pub fn table(self, known: &str) -> Result<Table<'a>> {
        match self.members()?.iter().find(|member| !known.split(' ').any(|key| key == member.key)) {
            Some(unknown) => Err(unknown.node.place.error(format!(
                "unknown key `{}` in `{}`; the nearest known key is `{}`",
                unknown.key,
                self.key,
                nearest(unknown.key, known.split(' ')),
            ))),
            None => Ok(Table(self)),
        }
    }
}

impl<'a> Table<'a> {
    pub fn place(self) -> Place {
        self.0.node.place.clone()
    }

    pub fn get(self, key: &'a str) -> Option<Field<'a>> {
        self.0.node.get(key).map(|node| Field { key, node })
    }

    pub fn need(self, key: &'a str) -> Result<Field<'a>> {
        self.get(key).ok_or_else(|| self.0.error(format!("needs `{key}`")))
    }

    pub fn maybe<T>(self, key: &'a str, read: impl FnOnce(Field<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn or<T>(self, key: &'a str, default: T, read: impl FnOnce(Field<'a>) -> Result<T>) -> Result<T> {
        Ok(self.maybe(key, read)?.unwrap_or(default))
    }

    /// Reads each `[[key]]`. Any entry may have a `name` besides the `known` keys.
    pub fn entries<T>(self, key: &'a str, known: &str, read: impl Fn(Table<'a>) -> Result<T>) -> Result<Vec<T>> {
        let known = format!("{known} name");
        let mut names = std::collections::HashSet::new();
        let entries =
            self.or(key, Vec::new(), |field| field.list(format!("a list of entries, each headed [[{key}]]")))?;
        let read_entry = |entry: Field<'a>| {
            let table = entry.table(&known)?;
            if let Some(name) = table.get("name")
                && !names.insert(name.text()?)
            {
                return Err(name.error(format!("is already that of another [[{key}]]")));
            }
            read(table)
        };
        entries.into_iter().map(read_entry).collect()
    }
}

/// The known word that looks most like `word`.
pub fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let word = word.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&word, other);
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// Says that nothing of some kind has a name, and which of the known ones is nearest.
pub fn unknown(kind: &str, name: &str, known: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut known = Vec::from_iter(known);
    known.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
    let nearest = nearest(name, known.iter().map(AsRef::as_ref));
    let hint = if nearest.is_empty() { String::new() } else { format!("; the nearest is {nearest:?}") };
    format!("no {kind} is called {name:?}{hint}")
}

fn short(bound: f64) -> String {
    let plain = bound == 0.0 || (1e-3..1e5).contains(&bound.abs());
    if plain { bound.to_string() } else { format!("{bound:e}") }
}
