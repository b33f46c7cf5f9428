//! How a run ended, and how fast it went.

use serde_json::{Value, json};
use trundle::{Measurements, Simulation, Snapshot, internal::brief};

use super::progress::Progress;
use super::report::{Report, adapter_json};
use crate::verdicts::backend_text;

pub struct Summary {
    pub totals: Measurements,
    pub ball_steps_per_second: f64,
    pub realtime_factor: f64,
    pub report: Report,
}

pub fn summarise(simulation: &Simulation, end: &Snapshot, progress: &Progress) -> Summary {
    let (totals, costs, balls) = (end.measure(), simulation.costs(), end.balls().len());
    let (wall_seconds, taken) = (progress.stepping.as_secs_f64(), end.steps() - progress.start.0);
    let per_second = |amount: f64| if taken > 0 { amount / wall_seconds } else { 0.0 };
    let ball_steps_per_second = per_second(costs.ball_steps as f64);
    let realtime_factor = per_second(end.time() - progress.start.1);
    // Memory is kept for the balls that have gone, unless others can take their places.
    let gone = if simulation.overview().takes_newcomers { 0 } else { end.escaped() + end.removed() };
    let (all_balls, steps) = ((balls + gone).max(1) as f64, taken.max(1) as f64);
    let sensors = simulation.scene().sensor_names().filter_map(|name| Some((name, end.sensor(name)?)));
    let sensors = sensors.map(|(name, (count, mass))| (name, json!({ "count": count, "mass": mass })));
    let state_hash = format!("{:016x}", end.state_hash());
    let json = json!({
        "backend": simulation.backend().name(),
        "adapter": simulation.adapter().map(adapter_json),
        "balls": balls,
        "asleep": end.asleep(),
        "escaped": end.escaped(),
        "emitted": end.emitted(),
        "removed": end.removed(),
        "steps": end.steps(),
        "time": end.time(),
        "time_step": simulation.time_step(),
        "stiffness": simulation.stiffness(),
        "creep": simulation.overview().has_creep,
        "wall_seconds": wall_seconds,
        "ball_steps_per_second": ball_steps_per_second,
        "realtime_factor": realtime_factor,
        "bytes": costs.bytes,
        "bytes_per_ball": costs.bytes as f64 / all_balls,
        "dispatches_per_step": costs.dispatches.map(|count| count as f64 / steps),
        "traffic_per_ball_step": costs.traffic.map(|bytes| bytes as f64 / costs.ball_steps.max(1) as f64),
        "rms_speed": totals.rms_speed,
        "momentum": totals.momentum.to_array(),
        "angular_momentum": totals.angular_momentum,
        "center_of_mass": totals.center_of_mass.to_array(),
        "energy": {
            "kinetic": totals.kinetic_energy,
            "rotational": totals.rotational_energy,
            "potential": totals.potential_energy,
            "elastic": totals.elastic_energy,
        },
        "contacts": totals.contacts,
        "overlap": { "mean": totals.mean_overlap, "max": totals.max_overlap },
        "wall_force": totals.wall_force.to_array(),
        "stress": { "xx": totals.stress_xx, "xy": totals.stress_xy, "yy": totals.stress_yy },
        "packing": totals.packing,
        "coordination": totals.coordination,
        "sensors": sensors.collect::<Value>(),
        "state_hash": state_hash,
    });
    // The text names its units, so it is in SI whatever the scene's.
    let meter = simulation.scene().units_per_meter();
    let energies = [totals.kinetic_energy, totals.rotational_energy, totals.potential_energy, totals.elastic_energy];
    let [kinetic, rotational, potential, elastic] = energies.map(|energy| brief(energy / (meter * meter)));
    let comings = [(end.emitted(), "emitted"), (end.removed(), "removed")].into_iter().filter(|&(count, _)| count > 0);
    let comings: String = comings.map(|(count, what)| format!(", {count} {what}")).collect();
    let asleep = if end.asleep() > 0 { format!(" ({} asleep)", end.asleep()) } else { String::new() };
    let lines = [
        ("backend", backend_text(simulation.backend(), simulation.adapter())),
        ("balls", format!("{balls}{asleep}, and {} escaped{comings}", end.escaped())),
        ("time", format!("{} s, in {} steps of {} s", brief(end.time()), end.steps(), brief(simulation.time_step()))),
        ("stiffness", format!("{} N/m", brief(simulation.stiffness()))),
        (
            "took",
            format!(
                "{wall_seconds:.2} s: {} ball-steps/s, {}× real time",
                brief(ball_steps_per_second),
                brief(realtime_factor)
            ),
        ),
        ("rms speed", format!("{} m/s", brief(totals.rms_speed / meter))),
        ("energy", format!("kinetic {kinetic}, rotational {rotational}, potential {potential}, elastic {elastic} J")),
        (
            "overlap",
            format!(
                "mean {:.3}%, max {:.3}%, over {} pairs",
                100.0 * totals.mean_overlap,
                100.0 * totals.max_overlap,
                totals.contacts
            ),
        ),
        ("state hash", state_hash),
    ];
    let text = lines.iter().map(|(name, value)| format!("{name:<11} {value}\n")).collect();
    Summary { totals, ball_steps_per_second, realtime_factor, report: Report::new(text, json) }
}
