//! The numbers of the selected ball or body.

use egui::{Align2, Color32, RichText, Ui, vec2};
use glam::DVec2;

use super::{keyed, overlay};
use crate::{
    formats::numbers::rounded,
    physics::model::Model,
    picture::theme::{self, FAINT},
    viewer::{selection::Selection, studio::Studio},
};

fn three(value: f64) -> String {
    rounded(value, 3)
}

/// In SI units. The name of one that has an arrow is in that arrow's colour.
fn numbers(selection: &Selection, model: &Model) -> Vec<(&'static str, Color32, String)> {
    let (Selection { ball, body, force, .. }, meter) = (selection, model.units_per_meter);
    let (mass, velocity, area) = (selection.mass(), selection.velocity() / meter, meter * meter);
    let of_ball = model.materials[usize::from(ball.material)].inertia * ball.mass * ball.radius * ball.radius;
    let inertia = body.map_or(of_ball, |body| body.moment_of_inertia) / area;
    let spin = ball.spin_xy.extend(ball.spin);
    let one = |value: f64, unit: &str| format!("{} {unit}", three(value));
    let two = |value: DVec2, unit: &str| format!("{}, {} {unit}", three(value.x), three(value.y));
    let turning = |factor: f64, unit: &str| match model.floor.is_some() && body.is_none() {
        true => format!("{}, {}", three(factor * spin.x), two(factor * DVec2::new(spin.y, spin.z), unit)),
        false => one(factor * spin.z, unit),
    };
    let weight = mass * model.gravity;
    let pull = |force: Option<DVec2>| force.map_or("shown once it runs".into(), |force| two(force / meter, "N"));
    vec![
        ("Mass", FAINT, one(mass, "kg")),
        ("Radius", FAINT, one(ball.radius / meter, "m")),
        ("Centre of mass", FAINT, two(selection.center() / meter, "m")),
        ("Moment of inertia", FAINT, one(inertia, "kg·m²")),
        ("Velocity", overlay::VELOCITY, two(velocity, "m/s")),
        ("Speed", FAINT, one(velocity.length(), "m/s")),
        ("Spin", FAINT, turning(1.0, "rad/s")),
        ("Spin × radius", FAINT, one(selection.rim_speed(model.floor.is_some()) / meter, "m/s")),
        ("Momentum", FAINT, two(mass * velocity, "kg·m/s")),
        ("Angular momentum", FAINT, turning(inertia, "kg·m²/s")),
        (
            "Energy of motion",
            FAINT,
            one(0.5 * (mass * velocity.length_squared() + inertia * spin.length_squared()), "J"),
        ),
        (if model.floor.is_some() { "Weight downhill" } else { "Weight" }, overlay::WEIGHT, pull(Some(weight))),
        ("Contacts and air", overlay::CONTACTS, pull(force.map(|force| force - weight))),
        ("Net force", overlay::NET_FORCE, pull(*force)),
    ]
}

pub fn show(ui: &mut Ui, studio: &mut Studio) {
    let (Some(selection), model) = (&studio.run.selection, &studio.run.simulation.model) else { return };
    let material = &model.materials[usize::from(selection.ball.material)].name;
    let title = match selection.body {
        Some(body) => format!("Body {}, of {material}", body.number),
        None => format!("Ball {}, of {material}", selection.ball.id),
    };
    let (numbers, mut is_dropped) = (numbers(selection, model), false);
    let area = egui::Area::new(egui::Id::unique("selection")).constrain_to(studio.view.rect);
    area.anchor(Align2::RIGHT_TOP, vec2(-10.0, 10.0)).show(ui.ctx(), |ui| {
        theme::card().show(ui, |ui| {
            ui.set_min_width(290.0);
            ui.label(RichText::new(title).strong());
            ui.style_mut().override_font_id = Some(egui::FontId::proportional(12.0));
            let room = (studio.view.rect.height() - 90.0).max(30.0);
            egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, |ui| {
                egui::Grid::new("numbers").min_row_height(0.0).spacing([8.0, 2.0]).show(ui, |ui| {
                    for (name, color, value) in numbers {
                        ui.colored_label(color, name);
                        ui.add(egui::Label::new(value).extend());
                        ui.end_row();
                    }
                })
            });
            ui.horizontal(|ui| {
                studio.view.follows ^= keyed(ui, "Follow", "L", studio.view.follows).clicked();
                studio.shows_plots ^= keyed(ui, "Plots", "P", studio.shows_plots).clicked();
                is_dropped = keyed(ui, "Close", "Esc", false).clicked();
            });
        });
    });
    if is_dropped {
        studio.run.select(None);
    }
}
