//! Says what the colours and the chains of a picture mean.

use std::collections::BTreeSet;

use egui::{Align2, Color32, Rect, Sense, Ui, vec2};
use trundle::{ColorMode, ColorScale, Coloring, Simulation, internal::Material};

use super::theme;

const BAR: egui::Vec2 = vec2(180.0, 10.0);
const GRADE_NAMES: [&str; 4] = ["in the air", "at rest", "rolling", "slipping"];
const MOST_MATERIALS: usize = 8;

/// Draws the legend in the upper left corner of `view`, unless it would fill the view.
pub fn legend(ui: &mut Ui, view: Rect, coloring: &Coloring, simulation: &Simulation) {
    let (chain_force, named) = (coloring.chain_force(), worth_naming(simulation));
    let (mode, has_floor) = (coloring.mode(), simulation.scene().floor().is_some());
    if (mode == ColorMode::Material && chain_force.is_none() && named.is_empty()) || view.width() < 2.0 * BAR.x {
        return;
    }
    let area = egui::Area::new(egui::Id::unique("legend")).interactable(false).fade_in(false).constrain_to(view);
    area.anchor(Align2::LEFT_TOP, vec2(6.0, 6.0)).show(ui.ctx(), |ui| {
        theme::card().inner_margin(egui::Margin::symmetric(8, 4)).show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (2.0, 14.0);
            let ColorScale { colors, range, .. } = coloring.scale(simulation);
            match mode {
                ColorMode::Material if chain_force.is_none() => _ = ui.horizontal(|ui| materials(ui, &named)),
                ColorMode::Slip => {
                    let grades = colors.into_iter().zip(GRADE_NAMES).skip(has_floor.into());
                    ui.horizontal(|ui| grades.for_each(|(color, name)| swatch(ui, theme::color(color), name)));
                }
                ColorMode::Speed => bar(ui, "Speed, m/s", &colors, range),
                ColorMode::Spin if !has_floor => bar(ui, "Spin, rad/s counter-clockwise", &colors, range),
                ColorMode::Spin => bar(ui, "Spin about any axis, rad/s", &colors, range),
                ColorMode::Pressure => bar(ui, "Pressure, Pa", &colors, range),
                _ => {}
            }
            if let Some(force) = chain_force {
                let text = match force {
                    0.0 => "Force chains: nothing touches yet".into(),
                    top => format!("Force chains, widest from {}N", round_number(top, " ")),
                };
                swatch(ui, Color32::from_rgb(255, 245, 217), &text);
            }
        });
    });
}

/// Writes a number of two digits at most, with an SI prefix where it is large.
fn round_number(value: f64, gap: &str) -> String {
    let prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (factor, prefix) = prefixes.into_iter().find(|(factor, _)| value.abs() >= *factor).unwrap_or((1.0, ""));
    match (value / factor) as f32 {
        rest if rest == 0.0 || (1e-3..1e3).contains(&rest.abs()) => format!("{rest}{gap}{prefix}"),
        _ => format!("{:e}{gap}", value as f32),
    }
}

fn swatch(ui: &mut Ui, color: Color32, text: &str) {
    ui.horizontal(|ui| {
        let (_, spot) = ui.allocate_space(vec2(10.0, 10.0));
        ui.painter().circle(spot.center(), 5.0, color, (0.5, theme::FAINT));
        ui.label(text);
    });
}

/// The balls' materials unless they differ in colour alone, and the floor's if it has patches.
fn worth_naming(simulation: &Simulation) -> Vec<&Material> {
    let all = simulation.scene().materials();
    let nature =
        |it: &Material| [it.density, it.restitution, it.friction, it.rolling_friction, it.inertia, it.drag_coefficient];
    let mut named = Vec::from_iter(simulation.ball_materials().into_iter().map(|index| &all[index]));
    if named.windows(2).all(|two| nature(two[0]) == nature(two[1])) {
        named.clear();
    }
    let patched = simulation.scene().floor().into_iter().filter(|floor| !floor.patches.is_empty());
    let surfaces = patched.flat_map(|floor| floor.patches.iter().map(|patch| patch.surface).chain([floor.base]));
    named.extend(BTreeSet::from_iter(surfaces.filter_map(|it| it.material)).into_iter().map(|index| &all[index]));
    named
}

fn materials(ui: &mut Ui, named: &[&Material]) {
    named.iter().take(MOST_MATERIALS).for_each(|it| swatch(ui, theme::color(it.color), &it.name));
    if named.len() > MOST_MATERIALS {
        ui.weak(format!("and {} more", named.len() - MOST_MATERIALS));
    }
}

fn bar(ui: &mut Ui, title: &str, colors: &[[u8; 3]], [low, high]: [f64; 2]) {
    ui.label(title);
    let (rect, _) = ui.allocate_exact_size(BAR + vec2(0.0, 15.0), Sense::hover());
    let mut mesh = egui::Mesh::default();
    for (index, &color) in (0..).zip(colors) {
        let top = rect.min + vec2(BAR.x * index as f32 / (colors.len() - 1) as f32, 0.0);
        mesh.colored_vertex(top, theme::color(color));
        mesh.colored_vertex(top + vec2(0.0, BAR.y), theme::color(color));
        if index > 0 {
            mesh.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| 2 * (index - 1) + corner));
        }
    }
    ui.painter().add(mesh);
    for (align, value) in
        [(Align2::LEFT_BOTTOM, low), (Align2::CENTER_BOTTOM, low.midpoint(high)), (Align2::RIGHT_BOTTOM, high)]
    {
        ui.painter().text(
            align.pos_in_rect(&rect),
            align,
            round_number(value, ""),
            egui::FontId::proportional(11.5),
            theme::TEXT,
        );
    }
}
