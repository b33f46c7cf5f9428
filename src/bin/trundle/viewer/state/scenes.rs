//! Changing the scene on show, also when its file changes.

use trundle::{Backend, Coloring, Result};

use super::{Command, ViewerState};
use crate::viewer::loading::{LoadRequest, Loaded, Loading, Machine, Source};
use crate::viewer::{run::Run, view::View, workshop::Workshop};

impl ViewerState {
    /// Loads one scene at a time, since each may take much memory. Of those that wait, only the last is kept.
    pub(super) fn load(&mut self, source: Source, request: LoadRequest) {
        match self.loading {
            Some(_) => self.next_request = Some((source, request)),
            None => {
                let is_for_building =
                    self.is_building && source.draft.is_some() || matches!(request, LoadRequest::Adopt { .. });
                let machine =
                    Machine { backend: if is_for_building { Backend::Cpu } else { self.backend }, ..self.machine() };
                self.loading = Some(Loading::begin(source, request, machine));
            }
        }
    }

    fn take_up(&mut self, loaded: Loaded, adopts: Option<bool>) -> Result<()> {
        let (is_again, note) = (loaded.is_again, loaded.note.clone().or(self.note.take()));
        let new = Run::of(loaded, self.run.timeline.is_on)?;
        let old = std::mem::replace(&mut self.run, new);
        if !is_again || old.scene.view() != self.run.scene.view() {
            self.view = View::of(self.run.scene.view());
        }
        if !(is_again && self.coloring.is_held()) {
            self.coloring = Coloring::new(self.coloring.mode()).with_chains(self.coloring.chain_force().is_some());
        }
        (self.runs, self.changes_taken) = (self.runs + 1, None);
        match (self.run.source.draft.clone(), adopts) {
            (Some(draft), Some(is_saved)) => {
                let mut workshop = Workshop::new(draft, is_saved);
                self.backup.recovered_draft.take().into_iter().for_each(|built| workshop.put_first(built));
                (self.workshop, self.hand.radius) = (Some(workshop), None);
                self.enter_workshop();
            }
            (Some(_), None) => {
                // The file has not been read again, so it is as much out of date as it was. A draft has other stamps for the same files.
                let (before, now) = (old.stamp_now(), self.run.stamp_now());
                [self.run.stamp, self.run.seen_stamp] =
                    [old.stamp, old.seen_stamp].map(|it| now.filter(|_| it == before));
                self.use_chosen_backend()?;
            }
            (None, _) => (self.workshop, self.is_building, self.hand.radius) = (None, false, None),
        }
        if is_again {
            self.run.select_again(old.selected_ids())?;
            self.instruments.reset_stopwatch();
        } else {
            self.instruments = Default::default();
        }
        self.pointer.let_go();
        self.notice = None;
        if self.is_building && self.run.simulation.warnings() == old.simulation.warnings() {
            self.run.warnings_told = old.warnings_told;
        }
        self.pass_on_warnings();
        note.into_iter().for_each(|note| self.say(note, false));
        Ok(())
    }

    /// Reloads a file that has changed. Returns whether there is something to show.
    pub fn check_for_changes(&mut self) -> bool {
        if let Some(stamp) =
            self.run.stamp_now().filter(|&it| self.loading.is_none() && Some(it) != self.run.seen_stamp)
        {
            self.run.seen_stamp = Some(stamp);
            self.obey(Command::Reload);
            return true;
        }
        let kept = self.back_up();
        let has_failed = kept.is_err();
        self.report(kept);
        self.loading.is_some() || has_failed
    }

    pub fn collect_loaded(&mut self) {
        let Some(outcome) = self.loading.as_ref().and_then(Loading::outcome) else { return };
        let Some(Loading { is_rebuild, adopts, .. }) = self.loading.take() else { return };
        match self.next_request.take() {
            Some((source, request)) => self.load(source, request),
            None => {
                let outcome = outcome.and_then(|loaded| self.take_up(loaded, adopts));
                if outcome.is_err() {
                    (self.backup.recovered, self.backup.recovered_draft, self.note) = (None, None, None);
                }
                let workshop = self.workshop.as_mut().filter(|_| is_rebuild && outcome.is_err());
                if workshop.is_some_and(|it| it.refuse(self.run.source.draft.as_ref())) {
                    self.note = outcome.as_ref().err().map(|error| format!("The last change was refused: {error}"));
                    self.load_draft();
                }
                self.report(outcome);
            }
        }
    }
}
