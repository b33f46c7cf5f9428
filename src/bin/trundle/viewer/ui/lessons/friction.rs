//! How far a ball runs on a floor, predicted and measured.

use egui::{Color32, Ui, vec2};
use glam::DVec2;
use trundle::{BallState, Result, Simulation};

use super::{Canvas, Lesson, Reading, Track, handle, introduce, numbers, slider};
use crate::painter::theme::{FAINT, ORANGE, SKY};
use crate::viewer::state::{Command, ViewerState};
use crate::viewer::ui::drawing::{dot, line};

const TEXT: &str = "Click the red ball to send it off. It slides until friction has matched its spin to its speed, \
    and then rolls to a stop. Try other surfaces and spins.";
const SURFACES: [&str; 6] = ["ice", "wood", "cloth", "grass", "sand", "mud"];
const ARCADE: [&str; 3] = ["floor.model=arcade", "floor.resistance=0.98", "floor.stop_speed=0.05"];
const START: DVec2 = DVec2::new(0.5, 1.0);
/// The velocity at which each spin would roll the ball, over its speed. Spin about the vertical would not bend its path.
const SPINS: [(&str, DVec2); 4] = [
    ("none", DVec2::ZERO),
    ("top", DVec2::new(1.5, 0.0)),
    ("back", DVec2::new(-1.5, 0.0)),
    ("side", DVec2::new(0.0, 0.5)),
];

pub struct Friction {
    speed: f64,
    spin: usize,
    track: Track,
    /// The run and the count of its changes when the prediction was made.
    made_for: [u64; 2],
    /// Where it will stop, from the track's start. `None` if it never will, or if more than the floor acts on it.
    predicted: Option<DVec2>,
    now: Option<Reading>,
}

impl Default for Friction {
    fn default() -> Self {
        Self { speed: 3.0, spin: 0, track: Track::default(), made_for: [u64::MAX; 2], predicted: None, now: None }
    }
}

/// The velocity of its lowest point.
fn slip(ball: &BallState) -> DVec2 {
    ball.velocity + ball.radius * ball.spin_xy.perp()
}

/// The formulas are those of `docs/physics.md`, under "The floor".
fn stopping_way(ball: &BallState, time: f64, simulation: &Simulation) -> Option<DVec2> {
    let (scene, velocity) = (simulation.scene(), ball.velocity);
    let floor = scene.floor().filter(|floor| floor.downhill == DVec2::ZERO && scene.air_density() == 0.0)?;
    if velocity == DVec2::ZERO && ball.spin_xy == DVec2::ZERO {
        return Some(DVec2::ZERO);
    }
    let way = if let Some(arcade) = floor.arcade {
        let (share, frames) = (floor.base.resistance, time * arcade.frame_rate);
        // It keeps its speed for the rest of this frame, and then runs for as many as leave it fast enough.
        let more = ((arcade.stop_speed / velocity.length()).ln() / share.ln()).floor().max(0.0);
        let rest = (frames + 1e-6).floor() + 1.0 - frames;
        velocity / arcade.frame_rate * (rest + share * (1.0 - share.powf(more)) / (1.0 - share))
    } else {
        let own = simulation.material_of(ball);
        let (surface, inertia) = (floor.base.material.map_or(own, |index| &scene.materials()[index]), own.inertia);
        let rolling = velocity - slip(ball) * inertia / (1.0 + inertia);
        let sliding_time = (velocity - rolling).length() / (surface.friction * floor.pressing);
        let rolling_time = rolling.length() * (1.0 + inertia) / (surface.rolling_friction * floor.pressing);
        0.5 * (velocity + rolling) * sliding_time + 0.5 * rolling * rolling_time
    };
    way.is_finite().then_some(way)
}

impl Friction {
    fn send(&mut self, state: &mut ViewerState) -> Result<()> {
        let Some(radius) = self.now.map(|now| now.ball.radius) else { return Ok(()) };
        let (spins, simulation) =
            (state.run.simulation.scene().floor().is_some_and(|it| it.arcade.is_none()), state.run.edit());
        simulation.place(0, START)?;
        simulation.set_motion(0, [self.speed, 0.0], 0.0)?;
        if spins {
            simulation.set_spin(0, (SPINS[self.spin].1.perp() * self.speed / radius).extend(0.0))?;
        }
        state.is_paused = false;
        self.follow(state)
    }

    fn floor_controls(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let scene = state.run.simulation.scene();
        let Some(floor) = scene.floor() else { return };
        let (mut is_arcade, mut changed) = (floor.arcade.is_some(), None);
        if let Some(arcade) = floor.arcade {
            let (mut resistance, mut stop_speed) = (floor.base.resistance, arcade.stop_speed);
            if slider(ui, &mut resistance, 0.9..=0.999, "of the speed is kept") {
                changed = Some(scene.with_value(&["floor"], "resistance", resistance));
            }
            if slider(ui, &mut stop_speed, 0.01..=1.0, "m/s, and it stops") {
                changed = Some(scene.with_value(&["floor"], "stop_speed", stop_speed));
            }
        } else {
            let current = floor.base.material.map_or("", |index| &scene.materials()[index].name);
            ui.horizontal_wrapped(|ui| {
                for name in SURFACES.into_iter().filter(|&name| ui.selectable_label(name == current, name).clicked()) {
                    changed = Some(scene.with_value(&["floor"], "material", name));
                }
            });
            ui.horizontal(|ui| {
                ui.weak("Spin");
                SPINS
                    .iter()
                    .enumerate()
                    .for_each(|(index, (name, _))| _ = ui.selectable_value(&mut self.spin, index, *name));
            });
        }
        changed.into_iter().for_each(|scene| state.obey(Command::Set(scene.into())));
        if ui.checkbox(&mut is_arcade, "A game's rule: lose a share each frame").changed() {
            state.obey(Command::Override(ARCADE.into_iter().filter(|_| is_arcade).map(String::from).collect()));
        }
    }
}

impl Lesson for Friction {
    fn follow(&mut self, state: &mut ViewerState) -> Result<()> {
        let Some((ball, time)) = state.run.ball(0)? else {
            self.now = None;
            return Ok(());
        };
        let made_for = [state.runs, state.run.changes];
        if std::mem::replace(&mut self.made_for, made_for) != made_for || self.track.0[0].time > time {
            (self.track, self.predicted) = (Track::default(), stopping_way(&ball, time, &state.run.simulation));
        }
        let now = *self.now.insert(self.track.note((ball, time), &state.run.simulation));
        let distances = [self.predicted.map_or(f64::NAN, DVec2::length), now.moved.length()];
        state.run.records.note(time, ["friction.predicted", "friction.distance"].into_iter().zip(distances));
        Ok(())
    }

    fn draw(&mut self, ui: &Ui, Canvas { painter, labels, balls }: Canvas, state: &mut ViewerState) -> Result<()> {
        let (Some(now), Some(first), view) = (self.now, self.track.0.first(), &state.view) else { return Ok(()) };
        balls.push((now.ball.position, now.ball.radius));
        let [min, max] = state.run.scene.bounds();
        for stretch in
            self.track.0.chunk_by(|a, b| a.ball.position.distance(b.ball.position) < 0.5 * (max - min).min_element())
        {
            line(painter, Vec::from_iter(stretch.iter().map(|it| view.to_window(it.ball.position))), ORANGE);
        }
        if let Some(way) = self.predicted.filter(|way| *way != DVec2::ZERO) {
            let at = view.to_window(min + (first.ball.position + way - min).rem_euclid(max - min));
            let (radius, laps) =
                (view.points(now.ball.radius) + 2.0, ((first.ball.position + way - min) / (max - min)).floor());
            painter.circle_stroke(at, radius, egui::Stroke::new(2.0, SKY));
            dot(painter, at, SKY);
            let text =
                if laps.x == 0.0 { "predicted".into() } else { format!("predicted, in lap {}", laps.x.abs() + 1.0) };
            labels.add(painter, (at + vec2(0.0, radius), vec2(0.0, 1.0)), text, SKY);
        }
        let ball = handle(ui, view, "ball", (now.ball.position, view.points(now.ball.radius).clamp(8.0, 40.0)));
        if ball.is_some_and(|it| it.clicked()) { self.send(state) } else { Ok(()) }
    }

    fn card(&mut self, ui: &mut Ui, state: &mut ViewerState) -> Result<()> {
        introduce(ui, "Friction", TEXT);
        let Some(now) = self.now else {
            ui.weak("The ball has gone. Press R.");
            return Ok(());
        };
        let doing = match (slip(&now.ball).length() > 1e-3, now.ball.velocity.length()) {
            (true, speed) => format!("sliding, at {speed:.2} m/s"),
            (false, 0.0) => "at rest".into(),
            (false, speed) => format!("rolling, at {speed:.2} m/s"),
        };
        let predicted = self.predicted.map_or("no formula".into(), |way| format!("{:.2} m", way.length()));
        let rows: [(_, Color32, _); 3] = [
            ("It should stop at", SKY, predicted),
            ("It has come", ORANGE, format!("{:.2} m", now.moved.length())),
            ("It is", FAINT, doing),
        ];
        numbers(ui, rows);
        slider(ui, &mut self.speed, 0.5..=5.0, "m/s at the start");
        self.floor_controls(ui, state);
        if ui.button("Send").clicked() { self.send(state) } else { Ok(()) }
    }
}
