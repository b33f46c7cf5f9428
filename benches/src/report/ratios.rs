//! Quotients of the medians in the tables.

use super::{
    backends, scenes,
    text::{count, label, number, table},
};
use crate::{
    engines::Engine,
    plan::Part,
    results::{Entry, Machine, Results, Run},
};

const HIGHER: &str = "higher";
const LOWER: &str = "lower";

pub fn section(results: &Results) -> Option<String> {
    let machine = &results.machine;
    let mut rows: Vec<_> = scenes(results).iter().flat_map(|entries| against_peers(entries, machine)).collect();
    for part in [Part::Counts, Part::Threads, Part::Sizes, Part::Bodies, Part::Rest] {
        rows.extend(backends(results, part).iter().filter_map(|entries| against_itself(entries, machine)));
    }
    let header = ["Scene", "Ratio", "Value", "Better for Trundle when"];
    (!rows.is_empty()).then(|| format!("## Ratios\n\n{}", table(&header, rows)))
}

fn against_peers(entries: &[&Entry], machine: &Machine) -> Vec<Vec<String>> {
    let find = |engine| entries.iter().copied().find(|entry| entry.task.engine == engine);
    let faster = |engines: [Engine; 2]| {
        let timed =
            engines.into_iter().filter_map(|it| Some((find(it)?.median(Run::seconds_per_simulated_second)?, it)));
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, engine)| engine)
    };
    let compare = |name, figure: fn(&Run) -> Option<f64>, ours, theirs, better| {
        let what = format!("{name}: {} over {}", label(ours, machine), label(theirs, machine));
        Some(row(find(ours)?, what, quotient(find(ours)?, find(theirs)?, figure), better))
    };
    let mut rows = Vec::new();
    if let Some(game) = faster([Engine::Box2d, Engine::Rapier]) {
        for ours in [Engine::Cpu, Engine::CpuGame] {
            rows.extend(compare("Time per simulated second", Run::seconds_per_simulated_second, ours, game, LOWER));
            rows.extend(compare("Mean overlap", Run::mean_overlap, ours, game, LOWER));
        }
    }
    if let Some(lammps) = faster([Engine::Lammps, Engine::LammpsGranular]) {
        for ours in [Engine::Cpu, Engine::Gpu] {
            rows.extend(compare("Ball-steps a second", Run::ball_steps, ours, lammps, HIGHER));
        }
    }
    rows
}

/// The last entry of a scaling part against its first.
fn against_itself(entries: &[&Entry], machine: &Machine) -> Option<Vec<String>> {
    let &[first, .., last] = entries else { return None };
    let engine = label(first.task.engine, machine);
    let (speed, cost) = (quotient(last, first, Run::ball_steps), quotient(first, last, Run::ball_steps));
    let [fewest, most] = [first, last].map(|entry| count(entry.task.balls as u64));
    let (what, value, better) = match first.task.part {
        Part::Counts => (format!("Time per ball-step: {engine}, {most} balls over {fewest}"), cost, LOWER),
        Part::Threads => (format!("Ball-steps a second: {engine}, two threads over one"), speed, HIGHER),
        Part::Sizes => (format!("Time per ball-step: {engine}, mix over a pile of as many balls"), cost, LOWER),
        Part::Bodies => (format!("Ball-steps a second: {engine}, clumps over a pile of as many balls"), speed, HIGHER),
        Part::Rest => {
            let cost = quotient(last, first, Run::seconds_per_simulated_second);
            ("Time per simulated second: a settled pile, asleep over awake".into(), cost, LOWER)
        }
        Part::SideBySide => return None,
    };
    Some(row(last, what, value, better))
}

fn quotient(above: &Entry, below: &Entry, figure: fn(&Run) -> Option<f64>) -> Option<f64> {
    Some(above.median(figure)? / below.median(figure)?).filter(|quotient| quotient.is_finite())
}

fn row(entry: &Entry, what: String, value: Option<f64>, better: &str) -> Vec<String> {
    vec![entry.task.scene.name().into(), what, value.map_or("not measured".into(), number), better.into()]
}
