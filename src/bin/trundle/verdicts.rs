//! What the command line and the viewer both say of a backend, and of a comparison.

use trundle::internal::{brief, device, instruction_set};
use trundle::{Backend, Comparison, Scene, Simulation};

/// These keep a comparison under a minute, on a software adapter too.
pub const COMPARED_BALLS: usize = 2000;
const COMPARED_SECONDS: f64 = 5.0;
const MOST_COMPARED_STEPS: u64 = 60_000;
const MOST_COMPARED_BALL_STEPS: u64 = 12_000_000;
/// This many steps are enough for the lowest rows of any scene to land.
const FEWEST_COMPARED_STEPS: u64 = 400;
pub const STRESS_STEPS: u64 = 500;

pub fn backend_text(backend: Backend, adapter: Option<&wgpu::AdapterInfo>) -> String {
    match (backend, adapter) {
        (_, Some(info)) => format!("gpu, {}", device::describe(info)),
        (Backend::Cpu, None) => {
            let threads = rayon::current_num_threads();
            format!("cpu (f32, {}, {threads} thread{})", instruction_set(), if threads == 1 { "" } else { "s" })
        }
        _ => "reference (f64, one thread)".into(),
    }
}

/// How long a comparison is unless the user says.
pub fn steps_to_compare(scene: &Scene, simulation: &Simulation) -> u64 {
    let affordable = MOST_COMPARED_BALL_STEPS / scene.expected_balls().max(simulation.ball_count()).max(1) as u64;
    affordable.clamp(FEWEST_COMPARED_STEPS, MOST_COMPARED_STEPS).min((COMPARED_SECONDS / simulation.time_step()) as u64)
}

pub fn only_skips_fail(found: &Comparison) -> bool {
    found.checks.iter().all(|check| check.passes() || check.name == "skipped")
}

/// The table of the checks, and a sentence that sums it up.
pub fn comparison_text(found: &Comparison, backend: Backend) -> [String; 2] {
    let mut table = format!("{:<20} {:>10} {:>10}\n", "check", "error", "limit");
    for check in &found.checks {
        let name = format!("{} {}", check.group.replace('_', " "), check.name);
        let (error, limit, verdict) =
            (brief(check.error), brief(check.limit), if check.passes() { "ok" } else { "FAIL" });
        table += &format!("{name:<20} {error:>10} {limit:>10}  {verdict:<4}  {}\n", check.unit);
    }
    let verdict = match found.agrees() {
        true => "agrees with",
        false if only_skips_fail(found) => "could NOT be checked against",
        false => "does NOT agree with",
    };
    let subject = if backend == Backend::Gpu { "GPU" } else { "CPU stepper" };
    [table, format!("The {subject} {verdict} the reference; {} contacts were checked.", found.contacts_checked)]
}
