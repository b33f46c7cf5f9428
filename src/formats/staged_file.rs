//! A file that takes its name only once it is whole, so that a failed write damages nothing.

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

pub struct StagedFile {
    path: PathBuf,
    staging: NamedTempFile,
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
        Ok(Self { path, staging })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For another program to write to.
    pub fn staging_path(&self) -> &Path {
        self.staging.path()
    }

    pub fn finish(self) -> Result<()> {
        self.staging.as_file().sync_all().map_err(|cause| write_error(&self.path, cause))?;
        self.staging.persist(&self.path).map(drop).map_err(|cause| write_error(&self.path, cause.error))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.staging.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.staging.as_file().flush()
    }
}
