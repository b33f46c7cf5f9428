//! The bar below the scene that runs, steps, rewinds and records.

use egui::{Align, Label, Layout, RichText, Slider, Ui};
use trundle::internal::grouped;

use super::{Dialog, Panels, is_small, keyed, widgets::with_command};
use crate::viewer::state::{Command, SPEEDS, ViewerState};
use crate::viewer::timeline::MOST_BALLS;

/// A button whose text changes keeps this width, so that the timeline stays put.
fn steady(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> bool) -> bool {
    let size = egui::vec2(width, ui.spacing().interact_size.y);
    let sized = |ui: &mut Ui| {
        ui.set_min_width(width);
        contents(ui)
    };
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center).with_main_justify(true), sized).inner
}

fn transport(ui: &mut Ui, state: &mut ViewerState) {
    let text = if state.is_paused { "Play" } else { "Pause" };
    state.is_paused ^=
        steady(ui, if is_small(ui) { 48.0 } else { 82.0 }, |ui| keyed(ui, text, "Space", false).clicked());
    let buttons = [
        ("Back", ",", "To the moment before", Command::Back),
        ("Step", ".", "On by a frame; with Shift, by one step of the solver", Command::Frame),
        ("Restart", "R", "From the beginning, with the sliders as they are", Command::Restart),
    ];
    for (text, key, about, command) in buttons {
        if keyed(ui, text, key, false).on_hover_text(about).clicked() {
            state.obey(command);
        }
    }
    ui.spacing_mut().slider_width = 70.0;
    ui.add(Slider::new(&mut state.speed, 0..=SPEEDS.len() - 1).show_value(false))
        .on_hover_text("The speed: slow motion is to the left");
    let speed = SPEEDS[state.speed];
    ui.add_sized([44.0, 18.0], Label::new(if speed.is_finite() { format!("{speed}×") } else { "flat out".into() }));
}

fn timeline(ui: &mut Ui, state: &mut ViewerState) {
    let (now, timeline) = (state.run.simulation.time(), &state.run.timeline);
    ui.add_sized([62.0, 18.0], Label::new(RichText::new(format!("{now:.2} s")).strong()));
    let Some(first) = timeline.times().next().filter(|_| state.run.balls() <= MOST_BALLS as u64) else {
        let why = format!("There is memory to go back for {} balls at most.", grouped(MOST_BALLS as u64));
        let why = if timeline.is_on { &why } else { "The timeline is off." };
        ui.add(Label::new(RichText::new(why).weak()).truncate());
        return;
    };
    let (mut time, last) = (now, timeline.times().fold(now.max(first + 1e-9), f64::max));
    ui.spacing_mut().slider_width = ui.available_width().max(10.0);
    let slider = Slider::new(&mut time, first..=last).show_value(false).smart_aim(false);
    if ui.add(slider).on_hover_text("Drag back through the last minute").changed() {
        state.obey(Command::Rewind(time));
    }
}

impl Panels {
    pub(super) fn time(&mut self, ui: &mut Ui, state: &mut ViewerState, has_two_rows: bool) {
        ui.add_space(3.0);
        if has_two_rows {
            ui.horizontal(|ui| transport(ui, state));
        }
        let widths = if is_small(ui) { [72.0; 2] } else { [108.0, 88.0] };
        ui.horizontal(|ui| {
            if !has_two_rows {
                transport(ui, state);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let text = state.recording.as_ref().map_or("Record".into(), |it| format!("Stop, {:.0} s", it.seconds));
                if steady(ui, widths[0], |ui| keyed(ui, &text, &with_command("R"), state.recording.is_some()).clicked())
                {
                    self.record(state);
                }
                let now = state.run.simulation.time();
                let reading = state.instruments.stopwatch(now);
                let text = reading.map_or("Stopwatch".into(), |(seconds, _)| format!("{seconds:.2} s"));
                if steady(ui, widths[1], |ui| keyed(ui, &text, "T", reading.is_some_and(|(_, runs)| runs)).clicked()) {
                    state.instruments.press_stopwatch(now);
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| timeline(ui, state));
            });
        });
        ui.add_space(1.0);
    }

    /// Asks for a film's name, or ends the film.
    pub(super) fn record(&mut self, state: &mut ViewerState) {
        match state.recording {
            Some(_) => state.end_recording(),
            None => self.dialog = Some(Dialog::save(state, "gif")),
        }
    }
}
