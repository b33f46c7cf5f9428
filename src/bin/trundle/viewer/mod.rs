//! The viewer. All that differs between a window and a page is in its `host`: `desktop/` or `browser/`.

mod backlog;
mod drawn_walls;
mod gestures;
#[cfg_attr(not(target_family = "wasm"), path = "desktop/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "browser/mod.rs")]
pub mod host;
mod instruments;
mod loading;
mod pacing;
mod probe;
mod quantities;
mod recording;
mod records;
mod reference_run;
mod run;
mod screen;
mod selection;
mod show;
mod state;
mod stopwatch;
mod timeline;
mod tools;
mod trials;
mod ui;
mod view;
mod workshop;

pub use loading::Source;
use trundle::internal::AdapterChoice;
use trundle::{Backend, Coloring};

pub const DEFAULT_SCENE: &str = "avalanche";

/// What to show, and how.
pub struct Plan {
    pub source: Source,
    /// Whether to use fewer balls on a machine that cannot keep them all lively.
    pub may_shrink: bool,
    pub backend: Backend,
    pub adapter: AdapterChoice,
    pub paused: bool,
    pub has_timeline: bool,
    pub coloring: Coloring,
    /// Hears each notice that the window shows.
    pub tell: fn(&str),
}

/// Long work for the host to run beside the frames. It is given something to call now and then, in which a page draws.
type Work = Box<dyn FnOnce(&dyn Fn()) + Send>;
