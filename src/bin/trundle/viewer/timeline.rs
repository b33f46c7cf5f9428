//! Moments of the last minute, to go back to.

use std::time::Duration;

use trundle::{Checkpoint, Result, Simulation, internal::IS_BROWSER, internal::memory};
use web_time::Instant;

/// In simulated seconds.
const SPAN: f64 = 60.0;
/// A page can have 4 GiB in all, and a phone gives it far less.
const MOST_BYTES: usize = if IS_BROWSER { 1 << 28 } else { 1 << 30 };
const MOST_MOMENTS: usize = 3000;
/// What a moment holds for a ball in a pile. A run with room for fewer than three moments keeps none.
const BYTES_PER_BALL: usize = 350;
pub const MOST_BALLS: usize = MOST_BYTES / (3 * BYTES_PER_BALL);
/// Keeping moments takes no more than one part in so many of the time.
const KEEPING_SHARE: u32 = 50;
const SHORTEST_WAIT: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Timeline {
    pub is_on: bool,
    /// In the order of their times.
    pub moments: Vec<Checkpoint>,
    next_keeping: Option<Instant>,
    /// How long the last two moments took to keep.
    costs: [Duration; 2],
    /// The run stands at one of the moments, as it was. The later ones stay until it goes on or is changed.
    is_rewound: bool,
    /// The run has been changed at the time of the last moment, which is then to be kept again before it goes on.
    is_last_outdated: bool,
}

impl Timeline {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, costs: [Duration::MAX; 2], ..Self::default() }
    }

    pub fn times(&self) -> impl DoubleEndedIterator<Item = f64> {
        self.moments.iter().map(Checkpoint::time)
    }

    /// Forgets what was to come after this time. Returns whether the run had been taken back.
    pub fn go_on_from(&mut self, time: f64, is_changed: bool) -> bool {
        self.moments.truncate(self.moments.partition_point(|moment| moment.time() <= time));
        self.is_last_outdated |= is_changed && self.times().next_back() == Some(time);
        std::mem::take(&mut self.is_rewound)
    }

    /// Call this before time moves on.
    pub fn renew_last(&mut self, simulation: &mut Simulation) -> Result<()> {
        if self.is_last_outdated { self.keep(simulation) } else { Ok(()) }
    }

    /// Keeps the present, if it is new and there is time for that.
    pub fn note(&mut self, simulation: &mut Simulation) -> Result<()> {
        let began = Instant::now();
        if self.times().next_back().is_none_or(|last| last < simulation.time())
            && self.next_keeping.is_none_or(|next| began >= next)
        {
            self.keep(simulation)?;
            // One slow moment has waited for a shader to compile, and says nothing of the next.
            self.costs = [self.costs[1], began.elapsed()];
            self.next_keeping = Some(began + (KEEPING_SHARE * self.costs[0].min(self.costs[1])).max(SHORTEST_WAIT));
        }
        Ok(())
    }

    /// Keeps the present, unless it is one of the moments as they are.
    pub fn keep(&mut self, simulation: &mut Simulation) -> Result<()> {
        let balls = simulation.ball_count();
        self.is_last_outdated = false;
        if !self.is_on
            || self.is_rewound
            || balls > MOST_BALLS
            || !memory::can_have((2 * balls * BYTES_PER_BALL) as u64)
        {
            return Ok(());
        }
        let moment = simulation.checkpoint()?;
        self.moments.pop_if(|last| last.time() >= moment.time());
        self.moments.push(moment);
        let too_old = self.moments.partition_point(|moment| moment.time() < simulation.time() - SPAN);
        self.moments.drain(..too_old.saturating_sub(1));
        let is_full = |moments: &[Checkpoint]| {
            moments.len() > MOST_MOMENTS || moments.iter().map(Checkpoint::bytes).sum::<usize>() > MOST_BYTES
        };
        while is_full(&self.moments) {
            self.moments.remove(least_missed(&Vec::from_iter(self.times())));
        }
        Ok(())
    }

    /// Takes the simulation to the moment that is nearest to a time. Returns whether that has changed it.
    pub fn go_to(&mut self, simulation: &mut Simulation, time: f64) -> Result<bool> {
        let distance = |moment: &&Checkpoint| (moment.time() - time).abs();
        let nearest = self.moments.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(moment) = nearest.filter(|it| !self.is_rewound || it.time() != simulation.time()) else {
            return Ok(false);
        };
        simulation.restore(moment)?;
        self.is_rewound = true;
        Ok(true)
    }
}

/// The index of the time whose loss leaves the shortest gap. The first and the last go only if there is no other.
fn least_missed(times: &[f64]) -> usize {
    let gap = |&index: &usize| times[index + 1] - times[index - 1];
    (1..times.len() - 1).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_full_timeline_keeps_its_span_and_stays_even() {
        let mut times = Vec::new();
        for tick in 0..=1000 {
            times.push(f64::from(tick));
            if times.len() > 11 {
                times.remove(super::least_missed(&times));
            }
        }
        assert_eq!((times[0], times[10]), (0.0, 1000.0));
        assert!(times.windows(2).all(|two| two[1] - two[0] <= 2.0 * 1000.0 / 10.0), "{times:?}");
    }
}
