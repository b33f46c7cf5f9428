//! The sliders that change the physics while it runs.

use std::{collections::BTreeSet, ops::RangeInclusive};

use egui::{ComboBox, Slider, SliderClamping, Ui};
use glam::DVec2;
use trundle::internal::{Floor, Material, rounded};
use trundle::{Result, Scene};

use super::{Panels, keyed};
use crate::viewer::state::{Command, ViewerState};

const LABEL_WIDTH: f32 = 92.0;
const RAIL_WIDTH: f32 = 112.0;

fn row<T>(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let row = |ui: &mut Ui| {
        let width = ui.label(name).rect.width();
        ui.add_space(LABEL_WIDTH - width);
        contents(ui)
    };
    ui.horizontal(row).inner
}

/// The new value, if it has been moved. One that is typed may lie beyond the range.
fn slider(ui: &mut Ui, name: &str, old: f64, range: RangeInclusive<f64>, adjust: fn(Slider) -> Slider) -> Option<f64> {
    let (mut value, show) =
        (old, |value: f64| rounded(value, 3).parse().map_or(String::new(), |it: f64| it.to_string()));
    // Text that is left as it was shown must not round the value.
    let read =
        |text: &str| text.trim().replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite() && text != show(old));
    ui.spacing_mut().slider_width = RAIL_WIDTH;
    let slider = Slider::new(&mut value, range).clamping(SliderClamping::Never).update_while_editing(false);
    let slider = adjust(slider).custom_formatter(|value, _| show(value)).custom_parser(read);
    row(ui, name, |ui| ui.add(slider).changed()).then_some(value).filter(|value| *value != old)
}

fn linear(slider: Slider) -> Slider {
    slider
}

fn fine_near_zero(slider: Slider) -> Slider {
    slider.logarithmic(true).smallest_positive(1e-3)
}

fn side_view(ui: &mut Ui, scene: &Scene, first: &Scene) -> Option<Result<Scene>> {
    let (meter, down) = (scene.units_per_meter(), first.gravity().normalize_or(DVec2::NEG_Y));
    let most = (2.0 * first.gravity().length() / meter).max(25.0);
    let gravity = slider(ui, "Gravity, m/s²", scene.gravity().length() / meter, 0.0..=most, linear)?;
    Some(scene.with_value(&["world"], "gravity", gravity * meter * down))
}

fn floor(ui: &mut Ui, scene: &Scene, floor: &Floor, first: &Scene) -> Option<Result<Scene>> {
    let (meter, gravity) = (scene.units_per_meter(), floor.pressing.hypot(floor.downhill.length()));
    let mut changed = slider(ui, "Gravity, m/s²", gravity / meter, 0.0..=25.0, linear)
        .map(|it| scene.with_value(&["floor"], "gravity", it * meter));
    let mut tilt = (-floor.downhill / gravity.max(f64::MIN_POSITIVE)).map(|sine| sine.asin().to_degrees() + 0.0);
    // Along the axis that the scene tilts it on, and towards the side that it does.
    let downhill = first.floor().map_or(DVec2::ZERO, |floor| floor.downhill);
    let axis = usize::from(downhill.x.abs() <= downhill.y.abs());
    let sign = if downhill[axis] > 0.0 { -1.0 } else { 1.0 };
    if let Some(degrees) =
        slider(ui, "Tilt, degrees", sign * tilt[axis], -30.0..=30.0, linear).filter(|_| gravity > 0.0)
    {
        tilt[axis] = sign * degrees;
        changed = Some(scene.with_value(&["floor"], "tilt_degrees", tilt));
    }
    if floor.arcade.is_some() {
        let resistance = slider(ui, "Resistance", floor.base.resistance, 0.9..=1.0, linear);
        return resistance.map(|it| scene.with_value(&["floor"], "resistance", it)).or(changed);
    }
    let current = floor.base.material.map_or("as the balls", |index| &scene.materials()[index].name);
    row(ui, "Surface", |ui| {
        ComboBox::from_id_salt("surface").selected_text(current).truncate().show_ui(ui, |ui| {
            for material in &scene.materials()[1..] {
                if ui.selectable_label(material.name == current, &material.name).clicked() {
                    changed = Some(scene.with_value(&["floor"], "material", &material.name));
                }
            }
        })
    });
    changed
}

/// Says where the frictions of some balls' materials do not count, since a surface has its own.
fn overruled(scene: &Scene, chosen: &[&Material]) -> Option<&'static str> {
    let floor = scene.floor()?;
    let surfaces = floor.patches.iter().map(|patch| patch.surface).chain([floor.base]);
    let names = Vec::from_iter(surfaces.filter_map(|surface| Some(&scene.materials()[surface.material?].name)));
    (!names.is_empty() && chosen.iter().all(|material| !names.contains(&&material.name)))
        .then_some("These frictions act only in collisions: the floor has its own. Pick a surface under Material.")
}

impl Panels {
    pub(super) fn physics(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let (scene, of_balls) = (state.run.simulation.scene(), state.run.simulation.ball_materials());
        let of_world = match scene.floor() {
            Some(it) => floor(ui, scene, it, &state.run.scene),
            None => side_view(ui, scene, &state.run.scene),
        };
        let density = scene.air_density();
        let air = slider(ui, "Air, kg/m³", density, 0.0..=1000.0, |it| it.logarithmic(true).smallest_positive(0.1));
        let of_air = air.map(|density| scene.with_value(&["world"], "air_density", density));
        if let Some(scene) = self.materials(ui, scene, &of_balls).or(of_world).or(of_air) {
            state.obey(Command::Set(scene.into()));
        }
        ui.horizontal(|ui| {
            if keyed(ui, "Restart as written", "Shift+R", false).clicked() {
                state.obey(Command::Reload);
            }
            let about = "Makes this moment the scene's beginning, with the balls as they lie. Undo takes that back.";
            if keyed(ui, "Start here", "K", false).on_hover_text(about).clicked() {
                state.obey(Command::StartHere { builds: false });
            }
        });
    }

    fn materials(&mut self, ui: &mut Ui, scene: &Scene, of_balls: &[usize]) -> Option<Result<Scene>> {
        let surfaces =
            scene.floor().into_iter().flat_map(|it| it.patches.iter().map(|patch| patch.surface).chain([it.base]));
        let others = scene.walls().iter().map(|wall| wall.material).chain(surfaces.map(|surface| surface.material));
        let used = BTreeSet::from_iter(others.flatten().chain(of_balls.iter().copied()));
        let names = || used.iter().map(|&index| &scene.materials()[index].name);
        self.material.take_if(|name| !names().any(|other| other == name));
        row(ui, "Material", |ui| {
            let text = self.material.clone().unwrap_or("all balls".into());
            ComboBox::from_id_salt("material").selected_text(text).truncate().show_ui(ui, |ui| {
                ui.selectable_value(&mut self.material, None, "all balls");
                names().for_each(|name| _ = ui.selectable_value(&mut self.material, Some(name.clone()), name));
            })
        });
        let chosen: Vec<&Material> = match &self.material {
            Some(name) => scene.materials().iter().filter(|material| material.name == *name).collect(),
            None => of_balls
                .iter()
                .chain(of_balls.is_empty().then_some(&0))
                .map(|&index| &scene.materials()[index])
                .collect(),
        };
        let has_friction = scene.floor().is_none_or(|floor| floor.arcade.is_none());
        let mut moved = None;
        if has_friction {
            let friction = slider(ui, "Friction", chosen[0].friction, 0.0..=1.5, linear);
            let rolling = slider(ui, "Rolling friction", chosen[0].rolling_friction, 0.0..=1.0, fine_near_zero);
            moved = friction.map(|it| ("friction", it)).or(rolling.map(|it| ("rolling_friction", it)));
        }
        // Any less would shorten the step severalfold, and look no different.
        let restitution = slider(ui, "Restitution", chosen[0].restitution, 0.05..=1.0, linear);
        let values = |it: &&Material| [it.friction, it.rolling_friction, it.restitution];
        if chosen.iter().any(|material| values(material) != values(&chosen[0])) {
            ui.weak(format!("These are of {}; a slider sets all alike.", chosen[0].name));
        }
        if has_friction && let Some(why) = overruled(scene, &chosen) {
            ui.weak(why);
        }
        let (key, value) = restitution.map(|it| ("restitution", it)).or(moved)?;
        Some(
            chosen
                .iter()
                .try_fold(scene.clone(), |scene, material| scene.with_value(&["material", &material.name], key, value)),
        )
    }
}
