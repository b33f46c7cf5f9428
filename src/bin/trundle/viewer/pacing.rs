//! How far to advance in each frame: at the wanted speed if the machine can, and otherwise only as far as
//! keeps the window answering.

use web_time::Instant;

/// In seconds: frames longer than this get fewer steps.
const SLOWEST_FRAME: f64 = 1.0 / 25.0;
/// Where drawing alone is slower than that, the steps may take this share of its time on top.
const LEAST_STEPPING: f64 = 0.6;
/// A GPU's frames show their cost late, so the steps of a frame grow no faster than this.
const FASTEST_GROWTH: f64 = 2.0;
/// In seconds: the real-time factor is the mean over this long.
const READING: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Stepping {
    pub time_step: f64,
    /// The real seconds that a step takes, unless a GPU with no timestamps takes it.
    pub cost: Option<f64>,
    /// The steps that the device has yet to report done.
    pub pending: u64,
}

#[derive(Default)]
pub struct Pacing {
    most_steps: f64,
    last_steps: f64,
    /// The seconds that a frame takes besides its steps.
    drawing: f64,
    last_frame: Option<Instant>,
    /// The real seconds, the simulated seconds and the frames since the last reading.
    sums: [f64; 3],
    /// The real seconds of all frames in which it has run, and their count.
    pub totals: [f64; 2],
    /// The real-time factor and the frames a second.
    pub reading: Option<[f64; 2]>,
}

impl Pacing {
    /// The time that passes from now until the next frame does not count.
    pub fn rest(&mut self) {
        self.last_frame = None;
    }

    /// The simulated seconds to advance by. The speed may be zero or infinite.
    pub fn frame(&mut self, now: Instant, speed: f64, Stepping { time_step, cost, pending }: Stepping) -> f64 {
        let last = std::mem::replace(&mut self.last_frame, (speed > 0.0).then_some(now));
        let Some(last) = last.filter(|_| speed > 0.0) else { return 0.0 };
        let elapsed = (now - last).as_secs_f64().max(1e-6);
        let wanted = speed * elapsed / time_step;
        let affordable = match cost {
            Some(cost) => {
                // One long frame is a shader being compiled, and no reason for many steps in the next.
                self.drawing = (elapsed - cost * self.last_steps).clamp(0.0, 2.0 * self.drawing + SLOWEST_FRAME);
                (SLOWEST_FRAME - self.drawing).max(LEAST_STEPPING * self.drawing) / cost
            }
            None => {
                // A frame of one step is all drawing. Any other shows only that drawing takes no longer than it did.
                let drawing = if self.most_steps <= 1.0 { 2.0 * self.drawing + SLOWEST_FRAME } else { self.drawing };
                self.drawing = drawing.min(elapsed);
                self.most_steps * (SLOWEST_FRAME.max((1.0 + LEAST_STEPPING) * self.drawing) / elapsed).sqrt().max(0.5)
            }
        };
        // The cap grows only while it binds, or a quiet spell would let it grow without end.
        let fastest = if cost.is_some() && pending == 0 { f64::MAX } else { FASTEST_GROWTH };
        let growth = if wanted > self.most_steps { fastest } else { 1.0 };
        self.most_steps = affordable.min(growth * self.most_steps).clamp(1.0, 1e9);
        // Reports come a few frames late. Any later, and the device is falling behind.
        let steps = if pending as f64 > 3.0 * self.most_steps { 0.0 } else { wanted.min(self.most_steps) };
        (self.last_steps, self.totals) = (steps, [self.totals[0] + elapsed, self.totals[1] + 1.0]);

        let [real, simulated, frames] = [self.sums[0] + elapsed, self.sums[1] + steps * time_step, self.sums[2] + 1.0];
        self.sums = [real, simulated, frames];
        if real >= READING {
            (self.reading, self.sums) = (Some([simulated / real, frames / real]), [0.0; 3]);
        }
        steps * time_step
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use web_time::Instant;

    use super::{Pacing, Stepping};

    /// The real-time factor and frame rate that a machine with these costs, in seconds, settles at.
    fn settle(speed: f64, step_cost: f64, drawing_cost: f64) -> [f64; 2] {
        let (time_step, mut now) = (1e-3, Instant::now());
        let mut pacing = Pacing::default();
        for _ in 0..500 {
            let steps = pacing.frame(now, speed, Stepping { time_step, cost: Some(step_cost), pending: 0 }) / time_step;
            now += Duration::from_secs_f64((steps * step_cost + drawing_cost).max(1.0 / 60.0));
        }
        pacing.reading.unwrap()
    }

    #[test]
    fn a_fast_machine_keeps_real_time() {
        let [factor, frame_rate] = settle(1.0, 1e-5, 2e-3);
        assert!((factor - 1.0).abs() < 1e-6 && frame_rate > 59.0, "{factor} {frame_rate}");
    }

    #[test]
    fn slow_motion_is_kept_and_flat_out_fills_the_frame() {
        assert!((settle(0.1, 1e-5, 2e-3)[0] - 0.1).abs() < 1e-6);
        let [factor, frame_rate] = settle(f64::INFINITY, 1e-5, 2e-3);
        assert!((90.0..100.0).contains(&factor) && frame_rate > 24.0, "{factor} {frame_rate}");
    }

    #[test]
    fn a_slow_machine_slows_the_balls_and_not_the_window() {
        let [factor, frame_rate] = settle(1.0, 1e-2, 2e-3);
        assert!((0.09..0.1).contains(&factor) && frame_rate > 24.0, "{factor} {frame_rate}");
    }

    #[test]
    fn frames_stay_short_and_still_have_steps_where_the_cost_of_a_step_is_unknown() {
        for (step, drawing, expected) in [(5e-3, 2e-3, super::SLOWEST_FRAME), (1e-3, 0.06, 1.6 * 0.061)] {
            let (mut pacing, mut now, mut frame) = (Pacing::default(), Instant::now(), 0.0);
            for _ in 0..500 {
                let steps = pacing.frame(now, 1.0, Stepping { time_step: 1e-3, cost: None, pending: 0 }) / 1e-3;
                frame = steps * step + drawing;
                now += Duration::from_secs_f64(frame);
            }
            assert!((frame - expected).abs() < 2e-3, "{frame}");
        }
    }

    #[test]
    fn slow_drawing_does_not_starve_the_steps() {
        let [factor, frame_rate] = settle(1.0, 2e-3, 0.1);
        assert!(factor > 0.15 && frame_rate > 6.0, "{factor} {frame_rate}");
    }
}
