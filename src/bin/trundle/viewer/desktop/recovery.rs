//! A copy of unsaved work in the user's own folder, for the next start to find after a crash.

use std::fs::{self, File};
use std::{io::Write, path::PathBuf, time::SystemTime};

use trundle::Result;
use trundle::internal::{StagedFile, write_error};

use crate::bad_input;

/// A window holds a lock beside its copy for as long as it lives, so a copy that is not locked has been left behind.
pub struct SpareCopy {
    path: PathBuf,
    lock: File,
}

fn folder() -> Result<PathBuf> {
    Ok(dirs::data_local_dir().ok_or_else(|| bad_input("there is no home folder"))?.join("trundle"))
}

impl SpareCopy {
    pub fn new() -> Result<Self> {
        let (folder, now) = (folder()?, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let path = folder.join(format!("unsaved-{}-{}.toml", now.as_millis(), std::process::id()));
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(path.with_extension("lock")));
        let lock = lock.map_err(|cause| write_error(&path, cause))?;
        // Some file systems have no locks, and must do without.
        _ = lock.try_lock();
        Ok(Self { path, lock })
    }

    /// The newest that a window has left behind.
    pub fn left_behind() -> Option<Self> {
        let files = fs::read_dir(folder().ok()?).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
        let is_copy = |path: &PathBuf| {
            path.file_name()
                .and_then(|it| it.to_str())
                .is_some_and(|it| it.starts_with("unsaved-") && it.ends_with(".toml"))
        };
        let mut copies = Vec::from_iter(files.filter(is_copy));
        copies.sort();
        copies.into_iter().rev().find_map(|path| {
            let lock = File::options().create(true).append(true).open(path.with_extension("lock")).ok()?;
            (!matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(Self { path, lock })
        })
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let mut file = StagedFile::create(&self.path)?;
        file.write_all(text.as_bytes()).map_err(|cause| write_error(&self.path, cause))?;
        file.publish()
    }

    pub fn read(&self) -> Result<trundle::internal::Node> {
        trundle::Scene::document_in(&self.path)
    }

    pub fn discard(self) {
        _ = fs::remove_file(&self.path);
        drop(self.lock);
        _ = fs::remove_file(self.path.with_extension("lock"));
    }
}
