//! How names, numbers and tables are written.

use crate::{
    engines::Engine,
    plan::{Length, Task},
    results::{Machine, Spread},
};

pub fn label(engine: Engine, machine: &Machine) -> &'static str {
    let is_software = machine.adapter.as_ref().is_some_and(|adapter| adapter.kind == "software");
    match engine {
        Engine::Cpu => "Trundle cpu, sleep off",
        Engine::CpuSleep => "Trundle cpu, sleep on",
        Engine::CpuGame => "Trundle cpu, game preset",
        Engine::Gpu if is_software => "Trundle gpu (software adapter)",
        Engine::Gpu => "Trundle gpu",
        Engine::Reference => "Trundle reference (one thread)",
        Engine::Box2d => "Box2D, sleeping off",
        Engine::Box2dSleep => "Box2D, sleeping on",
        Engine::Rapier => "Rapier, sleeping off",
        Engine::RapierSleep => "Rapier, sleeping on",
        Engine::Lammps => "LAMMPS, gran/hooke/history",
        Engine::LammpsGranular => "LAMMPS, granular",
    }
}

pub fn length(task: &Task) -> String {
    match task.length {
        Length::Seconds(seconds) => format!("{seconds} s"),
        Length::Steps(steps) => format!("{} steps", count(steps)),
    }
}

pub fn scene_title(task: &Task) -> String {
    format!("{}: {} balls for {}", task.scene.name(), count(task.balls as u64), length(task))
}

/// At least three significant digits.
pub fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    match 2.0 - value.abs().log10().floor() {
        7.0.. => format!("{value:.2e}"),
        decimals => format!("{value:.*}", decimals.max(0.0) as usize),
    }
}

pub fn millions(value: f64) -> String {
    number(value / 1e6)
}

pub fn percent(share: f64) -> String {
    number(100.0 * share) + "%"
}

/// With commas between the thousands.
pub fn count(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", count(value / 1000), value % 1000) }
}

pub fn spread(Spread { min, median, max }: Spread, write: fn(f64) -> String) -> String {
    format!("{} ({} to {})", write(median), write(min), write(max))
}

/// Short rows are filled out with empty cells.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut text = format!("| {} |\n|{}\n", header.join(" | "), " --- |".repeat(header.len()));
    for mut row in rows {
        row.resize(header.len(), String::new());
        let cells: Vec<String> = row.iter().map(|cell| cell.replace('|', "\\|").replace('\n', " ")).collect();
        text += &format!("| {} |\n", cells.join(" | "));
    }
    text
}
