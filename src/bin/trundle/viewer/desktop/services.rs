//! What the viewer asks of the desktop, besides a window.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use trundle::Result;

use crate::bad_input;
use crate::viewer::{Work, state::ViewerState};

/// Lets the user pick a file to open, or one to save, starting from a path. It does not say whether it was cancelled or could not open.
pub fn browse(from: &Path, is_to_save: bool) -> Option<PathBuf> {
    let from = std::path::absolute(Path::new(".").join(from)).unwrap_or_default();
    let dialog = rfd::FileDialog::new().set_directory(from.ancestors().find(|folder| folder.is_dir()).unwrap_or(&from));
    match is_to_save {
        true => dialog.set_file_name(from.file_name().unwrap_or_default().to_string_lossy()).save_file(),
        false => dialog.add_filter("Scenes and checkpoints", &["toml", "trundle"]).pick_file(),
    }
}

pub fn share(_: &mut ViewerState) -> Result<()> {
    Err(bad_input("only the viewer in a browser makes links; save the scene, and send its file"))
}

/// The machine, for a report.
pub fn about() -> String {
    format!("{} on {}", std::env::consts::OS, std::env::consts::ARCH)
}

pub struct Job(Option<JoinHandle<()>>);

impl Job {
    /// Unless it `may_thread`, the window waits for it.
    pub fn begin(work: Work, may_thread: bool) -> Self {
        if may_thread {
            return Self(Some(std::thread::spawn(|| work(&|| ()))));
        }
        work(&|| ());
        Self(None)
    }
}

/// A thread must not be inside the driver when the process ends.
impl Drop for Job {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}
