//! How far to advance in each frame: at the wanted speed if the machine can, and otherwise only as far as
//! keeps the window answering.

use std::time::Instant;

/// In seconds: frames longer than this get fewer steps.
const SLOWEST_FRAME: f64 = 1.0 / 25.0;
/// Where drawing alone is slower than that, a frame may take this many times as long as the drawing.
const SLOW_DRAWING_ALLOWANCE: f64 = 1.6;
/// A frame's time shows the cost of the steps this many frames before it.
const FRAMES_IN_FLIGHT: u32 = 3;
/// In seconds: the real-time factor is the mean over this long.
const READING: f64 = 0.5;

#[derive(Default)]
pub struct Pacing {
    most_steps: f64,
    /// How many frames in a row have been held to one step.
    lean_frames: u32,
    /// The seconds that such a frame took, or zero.
    lean_frame_time: f64,
    /// The camera's, in the last frame.
    scale: f64,
    last_frame: Option<Instant>,
    /// The real seconds, the simulated seconds and the frames since the last reading.
    sums: [f64; 3],
    /// The real-time factor and the frames a second.
    pub reading: Option<[f64; 2]>,
}

impl Pacing {
    pub fn note_scale(&mut self, scale: f64) {
        if std::mem::replace(&mut self.scale, scale) != scale {
            self.forget_drawing_time();
        }
    }

    /// Call this when the view changes, and with it the cost of drawing.
    pub fn forget_drawing_time(&mut self) {
        self.lean_frame_time = 0.0;
    }

    /// The time that passes from now until the next frame does not count.
    pub fn rest(&mut self) {
        self.last_frame = None;
    }

    /// The simulated seconds to advance by, given the steps that the device has yet to report done.
    /// The speed may be zero or infinite.
    pub fn frame(&mut self, now: Instant, speed: f64, time_step: f64, pending_steps: u64) -> f64 {
        let last = std::mem::replace(&mut self.last_frame, (speed > 0.0).then_some(now));
        let Some(last) = last.filter(|_| speed > 0.0) else { return 0.0 };
        let elapsed = (now - last).as_secs_f64().max(1e-6);
        let wanted = speed * elapsed / time_step;
        self.lean_frames = if self.most_steps == 1.0 { self.lean_frames + 1 } else { 0 };
        if self.lean_frames > FRAMES_IN_FLIGHT {
            self.lean_frame_time = elapsed;
        }
        let allowed = SLOWEST_FRAME.max(SLOW_DRAWING_ALLOWANCE * self.lean_frame_time);
        // The cap grows only while it binds, or a quiet spell would let it grow without end.
        let growth = (allowed / elapsed).sqrt().clamp(0.5, if wanted > self.most_steps { 1.4 } else { 1.0 });
        self.most_steps = (self.most_steps * growth).max(1.0);
        // Reports come a few frames late. Any later, and the device is falling behind.
        let steps = if pending_steps as f64 > 4.0 * self.most_steps { 0.0 } else { wanted.min(self.most_steps) };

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
    use std::time::{Duration, Instant};

    use super::Pacing;

    /// The real-time factor and frame rate that a machine with these costs, in seconds, settles at.
    fn settle(speed: f64, step_cost: f64, drawing_cost: f64) -> [f64; 2] {
        let (time_step, mut now) = (1e-3, Instant::now());
        let mut pacing = Pacing::default();
        for _ in 0..500 {
            let steps = pacing.frame(now, speed, time_step, 0) / time_step;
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
    fn slow_drawing_does_not_starve_the_steps() {
        let [factor, frame_rate] = settle(1.0, 2e-3, 0.1);
        assert!(factor > 0.15 && frame_rate > 6.0, "{factor} {frame_rate}");
    }
}
