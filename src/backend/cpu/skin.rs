//! How far beyond touching a list looks. A wide one lasts longer, but costs more in every step. Only true overlaps add
//! force, so this changes no result.

/// The bounds on a skin, in smallest radii, and the price of a new list: the steps for which one that is a radius wider
/// would cost as much.
#[derive(Clone, Copy, Default)]
pub struct Trade {
    pub thinnest: f64,
    pub widest: f64,
    pub price: f64,
}

/// Lengths are in smallest radii.
#[derive(Clone, Copy, Default)]
pub struct Skin {
    pub width: f64,
    pub trade: Trade,
    /// The steps that the list has served, and how much of its width the balls have used up in those.
    age: f64,
    used: f64,
}

impl Skin {
    pub fn new(width: f64, trade: Trade) -> Self {
        Self { width, trade, age: 0.0, used: 0.0 }
    }

    /// The width at which new lists and a wider list cost the same, if the balls go on as they have.
    fn fitting(&self) -> f64 {
        (self.trade.price * self.used / self.age).sqrt().clamp(self.trade.thinnest, self.trade.widest)
    }

    /// Notes a step. Returns whether the list may now miss something, or has wasted the price of a thinner one.
    pub fn is_spent_by(&mut self, used: f64) -> bool {
        (self.age, self.used) = (self.age + 1.0, used);
        used > self.width || (self.age * self.width > 2.0 * self.trade.price && self.fitting() < 0.5 * self.width)
    }

    /// Begins a new list.
    pub fn renew(&mut self) {
        self.width = if self.age > 0.0 { self.fitting() } else { self.width };
        self.age = 0.0;
    }
}
