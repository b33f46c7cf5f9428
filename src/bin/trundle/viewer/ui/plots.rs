//! The plots below the scene.

use egui::{Align, Color32, Layout, RichText, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot};
use trundle::internal::grouped;

use super::{Dialog, Panels};
use crate::painter::theme::{GREEN, ORANGE, PINK, SKY, TEXT};
use crate::viewer::records::{Column, Records};
use crate::viewer::reference_run::MOST_BALLS;
use crate::viewer::state::{Command, ViewerState};

type Pane = fn(&mut Ui, &mut ViewerState);
type Curve = (Column, &'static str, Color32);

const ENERGIES: [Curve; 5] = [
    (Column::Kinetic, "kinetic", SKY),
    (Column::Rotational, "rotational", ORANGE),
    (Column::Potential, "potential", GREEN),
    (Column::Elastic, "elastic", PINK),
    (Column::Total, "total", TEXT),
];
const SPEEDS: [Curve; 2] = [(Column::Speed, "speed", SKY), (Column::RimSpeed, "spin × radius", ORANGE)];
const ERRORS: [Curve; 2] = [(Column::RmsError, "rms", SKY), (Column::MaxError, "largest", ORANGE)];
/// In radii: about the rounding of a position, and the foot of the plot of errors.
const LEAST_ERROR: f64 = 1e-9;

/// A tick's number, which a plot gives exactly but for rounding.
fn tick(value: f64) -> String {
    if value == 0.0 || (1e-3..1e4).contains(&value.abs()) {
        format!("{}", value as f32)
    } else {
        format!("{:e}", value as f32)
    }
}

fn marks_at([low, high]: [f64; 2], step_size: f64) -> Vec<GridMark> {
    let steps = (low / step_size).ceil() as i64..=(high / step_size).floor() as i64;
    steps.take(8).map(|step| GridMark { value: step as f64 * step_size, step_size }).collect()
}

/// Two to four ticks, at round numbers.
fn marks(GridInput { bounds: (low, high), .. }: GridInput) -> Vec<GridMark> {
    let least = (high - low) / 4.0;
    let decade = 10f64.powf(least.log10().floor());
    marks_at([low, high], decade * [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least).unwrap_or(10.0))
}

/// A click on a curve's name hides it, and the plot then fits the rest.
fn plot(ui: &mut Ui, title: &str, curves: &[Curve], records: &Records, is_logarithmic: bool) {
    let mut shown = Vec::new();
    ui.horizontal_wrapped(|ui| {
        ui.label(title);
        for &curve @ (_, name, color) in curves {
            let id = egui::Id::unique((title, name));
            let mut is_hidden = ui.data(|data| data.get_temp(id).unwrap_or(false));
            let text =
                if is_hidden { RichText::new(name).weak().strikethrough() } else { RichText::new(name).color(color) };
            is_hidden ^= ui
                .add(egui::Label::new(text).sense(egui::Sense::click()))
                .on_hover_text("Click to hide or show")
                .clicked();
            ui.data_mut(|data| data.insert_temp(id, is_hidden));
            shown.extend((!is_hidden).then_some(curve));
        }
    });
    let plot = Plot::new(title).allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    let plot = plot.allow_axis_zoom_drag(false).y_axis_min_width(38.0).include_y(0.0).show_background(false);
    let plot =
        plot.x_grid_spacer(marks).y_grid_spacer(marks).grid_color(Color32::from_gray(70)).grid_spacing(1.0..=30.0);
    let plot = if is_logarithmic {
        plot.include_y(LEAST_ERROR.log10()).y_grid_spacer(|input| marks_at(input.bounds.into(), 3.0))
    } else {
        plot
    };
    let plot = plot
        .x_axis_formatter(|mark, _| format!("{} s", tick(mark.value)))
        .show_x(!is_logarithmic)
        .show_y(!is_logarithmic);
    let plot = plot.y_axis_formatter(|mark, _| match is_logarithmic {
        true => tick(10f64.powf(mark.value)),
        false => tick(mark.value),
    });
    // With one moment only, it would make up a span of its own.
    let plot = plot.include_x(records.first_time()).include_x(records.first_time() + 0.1);
    plot.show(ui, |plot| {
        for (column, name, color) in shown {
            let mut points = records.line(column);
            points.iter_mut().filter(|_| is_logarithmic).for_each(|point| point[1] = point[1].max(LEAST_ERROR).log10());
            plot.line(Line::new(name, points).color(color).width(1.5));
        }
    });
}

fn errors(ui: &mut Ui, state: &mut ViewerState) {
    if state.run.balls() <= MOST_BALLS {
        let title = format!("Error of {}, in radii:", state.run.simulation.backend().name());
        return plot(ui, &title, &ERRORS, &state.run.records, true);
    }
    ui.weak(format!("The reference can keep up with {} balls at most.", grouped(MOST_BALLS)));
    if state.run.source.built_in().is_some() && ui.button("Restart with 500").clicked() {
        state.obey(Command::Resize(500));
    }
}

fn speeds(ui: &mut Ui, state: &mut ViewerState) {
    match state.run.selection.is_some() || !state.run.records.line(Column::Speed).is_empty() {
        true => plot(ui, "Selection, m/s:", &SPEEDS, &state.run.records, false),
        false => _ = ui.weak("Take the Select tool (7) and click a ball, to plot its speed against its spin."),
    }
}

fn energies(ui: &mut Ui, state: &mut ViewerState) {
    plot(ui, "Energy, J:", &ENERGIES, &state.run.records, false);
}

impl Panels {
    pub(super) fn plots(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        ui.add_space(3.0);
        ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            ui.horizontal(|ui| {
                if ui.small_button("Save as CSV").clicked() {
                    self.dialog = Some(Dialog::save(state, "csv"));
                }
                if let Some(since) = state.run.reference.as_ref().map(|reference| reference.since) {
                    state.run.reference.take_if(|_| ui.small_button("Match again").clicked());
                    let about = format!("The outlines are the reference, since {since:.2} s. Each collision magnifies rounding, so in time the two part.");
                    ui.add(egui::Label::new(RichText::new(about).weak()).truncate());
                }
            });
            let all: [(Pane, bool); 3] = [(energies, state.shows_plots), (speeds, state.shows_plots), (errors, state.compares)];
            let shown = Vec::from_iter(all.into_iter().filter_map(|(show, is_shown)| is_shown.then_some(show)));
            ui.with_layout(Layout::top_down(Align::Min), |ui| {
                ui.columns(shown.len(), |columns| columns.iter_mut().zip(shown).for_each(|(ui, show)| show(ui, state)));
            });
        });
    }
}
