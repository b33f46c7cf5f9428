//! Keeps work that is in no file from being lost: by a question before a command drops it, and by a spare copy against a crash.

use std::{path::Path, sync::Arc, time::Duration};

use trundle::{Result, internal::IS_BROWSER, internal::Node};
use web_time::Instant;

use super::{Command, ViewerState};
use crate::viewer::loading::{LoadRequest, Source};
use crate::viewer::{
    host::SpareCopy,
    workshop::draft::Draft,
    workshop::keys::{Keys, table},
};

/// Writing a moment of more balls than this after each stroke would be felt.
const MOST_COPIED: u64 = 20_000;

/// A slider changes the draft in every frame, so the copy waits until it has been still for this long.
const SETTLING: Duration = Duration::from_millis(500);
/// In the copy of a moment, this key holds the text of what had been built.
const BUILT: &str = "built";

pub enum Question {
    /// Whether to go on with a command that would drop some work.
    Discard(Command),
    Recover(SpareCopy),
}

#[derive(Default)]
pub struct Backup {
    copy: Option<SpareCopy>,
    /// What is in it: a draft, a run after so many changes, or both.
    draft: Option<Arc<Draft>>,
    moment: Option<[u64; 2]>,
    /// When a slider last changed the draft, if the copy has yet to follow.
    pub slid: Option<Instant>,
    /// Whether it holds all the unsaved work.
    pub is_whole: bool,
    /// An earlier window's, which is being opened. It stays until this window has a copy of its own.
    pub recovered: Option<SpareCopy>,
    /// What had been built before the moment in that copy.
    pub recovered_draft: Option<Draft>,
}

impl Backup {
    /// How soon it wants a frame, in which to write.
    pub fn wait(&self) -> Option<Duration> {
        self.slid.map(|time| SETTLING.saturating_sub(time.elapsed()))
    }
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

    pub fn recover(&mut self, copy: SpareCopy) -> Result<()> {
        let mut document = copy.read()?;
        let built = document.take(BUILT).and_then(|text| Some(Node::parse(text.text("")?, "the unsaved work")));
        self.backup.recovered_draft = built.transpose()?.map(|built| Draft::of(built, Path::new("")));
        self.note = self.backup.recovered_draft.as_ref().map(|_| "Undo goes back to the scene as you built it.".into());
        self.backup.recovered = Some(copy);
        self.load(Source::untitled(Draft::of(document, Path::new(""))), LoadRequest::Adopt { is_saved: false });
        Ok(())
    }

    /// Brings the spare copy up to date. A failure is told once for each change.
    pub(super) fn back_up(&mut self) -> Result<()> {
        let draft = self.unsaved_draft().cloned();
        let can_copy_moment = self.run.balls() <= MOST_COPIED && self.run.failure.is_none();
        let moment = (self.run.is_arranged && can_copy_moment).then_some([self.runs, self.run.arrangements]);
        self.backup.slid.take_if(|time| time.elapsed() >= SETTLING);
        self.backup.is_whole &= self.backup.slid.is_none() && (moment.is_some() || !self.run.is_arranged);
        let is_same = draft.as_ref().map(Arc::as_ptr) == self.backup.draft.as_ref().map(Arc::as_ptr);
        if self.loading.is_some()
            || self.pointer.gesture().is_some()
            || self.backup.slid.is_some()
            || (is_same && moment == self.backup.moment)
        {
            return Ok(());
        }
        (self.backup.draft, self.backup.moment, self.backup.is_whole) = (draft.clone(), moment, false);
        if !self.has_unsaved_work() {
            self.discard_backup();
            return Ok(());
        }
        // A page forgets its files when it is reloaded, so there the moment stands in for a draft that imports one.
        let has_all_built = draft.as_ref().is_none_or(|draft| !(IS_BROWSER && draft.has_imports()));
        let built = draft.filter(|_| has_all_built).map(|draft| draft.to_toml(None));
        if moment.is_some() || (built.is_none() && can_copy_moment) {
            let head = built.as_ref().map(|built| table().and(BUILT, &**built).to_tidy()).unwrap_or_default();
            let text = head + &self.run.simulation.to_scene_text()?;
            // Where there is no room for both, what was built comes first.
            let outcome = self.write_backup(&text).map(|()| self.backup.is_whole = has_all_built);
            if outcome.is_ok() || built.is_none() {
                return outcome;
            }
        }
        let Some(built) = built else { return Ok(()) };
        self.write_backup(&built).map(|()| self.backup.is_whole = !self.run.is_arranged)
    }

    fn write_backup(&mut self, text: &str) -> Result<()> {
        let copy = self.backup.copy.take().map_or_else(SpareCopy::new, Ok)?;
        self.backup.copy.insert(copy).write(text)?;
        self.backup.recovered.take().into_iter().for_each(SpareCopy::discard);
        Ok(())
    }

    pub(super) fn discard_backup(&mut self) {
        self.backup.copy.take().into_iter().for_each(SpareCopy::discard);
    }
}
