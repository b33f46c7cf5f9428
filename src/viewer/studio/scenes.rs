//! Changing the scene on show, also when its file changes.

use super::{Command, Studio};
use crate::{
    Result, Scene,
    picture::Coloring,
    viewer::{
        loading::{Loaded, Loading, Order, Source},
        run::Run,
        view::View,
    },
};

impl Studio {
    /// One at a time, since each may take much memory. Of those that wait, only the last is wanted.
    pub(super) fn load(&mut self, source: Source, order: Order) {
        match self.loading {
            Some(_) => self.next_order = Some((source, order)),
            None => self.loading = Some(Loading::begin(source, order, self.machine())),
        }
    }

    fn take_up(&mut self, loaded: Loaded) -> Result<()> {
        let (is_again, note) = (loaded.is_again, loaded.note.clone());
        let old = std::mem::replace(&mut self.run, Run::of(loaded)?);
        let region = |scene: &Scene| [scene.view.min, scene.view.max];
        if !is_again || region(&old.scene) != region(&self.run.scene) {
            self.view = View::of(self.run.scene.view);
        }
        if !(is_again && self.coloring.top.is_locked) {
            self.coloring = Coloring::new(self.coloring.mode(), self.coloring.look().has_chains);
        }
        if let Some(selection) = old.selection.filter(|_| is_again) {
            let ball = self.run.ball(selection.ball.id)?;
            self.run.select(ball);
        }
        self.hand.let_go();
        self.notice = None;
        self.pass_on_warnings();
        note.into_iter().for_each(|note| self.say(note, false));
        Ok(())
    }

    pub fn awaits_news(&self) -> bool {
        self.loading.is_some() || self.run.source.built_in().is_none()
    }

    /// Reloads a file that has changed. Returns whether there is something to show.
    pub fn look_for_news(&mut self) -> bool {
        if let Some(stamp) =
            self.run.source.stamp().filter(|&stamp| self.loading.is_none() && Some(stamp) != self.run.seen_stamp)
        {
            self.run.seen_stamp = Some(stamp);
            self.obey(Command::Reload);
        }
        self.loading.is_some()
    }

    pub fn collect_loaded(&mut self) {
        let Some(outcome) = self.loading.as_ref().and_then(Loading::outcome) else { return };
        self.loading = None;
        match self.next_order.take() {
            Some((source, order)) => self.load(source, order),
            None => {
                let outcome = outcome.and_then(|loaded| self.take_up(loaded));
                self.report(outcome);
            }
        }
    }
}
