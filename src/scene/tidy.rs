//! Writes a document as the manual would: a heading for each table and entry, a line for each key, and the keys in their usual order.

use std::fmt::Write;

use super::document::{Node, Value};

const TABLES: &str = "format world view solver floor material pair wall field emitter sink sensor ball body import fill \
    joint contacts";
/// These keys come first, and the others stay in their order.
const FIRST_KEYS: &str = "name kind between count position at center points circle line min max radius";
/// A list that is longer than this many letters is broken over lines.
const WIDEST: usize = 100;

impl Node {
    pub fn to_tidy(&self) -> String {
        let mut text = String::new();
        section(&mut text, &[], self);
        text
    }

    /// As it would stand after a key.
    pub fn inline(&self) -> String {
        match &self.value {
            Value::Integer(number) => number.to_string(),
            // The shortest text that reads back the same. Adding zero takes the sign from a negative zero.
            Value::Real(number) if number.fract() == 0.0 && number.abs() < 1e15 => format!("{}", number + 0.0),
            Value::Real(number) => format!("{number:?}").to_lowercase(),
            Value::Text(text) => toml::Value::from(text.as_str()).to_string(),
            Value::Flag(flag) => flag.to_string(),
            // No key takes one, so no scene that has been read has one.
            Value::Date => "1970-01-01".into(),
            Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(Self::inline)).join(", ")),
            Value::Table(_) => {
                let entry = |(name, node): (&str, &Node)| format!("{} = {}", key(name), node.inline());
                format!("{{ {} }}", Vec::from_iter(ordered(self, FIRST_KEYS).into_iter().map(entry)).join(", "))
            }
        }
    }
}

fn key(name: &str) -> String {
    toml_writer::ToTomlKey::to_toml_key(name)
}

fn ordered<'a>(table: &'a Node, first: &str) -> Vec<(&'a str, &'a Node)> {
    let Value::Table(entries) = &table.value else { return Vec::new() };
    let mut entries = Vec::from_iter(entries.iter().map(|(key, node)| (key.as_str(), node)));
    entries.sort_by_cached_key(|(key, _)| first.split_whitespace().position(|it| it == *key).unwrap_or(usize::MAX));
    entries
}

/// Writes the keys of the table at `path`, and then the tables in it that get headings of their own.
fn section(text: &mut String, path: &[&str], table: &Node) {
    let order = match path {
        [] => TABLES,
        // Their order gives the materials their numbers.
        ["material"] => "",
        _ => FIRST_KEYS,
    };
    let has_heading = |&(name, node): &(&str, &Node)| {
        matches!((path, name), ([] | ["material"], _) | (["floor"], "patch"))
            && matches!(node.value, Value::Table(_) | Value::List(_))
    };
    let (headed, plain): (Vec<_>, Vec<_>) = ordered(table, order).into_iter().partition(has_heading);
    for (name, node) in plain {
        _ = writeln!(text, "{} = {}", key(name), wrapped(node));
    }
    for (name, node) in headed {
        let path = [path, &[name]].concat();
        let heading = Vec::from_iter(path.iter().map(|it| key(it))).join(".");
        match &node.value {
            Value::List(entries) => entries.iter().for_each(|entry| {
                _ = writeln!(text, "\n[[{heading}]]");
                section(text, &path, entry);
            }),
            _ if path == ["material"] => section(text, &path, node),
            _ => {
                _ = writeln!(text, "\n[{heading}]");
                section(text, &path, node);
            }
        }
    }
}

fn wrapped(node: &Node) -> String {
    let (line, Value::List(items)) = (node.inline(), &node.value) else { return node.inline() };
    if line.len() <= WIDEST {
        return line;
    }
    let mut lines = Vec::<String>::new();
    for item in items.iter().map(Node::inline) {
        // Points share a line. Anything longer has its own.
        match lines.last_mut().filter(|last| item.len() < WIDEST / 3 && last.len() + item.len() < WIDEST) {
            Some(last) => _ = write!(last, " {item},"),
            None => lines.push(format!("  {item},")),
        }
    }
    format!("[\n{}\n]", lines.join("\n"))
}
