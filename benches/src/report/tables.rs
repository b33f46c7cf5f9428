//! The report's tables of measurements.

use super::{
    backends,
    text::{self, count, label, millions, number, percent, table},
};
use crate::{
    plan::Part,
    results::{Adapter, Entry, Machine, Results, Run},
};

pub fn machine(machine: &Machine) -> String {
    let mut rows = vec![
        vec!["Processor".into(), format!("{}, {} logical cores", machine.processor, machine.cores)],
        vec!["System".into(), machine.system.clone()],
        vec!["Threads for each engine".into(), machine.threads.to_string()],
    ];
    if let Some(Adapter { name, api, kind, driver }) = &machine.adapter {
        rows.push(vec!["Adapter".into(), format!("{name}, {kind}, on {api}")]);
        rows.push(vec!["Driver".into(), driver.clone()]);
    }
    rows.extend(machine.versions.iter().map(|(engine, version)| vec![engine.clone(), version.clone()]));
    format!(
        "{}\nFigures are medians over the runs, with the least and the most in brackets. Only stepping is timed.\n\
         Overlaps are shares of the two radii, over the pairs that touch at the end.\n",
        table(&["What", "Is"], rows)
    )
}

pub fn side_by_side(entries: &[&Entry], machine: &Machine) -> String {
    let header = [
        "Engine",
        "Seconds per simulated second",
        "Runs",
        "Steps",
        "Million ball-steps a second",
        "Mean overlap",
        "Largest overlap",
        "Rms speed, m/s",
        "Left the box",
        "Cores busy",
    ];
    let rows = entries.iter().map(|entry| {
        vec![
            label(entry.task.engine, machine).into(),
            spread(entry, Run::seconds_per_simulated_second, number),
            runs(entry),
            median(entry, |run| Some(run.steps as f64), |steps| count(steps as u64)),
            spread(entry, Run::ball_steps, millions),
            median(entry, Run::mean_overlap, percent),
            median(entry, |run| Some(run.quality?.largest_overlap), percent),
            median(entry, |run| Some(run.quality?.rms_speed), number),
            median(entry, |run| Some(run.quality?.left_box as f64), |balls| count(balls.ceil() as u64)),
            median(entry, |run| run.cores_busy, |cores| format!("{cores:.1}")),
        ]
    });
    format!("## {}\n\n{}", text::scene_title(&entries[0].task), table(&header, rows))
}

pub fn scaling(results: &Results) -> impl Iterator<Item = String> {
    let header = [
        "Engine",
        "Scene",
        "Balls",
        "For",
        "Threads",
        "Million ball-steps a second",
        "Runs",
        "Nanoseconds a ball-step",
        "Bytes a ball",
        "Dispatches a step",
        "Bytes moved a ball-step",
        "Sound",
    ];
    let row = |entry: &Entry| {
        let task = &entry.task;
        let sound = entry.spread(|run| run.sound.map(f64::from));
        let mut row = vec![
            label(task.engine, &results.machine).into(),
            task.scene.name().into(),
            count(task.balls as u64),
            text::length(task),
            task.threads.to_string(),
            spread(entry, Run::ball_steps, millions),
            runs(entry),
            median(entry, Run::ball_steps, |rate| number(1e9 / rate)),
        ];
        row.extend(memory_cells(entry));
        row.extend(sound.map(|sound| if sound.min > 0.0 { "yes" } else { "NO" }.into()));
        row
    };
    let parts = [
        (Part::Counts, "More balls"),
        (Part::Threads, "Two threads"),
        (Part::Sizes, "Mixed sizes"),
        (Part::Bodies, "Rigid bodies"),
    ];
    parts.into_iter().filter_map(move |(part, title)| {
        let entries = backends(results, part).concat();
        (!entries.is_empty()).then(|| format!("## {title}\n\n{}", table(&header, entries.into_iter().map(row))))
    })
}

pub fn rest(results: &Results) -> Option<String> {
    let entries = backends(results, Part::Rest).concat();
    let header = ["Engine", "Seconds per simulated second", "Runs", "Balls asleep", "Weight on the walls"];
    let rows = entries.iter().map(|entry| {
        vec![
            label(entry.task.engine, &results.machine).into(),
            spread(entry, Run::seconds_per_simulated_second, number),
            runs(entry),
            median(entry, |run| Some(run.asleep? as f64), |balls| count(balls as u64)),
            median(entry, |run| run.weight_borne, |share| format!("{:.2}%", 100.0 * share)),
        ]
    });
    Some(format!("## A settled {}\n\n{}", text::scene_title(&entries.first()?.task), table(&header, rows)))
}

/// For the side-by-side runs that report any of it.
pub fn memory(results: &Results) -> Option<String> {
    let row = |entry: &Entry| {
        let cells = memory_cells(entry);
        let names = [label(entry.task.engine, &results.machine).into(), text::scene_title(&entry.task)];
        cells.iter().any(|cell| !cell.is_empty()).then(|| names.into_iter().chain(cells).collect())
    };
    let rows: Vec<_> = super::scenes(results).concat().into_iter().filter_map(row).collect();
    let header = ["Engine", "Scene", "Bytes a ball", "Dispatches a step", "Bytes moved a ball-step"];
    (!rows.is_empty()).then(|| format!("## Memory in the side-by-side runs\n\n{}", table(&header, rows)))
}

fn memory_cells(entry: &Entry) -> [String; 3] {
    [
        median(entry, |run| run.bytes_per_ball, number),
        median(entry, |run| run.dispatches_per_step, number),
        median(entry, |run| run.traffic_per_ball_step, number),
    ]
}

fn runs(entry: &Entry) -> String {
    match (&entry.error, entry.runs.len()) {
        (None, runs) => runs.to_string(),
        (Some(error), 0) => format!("failed: {error}"),
        (Some(error), runs) => format!("{runs}, then failed: {error}"),
    }
}

fn spread(entry: &Entry, figure: fn(&Run) -> Option<f64>, write: fn(f64) -> String) -> String {
    entry.spread(figure).map(|spread| text::spread(spread, write)).unwrap_or_default()
}

fn median(entry: &Entry, figure: fn(&Run) -> Option<f64>, write: fn(f64) -> String) -> String {
    entry.median(figure).map(write).unwrap_or_default()
}
