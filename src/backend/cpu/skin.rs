//! How far beyond touching the lists look. Every listed pair costs a lane whether it touches or not,
//! so slow balls get a thin skin. Only true overlaps add force, so this changes no result.

/// A rebuild costs some four steps, so lists that last this many spend little on either.
const WANTED_AGE: f64 = 40.0;
/// The thinnest skin, as a share of the widest. Below it, few listed pairs are left that do not touch.
const THINNEST: f64 = 1.0 / 16.0;

#[derive(Default)]
pub struct Skin {
    pub widest: f64,
    share: f64,
    /// The steps that the lists have served, and whether a ball has now outrun them.
    age: f64,
    is_outrun: bool,
}

impl Skin {
    pub fn new(widest: f64) -> Self {
        Self { widest, share: 1.0, age: 0.0, is_outrun: false }
    }

    /// The skin in metres.
    pub fn width(&self) -> f64 {
        self.share * self.widest
    }

    pub fn note_step(&mut self, is_outrun: bool) {
        (self.age, self.is_outrun) = (self.age + 1.0, is_outrun);
    }

    pub fn is_too_wide(&self) -> bool {
        self.age >= 4.0 * WANTED_AGE && self.share > THINNEST
    }

    /// Chooses the skin of the next lists from how long the last ones served.
    pub fn renew(&mut self) {
        if self.is_outrun || self.is_too_wide() {
            self.share = (self.share * (WANTED_AGE / self.age).sqrt()).clamp(THINNEST, 1.0);
        }
        self.age = 0.0;
    }
}
