//! A TOML document in which every value remembers where it came from, and edits to it.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};
use toml::de::{DeTable, DeValue};

use crate::formats::input::{self, Input};
use crate::{Error, ErrorKind, Result, base::memory};

/// Where a value came from: a line of a file, or an override.
#[derive(Clone, Debug)]
pub struct Place {
    source: Arc<str>,
    spot: Spot,
}

#[derive(Clone, Copy, Debug)]
enum Spot {
    Whole,
    Line(usize),
    /// In a list that a program has given.
    Index(usize),
}

impl Place {
    pub fn named(source: &str) -> Self {
        Self { source: source.into(), spot: Spot::Whole }
    }

    pub fn at_line(&self, line: usize) -> Self {
        Self { source: self.source.clone(), spot: Spot::Line(line) }
    }

    pub fn at_index(&self, index: usize) -> Self {
        Self { source: self.source.clone(), spot: Spot::Index(index) }
    }

    /// The same failure, with this place put in front of its message.
    pub fn blame(&self, error: Error) -> Error {
        Error::new(error.kind(), self.error(error).to_string())
    }

    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error::input(match self.spot {
            Spot::Index(index) => format!("{} at index {index}: {cause}", self.source),
            Spot::Line(line) => format!("{}, line {line}: {cause}", self.source),
            Spot::Whole => format!("{}: {cause}", self.source),
        })
    }
}

#[derive(Clone, Debug)]
pub enum Value {
    Integer(i128),
    Real(f64),
    Text(String),
    Flag(bool),
    Date,
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub place: Place,
}

impl Node {
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let whole = Place::named(source);
        /// The most that the parser and the nodes have taken for a byte of text.
        const GROWTH: u64 = 70;
        if !memory::can_have(GROWTH * text.len() as u64) {
            let cause =
                "there is too little memory to read this much TOML; put the balls in a CSV file, and [[import]] that";
            return Err(Error::new(ErrorKind::Device, format!("{source}: {cause}")));
        }
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let locate = |offset: usize| whole.at_line(line_ends.partition_point(|&end| end < offset) + 1);
        let table = DeTable::parse(text).map_err(|error| {
            let place = error.span().map_or(whole.clone(), |span| locate(span.start));
            place.error(format!("not valid TOML: {}", error.message()))
        })?;
        Ok(convert(&DeValue::Table(table.into_inner()), locate(0), &locate))
    }

    pub(crate) fn read(file: Input, source: &str) -> Result<Self> {
        Self::parse(&input::text(&file.whole(super::limits::FILE_SIZE)?, source)?, source)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.value {
            Value::Table(entries) => entries.iter().find(|(k, _)| k == key).map(|(_, node)| node),
            _ => None,
        }
    }

    /// A table with no entries.
    pub fn empty(place: &Place) -> Self {
        Self { value: Value::Table(Vec::new()), place: place.clone() }
    }

    /// A copy of a table, less some keys.
    pub fn without(&self, keys: &[&str]) -> Self {
        let Value::Table(entries) = &self.value else { return self.clone() };
        let kept = entries.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
        Self { value: Value::Table(kept.cloned().collect()), place: self.place.clone() }
    }

    /// The list under a key of a table, which is made if it is missing.
    pub fn list_mut(&mut self, key: &str) -> Result<&mut Vec<Node>> {
        let (place, is_new) = (self.place.clone(), self.get(key).is_none());
        let node = self.child(key, &place)?;
        if is_new {
            node.value = Value::List(Vec::new());
        }
        match &mut node.value {
            Value::List(entries) => Ok(entries),
            _ => Err(place.error(format!("`{key}` is not a list"))),
        }
    }

    /// A value from code, as if a file had held it.
    pub fn of(value: impl Serialize, place: &Place) -> Result<Self> {
        fn convert(value: toml::Value, place: &Place) -> Node {
            let value = match value {
                toml::Value::String(text) => Value::Text(text),
                toml::Value::Integer(number) => Value::Integer(number.into()),
                toml::Value::Float(number) => Value::Real(number),
                toml::Value::Boolean(flag) => Value::Flag(flag),
                toml::Value::Datetime(_) => Value::Date,
                toml::Value::Array(items) => Value::List(items.into_iter().map(|it| convert(it, place)).collect()),
                toml::Value::Table(all) => {
                    Value::Table(all.into_iter().map(|it| (it.0, convert(it.1, place))).collect())
                }
            };
            Node { value, place: place.clone() }
        }
        toml::Value::try_from(value).map(|value| convert(value, place)).map_err(|cause| place.error(cause))
    }

    /// A table with one key set.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Result<Self> {
        let place = self.place.clone();
        *self.child(key, &place)? = Self::of(value, &place)?;
        Ok(self)
    }

    /// The list under a key of a table. One that is missing is empty.
    pub fn list(&self, key: &str) -> &[Node] {
        if let Some(Node { value: Value::List(entries), .. }) = self.get(key) { entries } else { &[] }
    }

    /// Applies `KEY=VALUE`. A part of KEY picks an entry of a list by its `name` or its index.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let place = Place::named(&format!("--set {assignment}"));
        let Some((path, text)) = assignment.split_once('=') else {
            return Err(place.error("expected KEY=VALUE, such as material.default.friction=0.2"));
        };
        let text = text.trim();
        let node = match DeValue::parse(text) {
            Ok(value) => convert(value.get_ref(), place.clone(), &|_| place.clone()),
            // Shells eat quotes, so a bare word is text.
            Err(_) => Node { value: Value::Text(text.into()), place: place.clone() },
        };
        *self.reach(path.trim(), &place)? = node;
        Ok(())
    }

    /// The node at a dotted path. Tables that are missing on the way are made.
    pub fn reach(&mut self, path: &str, place: &Place) -> Result<&mut Node> {
        const DEEPEST: usize = 8;
        if path.split('.').count() > DEEPEST {
            return Err(place.error("no scene key lies that deep"));
        }
        path.split('.').try_fold(self, |node, key| node.child(key, place))
    }

    pub fn child(&mut self, key: &str, place: &Place) -> Result<&mut Node> {
        match &mut self.value {
            Value::Table(entries) => {
                let index = entries.iter().position(|(k, _)| k == key).unwrap_or_else(|| {
                    entries.push((key.into(), Node::empty(place)));
                    entries.len() - 1
                });
                Ok(&mut entries[index].1)
            }
            Value::List(entries) => {
                let by_name = entries.iter().position(|entry| entry.name() == Some(key));
                let by_index = key.parse().ok().filter(|&index| index < entries.len());
                if let Some(index) = by_name.or(by_index) {
                    return Ok(&mut entries[index]);
                }
                let names: Vec<&str> = entries.iter().filter_map(Node::name).take(12).collect();
                let names = if names.is_empty() { String::new() } else { format!("a name ({}) or ", names.join(", ")) };
                Err(place.error(format!("no entry is called `{key}`; give {names}an index below {}", entries.len())))
            }
            _ => Err(place.error(format!("`{key}` is not inside a table or a list"))),
        }
    }

    /// Whether any value in it is this text.
    pub fn mentions(&self, word: &str) -> bool {
        match &self.value {
            Value::Text(text) => text == word,
            Value::List(items) => items.iter().any(|item| item.mentions(word)),
            Value::Table(entries) => entries.iter().any(|(_, item)| item.mentions(word)),
            _ => false,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match &self.get("name")?.value {
            Value::Text(name) => Some(name),
            _ => None,
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.value {
            Value::Integer(number) => number.serialize(serializer),
            Value::Real(number) => number.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::Flag(flag) => flag.serialize(serializer),
            Value::Date => Err(serde::ser::Error::custom("no key takes a date")),
            Value::List(items) => items.serialize(serializer),
            Value::Table(entries) => serializer.collect_map(entries.iter().map(|(key, node)| (key, node))),
        }
    }
}

pub fn to_toml(table: &impl Serialize) -> Result<String> {
    toml::to_string(table).map_err(|cause| Error::input(format!("this cannot be written as TOML: {cause}")))
}

fn convert(value: &DeValue, place: Place, locate: &dyn Fn(usize) -> Place) -> Node {
    let value = match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix()).map_or(Value::Real(f64::INFINITY), Value::Integer)
        }
        DeValue::Float(number) => Value::Real(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Datetime(_) => Value::Date,
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| convert(item.get_ref(), locate(item.span().start), locate)).collect())
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries = entries.into_iter().map(|(key, item)| {
                (key.get_ref().to_string(), convert(item.get_ref(), locate(key.span().start), locate))
            });
            Value::Table(entries.collect())
        }
    };
    Node { value, place }
}
