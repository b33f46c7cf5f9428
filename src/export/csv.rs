//! A CSV file in the making.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use crate::{
    Error, Result,
    formats::staged_file::{StagedFile, write_error},
};

pub struct CsvFile {
    path: PathBuf,
    writer: csv::Writer<StagedFile>,
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl CsvFile {
    pub fn create(path: &Path) -> Result<Self> {
        if extension(path) != "csv" {
            return Err(Error::input(format!("{}: this file is CSV, so its extension must be .csv", path.display())));
        }
        Ok(Self {
            path: path.into(),
            writer: csv::WriterBuilder::new().has_headers(false).from_writer(StagedFile::create(path)?),
        })
    }

    pub(super) fn write(&mut self, row: impl FnOnce(&mut csv::Writer<StagedFile>) -> csv::Result<()>) -> Result<()> {
        row(&mut self.writer).map_err(|cause| write_error(&self.path, cause))
    }

    pub fn finish(self) -> Result<()> {
        self.writer.into_inner().map_err(|cause| write_error(&self.path, cause.error()))?.finish()
    }
}

/// An apostrophe keeps a spreadsheet from running a name as a formula. A name that begins with
/// one gets another, so that a reader can always take one off.
pub fn as_text(name: &str) -> Cow<'_, str> {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) { format!("'{name}").into() } else { name.into() }
}
