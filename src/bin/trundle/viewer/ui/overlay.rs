//! What is drawn over the balls: the reference's outlines, the selection, and the tool at work.

use egui::{Align2, Color32, Painter, Pos2, Shape, Stroke, vec2};
use glam::DVec2;
use trundle::{Simulation, internal::brief};

use crate::painter::theme;
use crate::viewer::gestures::{BRUSH_RADIUS, CLICK_SLACK, Gesture};
use crate::viewer::tools::{Tool, kick_velocity};
use crate::viewer::{reference_run::ReferenceRun, selection::Selection, state::ViewerState, view::View};

pub const VELOCITY: Color32 = theme::SKY;
pub const WEIGHT: Color32 = Color32::from_rgb(0x2f, 0xd0, 0xa0);
pub const CONTACTS: Color32 = theme::PINK;
pub const NET_FORCE: Color32 = Color32::from_rgb(0xf0, 0xe4, 0x42);
const OUTLINE: Stroke = Stroke { width: 1.2, color: Color32::WHITE };
/// Behind an arrow, so that it shows on any colour.
const SHADE: Color32 = Color32::from_black_alpha(220);
/// The length in points of the weight's arrow, and of the longest arrow.
const WEIGHT_LENGTH: f64 = 70.0;
const LONGEST_ARROW: f64 = 220.0;

pub fn draw(painter: &Painter, state: &ViewerState, is_pointing: bool) {
    let (run, view) = (&state.run, &state.view);
    run.reference.iter().for_each(|reference| outlines(painter, reference, view));
    run.selection.iter().for_each(|it| selection(painter, it, &run.simulation, view));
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
        let text =
            painter.layout_no_wrap(format!("{} m/s", brief(speed)), egui::FontId::proportional(13.0), Color32::WHITE);
        let place = Align2::LEFT_BOTTOM.anchor_size(pointer.cursor + vec2(12.0, -8.0), text.size());
        painter.rect_filled(place.expand(3.0), 3.0, SHADE);
        painter.galley(place.min, text, Color32::WHITE);
    }
}

fn arrow(painter: &Painter, from: Pos2, by: egui::Vec2, color: Color32) {
    if by.length() < 3.0 {
        return;
    }
    let head = by.normalized() * (0.6 * by.length()).min(11.0);
    let (tip, neck) = (from + by, from + by - head);
    painter.line_segment([from, neck], Stroke::new(4.5, SHADE));
    painter.add(Shape::convex_polygon(
        vec![tip, neck - 0.5 * head.rot90(), neck + 0.5 * head.rot90()],
        color,
        Stroke::new(1.0, SHADE),
    ));
    painter.line_segment([from, neck + 0.2 * head], Stroke::new(2.5, color));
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

fn selection(painter: &Painter, selection: &Selection, simulation: &Simulation, view: &View) {
    let (scene, drift) = (simulation.scene(), selection.drift(simulation));
    let (gravity, top_speed) = (scene.gravity(), simulation.overview().top_speed);
    let center = selection.center() + drift;
    let trail = Vec::from_iter(selection.trail.iter().copied().chain([center]));
    // It breaks where it crosses a periodic edge.
    for stretch in trail.chunk_by(|a, b| simulation.offset(*a, *b) == b - a) {
        painter.line(
            stretch.iter().map(|&point| view.to_window(point)).collect(),
            Stroke::new(1.5, Color32::from_white_alpha(150)),
        );
    }
    let ring = (view.to_window(selection.ball.position + drift), view.points(selection.ball.radius) + 3.0);
    painter.circle_stroke(ring.0, ring.1, Stroke::new(3.5, SHADE));
    painter.circle_stroke(ring.0, ring.1, Stroke::new(1.5, Color32::WHITE));

    let from = view.to_window(center);
    let draw = |points: DVec2, color| {
        let points = points.clamp_length_max(LONGEST_ARROW).as_vec2();
        arrow(painter, from, vec2(points.x, -points.y), color);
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
