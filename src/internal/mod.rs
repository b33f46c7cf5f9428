//! What the `trundle` program and the Python package use beyond the public interface. None of it is promised to stay.

mod entries;
mod scene;
mod simulation;

pub use crate::backend::{Costs, OpenBackend, cpu::instruction_set, gpu::most_balls};
pub use crate::base::device::{self, AdapterChoice, Gpu, IS_BROWSER};
pub use crate::base::{memory, numbers::*, waiting};
pub use crate::compare::{Fault, compare};
pub use crate::dynamics::edit::{Brush, Stroke};
pub use crate::export::Frames;
pub use crate::export::csv::{CsvFile, extension};
pub use crate::formats::staged_file::{self, StagedFile, write_error};
pub use crate::render::image::{BACKGROUND, cleared_pass};
pub use crate::scene::built_in::{self, BuiltIn};
pub use crate::scene::{Floor, Material, Node, Outline, POPULATION, Part as ListedPart, Place, Value, limits};

use crate::{Image, Renderer, Result};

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
