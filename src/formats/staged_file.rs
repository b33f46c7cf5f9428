//! A file that takes its name only once it is whole, so that a failed write damages nothing.

use std::{
    cell::Cell,
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

pub struct StagedFile {
    path: PathBuf,
    staging: NamedTempFile,
    /// The length up to which it makes sense by itself.
    whole_until: Cell<u64>,
    /// Once it is salvaged. A buffer in front of it would otherwise add its rest when it is dropped.
    is_closed: Cell<bool>,
}

pub fn write_error(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Write, format!("cannot write {}: {cause}", path.display()))
}

impl StagedFile {
    pub fn create(given: &Path) -> Result<Self> {
        // Through a link, so that the link stays one.
        let path = given.canonicalize().unwrap_or(given.into());
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|it| !it.is_file() || it.permissions().readonly()) {
            return Err(write_error(given, "it exists, and is read-only or not a plain file"));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Opened here so that it gets a new file's usual permissions, not a temporary file's.
        let staging = tempfile::Builder::new()
            .prefix(".trundle-")
            .make_in(folder, |path| std::fs::File::create_new(path))
            .map_err(|cause| write_error(given, cause))?;
        if let Some(existing) = existing {
            staging.as_file().set_permissions(existing.permissions()).map_err(|cause| write_error(given, cause))?;
        }
        Ok(Self { path, staging, whole_until: Cell::new(0), is_closed: Cell::new(false) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For another program to write to.
    pub fn staging_path(&self) -> &Path {
        self.staging.path()
    }

    /// Notes that all that has been written so far is worth keeping, whatever follows.
    pub fn mark_whole(&self) -> io::Result<()> {
        self.staging.as_file().metadata().map(|it| self.whole_until.set(it.len()))
    }

    /// After a failed write: keeps what was whole under its name, or another if a file has that. Returns the name.
    pub fn salvage(&self) -> Option<PathBuf> {
        let length = Some(self.whole_until.get()).filter(|&length| length > 0)?;
        self.staging.as_file().set_len(length).ok()?;
        self.is_closed.set(true);
        let extension = self.path.extension().unwrap_or_default().to_string_lossy();
        let others = (1..1000).map(|number| self.path.with_extension(format!("partial{number}.{extension}")));
        let mut names = [self.path.clone()].into_iter().chain(others);
        let name = names.find(|name| name.symlink_metadata().is_err())?;
        std::fs::rename(self.staging.path(), &name).ok().map(|()| name)
    }

    pub fn finish(self) -> Result<()> {
        self.staging.as_file().sync_all().map_err(|cause| write_error(&self.path, cause))?;
        self.staging.persist(&self.path).map(drop).map_err(|cause| write_error(&self.path, cause.error))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_closed.get() { Err(io::ErrorKind::BrokenPipe.into()) } else { self.staging.as_file().write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.staging.as_file().flush()
    }
}
