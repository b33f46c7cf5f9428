//! The bar of tools above the scene, and the line below it.

use egui::{Align, Layout, Slider, Ui};
use trundle::internal::grouped;

use super::{keyed, keys::HELP};
use crate::viewer::state::{Command, SPEEDS, ViewerState};
use crate::viewer::tools::TOOLS;

pub fn tools(ui: &mut Ui, state: &mut ViewerState) {
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        state.is_paused ^= keyed(ui, "Pause", "Space", state.is_paused).clicked();
        if keyed(ui, "Step", ".", false).clicked() {
            state.obey(Command::Step);
        }
        if keyed(ui, "Restart", "R", false).on_hover_text("From the beginning, with the sliders as they are").clicked()
        {
            state.obey(Command::Restart);
        }
        ui.add_space(8.0);
        ui.weak("Speed");
        ui.spacing_mut().slider_width = 90.0;
        ui.add(Slider::new(&mut state.speed, 0..=SPEEDS.len() - 1).show_value(false));
        let speed = SPEEDS[state.speed];
        ui.add_sized(
            [44.0, 18.0],
            egui::Label::new(if speed.is_finite() { format!("{speed}×") } else { "flat out".into() }),
        );
        ui.separator();
        for ((tool, hint), digit) in TOOLS.into_iter().zip(1..) {
            if keyed(ui, &format!("{tool:?}"), &digit.to_string(), state.pointer.tool == tool)
                .on_hover_text(hint)
                .clicked()
            {
                state.pointer.tool = tool;
            }
        }
        ui.separator();
        state.shows_plots ^=
            keyed(ui, "Plots", "P", state.shows_plots).on_hover_text("Energy, and the selected ball's speed").clicked();
        let about = "Runs the plain reference stepper beside this one, drawn as outlines";
        state.compares ^= keyed(ui, "Compare", "M", state.compares).on_hover_text(about).clicked();
        ui.separator();
        if keyed(ui, "See all", "F", false).clicked() {
            (state.view.framed, state.view.follows) = (Some(state.run.scene.bounds()), false);
        }
        ui.menu_button("Keys", |ui| {
            egui::Grid::new("keys").show(ui, |ui| {
                for (keys, meaning) in HELP {
                    ui.weak(keys);
                    ui.label(meaning);
                    ui.end_row();
                }
            });
        });
    });
    ui.add_space(2.0);
}

pub fn status(ui: &mut Ui, state: &ViewerState) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let balls = state.run.balls();
        ui.label(format!("{} ball{}  ·  {}", grouped(balls), if balls == 1 { "" } else { "s" }, state.pace()));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let hint = TOOLS.iter().find(|(tool, _)| *tool == state.pointer.tool).map_or("", |(_, hint)| hint);
            ui.add(egui::Label::new(format!("{hint}  Right-drag pans, and the wheel zooms.")).truncate());
        });
    });
}
