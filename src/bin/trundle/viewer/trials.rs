//! The stress test and the comparison, run from the viewer with a report at their end.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use trundle::internal::{OpenBackend, brief, compare, device, grouped};
use trundle::{Error, ErrorKind, Result, Scene};
use web_time::Instant;

use super::host;
use crate::verdicts::{COMPARED_BALLS, STRESS_STEPS, backend_text, comparison_text, steps_to_compare};

const STRESSED_BALLS: [usize; 4] = [10_000, 50_000, 200_000, 1_000_000];
/// These are not timed, since shaders are compiled as they are first used.
const WARMING_STEPS: u64 = 100;
/// The stress test ends before a count that would take longer than this many seconds.
const LONGEST_COUNT: f64 = 15.0;

#[derive(Clone, Copy, PartialEq)]
pub enum TrialKind {
    Stress,
    Compare,
}

pub struct Verdict {
    pub has_passed: bool,
    pub sentence: String,
    /// All of it, to copy.
    pub report: String,
}

#[derive(Default)]
struct Progress {
    /// The bits of an `f32` from 0 to 1.
    share: AtomicU32,
    is_cancelled: AtomicBool,
    verdict: OnceLock<Verdict>,
}

/// Hears the share that is done, and may stop the trial.
type Listener<'a> = &'a dyn Fn(f64) -> Result<()>;

pub struct Trial {
    pub kind: TrialKind,
    progress: Arc<Progress>,
    _job: host::Job,
}

impl Trial {
    /// `tell` hears the report too.
    pub fn begin(kind: TrialKind, backend: OpenBackend, tell: fn(&str)) -> Self {
        let (progress, about) = (Arc::<Progress>::default(), host::about());
        let (shared, may_thread) =
            (progress.clone(), backend.gpu().is_none_or(|it| device::serves_threads(&it.device.adapter_info())));
        let work = move |breathe: &dyn Fn()| {
            let listener = |share: f64| {
                shared.share.store((share as f32).to_bits(), Relaxed);
                breathe();
                if shared.is_cancelled.load(Relaxed) {
                    Err(Error::new(ErrorKind::Interrupted, "it was cancelled"))
                } else {
                    Ok(())
                }
            };
            let mut report = format!("Trundle {}, {about}\n", env!("CARGO_PKG_VERSION"));
            let outcome =
                (if kind == TrialKind::Stress { stress } else { comparison })(&backend, &mut report, &listener);
            let (has_passed, mut sentence) =
                outcome.unwrap_or_else(|error| (false, format!("It did not finish: {error}.")));
            if backend.gpu().is_some_and(|gpu| device::is_software(&gpu.device.adapter_info())) {
                sentence += " This is a software adapter, and no real GPU.";
            }
            report += &sentence;
            tell(&report);
            _ = shared.verdict.set(Verdict { has_passed, report, sentence });
        };
        Self { kind, progress, _job: host::Job::begin(Box::new(work), may_thread) }
    }

    pub fn share(&self) -> f32 {
        f32::from_bits(self.progress.share.load(Relaxed))
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.progress.verdict.get()
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.progress.is_cancelled.store(true, Relaxed);
    }
}

/// As `trundle compare` does with no arguments.
fn comparison(backend: &OpenBackend, report: &mut String, listener: Listener) -> Result<(bool, String)> {
    let scene = Scene::built_in("avalanche", Some(COMPARED_BALLS))?;
    let simulation = backend.start(&scene)?;
    let (steps, kind) = (steps_to_compare(&scene, &simulation), simulation.backend());
    *report += &format!(
        "avalanche: {COMPARED_BALLS} balls for {steps} steps, on {}\n",
        backend_text(kind, simulation.adapter())
    );
    let found = compare(simulation, (steps, None), &mut |step| listener(step as f64 / steps as f64))?;
    let [table, sentence] = comparison_text(&found, kind);
    *report += &table;
    report.extend(found.objection.iter().map(|objection| format!("{objection}\n")));
    Ok((found.agrees(), sentence))
}

/// As `trundle stress` does, at more and more balls until the next would take too long or not fit.
fn stress(backend: &OpenBackend, report: &mut String, listener: Listener) -> Result<(bool, String)> {
    let (mut seconds_a_ball, mut last) = (0.0, None);
    for (index, balls) in STRESSED_BALLS.into_iter().enumerate() {
        if seconds_a_ball * balls as f64 > LONGEST_COUNT {
            break;
        }
        let mut simulation = match backend.start(&Scene::built_in("pile", Some(balls))?) {
            Err(error) if index > 0 => {
                *report += &format!("{balls:>9}  not run: {error}\n");
                break;
            }
            started => started?,
        };
        if index == 0 {
            *report += &format!(
                "pile, for {STRESS_STEPS} steps, on {}\n",
                backend_text(simulation.backend(), simulation.adapter())
            );
            *report += "    balls  ball-steps/s   real time  dispatches/step  traffic/ball-step  sound\n";
        }
        let mut run_to = |steps: u64| {
            let (began, mut aside) = (Instant::now(), 0.0);
            simulation.drive(f64::INFINITY, steps, |it| {
                let (now, done) = (Instant::now(), (it.steps() - it.pending_steps()) as f64 / STRESS_STEPS as f64);
                listener((index as f64 + done) / STRESSED_BALLS.len() as f64)?;
                // A page draws the progress in there. That is no part of a CPU's steps, but a GPU goes on working meanwhile.
                aside += if it.adapter().is_none() { now.elapsed().as_secs_f64() } else { 0.0 };
                Ok(())
            })?;
            Ok::<_, Error>(((began.elapsed().as_secs_f64() - aside).max(1e-6), simulation.time(), simulation.costs()))
        };
        let ((_, from, warm), (seconds, to, costs)) = (run_to(WARMING_STEPS)?, run_to(STRESS_STEPS)?);
        let (rate, factor) =
            (brief((costs.ball_steps - warm.ball_steps) as f64 / seconds), brief((to - from) / seconds));
        let each = |count: Option<u64>, of: u64, digits: usize| {
            count.map_or("-".into(), |it| format!("{:.digits$}", it as f64 / of as f64))
        };
        let (dispatches, traffic) = (each(costs.dispatches, STRESS_STEPS, 2), each(costs.traffic, costs.ball_steps, 0));
        let flaw = simulation.snapshot()?.flaw();
        let sound = if flaw.is_none() { "yes" } else { "NO" };
        *report += &format!("{balls:>9}  {rate:>12}  {factor:>9}×  {dispatches:>15}  {traffic:>17}  {sound:>5}\n");
        if let Some(flaw) = flaw {
            return Ok((false, format!("The state is not sound: {flaw}.")));
        }
        seconds_a_ball = seconds / balls as f64;
        last =
            Some(format!("{} balls take {rate} ball-steps a second, or {factor}× real time.", grouped(balls as u64)));
    }
    Ok((true, format!("Every run was sound. {}", last.unwrap_or_default())))
}
