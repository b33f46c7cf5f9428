//! A browser's stand-in for `staged_file.rs`, and for the disk. A file that is written goes to the page, to be downloaded, and
//! only the files that the page has been given can be read.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, fmt::Display, sync::Arc};

use crate::{Error, ErrorKind, Result};

/// Takes a file's name and its bytes.
pub type Receiver = fn(&str, &[u8]);

thread_local! {
    static GIVEN: RefCell<HashMap<PathBuf, Arc<[u8]>>> = RefCell::default();
    static RECEIVER: Cell<Option<Receiver>> = const { Cell::new(None) };
}

pub fn set_receiver(receiver: Receiver) {
    RECEIVER.set(Some(receiver));
}

/// Makes a file readable, in place of any other of its name.
pub fn give(name: &Path, bytes: &[u8]) {
    GIVEN.with_borrow_mut(|given| given.insert(name.into(), bytes.into()));
}

/// A file and its length. A page has no folders, so only the name counts.
pub fn open(path: &Path) -> io::Result<(Box<dyn io::Read>, u64)> {
    let bytes = GIVEN.with_borrow(|given| given.get(Path::new(path.file_name()?)).cloned());
    let bytes = bytes.ok_or_else(|| {
        io::Error::other("a page reads only the files that you pick or drop on it; take them all at once")
    })?;
    Ok((Box::new(io::Cursor::new(bytes.clone())), bytes.len() as u64))
}

pub fn write_error(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Write, format!("cannot write {}: {cause}", path.display()))
}

pub struct StagedFile {
    path: PathBuf,
    bytes: Vec<u8>,
    receiver: Receiver,
}

impl StagedFile {
    pub fn create(path: &Path) -> Result<Self> {
        let receiver = RECEIVER.get().ok_or_else(|| write_error(path, "a browser has no files"))?;
        Ok(Self { path: path.into(), bytes: Vec::new(), receiver })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn hand_over(&self) -> PathBuf {
        self.path.clone()
    }

    pub fn mark_whole(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn insert_before(&mut self, ending: &str, text: &str) -> io::Result<()> {
        self.bytes.truncate(self.bytes.len() - ending.len());
        self.write_all([text, ending].concat().as_bytes())
    }

    pub fn salvage(&self) -> Option<PathBuf> {
        None
    }

    pub fn publish(&self) -> Result<()> {
        (self.receiver)(&self.path.file_name().unwrap_or_default().to_string_lossy(), &self.bytes);
        Ok(())
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.try_reserve(bytes.len())?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
