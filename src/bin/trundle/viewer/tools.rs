//! What each tool does to the simulation. Points are in the scene's coordinates.

use glam::DVec2;
use trundle::internal::{Brush, Stroke};
use trundle::{BallState, Result, Scene, Simulation, Wall};

use super::drawn_walls::{DRAWN, drawn_walls};
use super::run::Run;

/// A held ball makes for the cursor in this many frames. It is seen a few late, so fewer would swing it.
const FRAMES_TO_CURSOR: f64 = 6.0;
/// The most balls poured in a frame, which keeps its payload small.
const MOST_POURED: f64 = 2000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Kick,
    Grab,
    Stir,
    Pour,
    Erase,
    Wall,
    Select,
    Ruler,
    Protractor,
}

/// The tools in the order of their keys, each with how to use it.
pub const TOOLS: [(Tool, &str); 9] = [
    (Tool::Kick, "Drag from a ball to aim, and let go. Off its centre, the kick spins it."),
    (Tool::Grab, "Drag a ball along, and let go to throw it. While paused, put it where you like."),
    (Tool::Stir, "Drag through the balls."),
    (Tool::Pour, "Hold the button down to pour new balls."),
    (Tool::Erase, "Drag over balls, or over walls that you have drawn."),
    (Tool::Wall, "Drag to draw a wall; with Shift, a straight one. Balls in its way are erased."),
    (Tool::Select, "Click a ball or a body to study it; with Shift, beside the others."),
    (Tool::Ruler, "Drag to measure a length, or drag an end. A click puts the ruler away."),
    (Tool::Protractor, "Drag from the corner to measure an angle, or drag an end. A click puts it away."),
];

/// The velocity of a kick that is aimed so far: straight up, it would rise as far. It is never
/// faster than a fixed stiffness allows for.
pub fn kick_velocity(simulation: &Simulation, aim: DVec2) -> DVec2 {
    let gravity = simulation.scene().gravity();
    let is_side_view = simulation.scene().floor().is_none() && gravity != DVec2::ZERO;
    let speed = if is_side_view { (2.0 * gravity.length() * aim.length()).sqrt() } else { 2.5 * aim.length() };
    let overview = simulation.overview();
    aim.normalize_or_zero() * if overview.adapts { speed } else { speed.min(overview.top_speed) }
}

/// The aim of a click: up, or on a floor away from the point that is struck, as a cue would send it.
pub fn plain_aim(scene: &Scene, at: DVec2, view_height: f64) -> DVec2 {
    match scene.floor() {
        Some(_) => (-at).normalize_or(DVec2::X) * view_height / 1.5,
        None => (-scene.gravity()).normalize_or(DVec2::Y) * view_height / 3.0,
    }
}

pub fn kick(simulation: &mut Simulation, ball: &BallState, at: DVec2, aim: DVec2) -> Result<()> {
    let mass = simulation.body_of(ball).map_or(ball.mass, |body| body.mass);
    simulation.kick(ball.id, mass * kick_velocity(simulation, aim), at)
}

pub fn drag(simulation: &mut Simulation, id: u32, target: DVec2, frame_seconds: f64) -> Result<()> {
    let Some((ball, _)) = simulation.latest_drawn(id) else { return Ok(()) };
    // It is thrown up by half of what it will fall in the frame, so that it does not hang below the cursor.
    let velocity = (target - ball.position) / (FRAMES_TO_CURSOR * frame_seconds)
        - 0.5 * simulation.scene().gravity() * frame_seconds;
    let velocity = velocity.clamp_length_max(simulation.overview().top_speed);
    simulation.set_rolling(id, velocity, 0.5 * ball.spin)
}

/// Puts a ball at rest at a point, unless it or its body would overlap something there.
pub fn put(simulation: &mut Simulation, id: u32, target: DVec2) -> Result<()> {
    if simulation.fits_at(id, target)? {
        simulation.place(id, target)?;
        simulation.set_motion(id, DVec2::ZERO, 0.0)?;
    }
    Ok(())
}

pub fn stir(simulation: &mut Simulation, [from, to]: [DVec2; 2], reach: f64, frame_seconds: f64) -> Result<()> {
    let velocity = ((to - from) / frame_seconds).clamp_length_max(0.5 * simulation.overview().top_speed);
    simulation.brush(Brush { point: from, sweep: to - from, reach, stroke: Stroke::Stir { velocity, share: 0.7 } })
}

/// `due` is the part of a ball that is left over from the last frame.
pub fn pour(simulation: &mut Simulation, center: DVec2, reach: f64, frame_seconds: f64, due: &mut f64) -> Result<()> {
    let (gravity, diameter) = (simulation.scene().gravity(), 2.5 * simulation.overview().radii[0]);
    let side = (1.4 * reach).max(diameter);
    // In this time the square under the cursor empties, or with nothing to empty it, fills.
    let turnover = (2.0 * side / gravity.length()).sqrt().min(0.5);
    *due += (0.8 * (side / diameter).powi(2) * frame_seconds / turnover).min(MOST_POURED);
    let count = due.floor();
    *due -= count;
    simulation.pour(center, 0.5 * side, DVec2::ZERO, count as u64)
}

pub fn erase(run: &mut Run, [from, to]: [DVec2; 2], reach: f64) -> Result<()> {
    let stops = (from.distance(to) / reach).ceil().max(1.0);
    let is_touched = |ends: &[DVec2]| {
        let way = ends[1] - ends[0];
        let distance = |to: DVec2| to.distance(way * (to.dot(way) / way.length_squared()).clamp(0.0, 1.0));
        (0..=stops as u32).any(|stop| distance(from.lerp(to, f64::from(stop) / stops) - ends[0]) < reach)
    };
    let drawn = drawn_walls(run.simulation.scene()).filter(|(_, points)| points.windows(2).any(is_touched));
    let drawn = drawn.map(|(name, _)| name.to_owned());
    Vec::from_iter(drawn).iter().try_for_each(|name| run.edit().remove_wall(name))?;
    run.arrange().brush(Brush { point: from, sweep: to - from, reach, stroke: Stroke::Erase })
}

/// Adds a wall that has been drawn. A ball that it cuts through would be shot out, so those are erased.
pub fn build_wall(simulation: &mut Simulation, points: &[DVec2]) -> Result<()> {
    let is_taken = |name: &str| simulation.scene().walls().iter().any(|wall| wall.name.as_deref() == Some(name));
    let name = (1..).map(|number| format!("{DRAWN}{number}")).find(|name| !is_taken(name));
    simulation.add_wall(&name.unwrap_or_default(), Wall::line(points.iter().copied()))?;
    let clear = |ends: &[DVec2]| Brush { point: ends[0], sweep: ends[1] - ends[0], reach: 0.0, stroke: Stroke::Erase };
    points.windows(2).try_for_each(|ends| simulation.brush(clear(ends)))
}
