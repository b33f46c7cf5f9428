//! A file that takes its name only once it is whole, so that a failed write damages nothing.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, ErrorKind, Result};

/// Every staged file of the process, for [`salvage_all`].
static OPEN: Mutex<Vec<Weak<Mutex<Staging>>>> = Mutex::new(Vec::new());

pub struct StagedFile {
    path: PathBuf,
    staging: Arc<Mutex<Staging>>,
}

struct Staging {
    path: PathBuf,
    file: File,
    /// Its hidden name, until it has a lasting one.
    hidden: Option<PathBuf>,
    /// The length up to which it makes sense by itself.
    whole_until: u64,
    /// A file that has been salvaged takes no more writes, or a buffer in front of it would add its rest when dropped.
    is_closed: bool,
}

/// A file to read, and its length if that is known.
pub fn open(path: &Path) -> io::Result<(Box<dyn io::Read>, u64)> {
    let file = File::open(path)?;
    let length = file.metadata().map_or(0, |it| it.len());
    Ok((Box::new(file), length))
}

pub fn write_error(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Write, format!("cannot write {}: {cause}", path.display()))
}

/// A hidden file beside `path`. Its name follows from that path, so the next run clears away what a killed one
/// has left. A lock tells such a leftover from the file of a process that is still writing.
fn create_hidden(path: &Path) -> io::Result<(PathBuf, File)> {
    let digest = xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes());
    for number in 0..1000 {
        let hidden = path.with_file_name(format!(".trundle-{digest:016x}-{number}"));
        if File::open(&hidden).is_ok_and(|old| !matches!(old.try_lock(), Err(TryLockError::WouldBlock))) {
            _ = fs::remove_file(&hidden);
        }
        match File::create_new(&hidden) {
            Ok(file) => {
                // Some file systems have no locks, and must do without.
                _ = file.try_lock();
                return Ok((hidden, file));
            }
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(cause),
        }
    }
    Err(io::Error::other("too many processes are writing it"))
}

impl StagedFile {
    pub fn create(given: &Path) -> Result<Self> {
        // Through a link, so that the link stays one.
        let path = given.canonicalize().unwrap_or(given.into());
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|it| !it.is_file() || it.permissions().readonly()) {
            return Err(write_error(given, "it exists, and is read-only or not a plain file"));
        }
        let (hidden, file) = create_hidden(&path).map_err(|cause| write_error(given, cause))?;
        let staging = Staging { path: path.clone(), file, hidden: Some(hidden), whole_until: 0, is_closed: false };
        if let Some(existing) = existing {
            staging.file.set_permissions(existing.permissions()).map_err(|cause| write_error(given, cause))?;
        }
        let (staging, mut open) = (Arc::new(Mutex::new(staging)), OPEN.lock().unwrap_or_else(PoisonError::into_inner));
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(&staging));
        Ok(Self { path, staging })
    }

    fn staging(&self) -> MutexGuard<'_, Staging> {
        self.staging.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path at which another program is to write the file. On Windows this gives up our lock, which would bar it.
    pub fn hand_over(&self) -> PathBuf {
        let staging = self.staging();
        if cfg!(windows) {
            _ = staging.file.unlock();
        }
        staging.hidden.clone().unwrap_or_default()
    }

    /// Notes that all that has been written so far is worth keeping, whatever follows.
    pub fn mark_whole(&self) -> io::Result<()> {
        let mut staging = self.staging();
        staging.whole_until = staging.file.metadata()?.len();
        Ok(())
    }

    /// Puts some text in front of the `ending` that the file has, and leaves the file whole whether or not that works.
    pub fn insert_before(&mut self, ending: &str, text: &str) -> io::Result<()> {
        let at = self.staging().file.seek(SeekFrom::End(-(ending.len() as i64)))?;
        let written = self.write_all([text, ending].concat().as_bytes());
        if written.is_err() {
            // These bytes had their room already, so a full disk takes them too.
            self.staging().file.seek(SeekFrom::Start(at))?;
            return self.write_all(ending.as_bytes()).and(written);
        }
        self.mark_whole()
    }

    /// Keeps what was whole after a failed write, under a spare name if an old file has its own. Returns the name.
    pub fn salvage(&self) -> Option<PathBuf> {
        self.staging().salvage()
    }

    /// Puts all that has been written on the disk, and gives the file its name. More can be added afterwards.
    /// If the name cannot be taken, as when a spreadsheet on Windows has the old file open, it keeps another.
    pub fn publish(&self) -> Result<()> {
        let mut staging = self.staging();
        staging.file.sync_all().map_err(|cause| write_error(&self.path, cause))?;
        staging.rename(&self.path).map_err(|cause| match staging.take_spare_name("new") {
            Some(spare) => write_error(&self.path, format!("{cause}; it is kept as {}", spare.display())),
            None => write_error(&self.path, cause),
        })
    }
}

impl Staging {
    fn rename(&mut self, name: &Path) -> io::Result<()> {
        self.hidden.as_ref().map_or(Ok(()), |hidden| fs::rename(hidden, name))?;
        self.hidden = None;
        _ = self.file.unlock();
        Ok(())
    }

    /// Renames the file to something like `out.new1.csv`, and closes it.
    fn take_spare_name(&mut self, kind: &str) -> Option<PathBuf> {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy();
        let mut names = (1..1000).map(|number| self.path.with_extension(format!("{kind}{number}.{extension}")));
        let name = names.find(|name| name.symlink_metadata().is_err())?;
        self.rename(&name).ok()?;
        (self.path, self.is_closed) = (name.clone(), true);
        Some(name)
    }

    fn salvage(&mut self) -> Option<PathBuf> {
        self.file.set_len(Some(self.whole_until).filter(|&length| length > 0)?).ok()?;
        self.is_closed = true;
        let path = self.path.clone();
        if self.hidden.is_some() && path.symlink_metadata().is_ok() {
            return self.take_spare_name("partial");
        }
        self.rename(&path).ok().map(|()| path)
    }

    fn discard(&mut self) {
        _ = self.hidden.take().map(fs::remove_file);
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.discard();
    }
}

/// Keeps the whole frames of all files and clears away the rest, for a process that must end at once.
pub fn salvage_all() {
    // It may have been stopped while it held one of these locks, so it waits for none.
    for staging in OPEN.try_lock().iter().flat_map(|open| open.iter()).filter_map(Weak::upgrade) {
        if let Ok(mut staging) = staging.try_lock() {
            staging.salvage();
            staging.discard();
        }
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut staging = self.staging();
        if staging.is_closed { Err(io::ErrorKind::BrokenPipe.into()) } else { staging.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.staging().file.flush()
    }
}
