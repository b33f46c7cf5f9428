//! The built-in scenes that teach something. Each has a card with its text, its numbers and its controls, and draws on the scene.

mod friction;
mod rolling;
mod torque;

use std::ops::RangeInclusive;

use egui::{Color32, Painter, RichText, Sense, Slider, Ui, vec2};
use glam::DVec2;
use trundle::{BallState, Result, Simulation};

use self::{friction::Friction, rolling::Rolling, torque::Torque};
use super::drawing::Labels;
use crate::painter::theme;
use crate::viewer::{state::ViewerState, view::View};

const WIDTH: f32 = 270.0;
/// The height that the longest card needs, with its margins.
const TALLEST: f32 = 380.0;
/// A view of this size has room for the card in its corner, clear of where the balls go.
const SPACIOUS: egui::Vec2 = vec2(900.0, 560.0);
/// The card's opacity while a ball is under it all the same.
const FADED: f32 = 0.3;

trait Lesson {
    /// Takes in this frame's state. Numbers go into the records, under the lesson's name, so that they can be saved.
    fn follow(&mut self, state: &mut ViewerState) -> Result<()>;
    fn draw(&mut self, ui: &Ui, canvas: Canvas, state: &mut ViewerState) -> Result<()>;
    fn card(&mut self, ui: &mut Ui, state: &mut ViewerState) -> Result<()>;
}

struct Canvas<'a> {
    painter: &'a Painter,
    labels: &'a mut Labels,
    /// Takes the centres and radii of the balls that the lesson is about, in the scene's units.
    balls: &'a mut Vec<(DVec2, f64)>,
}

/// The lesson of the scene on show, if it has one.
#[derive(Default)]
pub struct Lessons(Option<(&'static str, Box<dyn Lesson>)>);

impl Lessons {
    /// In a cramped view the card would hide the ball, so the scene's corner moves right or down by this much.
    pub fn strip(&self, ui: &Ui) -> egui::Vec2 {
        let size = ui.available_size();
        if self.0.is_none() || (size - SPACIOUS).min_elem() >= 0.0 {
            egui::Vec2::ZERO
        } else if size.x >= size.y.max(2.0 * WIDTH) {
            vec2(WIDTH + 36.0, 0.0)
        } else {
            vec2(0.0, TALLEST.min(0.5 * size.y))
        }
    }

    pub fn show(&mut self, ui: &Ui, painter: &Painter, labels: &mut Labels, state: &mut ViewerState) -> Result<()> {
        let strip = self.strip(ui);
        let name = state
            .run
            .source
            .built_in()
            .filter(|_| !state.is_building && !state.is_rebuilt())
            .map_or("", |scene| scene.name);
        if self.0.as_ref().is_none_or(|(old, _)| *old != name) {
            self.0 = match name {
                "rolling" => Some((name, Box::new(Rolling::default()))),
                "friction" => Some((name, Box::new(Friction::default()))),
                "torque" => Some((name, Box::new(Torque::default()))),
                _ => None,
            };
        }
        let Some((_, lesson)) = self.0.as_mut().filter(|_| state.run.failure.is_none()) else { return Ok(()) };
        lesson.follow(state)?;
        let mut balls = Vec::new();
        lesson.draw(ui, Canvas { painter, labels, balls: &mut balls }, state)?;
        let rect = egui::Rect { min: state.view.rect.min - strip, ..state.view.rect };
        // With the side panel hidden it has a place of its own, or it would be left over the middle of the scene.
        let id = egui::Id::unique(("lesson", rect.min.x > 0.0));
        // It fades and does not move, since its controls may be in use. Under the pointer it is being read.
        let hides_a_ball = ui.memory(|memory| memory.area_rect(id)).is_some_and(|card| {
            let (view, covered) = (&state.view, card.intersect(state.view.rect));
            !ui.ctx().pointer_hover_pos().is_some_and(|at| card.contains(at))
                && balls.iter().any(|&(at, radius)| covered.distance_to_pos(view.to_window(at)) < view.points(radius))
        });
        let contents = |ui: &mut Ui| {
            ui.set_width(WIDTH);
            let room = (if strip.y > 0.0 { strip.y } else { rect.height() } - 40.0).max(30.0);
            let scroll = egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room);
            scroll.show(ui, |ui| lesson.card(ui, state)).inner
        };
        let card = |ui: &mut Ui| {
            ui.multiply_opacity(if hides_a_ball { FADED } else { 1.0 });
            theme::card().show(ui, contents).inner
        };
        let area = egui::Area::new(id).constrain_to(rect).movable(true).default_pos(rect.min + vec2(10.0, 10.0));
        area.show(ui.ctx(), card).inner
    }
}

fn introduce(ui: &mut Ui, title: &str, text: &str) {
    ui.label(RichText::new(title).heading().strong());
    ui.label(text);
    ui.separator();
}

fn numbers(ui: &mut Ui, rows: impl IntoIterator<Item = (impl Into<String>, Color32, String)>) {
    egui::Grid::new("numbers").min_row_height(0.0).spacing([10.0, 2.0]).show(ui, |ui| {
        for (name, color, value) in rows {
            ui.colored_label(color, name.into());
            ui.add(egui::Label::new(RichText::new(value).strong()).extend());
            ui.end_row();
        }
    });
    ui.separator();
}

/// Returns whether it has been moved.
fn slider(ui: &mut Ui, value: &mut f64, range: RangeInclusive<f64>, text: &str) -> bool {
    ui.spacing_mut().slider_width = 90.0;
    ui.add(Slider::new(value, range).text(text).max_decimals(3)).changed()
}

/// A place on the scene that takes clicks and drags away from the tools.
fn handle(
    ui: &Ui,
    view: &View,
    id: impl std::hash::Hash + std::fmt::Debug,
    (at, radius): (DVec2, f32),
) -> Option<egui::Response> {
    let (center, size) = (view.to_window(at), vec2(2.0, 2.0) * radius);
    let area = egui::Area::new(egui::Id::unique(("handle", id))).fixed_pos(center - 0.5 * size).constrain(false);
    let take = |ui: &mut Ui| ui.allocate_exact_size(size, Sense::click_and_drag()).1;
    let is_seen = view.rect.contains(center);
    is_seen
        .then(|| area.sense(Sense::hover()).show(ui.ctx(), take).inner.on_hover_cursor(egui::CursorIcon::PointingHand))
}

/// Where a ball has been since some moment, over periodic edges and through whole turns.
#[derive(Default)]
struct Track(Vec<Reading>);

#[derive(Clone, Copy)]
struct Reading {
    time: f64,
    ball: BallState,
    moved: DVec2,
    turned: f64,
}

impl Track {
    const LONGEST: usize = 20_000;

    fn note(&mut self, (ball, time): (BallState, f64), simulation: &Simulation) -> Reading {
        // The first reading of a time is where the track began. Later ones may have been taken back.
        self.0.truncate(self.0.partition_point(|it| it.time <= time));
        let reading = self.0.last().map_or(Reading { time, ball, moved: DVec2::ZERO, turned: 0.0 }, |last| {
            // Between two frames it may have gone far, so its speeds say how often it has been round.
            let half = 0.5 * (time - last.time);
            let (way, turn) = (half * (last.ball.velocity + ball.velocity), half * (last.ball.spin + ball.spin));
            let moved = last.moved + way + simulation.offset(last.ball.position + way, ball.position);
            let turned = last.turned + turn + DVec2::from_angle(ball.angle - last.ball.angle - turn).to_angle();
            Reading { time, ball, moved, turned }
        });
        if self.0.last().is_none_or(|last| last.time < time) {
            self.0.push(reading);
        }
        if self.0.len() > Self::LONGEST {
            self.0.drain(1..Self::LONGEST / 2);
        }
        reading
    }
}
