//! `trundle run`

use trundle::{Backend, Result};

use super::flags::{self, BackendFlags, Duration, End, SceneEdits};
use super::outputs::{Files, Outputs};
use super::progress::{Progress, catch_interrupts, keep_work};
use super::{report::Report, summary::summarise};
use crate::bad_input;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene's name, a .toml file, or a checkpoint
    pub scene: String,
    #[command(flatten)]
    pub duration: Duration,
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub edits: SceneEdits,
    #[command(flatten)]
    pub backend: BackendFlags,
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    let scene = arguments.edits.overrides.load(&arguments.scene, arguments.edits.balls)?;
    if !arguments.duration.is_given() {
        return Err(bad_input("say how long to run, with --time T or --steps N"));
    }
    // This comes before any file is begun, so that none is left behind.
    catch_interrupts();
    if arguments.files.outlast_interrupts() {
        keep_work();
    }
    // The files are made before the run, so that a path that cannot be written wastes none of it.
    let mut outputs = Outputs::create(&arguments.files, &scene)?;

    let opened = arguments.backend.open(Backend::Auto, scene.expected_balls())?;
    let mut simulation = flags::start(&scene, &opened)?;
    let end = arguments.duration.end(&simulation)?.unwrap_or(End::at_step(0));
    let mut progress = Progress::new(arguments.scene.clone(), &simulation, &opened, end);
    let ran = outputs.follow(&mut simulation, &mut progress);
    let (snapshot, failure) = outputs.finish(&mut simulation, ran)?;
    Ok(Report { failure, ..summarise(&simulation, &snapshot, &progress).report })
}
