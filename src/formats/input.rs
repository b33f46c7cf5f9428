//! Reads a file of bounded size, and turns it into text.

use std::{borrow::Cow, fmt::Display, io::Read, path::Path};

use flate2::bufread::MultiGzDecoder;

use crate::{Error, ErrorKind, Result};

pub struct Input {
    source: String,
    file: Box<dyn Read>,
    length: u64,
    bytes: Vec<u8>,
}

pub fn error_at(source: &str, line: usize, cause: impl Display) -> Error {
    Error::input(format!("{source}, line {line}: {cause}"))
}

fn unreadable(source: &str, cause: std::io::Error) -> Error {
    let kind = if cause.kind() == std::io::ErrorKind::OutOfMemory { ErrorKind::Device } else { ErrorKind::Input };
    Error::new(kind, format!("{source}: cannot be read: {cause}"))
}

fn too_large(source: &str, limit: u64) -> Error {
    Error::input(format!("{source}: is larger than the limit of {} MiB", limit >> 20))
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        const BEGINNING: u64 = 64;
        let (source, mut bytes) = (path.display().to_string(), Vec::new());
        let (mut file, length) = super::staged_file::open(path).map_err(|cause| unreadable(&source, cause))?;
        (&mut file).take(BEGINNING).read_to_end(&mut bytes).map_err(|cause| unreadable(&source, cause))?;
        Ok(Self { source, file, length, bytes })
    }

    /// The file's first bytes, which are enough to tell its kind by.
    pub fn beginning(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads the whole file, unless it is over a limit in bytes.
    pub fn whole(mut self, limit: u64) -> Result<Vec<u8>> {
        let is_known_too_large = self.length > limit;
        if !is_known_too_large {
            (&mut self.file)
                .take(limit)
                .read_to_end(&mut self.bytes)
                .map_err(|cause| unreadable(&self.source, cause))?;
        }
        if is_known_too_large || self.bytes.len() as u64 > limit {
            return Err(too_large(&self.source, limit));
        }
        Ok(self.bytes)
    }
}

/// What a gzip file holds, up to a limit in bytes. Any other file stays as it is.
pub fn unzipped(bytes: Vec<u8>, source: &str, limit: u64) -> Result<Vec<u8>> {
    let (decoder, mut contents) = (MultiGzDecoder::new(&bytes[..]), Vec::new());
    if decoder.header().is_none() {
        drop(decoder);
        return Ok(bytes);
    }
    decoder.take(limit + 1).read_to_end(&mut contents).map_err(|cause| unreadable(source, cause))?;
    if contents.len() as u64 > limit { Err(too_large(source, limit)) } else { Ok(contents) }
}

/// UTF-8, or what a byte-order mark says.
pub fn text<'a>(bytes: &'a [u8], source: &str) -> Result<Cow<'a, str>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    match text.find(|letter| letter == '\0' || (has_errors && letter == char::REPLACEMENT_CHARACTER)) {
        Some(at) => Err(error_at(source, text[..at].split('\n').count(), "not UTF-8 text; save the file as UTF-8")),
        None => Ok(text),
    }
}
