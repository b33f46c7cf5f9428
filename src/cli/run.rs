//! `trundle run`

use super::{
    flags::{self, BackendFlags, Duration, SceneEdits},
    outputs::{Files, Outputs},
    progress::Progress,
    report::{Report, summarise, tell},
};
use crate::{Backend, Error, ErrorKind, Result};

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
        return Err(Error::input("say how long to run, with --time T or --steps N"));
    }
    // Before any file is begun, so that none is left behind.
    super::progress::catch_interrupts();
    // Before the run, so that a path that cannot be written wastes none of it.
    let mut outputs = Outputs::create(&arguments.files, &scene)?;

    let engine = arguments.backend.open(Backend::Auto, scene.expected_balls())?;
    let mut simulation = flags::start(&scene, &engine)?;
    let end = arguments.duration.end(&simulation.model, simulation.time())?.unwrap_or_default();
    let mut progress = Progress::new(arguments.scene.clone(), &simulation, &engine, end);
    let ran = outputs.follow(&mut simulation, &mut progress, end);
    // What there is so far is worth keeping when the run fails or is stopped, but not over
    // an old file when the disk has failed or the request was wrong.
    match &ran {
        Err(error) if error.kind() == ErrorKind::Write => {
            return Err(Error::new(ErrorKind::Write, format!("{error}{}", outputs.salvage_frames())));
        }
        Err(error) if error.kind() == ErrorKind::Input => {}
        _ => outputs.finish_frames()?,
    }
    let is_interrupted = ran.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted);
    if let Some(path) = arguments.files.checkpoint.as_ref().filter(|_| ran.is_ok() || is_interrupted) {
        simulation.cancel()?;
        simulation.save(path)?;
        if is_interrupted {
            tell(format!(
                "note: {} holds the run at {} s; give it as the scene to go on",
                path.display(),
                simulation.time()
            ));
        }
    }
    ran?;
    let snapshot = simulation.snapshot()?;
    outputs.finish(&snapshot)?;
    Ok(summarise(&simulation, &snapshot, &progress).report)
}
