//! The report: Markdown and a plot.

mod plot;
mod ratios;
mod tables;
mod text;

use std::{io::Write, path::Path};

use anyhow::{Context, Result};

use self::text::{count, label, number, percent};
use crate::{
    files,
    plan::Part,
    results::{Entry, Machine, Results},
};

const PLOT_FILE: &str = "plot.svg";

pub fn write(results: &Results, folder: &Path) -> Result<()> {
    let mut sections = vec!["# Benchmark\n".into(), tables::machine(&results.machine)];
    sections.extend(scenes(results).into_iter().map(|entries| tables::side_by_side(&entries, &results.machine)));
    sections.extend(tables::scaling(results));
    sections.extend(tables::rest(results));
    sections.extend(tables::memory(results));
    sections.extend(ratios::section(results));
    if let Some(svg) = plot::draw(results).context("cannot draw the plot")? {
        files::write(&folder.join(PLOT_FILE), &svg)?;
        sections.push(format!("![The times and rates of the tables above]({PLOT_FILE})\n"));
    }
    let markdown = sections.join("\n");
    files::write(&folder.join("report.md"), &markdown)?;
    std::io::stdout().write_all(markdown.as_bytes()).context("cannot print the report")
}

/// The entry's latest run, or its failure.
pub fn progress_line(entry: &Entry, machine: &Machine) -> String {
    let task = &entry.task;
    let mut figures = Vec::new();
    if let Some(error) = &entry.error {
        figures.push(format!("failed: {error}"));
    } else if let Some(run) = entry.runs.last() {
        figures.push(format!("{} s", number(run.wall_seconds)));
        figures.extend(run.seconds_per_simulated_second().map(|cost| format!("{} s/s", number(cost))));
        figures.extend(run.ball_steps().map(|rate| format!("{} M ball-steps/s", text::millions(rate))));
        figures.extend(run.cores_busy.map(|cores| format!("{cores:.1} cores busy")));
        figures.extend(run.quality.map(|quality| {
            let [mean, largest] = [quality.mean_overlap, quality.largest_overlap].map(percent);
            format!("overlap {mean} (largest {largest}), {} m/s, {} left", number(quality.rms_speed), quality.left_box)
        }));
    }
    let (scene, balls, engine) = (task.scene.name(), count(task.balls as u64), label(task.engine, machine));
    format!("{scene} of {balls}, {engine}, threads {}: {}", task.threads, figures.join(", "))
}

/// A part's entries, in runs that share a key.
fn groups<Key: PartialEq>(results: &Results, part: Part, key: impl Fn(&Entry) -> Key) -> Vec<Vec<&Entry>> {
    let entries: Vec<&Entry> = results.entries.iter().filter(|entry| entry.task.part == part).collect();
    entries.chunk_by(|a, b| key(a) == key(b)).map(<[_]>::to_vec).collect()
}

/// The side-by-side entries, scene by scene. No group is empty.
fn scenes(results: &Results) -> Vec<Vec<&Entry>> {
    groups(results, Part::SideBySide, |entry| entry.task.scene)
}

/// A scaling part's entries, backend by backend. No group is empty.
fn backends(results: &Results, part: Part) -> Vec<Vec<&Entry>> {
    groups(results, part, |entry| entry.task.engine.backend())
}
