//! Lays out the window: bars above and below, a panel to the left, and the scene in what is left.

mod bars;
mod build;
mod card;
mod dialog;
mod drawing;
mod keys;
mod lessons;
mod notices;
mod overlay;
mod physics;
mod plots;
mod question;
mod side;
mod time;
mod trial;
mod widgets;

pub use dialog::Dialog;
use egui::{Event, Key, Panel, Pos2, Ui};
use trundle::Result;
use widgets::{ROOMY, heading, is_small, keyed, modal};

use super::state::ViewerState;
use crate::painter::legend;

const SIDE_WIDTH: f32 = 284.0;
const PROJECTOR_ZOOM: f32 = 1.5;
const TIME_HEIGHT: f32 = 33.0;
const ROW_HEIGHT: f32 = 24.0;
/// In a window that is narrower than this, the time has two rows.
const MIDDLING: f32 = 800.0;
const PLOTS_HEIGHT: f32 = 190.0;
/// A window smaller than this shows the scene alone.
const LEAST_SIZE: egui::Vec2 = egui::vec2(300.0, 240.0);

/// What the panels remember between frames.
#[derive(Default)]
pub struct Panels {
    pub are_hidden: bool,
    /// Whether a small window shows the side panel.
    has_menu: bool,
    pub dialog: Option<Dialog>,
    /// Escape has left a field before its frame begins, and must do nothing more.
    was_typing: bool,
    adapters: Vec<wgpu::AdapterInfo>,
    /// The number of balls, as it is being typed.
    balls_text: String,
    /// The material that the sliders change, or `None` for all that the balls are made of.
    material: Option<String>,
    /// An index into the quantities of the selection, or `None` to plot its speed against its spin.
    quantity: Option<usize>,
    /// Where the selection's card has been put, from the view's top right corner.
    card_place: egui::Vec2,
    lessons: lessons::Lessons,
    typing: build::Typing,
}

impl Panels {
    pub fn new(adapters: Vec<wgpu::AdapterInfo>) -> Self {
        Self { adapters, ..Self::default() }
    }

    fn lay_out(&mut self, ui: &mut Ui, state: &mut ViewerState, has_bars: bool) {
        // The painter has filled all round the scene, at less cost than egui would.
        let bare = egui::Frame::side_top_panel(ui.style()).fill(egui::Color32::TRANSPARENT);
        let fixed = |panel: Panel| panel.resizable(false).frame(bare);
        let (is_small, has_two_rows) = (is_small(ui), ui.available_width() < MIDDLING);
        if has_bars {
            fixed(Panel::top("tools")).show(ui, |ui| bars::tools(ui, state, &mut self.has_menu));
            fixed(Panel::bottom("status")).show(ui, |ui| bars::status(ui, state));
            let height = TIME_HEIGHT + if has_two_rows { ROW_HEIGHT } else { 0.0 };
            fixed(Panel::bottom("time")).exact_size(height).show(ui, |ui| self.time(ui, state, has_two_rows));
        }
        let (has_menu, is_projected) = (self.has_menu, state.is_projected);
        let side = |ui: &mut Ui| {
            let contents =
                |ui: &mut Ui| if state.is_building { self.workshop(ui, state) } else { self.side(ui, state) };
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, contents);
        };
        match (if is_small { has_menu } else { !is_projected }, ui.available_width() < ROOMY.x) {
            (true, true) => _ = fixed(Panel::bottom("menu")).exact_size(0.55 * ui.available_height()).show(ui, side),
            (true, false) => _ = fixed(Panel::left("side")).exact_size(SIDE_WIDTH).show(ui, side),
            _ => {}
        }
        if (state.shows_plots || state.compares) && !state.is_building {
            let height = PLOTS_HEIGHT.min(0.5 * ui.available_height());
            fixed(Panel::bottom("plots")).exact_size(height).show(ui, |ui| self.plots(ui, state));
        }
    }

    /// One frame: the panels and the input change the viewer's state, time moves on, and the overlays show the outcome.
    pub fn show(&mut self, ui: &mut Ui, state: &mut ViewerState) -> Result<()> {
        state.collect_loaded();
        // The type grows no further than leaves the panels their room, since their buttons are the way back.
        let most_zoom = (ui.ctx().content_rect().size() * ui.ctx().zoom_factor() / LEAST_SIZE).min_elem();
        let zoom = ((10.0 * most_zoom - 0.1).floor() / 10.0).clamp(1.0, PROJECTOR_ZOOM);
        ui.ctx().set_zoom_factor(if state.is_projected { zoom } else { 1.0 });
        let was_asking = state.question.is_some() || state.trial.is_some();
        let (is_typing, has_focus) = (
            self.dialog.is_some() || was_asking || ui.ctx().text_edit_focused() || std::mem::take(&mut self.was_typing),
            ui.ctx().egui_wants_keyboard_input(),
        );
        // A button or a slider that Tab has reached takes these.
        let is_taken = |key| {
            is_typing
                || (has_focus
                    && [Key::Space, Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown].contains(&key))
        };
        let has_popup = egui::Popup::is_any_open(ui.ctx());
        let has_room = ui.available_size().x >= LEAST_SIZE.x && ui.available_size().y >= LEAST_SIZE.y;
        // A phone's keyboard may leave room for nothing but the field that it types into.
        if (has_room || (ui.ctx().text_edit_focused() && self.dialog.is_none())) && !self.are_hidden {
            self.lay_out(ui, state, has_room);
        }
        let (room, context) = (ui.available_rect_before_wrap(), ui.ctx().clone());
        let rect = egui::Rect { min: room.min + self.lessons.strip(ui), ..room };
        // A bar that has just wrapped is whole only in the next frame.
        if rect != state.view.rect {
            context.request_repaint();
        }
        state.view.fill(rect, room, context.pixels_per_point());

        // A handle on the scene takes presses from a little beyond its edge.
        let is_open = !context.egui_is_using_pointer() && self.dialog.is_none() && !was_asking && !has_popup;
        let is_free = |at: Pos2| {
            is_open && rect.contains(at) && context.layer_id_at(at).is_none_or(|it| it.order == egui::Order::Background)
        };
        for event in &context.input(|input| input.events.clone()) {
            if let &Event::Key { key, physical_key, pressed: true, repeat, modifiers } = event
                // A field has no use for Ctrl+S, and gives up what has been typed when the dialog takes the cursor.
                && (!is_taken(key) || (key == Key::S && modifiers.command && self.dialog.is_none() && !was_asking))
            {
                // The row of digits picks the tools on any layout.
                let digit = physical_key.filter(|it| (Key::Num1..=Key::Num9).contains(it) && key != Key::Minus);
                keys::press(digit.unwrap_or(key), modifiers, repeat, state, self);
            }
            if state.is_building && !is_typing {
                build::use_clipboard(event, &context, state);
            }
            let outcome = state.read_pointer(event, &is_free);
            state.report(outcome);
        }
        state.collect_loaded();
        state.view.fill(rect, room, context.pixels_per_point());
        let are_held = [Key::Z, Key::X].map(|key| {
            !is_taken(key)
                && !state.is_building
                && context.input(|input| input.key_down(key) && !input.modifiers.command)
        });
        state.run.attempt(|run| run.flip(are_held))?;
        state.advance()?;
        state.backup.wait().into_iter().for_each(|wait| context.request_repaint_after(wait));

        let is_pointing = context.pointer_hover_pos().is_some_and(is_free);
        let (painter, mut labels) = (ui.painter_at(rect), drawing::Labels::default());
        overlay::draw(&painter, &mut labels, state, is_pointing);
        if has_room {
            let taught = self.lessons.show(ui, &painter, &mut labels, state);
            state.report(taught);
            legend(ui, rect, &state.coloring, &state.run.simulation);
            card::show(ui, state, &mut self.card_place);
        }
        notices::show(ui, state);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui, state));
        // The key that has raised a question must not answer it too.
        if was_asking {
            trial::show(ui, state);
            self.question(ui, state)
        } else if state.question.is_some() || state.trial.is_some() {
            context.request_repaint();
        }
        self.was_typing = context.text_edit_focused();
        Ok(())
    }
}
