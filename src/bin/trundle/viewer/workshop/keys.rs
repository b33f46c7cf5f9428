//! Reads and sets the keys of a scene's document, by dotted paths such as `circle.radius` or `points.0`.

use glam::DVec2;
use trundle::internal::{Node, Place, Value};

pub fn node(value: Value) -> Node {
    Node { value, place: Place::named("the scene") }
}

/// A value that a key can have.
pub trait IntoNode {
    fn into_node(self) -> Node;
}

impl IntoNode for Node {
    fn into_node(self) -> Node {
        self
    }
}

impl IntoNode for f64 {
    fn into_node(self) -> Node {
        // Counts and seeds take only whole numbers, and all else takes those too.
        let is_whole = self.fract() == 0.0 && self.abs() < 1e15;
        node(if is_whole { Value::Integer(self as i128) } else { Value::Real(self) })
    }
}

impl IntoNode for bool {
    fn into_node(self) -> Node {
        node(Value::Flag(self))
    }
}

impl IntoNode for &str {
    fn into_node(self) -> Node {
        node(Value::Text(self.into()))
    }
}

impl IntoNode for DVec2 {
    fn into_node(self) -> Node {
        vec![self.x, self.y].into_node()
    }
}

impl<T: IntoNode> IntoNode for Vec<T> {
    fn into_node(self) -> Node {
        node(Value::List(self.into_iter().map(IntoNode::into_node).collect()))
    }
}

pub fn table() -> Node {
    node(Value::Table(Vec::new()))
}

/// The empty path leads to the node itself. A key that is missing, or of another type, reads as `None`.
pub trait Keys: Sized {
    fn at(&self, path: &str) -> Option<&Self>;
    fn at_mut(&mut self, path: &str) -> Option<&mut Self>;
    fn items(&self, path: &str) -> &[Self];
    fn number(&self, path: &str) -> Option<f64>;
    fn text(&self, path: &str) -> Option<&str>;
    fn is_true(&self, path: &str) -> bool;
    /// Makes the tables that are missing on the way.
    fn put(&mut self, path: &str, value: impl IntoNode);
    /// A table that this leaves empty goes too, unless it is the outermost.
    fn take(&mut self, path: &str) -> Option<Self>;

    fn point(&self, path: &str) -> Option<DVec2> {
        let [x, y] = self.items(path) else { return None };
        Some(DVec2::new(x.number("")?, y.number("")?))
    }

    fn points(&self, path: &str) -> Vec<DVec2> {
        self.items(path).iter().filter_map(|item| item.point("")).collect()
    }

    fn and(mut self, path: &str, value: impl IntoNode) -> Self {
        self.put(path, value);
        self
    }
}

impl Keys for Node {
    fn at(&self, path: &str) -> Option<&Self> {
        path.split_terminator('.').try_fold(self, |node, key| match &node.value {
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => node.get(key),
        })
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Self> {
        path.split_terminator('.').try_fold(self, |node, key| match &mut node.value {
            Value::List(items) => items.get_mut(key.parse::<usize>().ok()?),
            Value::Table(entries) => entries.iter_mut().find(|(name, _)| name == key).map(|(_, node)| node),
            _ => None,
        })
    }

    fn items(&self, path: &str) -> &[Self] {
        if let Some(Node { value: Value::List(items), .. }) = self.at(path) { items } else { &[] }
    }

    fn number(&self, path: &str) -> Option<f64> {
        match self.at(path)?.value {
            Value::Integer(number) => Some(number as f64),
            Value::Real(number) => Some(number),
            _ => None,
        }
    }

    fn text(&self, path: &str) -> Option<&str> {
        if let Value::Text(text) = &self.at(path)?.value { Some(text) } else { None }
    }

    fn is_true(&self, path: &str) -> bool {
        self.at(path).is_some_and(|node| matches!(node.value, Value::Flag(true)))
    }

    fn put(&mut self, path: &str, value: impl IntoNode) {
        let place = self.place.clone();
        if let Some(old) = self.at_mut(path) {
            *old = value.into_node();
        } else if let Ok(new) = self.reach(path, &place) {
            *new = value.into_node();
        }
    }

    fn take(&mut self, path: &str) -> Option<Self> {
        let (outer, key) = path.rsplit_once('.').unwrap_or(("", path));
        let Value::Table(entries) = &mut self.at_mut(outer)?.value else { return None };
        let (_, taken) = entries.remove(entries.iter().position(|(name, _)| name == key)?);
        // An empty `[floor]` still makes the scene a view from above.
        if entries.is_empty() && !["", "floor"].contains(&outer) {
            self.take(outer);
        }
        Some(taken)
    }
}
