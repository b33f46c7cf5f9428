//! A ball that rolls turns once for each circumference that it covers.

use std::f64::consts::TAU;

use egui::{Ui, vec2};
use glam::DVec2;
use trundle::Result;

use super::{Canvas, Lesson, Reading, Track, introduce, numbers, slider};
use crate::painter::theme::{FAINT, ORANGE, SKY};
use crate::viewer::state::ViewerState;
use crate::viewer::ui::drawing::line;

const TEXT: &str = "A ball that rolls covers one circumference in each turn, so its distance tells you its angle. \
    Make it slip, and the two part until friction has made it roll again.";

pub struct Rolling {
    speed: f64,
    /// The spin that it is sent off with, over that at which it would roll.
    spin_share: f64,
    track: Track,
    /// The run that the track is of.
    run: u64,
    now: Option<Reading>,
}

impl Default for Rolling {
    fn default() -> Self {
        Self { speed: 1.0, spin_share: 1.0, track: Track::default(), run: u64::MAX, now: None }
    }
}

/// The distance, and the angle in degrees clockwise: by the formula, and as it has turned.
fn measured(now: &Reading) -> [f64; 3] {
    [now.moved.x, now.moved.x * 360.0 / (TAU * now.ball.radius), 0.0 - now.turned.to_degrees()]
}

impl Rolling {
    fn send(&mut self, state: &mut ViewerState) -> Result<()> {
        let Some(radius) = self.now.map(|now| now.ball.radius) else { return Ok(()) };
        let simulation = state.run.edit();
        simulation.place(0, [0.5, radius])?;
        simulation.set_motion(0, [self.speed, 0.0], -self.spin_share * self.speed / radius)?;
        (self.track, state.is_paused) = (Track::default(), false);
        self.follow(state)
    }

    /// The distances at which it has finished its last few turns.
    fn turns(&self) -> impl Iterator<Item = (f64, f64)> {
        let finished = |two: &[Reading]| {
            let [from, to] = [0, 1].map(|end| -two[end].turned / TAU);
            let turn = from.max(to).floor();
            let distance = two[0].moved.x + (two[1].moved.x - two[0].moved.x) * (turn - from) / (to - from);
            (turn > from.min(to) && turn != 0.0).then_some((turn, distance))
        };
        self.track.0.windows(2).rev().filter_map(finished)
    }
}

impl Lesson for Rolling {
    fn follow(&mut self, state: &mut ViewerState) -> Result<()> {
        if std::mem::replace(&mut self.run, state.runs) != state.runs {
            self.track = Track::default();
        }
        self.now = state.run.ball(0)?.map(|ball| self.track.note(ball, &state.run.simulation));
        let columns = ["rolling.distance", "rolling.angle_by_formula", "rolling.angle"];
        self.now.iter().for_each(|now| state.run.records.note(now.time, columns.into_iter().zip(measured(now))));
        Ok(())
    }

    fn draw(&mut self, _: &Ui, Canvas { painter, labels, balls }: Canvas, state: &mut ViewerState) -> Result<()> {
        let (Some(now), Some(first), view) = (self.now, self.track.0.first(), &state.view) else { return Ok(()) };
        balls.push((now.ball.position, now.ball.radius));
        let ([min, max], circumference) = (state.run.scene.bounds(), TAU * now.ball.radius);
        let ground = |distance: f64| {
            view.to_window(DVec2::new(
                min.x + (first.ball.position.x + distance - min.x).rem_euclid(max.x - min.x),
                0.0,
            ))
        };
        let is_of_this_lap = |distance: f64| (distance - now.moved.x).abs() < max.x - min.x - 0.5 * circumference;
        let covered = (now.moved.x / circumference).trunc();
        for count in (0..5).map(|back| covered - f64::from(back) * covered.signum()) {
            if (count == 0.0 || count * now.moved.x > 0.0) && is_of_this_lap(count * circumference) {
                let at = ground(count * circumference);
                line(painter, [at, at + vec2(0.0, 14.0)], SKY);
                labels.add(
                    painter,
                    (at + vec2(0.0, 10.0), vec2(0.0, 1.0)),
                    format!("{:.2} m", count * circumference + 0.0),
                    SKY,
                );
            }
        }
        for (turn, distance) in self.turns().take(6).filter(|&(_, distance)| is_of_this_lap(distance)) {
            let at = ground(distance);
            line(painter, [at, at - vec2(0.0, 14.0)], ORANGE);
            labels.add(painter, (at - vec2(0.0, 10.0), vec2(0.0, -1.0)), format!("turn {turn}"), ORANGE);
        }
        // This spoke pointed at the ground when it set off.
        let spoke = DVec2::from_angle(now.turned).rotate(DVec2::NEG_Y) * now.ball.radius;
        line(painter, [now.ball.position, now.ball.position + spoke].map(|it| view.to_window(it)), ORANGE);
        Ok(())
    }

    fn card(&mut self, ui: &mut Ui, state: &mut ViewerState) -> Result<()> {
        introduce(ui, "Rolling", TEXT);
        let Some(now) = self.now else {
            ui.weak("The ball has gone. Press R.");
            return Ok(());
        };
        let [distance, by_formula, angle] = measured(&now);
        let slip = now.ball.velocity.x + now.ball.spin * now.ball.radius;
        let rows = [
            ("Distance, d", SKY, format!("{distance:.2} m")),
            ("Circumference, C", SKY, format!("{:.3} m", TAU * now.ball.radius)),
            ("d × 360 / C", SKY, format!("{by_formula:.0}°")),
            ("Angle turned", ORANGE, format!("{angle:.0}°")),
            (
                "It is",
                FAINT,
                if slip.abs() < 0.02 { "rolling".into() } else { format!("slipping at {:.2} m/s", slip.abs()) },
            ),
        ];
        numbers(ui, rows);
        slider(ui, &mut self.speed, 0.2..=4.0, "m/s at the start");
        slider(ui, &mut self.spin_share, -2.0..=3.0, "× the spin of rolling");
        let chosen = ui.horizontal(|ui| {
            let buttons = [("Send", self.spin_share), ("Roll", 1.0), ("Make it slip", 0.0)];
            Vec::from_iter(buttons.into_iter().filter(|(text, _)| ui.button(*text).clicked())).pop()
        });
        chosen.inner.map_or(Ok(()), |(_, share)| {
            self.spin_share = share;
            self.send(state)
        })
    }
}
