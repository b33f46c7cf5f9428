//! A CSV file in the making.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::earlier_frames;
use crate::formats::staged_file::{StagedFile, write_error};
use crate::{Error, Result};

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

    pub fn write(&mut self, row: impl FnOnce(&mut csv::Writer<StagedFile>) -> csv::Result<()>) -> Result<()> {
        row(&mut self.writer).map_err(|cause| write_error(&self.path, cause))
    }

    /// Writes the header, and then the rows of the old file whose time lies `before` a checkpoint's. Returns their times.
    pub(super) fn begin(&mut self, header: &[String], before: f64) -> Result<Vec<f64>> {
        self.write(|writer| writer.write_record(header))?;
        let times = earlier_frames::copy_rows(&self.path, header, before, &mut self.writer)?;
        self.end_frame().map(|()| times)
    }

    pub(super) fn end_frame(&mut self) -> Result<()> {
        self.writer
            .flush()
            .and_then(|()| self.writer.get_ref().mark_whole())
            .map_err(|cause| write_error(&self.path, cause))
    }

    pub fn staged(&self) -> &StagedFile {
        self.writer.get_ref()
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_frame().and_then(|()| self.staged().publish())
    }
}

/// An apostrophe keeps a spreadsheet from running a name as a formula. A name that begins with
/// one gets another, so that a reader can always take one off.
pub fn as_text(name: &str) -> Cow<'_, str> {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) { format!("'{name}").into() } else { name.into() }
}
