//! What the workshop draws over the scene: the grid, the selection with its handles, and what a drag would make.

use egui::{Color32, Painter, Rect, Stroke, StrokeKind, vec2};
use glam::DVec2;

use crate::painter::theme;
use crate::viewer::ui::drawing::{Labels, SHADE, dot};
use crate::viewer::workshop::figure::{Figure, Shape};
use crate::viewer::workshop::hand::{Handles, grid_step, grips, under};
use crate::viewer::workshop::{Workshop, draft::Kind, making::Tool};
use crate::viewer::{state::ViewerState, view::View};

/// Of a larger selection only the box is drawn whole.
const MOST_OUTLINED: usize = 3000;

pub fn draw(painter: &Painter, labels: &mut Labels, state: &ViewerState, is_pointing: bool) {
    let (Some(workshop), view, hand) = (&state.workshop, &state.view, &state.hand) else { return };
    if hand.snaps {
        grid(painter, view, state.run.scene.bounds());
    }
    // The picture of the scene has no outlines of these.
    for (item, figure) in workshop.figures.iter().filter(|((kind, _), _)| matches!(kind, Kind::Fill | Kind::Field)) {
        outline(painter, view, figure, theme::FAINT);
        let corner = view.to_window(figure.anchors[3]);
        labels.add(painter, (corner, vec2(1.0, 0.4)), workshop.draft().title(*item), theme::FAINT);
    }
    if let Some(Ok(((draft, items), words))) = hand.outcome(workshop, view, &state.run.scene) {
        let figures = Figure::all(&draft, items.into_iter().take(MOST_OUTLINED));
        figures.iter().for_each(|(_, figure)| outline(painter, view, figure, theme::ORANGE));
        if !words.is_empty() {
            labels.add(painter, (hand.cursor + vec2(8.0, -8.0), vec2(1.0, -1.0)), words, Color32::WHITE);
        }
        return;
    }
    if is_pointing && hand.tool == Tool::Select && !hand.is_dragging() {
        under(workshop, view, view.to_scene(hand.cursor))
            .take(1)
            .for_each(|(_, it)| outline(painter, view, it, Color32::WHITE));
    }
    workshop.selected().take(MOST_OUTLINED).for_each(|figure| outline(painter, view, figure, theme::SKY));
    if let Some([min, max]) = hand.band(view) {
        let rect = Rect::from_two_pos(view.to_window(min), view.to_window(max));
        painter.rect(rect, 0.0, theme::SKY.gamma_multiply(0.1), Stroke::new(1.0, theme::SKY), StrokeKind::Middle);
    } else if hand.tool == Tool::Select {
        handles(painter, workshop, view);
    } else if is_pointing {
        dot(painter, view.to_window(hand.aim(workshop, view)), theme::ORANGE);
    }
}

/// Every fifth line is stronger.
fn grid(painter: &Painter, view: &View, [min, max]: [DVec2; 2]) {
    let (step, seen) = (grid_step(view), [view.rect.left_bottom(), view.rect.right_top()].map(|it| view.to_scene(it)));
    let (low, high) = (min.max(seen[0]), max.min(seen[1]));
    for axis in (0..2).filter(|_| low.cmplt(high).all()) {
        for line in (low[axis] / step).ceil() as i64..=(high[axis] / step).floor() as i64 {
            let ends = [low, high].map(|mut end| {
                end[axis] = line as f64 * step;
                view.to_window(end)
            });
            painter.line_segment(ends, Stroke::new(1.0, Color32::from_white_alpha(if line % 5 == 0 { 20 } else { 8 })));
        }
    }
}

fn outline(painter: &Painter, view: &View, figure: &Figure, color: Color32) {
    let pen = Stroke::new(1.5, color);
    for shape in &figure.shapes {
        match shape {
            Shape::Ring { center, radius } => {
                _ = painter.circle_stroke(view.to_window(*center), view.points(*radius), pen)
            }
            Shape::Stroke { points, radius } => {
                let (points, radius) =
                    (Vec::from_iter(points.iter().map(|&it| view.to_window(it))), view.points(*radius));
                if let [center] = points[..] {
                    painter.circle_stroke(center, radius.max(4.0) + 1.0, pen);
                    continue;
                }
                painter.line(points.clone(), Stroke::new(2.0 * radius, color.gamma_multiply(0.35)));
                painter.line(points, pen);
            }
        }
    }
}

fn handles(painter: &Painter, workshop: &Workshop, view: &View) {
    let Some(Handles { rect, turn, resize, .. }) = Handles::of(workshop, view) else { return };
    let (pen, edge) = (Stroke::new(1.0, theme::SKY.gamma_multiply(0.6)), Stroke::new(1.0, SHADE));
    painter.rect_stroke(rect, 0.0, pen, StrokeKind::Middle);
    painter.line_segment([rect.center_top(), turn], pen);
    painter.circle(turn, 5.5, theme::SKY, edge);
    painter.rect(Rect::from_center_size(resize, vec2(10.0, 10.0)), 1.0, theme::SKY, edge, StrokeKind::Middle);
    grips(workshop, view).for_each(|(_, &(_, at))| dot(painter, view.to_window(at), Color32::WHITE));
}
