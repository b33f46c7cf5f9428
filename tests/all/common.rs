//! What the tests share.

use std::{path::Path, process::Command};

use serde_json::Value;
use trundle::{Backend, BallState, Scene, Simulation, Snapshot};

pub const G: f64 = 9.81;
/// The named inertias, each with its I/mR².
pub const INERTIAS: [(&str, f64); 4] = [("sphere", 0.4), ("disc", 0.5), ("shell", 2.0 / 3.0), ("hoop", 1.0)];

pub const BACKENDS: [Backend; 3] = [Backend::Reference, Backend::Cpu, Backend::Gpu];

/// Makes a test for each backend from each function that takes one. Attributes are for the GPU's test.
macro_rules! on_every_backend {
    ($($(#[$on_gpu:meta])* $case:ident),* $(,)?) => {
        $(mod $case {
            #[test]
            fn reference() {
                super::$case(trundle::Backend::Reference);
            }

            #[test]
            fn cpu() {
                super::$case(trundle::Backend::Cpu);
            }

            #[test]
            $(#[$on_gpu])*
            fn gpu() {
                super::$case(trundle::Backend::Gpu);
            }
        })*
    };
}

macro_rules! assert_near {
    ($found:expr, $expected:expr, $tolerance:expr, $($context:tt)+) => {{
        let (found, expected, tolerance): (f64, f64, f64) = ($found, $expected, $tolerance);
        assert!(
            (found - expected).abs() <= tolerance,
            "{}: found {found}, expected {expected} within {tolerance}",
            format!($($context)+)
        );
    }};
}

pub fn start(backend: Backend, toml: &str) -> Simulation {
    let scene = Scene::from_toml(toml).unwrap_or_else(|error| panic!("{error}\n{toml}"));
    let simulation = Simulation::with_backend(&scene, backend).unwrap_or_else(|error| panic!("{error}\n{toml}"));
    assert!(backend == Backend::Auto || simulation.backend() == backend);
    assert_eq!(simulation.adapter().is_some(), simulation.backend() == Backend::Gpu);
    simulation
}

pub fn state_at(simulation: &mut Simulation, time: f64) -> Snapshot {
    simulation.advance((time - simulation.time()).max(0.0)).unwrap();
    simulation.snapshot().unwrap()
}

pub fn balls_at(simulation: &mut Simulation, time: f64) -> Vec<BallState> {
    state_at(simulation, time).balls().collect()
}

pub fn ball_at(simulation: &mut Simulation, time: f64) -> BallState {
    balls_at(simulation, time)[0]
}

/// How a run of the program ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub output: String,
    pub errors: String,
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.output).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.output, self.errors);
        self
    }
}

/// The program with no display, and with arguments that are split at spaces.
pub fn program(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trundle"));
    command.args(arguments.split_whitespace()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    // The viewer must neither find nor leave unsaved work in the real folder.
    command.env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), output: text(output.stdout), errors: text(output.stderr) }
}

pub fn trundle(arguments: &str) -> Outcome {
    finish(&mut program(arguments))
}

pub fn trundle_in(folder: &Path, arguments: &str) -> Outcome {
    finish(program(arguments).current_dir(folder))
}

/// A folder that holds `scene.toml`.
pub fn folder_with(scene: impl AsRef<[u8]>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
    folder
}

/// As `--backend` takes it.
pub fn name_of(backend: Backend) -> String {
    format!("{backend:?}").to_lowercase()
}

/// Runs the system's LAMMPS, which must be installed.
pub fn lammps(folder: &Path, input: &str) {
    lammps_at("lmp", folder, input);
}

/// The system's LAMMPS may be years old, so `scripts/test` installs a current one beside it.
pub fn every_lammps() -> Vec<String> {
    ["lmp".into()].into_iter().chain(std::env::var("TRUNDLE_CURRENT_LAMMPS")).collect()
}

pub fn lammps_at(program: &str, folder: &Path, input: &str) {
    std::fs::write(folder.join("input"), format!("{input}\n")).unwrap();
    finish(Command::new(program).args(["-in", "input"]).current_dir(folder)).expect(0);
}

/// A CSV file, with its header as the first row.
pub struct Table(Vec<csv::StringRecord>);

impl Table {
    pub fn read(path: &Path) -> Self {
        Self(
            csv::ReaderBuilder::new()
                .has_headers(false)
                .from_path(path)
                .unwrap()
                .records()
                .map(Result::unwrap)
                .collect(),
        )
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        let at =
            self.0[0].iter().position(|other| other == name).unwrap_or_else(|| panic!("no {name} in {:?}", self.0[0]));
        self.0[1..].iter().map(|row| &row[at]).collect()
    }

    pub fn column(&self, name: &str) -> Vec<f64> {
        self.texts(name).into_iter().map(|text| text.parse().unwrap()).collect()
    }
}

/// Has Vulkan's loader put in the validation layer, and say so.
pub const VALIDATION: [(&str, &str); 3] =
    [("WGPU_BACKEND", "vulkan"), ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"), ("VK_LOADER_DEBUG", "layer")];

#[track_caller]
pub fn assert_valid(printed: &str) {
    assert!(printed.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation"), "the layer is not installed");
    let reports = Vec::from_iter(printed.lines().filter(|line| line.contains("Validation ") || line.contains("VUID")));
    assert!(reports.is_empty(), "{reports:#?}");
}
