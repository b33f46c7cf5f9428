//! The progress of a stress test or a comparison, and then its verdict and report.

use std::time::Duration;

use egui::{Key, RichText, Ui};

use super::{modal, question::answer};
use crate::painter::theme;
use crate::viewer::{state::Command, state::ViewerState, trials::TrialKind};

const LOOK_AGAIN: Duration = Duration::from_millis(250);

pub fn buttons(ui: &mut Ui, state: &mut ViewerState) {
    let trials = [
        (TrialKind::Stress, "Stress test", "Times a pile of more and more balls on this machine"),
        (
            TrialKind::Compare,
            "Check physics",
            "Compares this machine's GPU, or else its CPU stepper, with the reference",
        ),
    ];
    for (kind, text, about) in trials {
        if ui.button(text).on_hover_text(about).clicked() {
            state.obey(Command::Try(kind));
        }
    }
}

pub fn show(ui: &mut Ui, state: &mut ViewerState) {
    let Some(trial) = &state.trial else { return };
    let contents = |ui: &mut Ui| {
        ui.heading(if trial.kind == TrialKind::Stress { "Stress test" } else { "Comparison with the reference" });
        let Some(verdict) = trial.verdict() else {
            ui.add(egui::ProgressBar::new(trial.share()).show_percentage());
            ui.ctx().request_repaint_after(LOOK_AGAIN);
            return answer(ui, "Cancel", Key::Escape);
        };
        ui.label(RichText::new(&verdict.sentence).color(if verdict.has_passed { theme::SKY } else { theme::ORANGE }));
        let report = egui::Label::new(RichText::new(&verdict.report).monospace().size(11.0)).extend();
        egui::ScrollArea::both().max_height(0.55 * ui.ctx().content_rect().height()).show(ui, |ui| ui.add(report));
        let buttons = |ui: &mut Ui| {
            if answer(ui, "Copy the report", Key::Enter) {
                ui.ctx().copy_text(verdict.report.clone());
            }
            answer(ui, "Close", Key::Escape)
        };
        ui.horizontal(buttons).inner
    };
    if modal(ui, ("trial", trial.verdict().is_some()), 620.0, contents).inner {
        state.trial = None;
        ui.ctx().request_repaint();
    }
}
