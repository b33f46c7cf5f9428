//! A whole picture, for a window or a file: the scene in some colouring, and egui's shapes over it.

mod legend;
mod surround;
pub mod theme;

use glam::{DVec2, UVec2};
pub use legend::legend;
use surround::Surround;
use trundle::internal::{Gpu, cleared_pass, read_texture};
use trundle::{Camera, Coloring, Image, Prepared, Renderer, Result, Simulation};

/// What is to be painted.
pub struct Frame {
    pub size: UVec2,
    pub pixels_per_point: f32,
    pub shapes: Vec<egui::ClippedPrimitive>,
    /// The top left corner of what the camera fills.
    pub corner: UVec2,
    pub camera: Camera,
    pub balls: Option<Prepared>,
}

/// A camera that shows a rectangle with a thin margin.
pub fn framing([min, max]: [DVec2; 2], size: UVec2) -> Camera {
    let mut camera = Camera::fitting(min, max, size);
    camera.pixels_per_meter *= 0.96;
    camera
}

pub struct Painter {
    pub gpu: Gpu,
    format: wgpu::TextureFormat,
    renderer: Renderer,
    overlay: egui_wgpu::Renderer,
    surround: Surround,
    /// The textures that the last frame was the last to use.
    spent_textures: Vec<egui::TextureId>,
}

impl Painter {
    /// The format has eight bits a channel.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self> {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Ok(Self {
            renderer: Renderer::new(&gpu.device, &gpu.queue, format)?,
            overlay: gpu.guard(|| egui_wgpu::Renderer::new(&gpu.device, format, options))?,
            surround: gpu.guard(|| Surround::new(gpu, format))?,
            spent_textures: Vec::new(),
            gpu: gpu.clone(),
            format,
        })
    }

    /// Compiles now what would otherwise be compiled when it is first drawn.
    pub fn compile_all(&self) -> Result<()> {
        self.gpu.guard(|| self.renderer.compile_all())
    }

    /// Prepares the balls for drawing. If it `may_wait`, the colours' scale fits this very frame.
    pub fn balls(&self, simulation: &mut Simulation, coloring: &mut Coloring, may_wait: bool) -> Result<Prepared> {
        (if may_wait { Renderer::prepare_still } else { Renderer::prepare })(&self.renderer, simulation, coloring)
    }

    /// Takes the shapes and the textures out of egui's output.
    pub fn shapes(
        &mut self,
        context: &egui::Context,
        output: &mut egui::FullOutput,
    ) -> Result<Vec<egui::ClippedPrimitive>> {
        let (Gpu { device, queue, .. }, textures) = (&self.gpu, &mut output.textures_delta);
        let spent = std::mem::replace(&mut self.spent_textures, textures.free.drain().collect());
        self.gpu.guard(|| {
            spent.iter().for_each(|id| self.overlay.free_texture(id));
            for (id, changes) in textures.set.drain() {
                changes.iter().for_each(|change| self.overlay.update_texture(device, queue, id, change));
            }
        })?;
        Ok(context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point))
    }

    pub fn paint(&mut self, target: &wgpu::Texture, frame: &Frame, simulation: &mut Simulation) -> Result<()> {
        let Gpu { device, queue, .. } = &self.gpu;
        let Frame { size, pixels_per_point, shapes, corner, camera, balls } = frame;
        let screen =
            egui_wgpu::ScreenDescriptor { size_in_pixels: size.to_array(), pixels_per_point: *pixels_per_point };
        self.gpu.guard(|| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let uploads = self.overlay.update_buffers(device, queue, &mut encoder, shapes, &screen);
            let mut pass = cleared_pass(&mut encoder, target);
            self.surround.draw(&mut pass, *size, [*corner, corner + camera.size]);
            if let Some(balls) = balls.as_ref().filter(|_| (corner + camera.size).cmple(*size).all()) {
                let (corner, extent) = (corner.as_vec2(), camera.size.as_vec2());
                pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
                self.renderer.draw_prepared(simulation, balls, camera, &mut pass)?;
            }
            self.overlay.render(&mut pass, shapes, &screen);
            drop(pass);
            queue.submit(uploads.into_iter().chain([encoder.finish()]));
            Ok(())
        })?
    }

    /// Paints a frame apart, and waits for a rectangle of it.
    pub fn capture(&mut self, frame: &Frame, [corner, size]: [UVec2; 2], simulation: &mut Simulation) -> Result<Image> {
        let gpu = self.gpu.clone();
        let texture = gpu.guard(|| gpu.target(frame.size, self.format))?;
        self.paint(&texture, frame, simulation)?;
        read_texture(&gpu, &texture, corner, size)
    }
}
