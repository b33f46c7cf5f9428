//! `trundle view`, and `trundle` by itself.

use serde_json::json;
use trundle::Result;

use super::flags::{self, BackendFlags, ColorFlags, Duration, SceneEdits};
use super::report::{Report, tell};
use super::run;
use crate::viewer::{DEFAULT_SCENE, Plan, Source, host::Display};

/// The balls and seconds that are run when there is no display: a few seconds' work for the slowest backend.
const HEADLESS: (usize, f64) = (5000, 3.0);

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene's name, a .toml file, or a checkpoint
    #[arg(default_value = DEFAULT_SCENE)]
    scene: String,
    /// Start paused
    #[arg(long)]
    paused: bool,
    /// Keep no moments to go back to, which saves up to 1 GiB of memory
    #[arg(long)]
    no_timeline: bool,
    #[command(flatten)]
    colors: ColorFlags,
    #[command(flatten)]
    edits: SceneEdits,
    #[command(flatten)]
    backend: BackendFlags,
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    // A bad scene is reported as that, display or no display.
    arguments.edits.overrides.load(&arguments.scene, arguments.edits.balls)?;
    arguments.colors.coloring()?;
    show(arguments, Display::open()?)
}

pub fn by_default(edits: SceneEdits, backend: BackendFlags) -> Result<Report> {
    let scene = DEFAULT_SCENE.into();
    match Display::open() {
        Ok(display) => show(
            &Arguments { scene, paused: false, no_timeline: false, colors: ColorFlags::default(), edits, backend },
            display,
        ),
        Err(error) => {
            let (balls, time) = (edits.balls.unwrap_or(HEADLESS.0), HEADLESS.1);
            tell(format!("{error}\nRunning `{scene}` with {balls} balls for {time} s with no window instead."));
            let (duration, edits) =
                (Duration { time: Some(time), steps: None }, SceneEdits { balls: Some(balls), ..edits });
            run::execute(&run::Arguments { scene, duration, files: Default::default(), edits, backend })
        }
    }
}

fn show(arguments: &Arguments, display: Display) -> Result<Report> {
    arguments.backend.start_threads()?;
    let edits = &arguments.edits;
    let plan = Plan {
        source: Source {
            name: (&arguments.scene).into(),
            balls: edits.balls,
            overrides: edits.overrides.assignments.clone(),
            setting: None,
            draft: None,
        },
        may_shrink: arguments.scene == DEFAULT_SCENE,
        backend: arguments.backend.backend.unwrap_or_default(),
        adapter: arguments.backend.choice(),
        paused: arguments.paused,
        has_timeline: !arguments.no_timeline,
        coloring: arguments.colors.coloring()?,
        tell: |line| tell(line),
    };
    let outcome = display.show(plan, flags::note_if_software)?;
    Ok(Report::new(String::new(), json!({ "time": outcome.time, "mean_frame": outcome.mean_frame })))
}
