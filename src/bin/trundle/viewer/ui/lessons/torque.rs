//! Forces turn a body about its centre of mass, at α = τ/I.

use egui::{Color32, Ui, vec2};
use glam::DVec2;
use trundle::{Body, BodyState, Hold, Part, Result};

use super::{Canvas, Lesson, handle, introduce, numbers, slider};
use crate::painter::theme::{FAINT, ORANGE, PINK, SKY};
use crate::viewer::state::ViewerState;
use crate::viewer::ui::drawing::{arrow, dot, line};
use crate::viewer::ui::overlay::WEIGHT as GREEN;

const TEXT: &str = "The body lies on an air table, and turns about its centre of mass. A force's torque is its size times its lever arm. \
    Drag a mass, or either end of a force, and then press Play.";
const NAME: &str = "body";
/// An arrow is this many metres long for each newton.
const ARROW_SCALE: f64 = 0.5;
/// Nothing can be dragged further than this from the body's origin.
const REACH: f64 = 1.8;
const FORCE_COLORS: [Color32; 2] = [ORANGE, PINK];

#[derive(Clone, Copy)]
struct Mass {
    at: DVec2,
    radius: f64,
    mass: f64,
}

/// The body as it was made, with its forces' points and sizes. They turn with it.
#[derive(Clone, Default)]
struct Design {
    origin: DVec2,
    masses: Vec<Mass>,
    forces: Vec<[DVec2; 2]>,
}

#[derive(Default)]
pub struct Torque {
    /// Each design with the time from which it holds, so that the timeline can go back to an earlier one.
    designs: Vec<(f64, Design, u32)>,
    run: Option<u64>,
    now: Option<(BodyState, f64)>,
    /// The change of its spin over the last frames, over their time.
    measured: Option<f64>,
}

impl Design {
    fn center(&self) -> DVec2 {
        let moments = self.masses.iter().map(|it| it.mass * it.at);
        moments.sum::<DVec2>() / self.masses.iter().map(|it| it.mass).sum::<f64>()
    }

    fn torques(&self) -> impl Iterator<Item = f64> {
        self.forces.iter().map(|&[at, force]| (at - self.center()).perp_dot(force))
    }

    fn body(&self) -> Body {
        let parts = self.masses.iter().map(|it| Part::ball(it.at, it.radius).mass(it.mass));
        let body = Body::new(self.origin, parts).hold(Hold::new().vx(0.0).vy(0.0));
        self.forces.iter().fold(body, |body, &[at, force]| body.turning_force(at, force))
    }
}

impl Torque {
    /// The design at some time, and the id of its first ball.
    fn at(&self, time: f64) -> Option<&(f64, Design, u32)> {
        self.designs.iter().rfind(|(since, ..)| *since <= time)
    }

    /// Puts a new body at rest in the old one's place, and pauses.
    fn build(&mut self, design: Design, state: &mut ViewerState) -> Result<()> {
        let simulation = state.run.edit();
        simulation.remove_body(NAME)?;
        let (first, now) = (simulation.add_body(NAME, design.body())?.start, simulation.time());
        self.designs.retain(|(since, ..)| *since < now);
        self.designs.push((now, design, first));
        (state.is_paused, self.now, self.measured) = (true, None, None);
        self.follow(state)
    }
}

impl Lesson for Torque {
    fn follow(&mut self, state: &mut ViewerState) -> Result<()> {
        if self.run.replace(state.runs) != Some(state.runs) {
            let listed = state.run.scene.listed_bodies().first().map(|body| {
                let mass = |part: &trundle::internal::ListedPart| {
                    Some(Mass { at: part.at, radius: part.radius?, mass: part.mass? })
                };
                let forces = body.assembly.forces.iter().map(|it| [it.at, it.force]).collect();
                (
                    0.0,
                    Design {
                        origin: body.position,
                        masses: body.assembly.parts.iter().filter_map(mass).collect(),
                        forces,
                    },
                    0,
                )
            });
            (self.designs, self.now, self.measured) = (Vec::from_iter(listed), None, None);
        }
        let Some((_, design, first)) = self.at(state.run.simulation.time()) else { return Ok(()) };
        let (torque, ball) = (design.torques().sum::<f64>(), state.run.ball(*first)?);
        let now = ball.and_then(|(ball, time)| Some((state.run.simulation.body_of(&ball)?, time)));
        match (std::mem::replace(&mut self.now, now), now) {
            (Some((old, then)), Some((new, time))) if time > then => {
                self.measured = Some((new.spin - old.spin) / (time - then))
            }
            (Some((_, then)), Some((_, time))) if time == then => {}
            _ => self.measured = None,
        }
        if let Some((body, time)) = now {
            let columns = ["torque.inertia", "torque.torque", "torque.alpha_by_formula", "torque.alpha"];
            let inertia = body.moment_of_inertia;
            let values = [inertia, torque, torque / inertia, self.measured.unwrap_or(f64::NAN)];
            state.run.records.note(time, columns.into_iter().zip(values));
        }
        Ok(())
    }

    fn draw(&mut self, ui: &Ui, Canvas { painter, labels, balls }: Canvas, state: &mut ViewerState) -> Result<()> {
        let (Some((body, _)), Some((_, old, _))) = (self.now, self.at(state.run.simulation.time())) else {
            return Ok(());
        };
        let (view, center, mut design, mut is_changed) = (&state.view, old.center(), old.clone(), false);
        let placed = |at: DVec2| body.center_of_mass + DVec2::from_angle(body.angle).rotate(at - center);
        let seen = |at: DVec2| view.to_window(placed(at));
        balls.extend(old.masses.iter().map(|mass| (placed(mass.at), mass.radius)));
        // A body that is changed starts again unturned, so the pointer's place is taken in that pose.
        let mut dragged = |id: (&str, usize), at: DVec2| {
            let pointer = handle(ui, view, id, (placed(at), if id.0 == "mass" { 20.0 } else { 11.0 }))
                .filter(|it| it.dragged())?
                .interact_pointer_pos()?;
            let to = (20.0 * (view.to_scene(pointer) - old.origin).clamp_length_max(REACH)).round() / 20.0;
            is_changed |= to != at;
            Some(to)
        };
        let outward = |at: DVec2| (seen(at) - seen(center) + vec2(0.0, 0.01)).normalized();
        for (index, mass) in design.masses.iter_mut().enumerate() {
            let (rim, way) = (view.points(mass.radius), outward(mass.at));
            line(painter, [seen(center), seen(mass.at) - rim * way], FAINT);
            labels.add(painter, (seen(mass.at) + rim * way, way), format!("m{} = {} kg", index + 1, mass.mass), GREEN);
            mass.at = dragged(("mass", index), mass.at).unwrap_or(mass.at);
        }
        for ((index, [at, force]), color) in design.forces.iter_mut().enumerate().zip(FORCE_COLORS) {
            let (tip, foot) =
                (*at + ARROW_SCALE * *force, *at + (center - *at).project_onto_normalized(force.normalize_or_zero()));
            painter.extend(egui::Shape::dashed_line(&[seen(*at), seen(foot)], egui::Stroke::new(1.0, color), 5.0, 4.0));
            line(painter, [seen(center), seen(foot)], color);
            arrow(painter, seen(*at), seen(tip) - seen(*at), color);
            dot(painter, seen(*at), color);
            let along = seen(tip) - seen(*at) + vec2(0.0, 0.01);
            labels.add(painter, (seen(tip), along), format!("F{} = {:.1} N", index + 1, force.length()), color);
            labels.add(
                painter,
                (seen(center.midpoint(foot)), -along),
                format!("{:.2} m", center.distance(foot)),
                color,
            );
            *force = dragged(("tip", index), tip).map_or(*force, |tip| (tip - *at) / ARROW_SCALE);
            *at = dragged(("point", index), *at).unwrap_or(*at);
        }
        dot(painter, seen(center), SKY);
        if is_changed { self.build(design, state) } else { Ok(()) }
    }

    fn card(&mut self, ui: &mut Ui, state: &mut ViewerState) -> Result<()> {
        introduce(ui, "Torque", TEXT);
        let (Some((body, _)), Some((_, design, _))) = (self.now, self.at(state.run.simulation.time())) else {
            ui.weak("If the body has gone, press R.");
            return Ok(());
        };
        let (mut design, center, torque) = (design.clone(), design.center(), design.torques().sum::<f64>());
        let of_force = |((index, torque), color): ((usize, f64), Color32)| {
            let size = design.forces[index][1].length();
            let arm = if size > 0.0 { torque / size } else { 0.0 };
            (format!("F{} × its arm", index + 1), color, format!("{size:.1} N × {arm:.2} m = {torque:.2} N·m"))
        };
        let mut rows = vec![
            ("Centre of mass".into(), SKY, format!("{:.2}, {:.2} m", center.x, center.y)),
            ("Inertia, I".into(), GREEN, format!("{:.2} kg·m²", body.moment_of_inertia)),
        ];
        rows.extend(design.torques().enumerate().zip(FORCE_COLORS).map(of_force));
        rows.extend([
            ("Torque, τ".into(), FAINT, format!("{torque:.2} N·m")),
            ("α = τ / I".into(), FAINT, format!("{:.3} rad/s²", torque / body.moment_of_inertia)),
            ("α, measured".into(), FAINT, self.measured.map_or("once it runs".into(), |it| format!("{it:.3} rad/s²"))),
        ]);
        numbers(ui, rows);
        let moved =
            |(index, it): (usize, &mut Mass)| slider(ui, &mut it.mass, 0.5..=5.0, &format!("kg, m{}", index + 1));
        let is_changed = design.masses.iter_mut().enumerate().map(moved).fold(false, |any, it| any | it);
        if ui.button("Stop it").clicked() || is_changed { self.build(design, state) } else { Ok(()) }
    }
}
