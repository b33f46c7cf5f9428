//! `trundle compare`

use serde_json::json;
use trundle::internal::{Fault, OpenBackend, built_in, compare};
use trundle::{Backend, Error, ErrorKind, Result};

use super::flags::{self, BackendFlags, Duration, SceneEdits};
use super::progress::{Progress, note_if_long};
use super::report::{Report, adapter_json};
use crate::verdicts::{COMPARED_BALLS, backend_text, comparison_text, only_skips_fail, steps_to_compare};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene's name, cut to 2,000 balls unless --balls is given, a .toml file, or a checkpoint
    #[arg(default_value = "avalanche")]
    scene: String,
    #[command(flatten)]
    duration: Duration,
    /// Break the tested side's step on purpose, to see that the comparison notices
    #[arg(long, value_name = "NAME")]
    inject_fault: Option<Fault>,
    #[command(flatten)]
    edits: SceneEdits,
    #[command(flatten)]
    backend: BackendFlags,
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    let balls = arguments.edits.balls.or(built_in::find(&arguments.scene).ok().map(|it| it.balls.min(COMPARED_BALLS)));
    let scene = arguments.edits.overrides.load(&arguments.scene, balls)?;
    let opened = arguments.backend.open(Backend::Gpu, scene.ball_count())?;
    let simulation = flags::start(&scene, &opened)?;
    let (backend, adapter) = (simulation.backend(), simulation.adapter().cloned());

    let (balls, dt, start) = (simulation.ball_count(), simulation.time_step(), (simulation.steps(), simulation.time()));
    let by_default = steps_to_compare(&scene, &simulation);
    let end = arguments.duration.end(&simulation)?;
    let steps_to = |time: f64| ((time - simulation.time_at(start.0)) / dt).round() as u64;
    let steps = end.map_or(by_default, |end| steps_to(end.time).min(end.step - start.0));
    let progress = Progress::of_steps(arguments.scene.clone(), start, steps);
    note_if_long(&OpenBackend::Reference, steps, balls);
    let found = compare(simulation, (steps, arguments.inject_fault), &mut |step| progress.reach(step))?;

    let mut text = format!(
        "{}: {balls} balls for {steps} steps, on {}\n",
        arguments.scene,
        backend_text(backend, adapter.as_ref())
    );
    let [table, sentence] = comparison_text(&found, backend);
    text += &format!("{table}{sentence}\n");

    let checks = found.checks.iter().map(|check| {
        json!({ "check": check.group, "name": check.name, "error": check.error, "limit": check.limit, "pass": check.passes() })
    });
    let json = json!({
        "agree": found.agrees(),
        "backend": backend.name(),
        "adapter": adapter.as_ref().map(adapter_json),
        "balls": balls,
        "steps": steps,
        "contacts_checked": found.contacts_checked,
        "balls_checked": found.balls_checked,
        "balls_skipped": found.balls_skipped,
        "checks": Vec::from_iter(checks),
    });
    let failure = (!found.agrees()).then(|| {
        let failed: Vec<_> =
            found.checks.iter().filter(|it| !it.passes()).map(|it| format!("{} {}", it.group, it.name)).collect();
        let reason = if only_skips_fail(&found) { "; too many balls just touch, where rounding decides" } else { "" };
        let cause = found.objection.unwrap_or_else(|| format!("over the limit: {}{reason}", failed.join(", ")));
        Error::new(ErrorKind::Simulation, format!("the comparison failed: {cause}"))
    });
    Ok(Report { text, json, failure })
}
