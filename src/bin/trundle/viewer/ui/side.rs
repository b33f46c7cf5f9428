//! The panel to the left: scenes, colours, and what takes the steps.

use egui::{Button, ComboBox, Key, TextEdit, Ui, vec2};
use trundle::internal::{IS_BROWSER, brief, built_in, count, device, limits};
use trundle::{Backend, ColorMode};

use super::{Dialog, Panels, heading, is_small, keyed, trial, widgets::with_command};
use crate::viewer::state::{Command, ViewerState};
use crate::{bad_input, painter::theme};

const SCENE_COLUMNS: usize = 4;

impl Panels {
    pub(super) fn side(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        heading(ui, "Scene");
        scenes(ui, state);
        self.ball_count(ui, state);
        self.files(ui, state);
        heading(ui, "Colour  (C)");
        colors(ui, state);
        heading(ui, "Physics");
        self.physics(ui, state);
        heading(ui, "Machine");
        self.machine(ui, state);
    }

    pub(super) fn files(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        ui.horizontal(|ui| {
            if keyed(ui, "Open", &with_command("O"), false).clicked() {
                self.dialog = Dialog::open(state);
            }
            if keyed(ui, "Save", &with_command("S"), false).clicked() {
                self.dialog = Some(Dialog::save(state, "toml"));
            }
            if IS_BROWSER && ui.button("Share").on_hover_text("Makes a link to this scene").clicked() {
                state.obey(Command::Share);
            }
            state.wants_screenshot |=
                keyed(ui, "Photo", "S", false).on_hover_text("Saves a screenshot of the scene").clicked();
        });
    }

    fn ball_count(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let (balls, can_resize) =
            (state.run.scene.ball_count(), state.run.source.built_in().is_some() && !state.is_rebuilt());
        let row = |ui: &mut Ui| {
            ui.label("Balls");
            let field = ui.add(TextEdit::singleline(&mut self.balls_text).desired_width(90.0));
            if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
                match count(&self.balls_text.replace([',', ' ', '_'], ""), limits::BALLS) {
                    Ok(balls) => state.obey(Command::Resize(balls as usize)),
                    Err(cause) => state.report(Err(bad_input(format!("the number of balls: {cause}")))),
                }
            }
            if !field.on_hover_text("Type a number such as 5000, 250k or 1M, and press Enter").has_focus() {
                self.balls_text = balls.to_string();
            }
            for (text, wanted) in [("Half", balls.div_ceil(2)), ("Double", 2 * balls.max(1))] {
                if ui.button(text).clicked() {
                    state.obey(Command::Resize(wanted));
                }
            }
        };
        ui.add_enabled_ui(can_resize, |ui| ui.horizontal(row));
    }

    fn machine(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        ui.horizontal(|ui| {
            let (running, can_step) = (state.run.simulation.backend(), state.machine().gpu.can_step());
            for &backend in Backend::ALL {
                let is_chosen = state.backend == backend;
                let text = if is_chosen && backend != running {
                    format!("auto: {}", running.name())
                } else {
                    backend.name().into()
                };
                if ui.add_enabled(backend != Backend::Gpu || can_step, Button::new(text).selected(is_chosen)).clicked()
                    && !is_chosen
                {
                    state.obey(Command::UseBackend(backend));
                }
            }
        });
        let current = state.machine().gpu.device.adapter_info();
        let label =
            |info: &wgpu::AdapterInfo| format!("{}, {}: {}", info.backend, device::kind(info), device::name(info));
        ComboBox::from_id_salt("adapter")
            .selected_text(label(&current))
            .width(ui.available_width())
            .truncate()
            .show_ui(ui, |ui| {
                for info in &self.adapters {
                    if ui.selectable_label(label(info) == label(&current), label(info)).clicked()
                        && label(info) != label(&current)
                    {
                        state.wanted_adapter = Some(info.clone());
                    }
                }
            });
        if is_small(ui) {
            ui.horizontal(|ui| trial::buttons(ui, state));
        }
        let duration = |seconds: f64| {
            if seconds < 1e-3 { format!("{:.1} µs", 1e6 * seconds) } else { format!("{:.1} ms", 1e3 * seconds) }
        };
        let stages = state
            .run
            .stopwatch
            .stages
            .iter()
            .map(|&(name, seconds)| format!("{name}\u{a0}{}", duration(seconds).replace(' ', "\u{a0}")));
        let (stages, step) = (Vec::from_iter(stages).join(", "), brief(1e3 * state.run.simulation.time_step()));
        ui.weak(if stages.is_empty() {
            format!("A step is {step} ms long.")
        } else {
            format!("A step of {step} ms takes: {stages}")
        });
    }
}

fn scenes(ui: &mut Ui, state: &mut ViewerState) {
    let current = state.loading.as_ref().map_or(&state.run.source, |loading| &loading.source).clone();
    let width =
        (ui.available_width() + ui.spacing().item_spacing.x) / SCENE_COLUMNS as f32 - ui.spacing().item_spacing.x;
    for row in built_in::ALL.chunks(SCENE_COLUMNS) {
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.x = 0.0;
            for scene in row {
                let button = Button::new(scene.name).selected(current.name.as_os_str() == scene.name);
                if ui.add_sized([width.floor(), 20.0], button).on_hover_text(scene.description()).clicked() {
                    state.obey(Command::Open(scene.name.into()));
                }
            }
            // The last row has room.
            for (text, is_table) in
                [("new view", false), ("new table", true)].into_iter().filter(|_| row.len() < SCENE_COLUMNS)
            {
                let about =
                    if is_table { "Build on an empty table, seen from above" } else { "Build in an empty side view" };
                if ui
                    .add_sized([width.floor(), 20.0], Button::new(egui::RichText::new(text).color(theme::SKY)))
                    .on_hover_text(about)
                    .clicked()
                {
                    state.obey(Command::New { is_table });
                }
            }
        });
    }
    let about = match current.built_in().filter(|_| !state.is_rebuilt()) {
        Some(scene) => scene.description().into(),
        None if current.stamp().is_some() => {
            format!("{}, which starts again whenever its file changes.", current.short_name())
        }
        None => "Your own scene. Build goes back to the workshop.".into(),
    };
    // Room for three lines, so that nothing below moves when the scene changes.
    ui.allocate_ui(vec2(ui.available_width(), 46.0), |ui| {
        ui.set_min_height(46.0);
        ui.label(about);
    });
}

fn colors(ui: &mut Ui, state: &mut ViewerState) {
    let (current, has_chains) = (state.coloring.mode(), state.coloring.chain_force().is_some());
    ui.horizontal(|ui| {
        (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (5.0, 3.0);
        for &mode in ColorMode::ALL {
            if ui.add(Button::new(mode.name()).selected(mode == current)).clicked() {
                state.obey(Command::Color(mode, has_chains));
            }
        }
    });
    ui.horizontal(|ui| {
        if keyed(ui, "Force chains", "N", has_chains).clicked() {
            state.obey(Command::Color(current, !has_chains));
        }
        let mut is_held = state.coloring.is_held();
        if current.has_scale() && ui.checkbox(&mut is_held, "Hold the scale").changed() {
            _ = state.coloring.hold(is_held.then_some(state.coloring.scale(&state.run.simulation).range[1]));
        }
    });
}
