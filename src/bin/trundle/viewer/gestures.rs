//! Follows the mouse from a press to its release, and works the chosen tool.

use egui::{Event, MouseWheelUnit, PointerButton, Pos2};
use glam::DVec2;
use trundle::internal::{Brush, Stroke};
use trundle::{BallState, Result};

use super::tools::{self, Tool};
use super::{instruments::Instruments, run::Run, view::CLICK_SLACK, view::View};

// Lengths here are in egui's points.
pub const BRUSH_RADIUS: f32 = 32.0;
/// A press this close to a ball takes it.
const PICK_SLACK: f32 = 6.0;
/// Balls smaller than this are kicked by the handful.
const LEAST_AIMED_RADIUS: f32 = 2.5;
/// A point of an instrument is taken, or jumps to a ball's centre, from this close.
const SNAP: f32 = 10.0;
const KICK_REACH: f32 = 14.0;
const WALL_SEGMENT: f32 = 10.0;
pub const ZOOM_PER_NOTCH: f64 = 1.25;
const POINTS_PER_NOTCH: f32 = 50.0;

pub enum Gesture {
    /// Pans the view. `start` is kept until the cursor has moved far enough for a drag.
    Pan {
        start: Option<Pos2>,
    },
    /// Aims a kick at one ball, struck at an offset from its centre, or at all balls near the start.
    Aim {
        start: Pos2,
        ball: Option<(BallState, DVec2)>,
    },
    Hold {
        id: u32,
        offset: DVec2,
    },
    /// Stirs, pours or erases, from the `last` point at which the tool worked.
    Sweep {
        last: DVec2,
        due: f64,
    },
    Draw(Vec<DVec2>),
    /// Drags a point of the ruler or the protractor. One that is new is put away again if this is only a click.
    Measure {
        point: usize,
        is_new: bool,
        start: Pos2,
    },
}

#[derive(Default)]
pub struct Pointer {
    pub tool: Tool,
    pub cursor: Pos2,
    /// The gesture under way, and the button that began it.
    gesture: Option<(PointerButton, Gesture)>,
    is_released: bool,
    pub is_shifted: bool,
}

impl Pointer {
    pub fn gesture(&self) -> Option<&Gesture> {
        self.gesture.as_ref().map(|(_, gesture)| gesture)
    }

    pub fn let_go(&mut self) {
        (self.gesture, self.is_released) = (None, false);
    }

    /// `is_free` tells where no panel covers the scene.
    pub fn read(
        &mut self,
        event: &Event,
        run: &mut Run,
        view: &mut View,
        instruments: &mut Instruments,
        is_free: &dyn Fn(Pos2) -> bool,
    ) -> Result<()> {
        match *event {
            Event::PointerMoved(position) => self.move_to(position, view),
            Event::ModifiersChanged(modifiers) => self.is_shifted = modifiers.shift,
            Event::WindowFocused(false) => self.let_go(),
            Event::PointerButton { pos, button, pressed: true, .. } if self.gesture.is_none() && is_free(pos) => {
                self.cursor = pos;
                let works = button == PointerButton::Primary && run.failure.is_none();
                self.gesture = Some((
                    button,
                    if works { self.begin(run, view, instruments)? } else { Gesture::Pan { start: None } },
                ));
            }
            Event::PointerButton { button, pressed: false, .. } => {
                self.is_released |= self.gesture.as_ref().is_some_and(|(first, _)| *first == button);
            }
            Event::MouseWheel { unit, delta, .. } if is_free(self.cursor) => {
                let notches = if unit == MouseWheelUnit::Point { delta.y / POINTS_PER_NOTCH } else { delta.y };
                view.zoom(Some(self.cursor), ZOOM_PER_NOTCH.powf(notches.into()), &run.simulation);
            }
            Event::Zoom(factor) if factor.is_normal() => view.zoom(Some(self.cursor), factor.into(), &run.simulation),
            _ => {}
        }
        self.measure(run, view, instruments)
    }

    fn points_of<'a>(&self, instruments: &'a mut Instruments) -> &'a mut Vec<DVec2> {
        if self.tool == Tool::Ruler { &mut instruments.ruler } else { &mut instruments.protractor }
    }

    /// The point under the cursor, or the centre of a ball if that is close to it.
    fn snapped(&self, run: &mut Run, view: &View) -> Result<DVec2> {
        let point = view.to_scene(self.cursor);
        let ball = if run.failure.is_none() { run.ball_near(point, view.length(SNAP))? } else { None };
        Ok(ball.map(|(ball, _)| ball.position).filter(|it| it.distance(point) < view.length(SNAP)).unwrap_or(point))
    }

    fn measure(&self, run: &mut Run, view: &View, instruments: &mut Instruments) -> Result<()> {
        let Some(&Gesture::Measure { point, is_new, start }) = self.gesture() else { return Ok(()) };
        let at = if self.is_released { self.snapped(run, view)? } else { view.to_scene(self.cursor) };
        let points = self.points_of(instruments);
        points.iter_mut().skip(point).take(1).for_each(|point| *point = at);
        if let ([vertex, _, base], true) = (&mut points[..], is_new) {
            *base = *vertex + DVec2::X * vertex.distance(at).copysign(at.x - vertex.x);
        }
        if is_new && self.is_released && start.distance(self.cursor) <= CLICK_SLACK {
            points.clear();
        }
        Ok(())
    }

    fn move_to(&mut self, position: Pos2, view: &mut View) {
        let last = std::mem::replace(&mut self.cursor, position);
        match &mut self.gesture {
            Some((_, Gesture::Pan { start })) if start.is_none_or(|start| start.distance(position) > CLICK_SLACK) => {
                view.pan(start.take().unwrap_or(last), position);
            }
            Some((_, Gesture::Draw(points)))
                if points.last().is_none_or(|&end| view.to_window(end).distance(position) > WALL_SEGMENT) =>
            {
                points.push(view.to_scene(position));
            }
            _ => {}
        }
    }

    /// A tool that finds no ball pans instead.
    fn begin(&self, run: &mut Run, view: &View, instruments: &mut Instruments) -> Result<Gesture> {
        let (start, point) = (self.cursor, view.to_scene(self.cursor));
        let are_specks = view.points(run.simulation.overview().radii[1]) < LEAST_AIMED_RADIUS;
        Ok(match self.tool {
            Tool::Stir | Tool::Pour | Tool::Erase => Gesture::Sweep { last: point, due: 1.0 },
            Tool::Wall => Gesture::Draw(vec![point]),
            Tool::Ruler | Tool::Protractor => {
                let points = self.points_of(instruments);
                let taken = points.iter().position(|&it| view.to_window(it).distance(start) < SNAP);
                if taken.is_none() {
                    *points = vec![self.snapped(run, view)?; if self.tool == Tool::Ruler { 2 } else { 3 }];
                }
                Gesture::Measure { point: taken.unwrap_or(1), is_new: taken.is_none(), start }
            }
            Tool::Kick if are_specks => Gesture::Aim { start, ball: None },
            Tool::Kick | Tool::Grab | Tool::Select => match run.ball_near(point, view.length(PICK_SLACK))? {
                Some(drawn) if self.tool == Tool::Select => {
                    run.select(drawn, self.is_shifted);
                    Gesture::Pan { start: Some(start) }
                }
                Some((ball, _)) if self.tool == Tool::Grab => {
                    Gesture::Hold { id: ball.id, offset: ball.position - point }
                }
                Some((ball, _)) => {
                    Gesture::Aim { start, ball: Some((ball, (point - ball.position).clamp_length_max(ball.radius))) }
                }
                None => Gesture::Pan { start: Some(start) },
            },
        })
    }

    /// The points of the wall that is being drawn.
    pub fn wall(&self, view: &View) -> Vec<DVec2> {
        let Some(Gesture::Draw(points)) = self.gesture() else { return Vec::new() };
        let mut points = points[..if self.is_shifted { 1 } else { points.len() }].to_vec();
        if points.last().is_some_and(|&end| view.to_window(end).distance(self.cursor) > CLICK_SLACK) {
            points.push(view.to_scene(self.cursor));
        }
        points
    }

    /// Call this once in each frame, with its simulated seconds unless time stands still.
    pub fn work(&mut self, run: &mut Run, view: &View, frame_seconds: Option<f64>) -> Result<()> {
        let outcome = self.keep_working(run, view, frame_seconds).and_then(|()| match self.is_released {
            true => self.finish(run, view),
            false => Ok(()),
        });
        if self.is_released || outcome.is_err() {
            self.let_go();
        }
        outcome
    }

    fn keep_working(&mut self, run: &mut Run, view: &View, frame_seconds: Option<f64>) -> Result<()> {
        let (point, reach, seconds) =
            (view.to_scene(self.cursor), view.length(BRUSH_RADIUS), frame_seconds.unwrap_or(1.0 / 60.0));
        match self.gesture.as_mut().map(|(_, gesture)| gesture) {
            Some(&mut Gesture::Hold { id, offset }) if frame_seconds.is_none() => {
                tools::put(run.arrange(), id, point + offset)
            }
            Some(&mut Gesture::Hold { id, offset }) => tools::drag(run.edit(), id, point + offset, seconds),
            Some(Gesture::Sweep { last, due }) => match (self.tool, [std::mem::replace(last, point), point]) {
                (Tool::Stir, path) if path[0] != path[1] => tools::stir(run.edit(), path, reach, seconds),
                (Tool::Pour, _) => tools::pour(run.arrange(), point, reach, seconds, due),
                (Tool::Erase, path) => tools::erase(run, path, reach),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn finish(&self, run: &mut Run, view: &View) -> Result<()> {
        let (wall, scene) = (self.wall(view), run.simulation.scene());
        let Some(&Gesture::Aim { start, ball }) = self.gesture() else {
            return if wall.len() > 1 {
                tools::build_wall(if run.is_taken_as_it_is() { run.arrange() } else { run.edit() }, &wall)
            } else {
                Ok(())
            };
        };
        let is_click = start.distance(self.cursor) <= CLICK_SLACK;
        let aim = match is_click {
            true => tools::plain_aim(scene, ball.map_or(DVec2::ZERO, |(_, at)| at), view.length(view.rect.height())),
            false => view.to_scene(self.cursor) - view.to_scene(start),
        };
        let stroke = Stroke::Blow {
            velocity: tools::kick_velocity(&run.simulation, aim),
            outward: is_click && scene.floor().is_some(),
        };
        match ball {
            Some((ball, at)) => tools::kick(run.edit(), &ball, at, aim),
            None => run.edit().brush(Brush {
                point: view.to_scene(start),
                sweep: DVec2::ZERO,
                reach: view.length(KICK_REACH),
                stroke,
            }),
        }
    }
}
