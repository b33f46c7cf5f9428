//! Follows the pointer in the workshop, from a press to its release, and says what it would make of the draft.

use egui::{Event, Pos2};
use glam::DVec2;
use trundle::{Result, Scene};

use super::draft::{Item, Items, Kind};
use super::figure::{Figure, Grip};
use super::making::{BAR_SHARE, Stroke, Tool};
use super::reshape::{Rounding, Similarity, pull, significant};
use super::{Edit, Workshop};
use crate::viewer::view::{CLICK_SLACK, View};

// Lengths here are in egui's points.
/// A press this close to a thing or a handle takes it, and a point this close to another's snaps to it.
const REACH: f32 = 7.0;
/// The grid's lines are at least this far apart.
const FINEST_GRID: f32 = 11.0;
const CURVE_SEGMENT: f32 = 10.0;
/// How far the box round the selection stands off, and the handle that turns it beyond that.
const MARGIN: f32 = 12.0;
const STALK: f32 = 20.0;
const ANGLE_STEP: f64 = 5.0 * std::f64::consts::PI / 180.0;
const SCALE_STEP: f64 = 0.05;

enum Drag {
    /// Selects what lies in a box. If it is only a click, the area under it.
    Band,
    /// `anchor` is the point of the selection that snaps. If it is only a click, that selects the `item` alone.
    Move {
        anchor: DVec2,
        item: Item,
    },
    Turn {
        about: DVec2,
    },
    Resize {
        about: DVec2,
    },
    Pull(Item, Grip),
    /// The points of a curve so far, or the first of anything else.
    Make(Vec<DVec2>),
}

pub struct Hand {
    pub tool: Tool,
    pub snaps: bool,
    /// That of the last ball which was made.
    pub radius: Option<f64>,
    pub cursor: Pos2,
    modifiers: egui::Modifiers,
    /// With where it began, in the scene.
    drag: Option<(Drag, DVec2)>,
    has_moved: bool,
}

impl Default for Hand {
    fn default() -> Self {
        let (tool, cursor, modifiers) = Default::default();
        Self { tool, snaps: true, radius: None, cursor, modifiers, drag: None, has_moved: false }
    }
}

/// The box round the selection, and the handles that turn and resize it.
pub struct Handles {
    pub bounds: [DVec2; 2],
    pub rect: egui::Rect,
    pub turn: Pos2,
    pub resize: Pos2,
}

impl Handles {
    pub fn of(workshop: &Workshop, view: &View) -> Option<Self> {
        let bounds = Figure::bounds(workshop.selected()).filter(|[low, high]| low != high)?;
        let rect = egui::Rect::from_two_pos(view.to_window(bounds[0]), view.to_window(bounds[1])).expand(MARGIN);
        Some(Self { bounds, rect, turn: rect.center_top() - egui::vec2(0.0, STALK), resize: rect.right_bottom() })
    }
}

/// The side of the grid's cells: 1, 2 or 5 times a power of ten.
pub fn grid_step(view: &View) -> f64 {
    let least = view.length(FINEST_GRID);
    let power = 10f64.powf(least.log10().floor());
    significant([1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|&step| step >= least).unwrap_or(10.0 * power), 1)
}

/// Far finer than can be seen, so that it never puts a shape out of true.
pub fn rounding(view: &View) -> Rounding {
    Rounding::within(view.length(1e-3))
}

impl Hand {
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn let_go(&mut self) {
        self.drag = None;
    }

    pub fn ball_radius(&self, scene: &Scene) -> f64 {
        let [min, max] = scene.view();
        self.radius.unwrap_or(significant((max - min).max_element() / 80.0, 1))
    }

    pub fn bar_radius(&self, scene: &Scene) -> f64 {
        significant(BAR_SHARE * self.ball_radius(scene), 2)
    }

    /// Returns whether a press has just been released, so that it is time to [finish](Hand::finish). With no workshop, it ignores the buttons.
    pub fn read(
        &mut self,
        event: &Event,
        workshop: Option<&mut Workshop>,
        view: &View,
        is_free: &dyn Fn(Pos2) -> bool,
    ) -> bool {
        match (event, workshop) {
            (&Event::ModifiersChanged(modifiers), _) => self.modifiers = modifiers,
            (Event::WindowFocused(false), _) => self.let_go(),
            (&Event::PointerMoved(position), _) => {
                self.cursor = position;
                let Some((drag, start)) = &mut self.drag else { return false };
                self.has_moved |= view.to_window(*start).distance(position) > CLICK_SLACK;
                if let (Drag::Make(points), Tool::Curve) = (drag, self.tool)
                    && points.last().is_some_and(|&end| view.to_window(end).distance(position) > CURVE_SEGMENT)
                {
                    points.push(Rounding::within(view.length(1.0)).point(view.to_scene(position)));
                }
            }
            (&Event::PointerButton { pos, pressed: true, .. }, Some(workshop)) if is_free(pos) => {
                (self.cursor, self.has_moved) = (pos, false);
                self.drag = Some((self.begin(workshop, view), view.to_scene(pos)));
            }
            (Event::PointerButton { pressed: false, .. }, Some(_)) => return self.drag.is_some(),
            _ => {}
        }
        false
    }

    fn begin(&self, workshop: &mut Workshop, view: &View) -> Drag {
        let (point, is_near) = (view.to_scene(self.cursor), |at: Pos2| at.distance(self.cursor) <= REACH);
        if self.tool != Tool::Select {
            return Drag::Make(vec![self.aim(workshop, view)]);
        }
        match Handles::of(workshop, view) {
            Some(Handles { bounds: [low, high], turn, .. }) if is_near(turn) => {
                return Drag::Turn { about: low.midpoint(high) };
            }
            Some(Handles { bounds: [low, high], resize, .. }) if is_near(resize) => {
                return Drag::Resize { about: low.midpoint(high) };
            }
            _ => {}
        }
        if let Some((item, (grip, _))) = grips(workshop, view).find(|(_, (_, at))| is_near(view.to_window(*at))) {
            return Drag::Pull(item, grip.clone());
        }
        let is_in_selected =
            |(item, figure): &&(Item, Figure)| workshop.selection.contains(item) && figure.encloses(point);
        let Some((item, figure)) = under(workshop, view, point).next().or(workshop.figures.iter().find(is_in_selected))
        else {
            return Drag::Band;
        };
        let anchor = figure.anchors.iter().copied().min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        let (item, anchor) = (*item, anchor.unwrap_or(point));
        if self.modifiers.shift && !workshop.selection.remove(&item) {
            workshop.selection.insert(item);
        } else if !self.modifiers.shift && !workshop.selection.contains(&item) {
            workshop.selection = [item].into();
        }
        Drag::Move { anchor, item }
    }

    fn is_snapping(&self) -> bool {
        self.snaps != self.modifiers.alt
    }

    /// The nearest anchor of the things that `may_snap`, or else the nearest point of the grid.
    fn snapped(&self, point: DVec2, workshop: &Workshop, view: &View, may_snap: impl Fn(&Item) -> bool) -> DVec2 {
        if !self.is_snapping() {
            return Rounding::within(view.length(1.0)).point(point);
        }
        let anchors =
            workshop.figures.iter().filter(|(item, _)| may_snap(item)).flat_map(|(_, figure)| &figure.anchors);
        let nearest = anchors.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        let on_grid = (point / grid_step(view)).round() * grid_step(view);
        rounding(view).point(nearest.copied().filter(|it| it.distance(point) < view.length(REACH)).unwrap_or(on_grid))
    }

    /// Where the tool would put its next point.
    pub fn aim(&self, workshop: &Workshop, view: &View) -> DVec2 {
        let (point, setting) = (view.to_scene(self.cursor), &workshop.draft().setting);
        let [min, max] = super::figure::region(workshop.draft(), setting);
        // A joint that is begun on a ball is meant for its centre, and one near the middle or the end of a bar for that.
        let is_joint = matches!(self.tool, Tool::Pin | Tool::Rod | Tool::Spring) && self.is_snapping();
        let holders = under(workshop, view, point).filter(|((kind, _), _)| is_joint && kind.is_holder());
        let mut meant = holders.flat_map(|((kind, _), figure)| {
            figure.anchors.iter().filter(|it| *kind == Kind::Ball || it.distance(point) < view.length(2.0 * REACH))
        });
        let snapped = || self.snapped(point, workshop, view, |_| self.tool.snaps_to_things());
        meant.next().map_or_else(snapped, |&it| rounding(view).point(it)).max(min).min(max)
    }

    /// The corners of the box that is selecting.
    pub fn band(&self, view: &View) -> Option<[DVec2; 2]> {
        let (Drag::Band, start) = self.drag.as_ref().filter(|_| self.has_moved)? else { return None };
        Some([start.min(view.to_scene(self.cursor)), start.max(view.to_scene(self.cursor))])
    }

    /// What letting go now would make of the draft, and a few words on it.
    pub fn outcome(&self, workshop: &Workshop, view: &View, scene: &Scene) -> Option<Result<(Edit, String)>> {
        let ((drag, start), draft) = (self.drag.as_ref()?, workshop.draft());
        let (point, same, selection) =
            (view.to_scene(self.cursor), Similarity::none(rounding(view)), &workshop.selection);
        let stepped = |value: f64, step: f64| if self.is_snapping() { (value / step).round() * step } else { value };
        let is_other = |item: &Item| !selection.contains(item) && item.0 != Kind::Joint;
        let metres = |length: f64| format!("{} m", significant(length / scene.units_per_meter(), 3));
        let (change, words) = match drag {
            Drag::Make(points) => {
                let (mut points, mut draft) = (points.clone(), (**draft).clone());
                if self.has_moved {
                    // A radius is finer than the grid.
                    let is_round = matches!(self.tool, Tool::Ball | Tool::Peg);
                    let radius = stepped(start.distance(point), 0.1 * grid_step(view));
                    points.push(if is_round { points[0] + radius * DVec2::X } else { self.aim(workshop, view) });
                    points.dedup();
                }
                let held = |point| under(workshop, view, point).map(|it| it.0).filter(|it| it.0.is_holder()).collect();
                let (holders, words) =
                    ([*start, point].map(held), metres(points[0].distance(points[points.len() - 1])));
                let (is_shifted, radius) = (self.modifiers.shift, self.ball_radius(scene));
                let stroke = Stroke { points, holders, is_shifted, radius, rounding: same.rounding };
                return Some(self.tool.make(&mut draft, &stroke, scene).map(|item| ((draft, [item].into()), words)));
            }
            _ if !self.has_moved => return None,
            Drag::Band => return None,
            Drag::Pull(item, grip) => {
                let to = match *grip {
                    Grip::Radius { center, .. } => {
                        center + stepped(center.distance(point), 0.1 * grid_step(view)) * DVec2::X
                    }
                    _ => self.snapped(point, workshop, view, is_other),
                };
                return Some(Ok(((pull(draft, *item, grip, to, same.rounding), selection.clone()), String::new())));
            }
            &Drag::Move { anchor, item } => {
                let to = self.snapped(anchor + point - start, workshop, view, |it| !item.0.is_holder() && is_other(it));
                (Similarity { shift: to - anchor, ..same }, metres(to.distance(anchor)))
            }
            &Drag::Turn { about } => {
                let angle = stepped((start - about).angle_to(point - about), ANGLE_STEP);
                (Similarity { about, angle, ..same }, format!("{:.0}°", angle.to_degrees()))
            }
            &Drag::Resize { about } => {
                let scale = stepped(point.distance(about) / start.distance(about), SCALE_STEP).max(SCALE_STEP);
                (Similarity { about, scale, ..same }, format!("× {scale:.2}"))
            }
        };
        Some(Ok(((change.apply(draft, selection), selection.clone()), words)))
    }

    /// Ends the drag. If that only selects, there is no edit.
    pub fn finish(&mut self, workshop: &mut Workshop, view: &View, scene: &Scene) -> Result<Option<Edit>> {
        let (outcome, band) = (self.outcome(workshop, view, scene), self.band(view));
        let chosen = match self.drag.take() {
            Some((Drag::Band, start)) => Some(match band {
                Some([min, max]) => {
                    let is_inside = |[low, high]: [DVec2; 2]| low.cmpge(min).all() && high.cmple(max).all();
                    let inside = workshop.figures.iter().filter(|(_, it)| Figure::bounds([it]).is_some_and(is_inside));
                    inside.map(|(item, _)| *item).collect()
                }
                None => Items::from_iter(workshop.figures.iter().rfind(|(_, it)| it.encloses(start)).map(|it| it.0)),
            }),
            Some((Drag::Move { item, .. }, _)) if !self.has_moved && !self.modifiers.shift => Some([item].into()),
            Some((Drag::Pull(..), start)) if !self.has_moved => {
                under(workshop, view, start).next().map(|it| [it.0].into())
            }
            _ => None,
        };
        if let Some(chosen) = chosen {
            workshop.selection = if self.modifiers.shift { &workshop.selection | &chosen } else { chosen };
        }
        Ok(outcome.transpose()?.map(|(edit, _)| edit))
    }
}

/// The things whose outlines are at a point, the top one first.
pub fn under<'a>(
    workshop: &'a Workshop,
    view: &View,
    point: DVec2,
) -> impl Iterator<Item = &'a (Item, Figure)> + use<'a> {
    let near = workshop.figures.iter().rev().map(|it| (it, it.1.distance(point)));
    let mut near = Vec::from_iter(near.filter(|(_, distance)| *distance < view.length(REACH)));
    // A pin is small and lies on what it holds, so it wins. The end of a rod does not, or its ball could not be taken.
    let rank = |(((kind, _), figure), distance): &(&(Item, Figure), f64)| match kind {
        Kind::Joint if figure.anchors.len() == 1 => -1.0,
        Kind::Joint => distance + view.length(1.0),
        _ => *distance,
    };
    near.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    near.into_iter().map(|(it, _)| it)
}

/// Those of the one selected thing, unless it looks so small that they would cover it.
pub fn grips<'a>(workshop: &'a Workshop, view: &View) -> impl Iterator<Item = (Item, &'a (Grip, DVec2))> + use<'a> {
    let is_large = |[low, high]: [DVec2; 2]| view.points((high - low).max_element()) > 3.0 * REACH;
    let sole = workshop.selection.first().filter(|_| workshop.selection.len() == 1).zip(workshop.selected().next());
    let sole = sole.filter(|(_, figure)| Figure::bounds([*figure]).is_some_and(is_large));
    sole.into_iter().flat_map(|(&item, figure)| figure.grips.iter().map(move |grip| (item, grip)))
}
