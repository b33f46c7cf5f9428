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

    /// Writes the header, and then the rows of the old file whose time lies `before` a checkpoint's.
    pub(super) fn begin(&mut self, header: &[String], before: f64) -> Result<()> {
        self.write(|writer| writer.write_record(header))?;
        let Some(mut old) = csv::Reader::from_path(&self.path).ok().filter(|_| before > 0.0) else { return Ok(()) };
        let has_same_columns = old.headers().is_ok_and(|old| old.iter().eq(header));
        let is_earlier = |row: &csv::StringRecord| {
            row.get(0).and_then(|time| time.parse().ok()).is_some_and(|time: f64| time < before)
        };
        for row in old.into_records().map_while(std::result::Result::ok).take_while(is_earlier) {
            if !has_same_columns {
                let cause = "it has rows from before the checkpoint, but other columns; give another name";
                return Err(Error::input(format!("{}: {cause}", self.path.display())));
            }
            self.write(|writer| writer.write_record(&row))?;
        }
        Ok(())
    }

    pub(super) fn end_frame(&mut self) -> Result<()> {
        self.writer
            .flush()
            .and_then(|()| self.writer.get_ref().mark_whole())
            .map_err(|cause| write_error(&self.path, cause))
    }

    pub(super) fn salvage(&self) -> Option<PathBuf> {
        self.writer.get_ref().salvage()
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
