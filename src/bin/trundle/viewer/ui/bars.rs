//! The bar of tools above the scene, and the line below it.

use egui::{Align, Layout, Ui};
use trundle::internal::{IS_BROWSER, grouped};

use super::{build, is_small, keyed, keys::HELP};
use crate::viewer::state::ViewerState;
use crate::viewer::tools::TOOLS;
use crate::viewer::workshop::making;

pub fn tools(ui: &mut Ui, state: &mut ViewerState, has_menu: &mut bool) {
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        *has_menu ^= is_small(ui) && keyed(ui, "Menu", "", *has_menu).clicked();
        let about = "Goes to the scene's beginning, where you can add to it and change it";
        if keyed(ui, "Build", "E", state.is_building).on_hover_text(about).clicked() {
            state.toggle_building();
        }
        ui.separator();
        if state.is_building {
            build::tools(ui, state)
        } else {
            play_tools(ui, state)
        }
        ui.separator();
        if keyed(ui, "See all", "F", false).clicked() {
            (state.view.framed, state.view.follows) = (Some(state.run.scene.bounds()), false);
        }
        state.is_projected ^= keyed(ui, "Projector", "B", state.is_projected)
            .on_hover_text("Large type, and no panel at the side")
            .clicked();
        ui.menu_button("Keys", |ui| {
            egui::Grid::new("keys").show(ui, |ui| {
                for (keys, meaning) in
                    HELP.into_iter().filter(|(keys, _)| !(IS_BROWSER && (keys.ends_with("+Q") || keys.ends_with("+N"))))
                {
                    ui.weak(keys);
                    ui.label(meaning);
                    ui.end_row();
                }
            });
        });
        if !state.is_building && !state.is_projected && !is_small(ui) {
            ui.separator();
            super::trial::buttons(ui, state);
        }
    });
    ui.add_space(2.0);
}

fn play_tools(ui: &mut Ui, state: &mut ViewerState) {
    for ((tool, hint), digit) in TOOLS.into_iter().zip(1..) {
        if keyed(ui, &format!("{tool:?}"), &digit.to_string(), state.pointer.tool == tool).on_hover_text(hint).clicked()
        {
            state.pointer.tool = tool;
        }
    }
    ui.separator();
    state.shows_plots ^= keyed(ui, "Plots", "P", state.shows_plots)
        .on_hover_text("Energy, and any quantity of the selected balls")
        .clicked();
    let about = "Runs the plain reference stepper beside this one, drawn as outlines";
    state.compares ^= keyed(ui, "Compare", "M", state.compares).on_hover_text(about).clicked();
}

pub fn status(ui: &mut Ui, state: &ViewerState) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let balls = state.run.balls();
        ui.label(format!("{} ball{}  ·  {}", grouped(balls), if balls == 1 { "" } else { "s" }, state.pace()));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let hint = if state.is_building {
                making::TOOLS[state.hand.tool as usize].1
            } else {
                TOOLS[state.pointer.tool as usize].1
            };
            let is_touched = ui.input(|input| input.has_touch_screen());
            let moving = if is_touched { "Two fingers pan and zoom." } else { "Right-drag pans, and the wheel zooms." };
            ui.add(egui::Label::new(format!("{hint}  {moving}")).truncate());
        });
    });
}
