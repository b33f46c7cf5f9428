//! What a step has lately cost, in all and by stage.

use std::time::Duration;

use trundle::{Backend, Result, Simulation};
use web_time::Instant;

/// A lap is long enough to read the figures, and to take in a few rebuilds.
const LAP: Duration = Duration::from_millis(300);

pub struct Stopwatch {
    /// The seconds that each stage takes in a step.
    pub stages: Vec<(&'static str, f64)>,
    /// The seconds a step that the window's own thread has spent.
    on_host: Option<f64>,
    /// When this lap began, with the steps done and the seconds of each stage by then.
    lap: (Instant, u64, Vec<f64>),
}

impl Stopwatch {
    pub fn start(simulation: &mut Simulation) -> Result<Self> {
        simulation.start_timer()?;
        Ok(Self { stages: Vec::new(), on_host: None, lap: (Instant::now(), simulation.steps(), Vec::new()) })
    }

    pub fn step_cost(&self, simulation: &Simulation) -> Option<f64> {
        match simulation.backend() {
            // With no timestamps, or ones that do not move, the frames are paced by the wall clock.
            Backend::Gpu if self.stages.iter().all(|&(_, seconds)| seconds <= 0.0) => None,
            Backend::Gpu => Some(self.stages.iter().map(|(_, seconds)| seconds).sum::<f64>().max(self.on_host?)),
            _ => self.on_host,
        }
    }

    /// Call this after each frame's steps, with how long the host spent on them.
    pub fn note(&mut self, simulation: &Simulation, new_steps: u64, spent: Duration) {
        if new_steps > 0 {
            let each = spent.as_secs_f64() / new_steps as f64;
            self.on_host = Some(self.on_host.map_or(each, |old| old.min(2.0 * each).midpoint(each)));
        }
        let (done, (start, steps, seconds)) = (simulation.steps() - simulation.pending_steps(), &self.lap);
        if done <= *steps || start.elapsed() < LAP {
            return;
        }
        let totals = Vec::from_iter(simulation.costs().stages.into_iter().filter_map(|(name, it)| Some((name, it?))));
        let before = seconds.iter().copied().chain(std::iter::repeat(0.0));
        self.stages = totals
            .iter()
            .zip(before)
            .map(|(&(name, now), then)| (name, (now - then) / (done - steps) as f64))
            .collect();
        self.lap = (Instant::now(), done, totals.into_iter().map(|(_, seconds)| seconds).collect());
    }
}
