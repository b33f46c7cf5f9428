//! Keeps work that is in no file from being lost: by a question before a command drops it, and by a spare copy against a crash.

use std::{path::Path, sync::Arc, time::Duration};

use trundle::{Result, internal::IS_BROWSER};
use web_time::Instant;

use super::{Command, ViewerState};
use crate::viewer::loading::{LoadRequest, Source};
use crate::viewer::{host::SpareCopy, workshop::draft::Draft};

/// Writing a moment of more balls than this after each stroke would be felt.
const MOST_COPIED: u64 = 20_000;

const SHORTEST_WAIT: Duration = Duration::from_secs(1);

pub enum Question {
    /// Whether to go on with a command that would drop some work.
    Discard(Command),
    Recover(SpareCopy),
}

#[derive(Default)]
pub struct Backup {
    copy: Option<SpareCopy>,
    /// What is in it: a draft, or else a run after so many changes.
    draft: Option<Arc<Draft>>,
    moment: Option<[u64; 2]>,
    written: Option<Instant>,
    /// Whether it holds all the unsaved work.
    pub is_whole: bool,
    /// An earlier window's, which is being opened. It stays until this window has a copy of its own.
    pub recovered: Option<SpareCopy>,
}

impl ViewerState {
    pub fn unsaved_draft(&self) -> Option<&Arc<Draft>> {
        self.workshop.as_ref().filter(|workshop| !workshop.is_saved()).map(|workshop| workshop.draft())
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.unsaved_draft().is_some() || self.run.is_arranged
    }

    /// Whether a command drops the scene, and not only its run.
    pub fn leaves_scene(&self, command: &Command) -> bool {
        match command {
            Command::Reload => !self.run.source.is_untitled(),
            _ => matches!(
                command,
                Command::Open(_) | Command::New { .. } | Command::Resize(_) | Command::Override(_) | Command::Quit
            ),
        }
    }

    pub(super) fn would_lose_work(&self, command: &Command) -> bool {
        let starts_again = match command {
            Command::Undo => self.workshop.as_ref().is_some_and(|it| it.can_undo()),
            Command::Redo => self.workshop.as_ref().is_some_and(|it| it.can_redo()),
            _ => matches!(command, Command::Restart | Command::Reload | Command::Build),
        };
        if self.leaves_scene(command) { self.has_unsaved_work() } else { starts_again && self.run.is_arranged }
    }

    /// Obeys with no question.
    pub fn insist(&mut self, command: Command) {
        let outcome = self.execute(command);
        self.report(outcome);
    }

    pub fn recover(&mut self, copy: SpareCopy) {
        match copy.read() {
            Ok(document) => {
                self.backup.recovered = Some(copy);
                self.load(Source::untitled(Draft::of(document, Path::new(""))), LoadRequest::Adopt { is_saved: false });
            }
            Err(error) => self.report(Err(error)),
        }
    }

    /// Brings the spare copy up to date. A failure is told once for each change.
    pub(super) fn back_up(&mut self) -> Result<()> {
        let draft = self.unsaved_draft().cloned();
        let can_copy_moment = self.run.balls() <= MOST_COPIED && self.run.failure.is_none();
        let moment =
            (draft.is_none() && self.run.is_arranged && can_copy_moment).then_some([self.runs, self.run.arrangements]);
        // A slider changes the draft in every frame.
        let is_soon = self.is_sliding && self.backup.written.is_some_and(|time| time.elapsed() < SHORTEST_WAIT);
        self.backup.is_whole &= moment.is_some() || !self.run.is_arranged;
        let is_same = draft.as_ref().map(Arc::as_ptr) == self.backup.draft.as_ref().map(Arc::as_ptr);
        if self.loading.is_some()
            || self.pointer.gesture().is_some()
            || is_soon
            || (is_same && moment == self.backup.moment)
        {
            return Ok(());
        }
        (self.backup.draft, self.backup.moment, self.backup.written) = (draft.clone(), moment, Some(Instant::now()));
        self.backup.is_whole = false;
        // A page forgets its files when it is reloaded, so there the moment stands in for a draft that imports one.
        let draft = draft.filter(|draft| !(IS_BROWSER && draft.has_imports()));
        let is_whole = if draft.is_some() { !self.run.is_arranged } else { moment.is_some() };
        let text = match draft {
            Some(draft) => draft.to_toml(None),
            None if self.has_unsaved_work() && can_copy_moment => self.run.simulation.to_scene_text()?,
            None if self.has_unsaved_work() => return Ok(()),
            None => {
                self.discard_backup();
                return Ok(());
            }
        };
        let copy = self.backup.copy.take().map_or_else(SpareCopy::new, Ok)?;
        self.backup.copy.insert(copy).write(&text)?;
        self.backup.is_whole = is_whole;
        self.backup.recovered.take().into_iter().for_each(SpareCopy::discard);
        Ok(())
    }

    pub(super) fn discard_backup(&mut self) {
        self.backup.copy.take().into_iter().for_each(SpareCopy::discard);
    }
}
