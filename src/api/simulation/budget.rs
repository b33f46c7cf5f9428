//! Advancing as far as a frame has time for.

use std::time::Duration;

use web_time::Instant;

use super::Simulation;
use crate::backend::{Backend, Pace};
use crate::{Result, base::device::IS_BROWSER, state::control::Control};

/// With a fixed step, no tick holds the host back. It then stays within this many steps of the GPU.
const LONGEST_QUEUE: u64 = 2048;

impl Simulation {
    /// Like [`Simulation::advance`], but stops early when a `budget` of wall time is spent. Returns the seconds by which
    /// time has moved on. So a crowded frame slows the balls down, and not the game.
    ///
    /// It may overrun by about one step on a CPU, and takes at least one there. On a GPU it stops where `advance` would wait for longer.
    pub fn advance_within(&mut self, seconds: f64, budget: Duration) -> Result<f64> {
        let (began, from, to) = (Instant::now(), self.time, self.time + seconds);
        let is_gpu = self.backend() == Backend::Gpu;
        let mut steps = 1;
        loop {
            let (lap, before) = (Instant::now(), self.steps);
            steps = if is_gpu { self.steps_without_waiting() } else { steps };
            let is_reached = self.queue_to(to, before + steps, &mut |_| Ok(()))?;
            self.stepper.work(Pace::Submit)?;
            let left = budget.saturating_sub(began.elapsed());
            if is_reached || left.is_zero() {
                break;
            }
            if self.steps == before {
                // In a browser nothing arrives until this call has returned.
                if IS_BROWSER {
                    break;
                }
                std::thread::yield_now();
            }
            // The next lap is to take half of what is left, since steps differ in their cost.
            steps = (0.5 * steps as f64 * left.div_duration_f64(lap.elapsed())).clamp(1.0, 4.0 * steps.max(1) as f64)
                as u64;
        }
        self.submit()?;
        Ok(self.time - from)
    }

    fn steps_without_waiting(&mut self) -> u64 {
        self.collect_surveys();
        match &self.control {
            Some(control) => (control.next_tick - self.steps).saturating_sub((!Control::is_ready(control)).into()),
            None => LONGEST_QUEUE.saturating_sub(self.pending_steps()),
        }
    }
}
