//! Building a scene by hand. Every edit makes a new [`Draft`], and the simulation starts again from that. So what is built is
//! always a scene that opens, and undoing is only going back to an earlier draft.

pub mod combining;
pub mod draft;
pub mod figure;
pub mod hand;
pub mod keys;
pub mod making;
pub mod properties;
pub mod reshape;
mod rods;

use std::sync::Arc;

use draft::{Draft, Item, Items};
use figure::Figure;

/// The oldest steps are forgotten beyond this.
const MOST_UNDONE: usize = 500;

/// A changed draft, and what is selected in it.
pub type Edit = (Draft, Items);

pub struct Workshop {
    /// The oldest first. Those after the `present` can be redone.
    history: Vec<(Arc<Draft>, Items)>,
    present: usize,
    /// The draft that is in a file, or that is no work of the user's.
    saved: Option<Arc<Draft>>,
    pub selection: Items,
    /// Of every item of the present draft, in their order.
    pub figures: Vec<(Item, Figure)>,
}

impl Workshop {
    pub fn new(draft: Arc<Draft>, is_saved: bool) -> Self {
        let (saved, history) = (is_saved.then(|| draft.clone()), vec![(draft, Items::new())]);
        let mut workshop = Self { history, present: 0, saved, selection: Items::new(), figures: Vec::new() };
        workshop.go_to(0);
        workshop
    }

    /// Begins the history with an earlier draft.
    pub fn put_first(&mut self, draft: Draft) {
        self.history.insert(0, (Arc::new(draft), Items::new()));
        self.present += 1;
    }

    pub fn draft(&self) -> &Arc<Draft> {
        &self.history[self.present].0
    }

    pub fn is_saved(&self) -> bool {
        self.saved.as_ref().is_some_and(|saved| Arc::ptr_eq(saved, self.draft()))
    }

    pub fn note_saved(&mut self) {
        self.saved = Some(self.draft().clone());
    }

    pub fn selected(&self) -> impl Iterator<Item = &Figure> {
        self.figures.iter().filter(|(item, _)| self.selection.contains(item)).map(|(_, figure)| figure)
    }

    fn go_to(&mut self, index: usize) {
        let (draft, selection) = &self.history[index];
        (self.present, self.figures) = (index, Figure::all(draft, draft.items()));
        self.selection = selection.iter().copied().filter(|&item| draft.has(item)).collect();
    }

    /// A draft that `goes_on` from the last change takes that one's place, as when a slider is still being dragged.
    pub fn commit(&mut self, (draft, selection): Edit, goes_on: bool) {
        self.history[self.present].1 = self.selection.clone();
        self.history.truncate(self.present + usize::from(!goes_on || self.present == 0));
        self.history.push((Arc::new(draft), selection));
        self.history.drain(..self.history.len().saturating_sub(MOST_UNDONE + 1));
        self.go_to(self.history.len() - 1);
    }

    pub fn can_undo(&self) -> bool {
        self.present > 0
    }

    pub fn can_redo(&self) -> bool {
        self.present + 1 < self.history.len()
    }

    /// Back by a step, or on by one. Returns whether there was one.
    pub fn step(&mut self, is_back: bool) -> bool {
        let can = if is_back { self.can_undo() } else { self.can_redo() };
        can.then(|| self.go_to(if is_back { self.present - 1 } else { self.present + 1 })).is_some()
    }

    /// The present draft has been refused, and is dropped. Returns whether that leaves another than the last one that `opened`, as
    /// when several edits were made while one loaded.
    pub fn refuse(&mut self, opened: Option<&Arc<Draft>>) -> bool {
        let is_it = |(draft, _): &(Arc<Draft>, Items)| opened.is_some_and(|opened| Arc::ptr_eq(draft, opened));
        let index = self.history.iter().position(is_it).unwrap_or(0);
        if index < self.present {
            self.history.truncate(self.present);
        }
        self.go_to(index.max(self.present.saturating_sub(1)));
        self.present != index
    }
}
