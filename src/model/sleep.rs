//! When a ball falls asleep, and when it wakes. `src/backend/cpu/sleep.rs` and `shaders/step/sleep.wgsl` are the twins.
//!
//! A sleeper stands still, and its contacts with other still things keep their histories. So its forces stay as they
//! were, and it wakes once they no longer balance, or when a ball strikes it however lightly. The rule is for one ball or
//! body at a time: that a stepper skips whole tiles of sleepers changes no result.

use super::{Ball, Model, Rest};

/// The rule's constants, in units of gravity g and the smallest radius R.
#[derive(Clone, Copy, Debug)]
pub struct Sleep {
    /// A ball is slow below this many √(gR).
    pub speed: f64,
    /// A sleeper wakes when its forces are out of balance by this share of its weight. So the walls never lack more than
    /// this share of a sleeping pile's weight.
    pub imbalance: f64,
    /// There is a bedtime every so many √(R/g). All that can fall asleep do so at once, since one alone in a pile that still
    /// moves would wake again in the next step.
    pub period: f64,
}

impl Sleep {
    pub const USUAL: Self = Self { speed: 2e-5, imbalance: 0.008, period: 2.0 };
}

/// The rule for one step. Its limits are speeds, of a ball's centre and its rim together.
#[derive(Clone, Copy, Debug)]
pub struct SleepLimits {
    pub speed: f64,
    /// The most that the step may change a sleeper's speed by.
    pub change: f64,
    pub is_bedtime: bool,
}

/// To fall asleep, a ball must be within this share of the imbalance that would wake it.
pub const DROWSY_SHARE: f64 = 0.5;

/// After this many steps in which some balls and all their neighbours were still, another would change nothing. The first
/// may still end a contact or begin one with a wall, and the second shows that the forces then balance.
pub const QUIET_STEPS: u64 = 2;

impl SleepLimits {
    /// What becomes of a ball that the step would leave with some `speed`, after a `change` of its motion.
    pub fn next(&self, rest: Rest, speed: f64, change: f64) -> Rest {
        match rest {
            Rest::Asleep if change <= self.change => Rest::Asleep,
            Rest::Calm if self.is_bedtime && speed <= self.speed && change <= DROWSY_SHARE * self.change => {
                Rest::Asleep
            }
            Rest::Calm if speed <= self.speed => Rest::Calm,
            Rest::Stirring if self.is_bedtime && speed <= self.speed => Rest::Calm,
            _ => Rest::Stirring,
        }
    }
}

impl Model {
    /// The acceleration that gives balls their weight, on a floor too.
    fn pull(&self) -> f64 {
        self.gravity.length().hypot(self.floor.as_ref().map_or(0.0, |floor| floor.pressing))
    }

    /// With no weight there is nothing to measure rest against.
    pub fn can_sleep(&self) -> bool {
        self.sleep.is_some() && self.pull() > 0.0
    }

    /// The rule for the `duration` that follows a number of steps.
    pub fn sleep_limits(&self, steps: u64, duration: f64) -> Option<SleepLimits> {
        let (sleep, pull) = (self.sleep.filter(|_| self.can_sleep())?, self.pull());
        let unit_time = (self.space.smallest_radius / pull).sqrt();
        let [start, end] = [self.time_at(steps), self.time_at(steps + 1)].map(|time| time / (sleep.period * unit_time));
        Some(SleepLimits {
            speed: sleep.speed * pull * unit_time,
            change: sleep.imbalance * pull * duration,
            is_bedtime: duration == self.law.time_step && end.floor() > start.floor(),
        })
    }
}

impl Ball {
    pub fn is_asleep(&self) -> bool {
        self.rest == Rest::Asleep
    }

    /// A contact between two such balls keeps its history.
    pub fn is_still(&self) -> bool {
        self.fixed || self.is_asleep()
    }

    /// Its speed, and how far its motion is from that of its `earlier` self, as [`SleepLimits::next`] takes them.
    pub fn speed_and_change(&self, earlier: &Self) -> [f64; 2] {
        [Self::default(), *earlier].map(|from| {
            let rim = (self.roll - from.roll).extend(self.radius * (self.spin - from.spin));
            (self.velocity.distance_squared(from.velocity) + rim.length_squared()).sqrt()
        })
    }
}

impl super::Body {
    /// Like [`Ball::speed_and_change`], for a body whose rim is at some `extent`.
    pub fn speed_and_change(&self, earlier: &Self, extent: f64) -> [f64; 2] {
        [Self::default(), *earlier]
            .map(|from| (self.velocity - from.velocity).extend(extent * (self.spin - from.spin)).length())
    }
}
