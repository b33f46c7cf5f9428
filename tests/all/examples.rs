//! The programs in `examples/`, which `cargo test` builds.

use std::{path::Path, process::Command};

use crate::common::{Table, finish, folder_with};

pub fn example(name: &str) -> Command {
    Command::new(Path::new(env!("CARGO_BIN_EXE_trundle")).with_file_name("examples").join(name))
}

#[test]
fn headless_reports_a_floor_that_carries_the_weight() {
    let output = finish(&mut example("headless")).expect(0).output;
    let numbers = Vec::from_iter(output.lines().last().unwrap().split(' ').filter_map(|word| word.parse::<f64>().ok()));
    assert_near!(numbers[0], numbers[1], 0.01 * numbers[1], "{output}");
}

#[test]
#[cfg(unix)]
fn the_sweep_gives_a_row_for_each_friction() {
    let mut sweep = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sweep.sh"));
    sweep.args(["0.05", "0.8"]).env("TRUNDLE", env!("CARGO_BIN_EXE_trundle")).env("BALLS", "300").env("TIME", "3");
    let folder = folder_with(finish(&mut sweep).expect(0).output);
    let table = Table::read(&folder.path().join("scene.toml"));
    assert_eq!(table.column("friction"), [0.05, 0.8]);
    assert!(table.column("height")[1] > 1.2 * table.column("height")[0], "rough balls stand higher");
}
