//! Reads a file of bounded size, and turns it into text.

use std::{borrow::Cow, fmt::Display, fs::File, io::Read, path::Path};

use crate::{Error, Result};

pub struct Input {
    source: String,
    file: File,
    bytes: Vec<u8>,
}

pub fn error_at(source: &str, line: usize, cause: impl Display) -> Error {
    Error::input(format!("{source}, line {line}: {cause}"))
}

fn unreadable(source: &str, cause: std::io::Error) -> Error {
    Error::input(format!("{source}: cannot be read: {cause}"))
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        const BEGINNING: u64 = 64;
        let (source, mut bytes) = (path.display().to_string(), Vec::new());
        let file = File::open(path).map_err(|cause| unreadable(&source, cause))?;
        (&file).take(BEGINNING).read_to_end(&mut bytes).map_err(|cause| unreadable(&source, cause))?;
        Ok(Self { source, file, bytes })
    }

    /// Enough to tell its kind by.
    pub fn beginning(&self) -> &[u8] {
        &self.bytes
    }

    /// All of it, unless that is over a limit in bytes.
    pub fn whole(mut self, limit: u64) -> Result<Vec<u8>> {
        let is_known_too_large = self.file.metadata().is_ok_and(|it| it.len() > limit);
        if !is_known_too_large {
            (&self.file).take(limit).read_to_end(&mut self.bytes).map_err(|cause| unreadable(&self.source, cause))?;
        }
        if is_known_too_large || self.bytes.len() as u64 > limit {
            return Err(Error::input(format!("{}: is larger than the limit of {} MiB", self.source, limit >> 20)));
        }
        Ok(self.bytes)
    }
}

/// UTF-8, or what a byte-order mark says.
pub fn text<'a>(bytes: &'a [u8], source: &str) -> Result<Cow<'a, str>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    match text.find(|letter| letter == '\0' || (has_errors && letter == char::REPLACEMENT_CHARACTER)) {
        Some(at) => Err(error_at(source, text[..at].split('\n').count(), "not UTF-8 text; save the file as UTF-8")),
        None => Ok(text),
    }
}
