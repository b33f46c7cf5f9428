//! What the viewer asks of the browser, besides a canvas.

use std::path::{Path, PathBuf};

use trundle::internal::Node;
use trundle::{Error, ErrorKind, Result};

use super::page;
use crate::viewer::Work;

/// The file that is picked arrives later, as an event.
pub fn browse(_: &Path, _: bool) -> Option<PathBuf> {
    page::pickFiles();
    None
}

pub fn about() -> String {
    page::about()
}

/// Unsaved work in the browser's own storage, under a key that this tab holds a lock on.
pub struct SpareCopy(String);

impl SpareCopy {
    pub fn new() -> Result<Self> {
        Ok(Self(page::newCopyKey()))
    }

    pub fn left_behind() -> Option<Self> {
        page::leftBehindKey().map(Self)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let cause = "the browser has no room to keep this work through a reload; save it";
        page::writeCopy(&self.0, text).then_some(()).ok_or_else(|| Error::new(ErrorKind::Write, cause))
    }

    pub fn read(&self) -> Result<Node> {
        Node::parse(&page::readCopy(&self.0).unwrap_or_default(), "the unsaved work")
    }

    pub fn discard(self) {
        page::discardCopy(&self.0);
    }
}

/// A page has one thread, so a job runs after the frame that began it, and draws further frames from inside itself.
pub struct Job;

impl Job {
    pub fn begin(work: Work, _may_thread: bool) -> Self {
        super::JOB.set(Some(work));
        Self
    }
}
