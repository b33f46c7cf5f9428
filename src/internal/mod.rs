//! What the `trundle` program uses beyond the public interface. None of it is promised to stay.

mod scene;
mod simulation;

pub use crate::{
    backend::{Costs, OpenBackend, cpu::instruction_set, gpu::most_balls},
    base::{
        device::{self, AdapterChoice, Gpu},
        memory,
        numbers::*,
    },
    compare::{Fault, compare},
    dynamics::edit::{Brush, Stroke},
    export::csv::{CsvFile, extension},
    formats::staged_file::{self, StagedFile, write_error},
    render::image::{BACKGROUND, cleared_pass},
    scene::{
        Floor, Material, Outline,
        built_in::{self, BuiltIn},
        limits,
    },
};

use crate::{BallFile, Image, Renderer, Result, SeriesFile, Simulation};

#[doc(hidden)]
impl Renderer {
    /// Compiles now what would otherwise be compiled when it is first drawn.
    pub fn compile_all(&self) {
        self.readouts();
    }
}

/// Waits for a rectangle of a texture, cut to what that has.
pub fn read_texture(gpu: &Gpu, texture: &wgpu::Texture, corner: glam::UVec2, size: glam::UVec2) -> Result<Image> {
    Image::of_texture(gpu, texture, corner, size)
}

/// A file that grows by a frame at a time, and that a run from a checkpoint can take up again.
pub trait Frames {
    /// Keeps the frames that an old file has from before this time, and returns their times. Call this first.
    fn keep_before(&mut self, time: f64, simulation: &Simulation) -> Result<Vec<f64>>;
    /// Adds the present moment, under a time that differs from its own by a rounding at most.
    fn add_as(&mut self, time: f64, simulation: &mut Simulation) -> Result<()>;
    fn file(&self) -> &StagedFile;
}

impl Frames for BallFile {
    fn keep_before(&mut self, time: f64, simulation: &Simulation) -> Result<Vec<f64>> {
        self.begin(&simulation.model, time)
    }

    fn add_as(&mut self, time: f64, simulation: &mut Simulation) -> Result<()> {
        let mut snapshot = simulation.snapshot()?;
        snapshot.time = time;
        self.add(&snapshot)
    }

    fn file(&self) -> &StagedFile {
        self.staged()
    }
}

impl Frames for SeriesFile {
    fn keep_before(&mut self, time: f64, _: &Simulation) -> Result<Vec<f64>> {
        self.begin(time)
    }

    fn add_as(&mut self, time: f64, simulation: &mut Simulation) -> Result<()> {
        self.add_at(time, simulation)
    }

    fn file(&self) -> &StagedFile {
        self.file.staged()
    }
}
