//! What the window has to say: errors, warnings, and what it is waiting for.

use std::time::Duration;

use egui::{Align2, Stroke, Ui, vec2};

use super::keyed;
use crate::painter::theme;
use crate::viewer::state::{Command, ViewerState};

/// A notice that is no error stays for the first of these, and the second for each of its letters.
const LIFETIME: [Duration; 2] = [Duration::from_secs(3), Duration::from_millis(50)];

const LONG_REBUILD: Duration = Duration::from_millis(400);

pub fn show(ui: &mut Ui, state: &mut ViewerState) {
    if let Some(notice) = state.notice.as_ref().filter(|notice| !notice.is_error) {
        match (LIFETIME[0] + LIFETIME[1] * notice.text.len() as u32).checked_sub(notice.since.elapsed()) {
            Some(left) => ui.ctx().request_repaint_after(left),
            None => state.notice = None,
        }
    }
    let is_dropping = ui.input(|input| !input.raw.hovered_files.is_empty());
    let (text, is_error) = match (&state.loading, &state.notice, &state.run.failure) {
        _ if is_dropping => ("Drop a scene or a checkpoint to open it.".into(), false),
        (Some(loading), ..) if !loading.is_rebuild || loading.since.elapsed() > LONG_REBUILD => {
            (format!("Loading {}…", loading.source.short_name()), false)
        }
        (_, Some(notice), _) => (notice.text.clone(), notice.is_error),
        (.., Some(failure)) => (format!("The run has stopped: {failure}"), true),
        _ => return,
    };
    // Named by its text, since an area keeps the width that it first had.
    let area =
        egui::Area::new(egui::Id::unique(("notice", &text))).interactable(is_error).constrain_to(state.view.rect);
    area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -14.0)).order(egui::Order::Foreground).show(ui.ctx(), |ui| {
        ui.set_max_width((0.8 * state.view.rect.width()).clamp(60.0, 560.0));
        theme::card().stroke(Stroke::new(1.5, if is_error { theme::VERMILION } else { theme::ACCENT })).show(
            ui,
            |ui| {
                ui.label(text);
                if is_error && state.notice.is_some() {
                    state.notice.take_if(|_| keyed(ui, "Close", "Esc", false).clicked());
                } else if is_error && keyed(ui, "Restart", "R", false).clicked() {
                    state.obey(Command::Restart);
                }
            },
        );
    });
}
