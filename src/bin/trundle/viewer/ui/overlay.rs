//! What is drawn over the balls: the reference's outlines, the selection, and the tool at work.

use egui::{Color32, Painter, Stroke, vec2};
use glam::DVec2;
use trundle::{Simulation, internal::brief, internal::rounded};

use super::drawing::{Labels, SHADE, arrow, dot, line};
use crate::painter::theme;
use crate::viewer::gestures::{BRUSH_RADIUS, Gesture};
use crate::viewer::tools::{Tool, kick_velocity};
use crate::viewer::{
    reference_run::ReferenceRun, run::MOST_SELECTED, selection::Selection, state::ViewerState, view::CLICK_SLACK,
    view::View,
};

pub const VELOCITY: Color32 = theme::SKY;
pub const WEIGHT: Color32 = Color32::from_rgb(0x2f, 0xd0, 0xa0);
pub const CONTACTS: Color32 = theme::PINK;
pub const NET_FORCE: Color32 = Color32::from_rgb(0xf0, 0xe4, 0x42);
const OUTLINE: Stroke = Stroke { width: 1.2, color: Color32::WHITE };
const INSTRUMENT: Color32 = Color32::WHITE;
/// Of each selected ball's ring and curve.
pub const SELECTED: [Color32; MOST_SELECTED] =
    [theme::SKY, theme::ORANGE, theme::GREEN, theme::PINK, NET_FORCE, theme::VERMILION];
/// The length in points of the weight's arrow, and of the longest arrow.
const WEIGHT_LENGTH: f64 = 70.0;
const LONGEST_ARROW: f64 = 220.0;

pub fn draw(painter: &Painter, labels: &mut Labels, state: &ViewerState, is_pointing: bool) {
    let (run, view) = (&state.run, &state.view);
    run.reference.iter().for_each(|reference| outlines(painter, reference, view));
    for (it, color) in run.selected.iter().zip(SELECTED) {
        mark(painter, it, &run.simulation, view, if run.selected.len() == 1 { Color32::WHITE } else { color });
    }
    run.selection().into_iter().for_each(|it| arrows(painter, it, &run.simulation, view));
    instruments(painter, labels, state);
    for ((name, top), count) in run.scene.sensor_names().zip(run.scene.sensor_tops()).zip(&run.counts) {
        labels.add(painter, (view.to_window(top), vec2(0.0, -1.0)), format!("{name}: {count}"), theme::SKY);
    }
    if state.is_building {
        return super::build::draw(painter, labels, state, is_pointing);
    }
    let pointer = &state.pointer;
    if is_pointing && matches!(pointer.tool, Tool::Stir | Tool::Pour | Tool::Erase) {
        painter.circle_stroke(pointer.cursor, BRUSH_RADIUS, Stroke::new(1.0, theme::TEXT));
    }
    painter.line(
        pointer.wall(view).into_iter().map(|point| view.to_window(point)).collect(),
        Stroke::new(2.0, theme::TEXT),
    );
    if let Some(&Gesture::Aim { start, .. }) = pointer.gesture()
        && start.distance(pointer.cursor) > CLICK_SLACK
    {
        let velocity = kick_velocity(&run.simulation, view.to_scene(pointer.cursor) - view.to_scene(start));
        let speed = velocity.length() / run.scene.units_per_meter();
        arrow(painter, start, pointer.cursor - start, Color32::WHITE);
        labels.add(painter, (pointer.cursor, vec2(1.0, -1.0)), format!("{} m/s", brief(speed)), Color32::WHITE);
    }
}

fn instruments(painter: &Painter, labels: &mut Labels, state: &ViewerState) {
    let (instruments, view) = (&state.instruments, &state.view);
    let seen = |points: &[DVec2]| Vec::from_iter(points.iter().map(|&point| view.to_window(point)));
    if let (Some(length), &[start, end]) = (instruments.length(), &seen(&instruments.ruler)[..]) {
        let across = (end - start + vec2(0.01, 0.0)).normalized().rot90();
        line(painter, [start, end], INSTRUMENT);
        [start, end].into_iter().for_each(|at| line(painter, [at - 7.0 * across, at + 7.0 * across], INSTRUMENT));
        let text = format!("{} m", rounded(length / state.run.scene.units_per_meter(), 3));
        labels.add(painter, (start.lerp(end, 0.5), across), text, INSTRUMENT);
    }
    if let (Some(degrees), &[vertex, arm, base]) = (instruments.degrees(), &seen(&instruments.protractor)[..]) {
        let reach = 0.5 * vertex.distance(arm).min(vertex.distance(base));
        let way = |share: f32| egui::Vec2::angled((base - vertex).angle() - share * degrees.to_radians() as f32);
        line(painter, [arm, vertex, base], INSTRUMENT);
        line(painter, Vec::from_iter((0..=32u8).map(|it| vertex + reach * way(f32::from(it) / 32.0))), INSTRUMENT);
        [vertex, arm, base].into_iter().for_each(|at| dot(painter, at, INSTRUMENT));
        labels.add(painter, (vertex + reach * way(0.5), way(0.5)), format!("{:.1}°", degrees.abs()), INSTRUMENT);
    }
}

/// Each has a ring where its ball's dark spot should be.
fn outlines(painter: &Painter, reference: &ReferenceRun, view: &View) {
    for ball in &reference.balls {
        let (center, radius) = (ball.position, view.points(ball.radius));
        painter.circle_stroke(
            view.to_window(center),
            radius,
            Stroke { width: OUTLINE.width.min(0.3 * radius), ..OUTLINE },
        );
        let spot = ball.orientation * glam::DVec3::new(0.58, 0.0, 0.815);
        if radius > 6.0 && spot.z > 0.0 {
            painter.circle_stroke(view.to_window(center + ball.radius * spot.truncate()), 0.2 * radius, OUTLINE);
        }
    }
}

/// A ring and a trail.
fn mark(painter: &Painter, selection: &Selection, simulation: &Simulation, view: &View, color: Color32) {
    let drift = selection.drift(simulation);
    let center = selection.center() + drift;
    let trail = Vec::from_iter(selection.trail.iter().copied().chain([center]));
    // It breaks where it crosses a periodic edge.
    for stretch in trail.chunk_by(|a, b| simulation.offset(*a, *b) == b - a) {
        painter.line(
            stretch.iter().map(|&point| view.to_window(point)).collect(),
            Stroke::new(1.5, color.gamma_multiply(0.6)),
        );
    }
    let ring = (view.to_window(selection.ball.position + drift), view.points(selection.ball.radius) + 3.0);
    painter.circle_stroke(ring.0, ring.1, Stroke::new(3.5, SHADE));
    painter.circle_stroke(ring.0, ring.1, Stroke::new(1.5, color));
}

fn arrows(painter: &Painter, selection: &Selection, simulation: &Simulation, view: &View) {
    let (scene, top_speed) = (simulation.scene(), simulation.overview().top_speed);
    let (gravity, from) = (scene.gravity(), view.to_window(selection.center() + selection.drift(simulation)));
    let mut ways = Vec::<egui::Vec2>::new();
    let mut draw = |points: DVec2, color| {
        let points = points.clamp_length_max(LONGEST_ARROW).as_vec2();
        let by = vec2(points.x, -points.y);
        // Arrows that point the same way stand side by side.
        let beside = ways.iter().filter(|way| way.dot(by.normalized()) > 0.98).count();
        arrow(painter, from + [0.0, 11.0, -11.0, 22.0][beside] * by.normalized().rot90(), by, color);
        ways.extend((by.length() >= 3.0).then(|| by.normalized()));
    };
    // On a floor the forces in the plane are a small part of the weight.
    let usual = scene.floor().map_or(gravity.length(), |floor| gravity.length().max(0.1 * floor.pressing));
    let scale = WEIGHT_LENGTH / (selection.mass() * if usual > 0.0 { usual } else { top_speed });
    let weight = selection.mass() * gravity;
    draw(weight * scale, WEIGHT);
    if let Some(force) = selection.force {
        draw((force - weight) * scale, CONTACTS);
        draw(force * scale, NET_FORCE);
    }
    draw(selection.velocity() / top_speed * 1.5 * LONGEST_ARROW, VELOCITY);
    painter.circle(from, 3.0, Color32::WHITE, Stroke::new(1.0, SHADE));
}
