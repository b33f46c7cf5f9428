//! What the fuzz targets share. Any input may be refused; none may panic, hang or take much memory.

use std::{path::PathBuf, sync::LazyLock};

use trundle::{Backend, Result, Scene, Simulation};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

pub fn file_with(bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    path
}

/// A scene that was read must also start and step, or say why not.
pub fn run(scene: Result<Scene>) {
    let Some(scene) = scene.ok().filter(|scene| scene.ball_count() <= 100) else { return };
    for backend in [Backend::Reference, Backend::Cpu] {
        let Ok(mut simulation) = Simulation::with_backend(&scene, backend) else { return };
        _ = simulation.step(2).and_then(|()| simulation.snapshot()).map(|state| state.measure());
    }
}
