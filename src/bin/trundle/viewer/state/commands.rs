//! What the user can ask of the viewer.

use std::path::PathBuf;

use trundle::{Backend, ColorMode, Result, Scene};

use crate::viewer::trials::TrialKind;

pub enum Command {
    /// A file, or a built-in scene by its name.
    Open(PathBuf),
    Resize(usize),
    /// Starts again, with the sliders as they are.
    Restart,
    /// Starts again, as the scene is written.
    Reload,
    /// Starts again, with these `--set` flags in place of any others.
    Override(Vec<String>),
    /// One step of the solver, or a frame's worth.
    Step,
    Frame,
    /// To the moment of the timeline that is nearest to a time, or to the one before the present.
    Rewind(f64),
    Back,
    /// Another setting for the balls as they are.
    Set(Box<Result<Scene>>),
    UseBackend(Backend),
    Color(ColorMode, bool),
    /// Saves a scene, a checkpoint or the plots, or begins a film, by the path's extension.
    Save(PathBuf),
    /// Saves the workshop's scene, as it begins.
    SaveBuilt(PathBuf),
    /// An empty side view or table, in the workshop.
    New {
        is_table: bool,
    },
    /// Goes into the workshop, and so to the beginning.
    Build,
    /// Makes the present moment the scene's beginning.
    StartHere {
        builds: bool,
    },
    Undo,
    Redo,
    Act(Action),
    Share,
    Try(TrialKind),
    Quit,
}

/// What the workshop does to its selection.
pub enum Action {
    Delete,
    Duplicate,
    Join,
    SelectAll,
    /// By so many cells of the grid.
    Nudge(glam::DVec2),
    Paste(String),
}
