//! A scene's entries, built in code. They are checked as those of a file are, when they are used.

use glam::DVec2;

use super::document::{Node, Place, Value};

/// The keys of one entry.
#[derive(Clone, Debug)]
pub(super) struct Entry(pub Node);

impl Entry {
    pub fn new(source: &str) -> Self {
        Self(Node::empty(&Place::named(source)))
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        let node = self.node(value);
        if let Value::Table(entries) = &mut self.0.value {
            entries.retain(|(other, _)| other != key);
            entries.push((key.into(), node));
        }
        self
    }

    pub fn number(self, key: &str, number: f64) -> Self {
        self.with(key, Value::Real(number))
    }

    pub fn text(self, key: &str, text: &str) -> Self {
        self.with(key, Value::Text(text.into()))
    }

    pub fn vector(self, key: &str, vector: DVec2) -> Self {
        let value = self.pair(vector);
        self.with(key, value)
    }

    fn color(self, [red, green, blue]: [u8; 3]) -> Self {
        self.text("color", &format!("#{red:02x}{green:02x}{blue:02x}"))
    }

    fn table(self, key: &str, fill: impl FnOnce(Self) -> Self) -> Self {
        let table = fill(Self(Node::empty(&self.0.place)));
        self.with(key, table.0.value)
    }

    fn node(&self, value: Value) -> Node {
        Node { value, place: self.0.place.clone() }
    }

    fn pair(&self, vector: DVec2) -> Value {
        Value::List(vector.to_array().map(|number| self.node(Value::Real(number))).into())
    }
}

/// Methods that each set the key of their own name to a number.
macro_rules! numbers {
    ($($(#[$doc:meta])* $key:ident),* $(,)?) => {
        $($(#[$doc])* pub fn $key(self, $key: f64) -> Self {
            Self(self.0.number(stringify!($key), $key))
        })*
    };
}

/// The same for vectors.
macro_rules! vectors {
    ($($(#[$doc:meta])* $key:ident),* $(,)?) => {
        $($(#[$doc])* pub fn $key(self, $key: impl Into<DVec2>) -> Self {
            Self(self.0.vector(stringify!($key), $key.into()))
        })*
    };
}

/// A ball to add to a [`Scene`](crate::Scene) or a [`Simulation`](crate::Simulation): a `[[ball]]` in code.
///
/// ```
/// let ball = trundle::Ball::new([1.0, 2.0], 0.05).velocity([3.0, 0.0]).color([255, 200, 0]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Ball(pub(super) Entry);

impl Ball {
    /// At rest, and of the default material.
    pub fn new(position: impl Into<DVec2>, radius: f64) -> Self {
        Self(Entry::new("the new ball").vector("position", position.into()).number("radius", radius))
    }

    vectors! {
        /// Of its centre.
        velocity,
        /// A steady force on its centre.
        force,
    }
    numbers! {
        /// Radians a second, counter-clockwise.
        spin,
        /// Radians, counter-clockwise.
        angle,
        /// Kilograms, in place of those of a solid sphere of its material.
        mass,
    }

    /// One of the scene's, by name.
    pub fn material(self, name: &str) -> Self {
        Self(self.0.text("material", name))
    }

    /// In sRGB, in place of its material's.
    pub fn color(self, color: [u8; 3]) -> Self {
        Self(self.0.color(color))
    }

    /// Pins it in place.
    pub fn fixed(self) -> Self {
        Self(self.0.with("fixed", Value::Flag(true)))
    }
}

/// A wall to add to a [`Scene`](crate::Scene) or a [`Simulation`](crate::Simulation): a `[[wall]]` in code.
///
/// ```
/// let paddle = trundle::Wall::line([[1.0, 1.0], [2.0, 1.0]]).spin(3.0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Wall(pub(super) Entry);

impl Wall {
    /// Straight segments from each point to the next.
    pub fn line(points: impl IntoIterator<Item = impl Into<DVec2>>) -> Self {
        let entry = Entry::new("the new wall");
        let points = points.into_iter().map(|point| entry.node(entry.pair(point.into()))).collect();
        Self(entry.with("points", Value::List(points)))
    }

    /// A peg from outside, and a bowl or a drum from inside.
    pub fn circle(center: impl Into<DVec2>, radius: f64) -> Self {
        Self(
            Entry::new("the new wall")
                .table("circle", |it| it.vector("center", center.into()).number("radius", radius)),
        )
    }

    vectors! {
        /// The point about which it turns, in place of its centre.
        pivot,
        /// Of its pivot.
        velocity,
    }
    numbers! {
        /// Radians a second about its pivot, counter-clockwise.
        spin,
        /// A conveyor's: in the order of its points, or counter-clockwise round a circle.
        surface_speed,
    }

    /// Joins its last point to its first.
    pub fn closed(self) -> Self {
        Self(self.0.with("closed", Value::Flag(true)))
    }

    /// One of the scene's, by name. With none, it takes each ball's.
    pub fn material(self, name: &str) -> Self {
        Self(self.0.text("material", name))
    }

    /// Moves it by `amplitude` times the sine, `frequency` times a second.
    pub fn shake(self, amplitude: impl Into<DVec2>, frequency: f64) -> Self {
        Self(self.0.table("shake", |it| it.vector("amplitude", amplitude.into()).number("frequency", frequency)))
    }
}

/// Keys of a `[material.NAME]`, in code. Those that are not set keep their values.
///
/// ```
/// let rubber = trundle::Material::new().restitution(0.9).friction(1.0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Material(pub(super) Entry);

impl Default for Material {
    fn default() -> Self {
        Self::new()
    }
}

impl Material {
    /// With no key set.
    pub fn new() -> Self {
        Self(Entry::new("the new material"))
    }

    numbers! {
        /// In kg/m³. Balls that are there already keep their mass.
        density,
        /// The share of the approach speed that comes back.
        restitution,
        /// The coefficient of sliding friction.
        friction,
        /// The coefficient of rolling friction.
        rolling_friction,
        /// On a floor, the coefficient of friction against spin about z.
        spin_friction,
        /// In air.
        drag_coefficient,
    }

    /// In sRGB.
    pub fn color(self, color: [u8; 3]) -> Self {
        Self(self.0.color(color))
    }
}
