//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use trundle::internal::{OpenBackend, limits, memory, rounded, staged_file};
use trundle::{Error, ErrorKind, Result, Simulation};

use super::{flags::End, report::tell};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static HAS_WORK_TO_KEEP: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C or a request to terminate ends the run in good order, and a second one ends it at once.
pub fn catch_interrupts() {
    // The handler has a thread. With no room for that, the run is about to be refused.
    if memory::check_room_for_threads(1).is_err() {
        return;
    }
    // This fails only if the handler is already set.
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) && !HAS_WORK_TO_KEEP.load(Ordering::Relaxed) {
            staged_file::salvage_all();
            std::process::exit(130);
        }
    });
}

/// From now on a second signal changes nothing, so the files still get written. `timeout` and schedulers send two.
pub fn keep_work() {
    HAS_WORK_TO_KEEP.store(true, Ordering::Relaxed);
}

/// Says so if a run is likely to take hours.
pub fn note_if_long(opened: &OpenBackend, steps: u64, balls: usize) {
    let hours = opened.guess_seconds(steps, balls) / 3600.0;
    let guess = match hours {
        ..2.0 => return,
        // So many steps are about to be refused anyway.
        _ if steps > limits::STEPS => return,
        ..48.0 => format!("{hours:.0} hours"),
        _ => format!("{} days", rounded(hours / 24.0, 2)),
    };
    tell(format!("note: {steps} steps of {balls} balls may take about {guess} on this backend; Ctrl-C stops the run"));
}

/// Shows on standard error if that is a terminal, and clears itself when dropped.
pub struct Progress {
    bar: ProgressBar,
    /// The time spent in [`Progress::drive`].
    pub stepping: Duration,
    /// The step and the time at which the run began.
    pub start: (u64, f64),
    pub end: End,
    /// How many of the simulation's warnings have been told.
    warnings: usize,
}

impl Progress {
    pub fn new(label: String, simulation: &Simulation, opened: &OpenBackend, end: End) -> Self {
        let steps = end.guess(simulation).1 - simulation.steps();
        note_if_long(opened, steps, simulation.ball_count().max(simulation.scene().expected_balls()));
        let (start, warnings) = ((simulation.steps(), simulation.time()), simulation.warnings().len());
        Self { end, warnings, ..Self::of_steps(label, start, steps) }
    }

    pub fn of_steps(label: String, start: (u64, f64), steps: u64) -> Self {
        catch_interrupts();
        let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} steps, {eta} left");
        let bar = ProgressBar::new(steps).with_style(style.expect("the template is valid"));
        let bar = bar.with_message(label).with_finish(ProgressFinish::AndClear);
        Self { bar, stepping: Duration::ZERO, start, end: End::at_step(start.0.saturating_add(steps)), warnings: 0 }
    }

    pub fn reach(&self, step: u64) -> Result<()> {
        self.bar.set_position(step.saturating_sub(self.start.0));
        if INTERRUPTED.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Interrupted, format!("interrupted at step {step}")));
        }
        Ok(())
    }

    /// Steps up to a time, and waits until the device has done so. Returns false if the run's last step comes before.
    pub fn drive(&mut self, simulation: &mut Simulation, time: f64) -> Result<bool> {
        let started = Instant::now();
        let is_reached = simulation.drive(time, self.end.step, |simulation| {
            for warning in &simulation.warnings()[self.warnings..] {
                self.bar.suspend(|| tell(format!("warning: {warning}")));
            }
            self.warnings = simulation.warnings().len();
            self.bar.set_length(self.end.guess(simulation).1.saturating_sub(self.start.0));
            self.reach(simulation.steps() - simulation.pending_steps())
        })?;
        self.stepping += started.elapsed();
        Ok(is_reached)
    }

    pub fn finish(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.drive(simulation, self.end.time).map(drop)
    }
}
