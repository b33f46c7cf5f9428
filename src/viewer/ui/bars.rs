//! The bar of tools above the scene, and the line below it.

use egui::{Align, Layout, Slider, Ui};

use super::keyed;
use crate::{
    formats::numbers::grouped,
    viewer::{
        keys::HELP,
        studio::{Command, SPEEDS, Studio},
        tools::TOOLS,
    },
};

pub fn tools(ui: &mut Ui, studio: &mut Studio) {
    ui.add_space(3.0);
    ui.horizontal_wrapped(|ui| {
        studio.is_paused ^= keyed(ui, "Pause", "Space", studio.is_paused).clicked();
        if keyed(ui, "Step", ".", false).clicked() {
            studio.obey(Command::Step);
        }
        if keyed(ui, "Restart", "R", false).on_hover_text("From the beginning, with the sliders as they are").clicked()
        {
            studio.obey(Command::Restart);
        }
        ui.add_space(8.0);
        ui.weak("Speed");
        ui.spacing_mut().slider_width = 90.0;
        ui.add(Slider::new(&mut studio.speed, 0..=SPEEDS.len() - 1).show_value(false));
        let speed = SPEEDS[studio.speed];
        ui.add_sized(
            [44.0, 18.0],
            egui::Label::new(if speed.is_finite() { format!("{speed}×") } else { "flat out".into() }),
        );
        ui.separator();
        for ((tool, hint), digit) in TOOLS.into_iter().zip(1..) {
            if keyed(ui, &format!("{tool:?}"), &digit.to_string(), studio.hand.tool == tool)
                .on_hover_text(hint)
                .clicked()
            {
                studio.hand.tool = tool;
            }
        }
        ui.separator();
        studio.shows_plots ^= keyed(ui, "Plots", "P", studio.shows_plots)
            .on_hover_text("Energy, and the selected ball's speed")
            .clicked();
        let about = "Runs the plain reference stepper beside this one, drawn as outlines";
        studio.compares ^= keyed(ui, "Compare", "M", studio.compares).on_hover_text(about).clicked();
        ui.separator();
        if keyed(ui, "See all", "F", false).clicked() {
            (studio.view.framed, studio.view.follows) = (Some(studio.run.scene.world.region), false);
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

pub fn status(ui: &mut Ui, studio: &Studio) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let balls = studio.run.balls();
        ui.label(format!("{} ball{}  ·  {}", grouped(balls), if balls == 1 { "" } else { "s" }, studio.pace()));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let hint = TOOLS.iter().find(|(tool, _)| *tool == studio.hand.tool).map_or("", |(_, hint)| hint);
            ui.add(egui::Label::new(format!("{hint}  Right-drag pans, and the wheel zooms.")).truncate());
        });
    });
}
