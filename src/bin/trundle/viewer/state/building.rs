//! Going into the workshop and out of it, and starting the simulation again from each edit.

use std::{path::Path, sync::Arc};

use trundle::internal::{Node, grouped};
use trundle::{Backend, Result};

use super::{Action, Command, ViewerState};
use crate::bad_input;
use crate::viewer::loading::{LoadRequest, Source};
use crate::viewer::workshop::draft::{Draft, Items, Kind};
use crate::viewer::workshop::hand::{Handles, grid_step, rounding};
use crate::viewer::workshop::reshape::Similarity;
use crate::viewer::workshop::{Edit, Workshop, combining, figure::Figure, keys::Keys, making::Tool};

/// Each ball of a moment becomes an entry, and every edit reads them all again. More would make that slow.
const MOST_LISTED: u64 = 100_000;

impl ViewerState {
    /// The present moment as a scene that begins there.
    fn draft_of_moment(&mut self) -> Result<Draft> {
        if self.run.balls() > MOST_LISTED {
            let most = grouped(MOST_LISTED);
            return Err(bad_input(format!(
                "the workshop lists {most} balls at most, beside those of fills; save a checkpoint"
            )));
        }
        Ok(Draft::of(Node::parse(&self.run.simulation.to_scene_text()?, "this moment")?, Path::new("")))
    }

    /// Takes the scene on show into the workshop, unless it is there.
    fn open_workshop(&mut self) -> Result<()> {
        if self.workshop.is_none() {
            let draft = match self.run.is_taken_as_it_is() {
                true => self.draft_of_moment()?,
                false => {
                    // Once balls are added or deleted, the scene on show no longer tells its size.
                    self.run.source = self.run.source.sized_as(&self.run.scene);
                    // The sliders are no work to ask about. Drawn walls are, and so become the first step of the history.
                    let written = self.run.source.written(&self.run.scene)?;
                    written.in_setting(self.run.simulation.scene().setting()).with_walls_of(&written)
                }
            };
            let draft = Arc::new(draft);
            (self.workshop, self.run.source.draft) = (Some(Workshop::new(draft.clone(), true)), Some(draft));
            self.changes_taken = None;
        }
        Ok(())
    }

    /// Makes a step of the history of what sliders and the Wall tool have done to the running scene. The first drawn wall opens the workshop.
    pub(super) fn take_in_changes(&mut self) -> Result<()> {
        // The draft of a moment counts its times from that moment, and the running setting does not.
        if self.loading.is_some()
            || self.changes_taken.replace(self.run.changes) == Some(self.run.changes)
            || self.run.is_taken_as_it_is()
        {
            return Ok(());
        }
        if self.run.drawn_walls.finds_misfit(&self.run.scene, self.run.simulation.scene())? {
            self.run.note_arranged();
            let text = "This wall leaves the balls no room to start, so it belongs to this run. Start here keeps it.";
            self.say(text.into(), false);
        }
        if self.run.simulation.scene().walls().len() > self.run.scene.walls().len() {
            self.open_workshop()?;
        }
        let Some(workshop) = &mut self.workshop else { return Ok(()) };
        let lasting = self.run.drawn_walls.lasting(self.run.simulation.scene())?;
        let (old, draft) = (workshop.draft(), workshop.draft().in_setting(lasting.setting()));
        if !draft.has_setting_of(old) {
            let is_slider = draft.items_of(Kind::Wall).count() == old.items_of(Kind::Wall).count();
            workshop.commit((draft, Items::new()), std::mem::replace(&mut self.is_sliding, is_slider) && is_slider);
            self.run.source.draft = Some(workshop.draft().clone());
            self.backup.slid = is_slider.then(web_time::Instant::now);
        }
        Ok(())
    }

    pub(super) fn load_draft(&mut self) {
        self.is_sliding = false;
        let draft = self.workshop.as_ref().map(|workshop| workshop.draft().clone());
        self.load(Source { draft, ..self.run.source.clone() }, LoadRequest::Rebuild);
    }

    /// Leaving the workshop plays what has been built.
    pub fn toggle_building(&mut self) {
        if self.is_building { self.is_paused = false } else { self.obey(Command::Build) }
    }

    pub(super) fn start_building(&mut self) -> Result<()> {
        self.open_workshop()?;
        self.take_in_changes()?;
        self.enter_workshop();
        self.load_draft();
        Ok(())
    }

    pub(super) fn enter_workshop(&mut self) {
        (self.is_building, self.is_paused, self.view.follows) = (true, true, false);
        self.run.selected.clear();
        self.pointer.let_go();
    }

    pub(super) fn stop_building(&mut self) -> Result<()> {
        self.hand.let_go();
        if !std::mem::take(&mut self.is_building) {
            return Ok(());
        }
        // A refused edit is no news of the run.
        self.notice = None;
        self.use_chosen_backend()
    }

    /// While building, scenes start on the CPU, which has no shaders to compile.
    pub(super) fn use_chosen_backend(&mut self) -> Result<()> {
        let is_on_cpu = self.machine().opened(self.run.scene.expected_balls()).gpu().is_none()
            && self.backend != Backend::Reference;
        let must_move = !is_on_cpu && self.run.simulation.backend() == Backend::Cpu && !self.is_building;
        if must_move { self.execute(Command::UseBackend(self.backend)) } else { Ok(()) }
    }

    pub(super) fn start_here(&mut self) -> Result<()> {
        let mut draft = self.draft_of_moment()?;
        draft.is_rebuilt = true;
        self.open_workshop()?;
        self.take_in_changes()?;
        self.workshop.iter_mut().for_each(|workshop| workshop.commit((draft.clone(), Items::new()), false));
        self.load_draft();
        Ok(())
    }

    pub(super) fn step_through_history(&mut self, is_back: bool) {
        if self.workshop.as_mut().is_some_and(|workshop| workshop.step(is_back)) {
            self.hand.let_go();
            self.load_draft();
        }
    }

    pub fn commit(&mut self, (mut draft, selection): Edit) {
        let Some(workshop) = &mut self.workshop else { return };
        draft.is_rebuilt = true;
        draft.renumber_from(workshop.draft());
        workshop.commit((draft, selection), false);
        self.load_draft();
    }

    /// While building, the left button is the workshop's. The others still pan.
    pub fn read_pointer(&mut self, event: &egui::Event, is_free: &dyn Fn(egui::Pos2) -> bool) -> Result<()> {
        let is_left = matches!(event, egui::Event::PointerButton { button: egui::PointerButton::Primary, .. });
        let is_other = !is_left && matches!(event, egui::Event::PointerButton { .. });
        let workshop = self.workshop.as_mut().filter(|_| self.is_building && !is_other);
        if self.hand.read(event, workshop, &self.view, is_free) {
            return self.finish_drag();
        }
        if is_left && self.is_building {
            return Ok(());
        }
        self.pointer.read(event, &mut self.run, &mut self.view, &mut self.instruments, is_free)
    }

    fn finish_drag(&mut self) -> Result<()> {
        let Some(workshop) = &mut self.workshop else { return Ok(()) };
        if let Some((draft, selection)) = self.hand.finish(workshop, &self.view, &self.run.scene)? {
            let ball = selection.first().filter(|_| self.hand.tool == Tool::Ball);
            self.hand.radius = ball.and_then(|&ball| draft[ball].number("radius")).or(self.hand.radius);
            self.commit((draft, selection));
        }
        Ok(())
    }

    /// The selection as TOML.
    pub fn copied(&self) -> Option<String> {
        let workshop = self.workshop.as_ref().filter(|workshop| !workshop.selection.is_empty())?;
        Some(combining::copy(workshop.draft(), &workshop.selection))
    }

    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        let copied = matches!(action, Action::Duplicate).then(|| self.copied()).flatten();
        let Some(workshop) = self.workshop.as_mut().filter(|_| !self.hand.is_dragging()) else { return Ok(()) };
        let (mut draft, selection, step) =
            ((**workshop.draft()).clone(), workshop.selection.clone(), grid_step(&self.view));
        let shifted = |draft: &Draft, items: Items, shift: glam::DVec2| {
            let shift = (shift / step).round() * step;
            (Similarity { shift, ..Similarity::none(rounding(&self.view)) }.apply(draft, &items), items)
        };
        let edit = match action {
            Action::SelectAll => {
                workshop.selection = draft.items().collect();
                return Ok(());
            }
            Action::Paste(text) => {
                let items = combining::paste(&mut draft, &text)?;
                let figures = Figure::all(&draft, items.iter().copied());
                let [low, high] = Figure::bounds(figures.iter().map(|(_, figure)| figure)).unwrap_or_default();
                let cursor = Some(self.hand.cursor).filter(|&it| self.view.rect.contains(it));
                shifted(
                    &draft,
                    items,
                    self.view.to_scene(cursor.unwrap_or(self.view.rect.center())) - low.midpoint(high),
                )
            }
            _ if selection.is_empty() => return Ok(()),
            Action::Delete => {
                draft.remove(&selection);
                (draft, Items::new())
            }
            Action::Duplicate => {
                let items = combining::paste(&mut draft, &copied.unwrap_or_default())?;
                let bounds = Handles::of(workshop, &self.view).map(|handles| handles.bounds).unwrap_or_default();
                shifted(&draft, items, beside(bounds, self.run.scene.bounds(), step))
            }
            Action::Nudge(cells) => shifted(&draft, selection, cells * step),
            Action::Join => {
                let (scene, radius) = (&self.run.scene, self.hand.bar_radius(&self.run.scene));
                self.note = combining::lost_in_joining(&draft, &selection);
                let body = combining::join(&mut draft, &selection, scene, radius, rounding(&self.view))?;
                (draft, [body].into())
            }
        };
        self.commit(edit);
        Ok(())
    }
}

/// The shortest shift that takes a box clear of itself, and keeps it in the world. If none does, one that is just enough to see.
fn beside([low, high]: [glam::DVec2; 2], [min, max]: [glam::DVec2; 2], gap: f64) -> glam::DVec2 {
    let apart = high - low + 2.0 * gap;
    let mut shifts = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]].map(|way| apart * glam::DVec2::from(way));
    shifts.sort_by(|a, b| a.length().total_cmp(&b.length()));
    shifts
        .into_iter()
        .find(|it| (low + it).cmpge(min).all() && (high + it).cmple(max).all())
        .unwrap_or(glam::DVec2::splat(gap))
}
