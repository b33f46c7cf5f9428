//! A whole picture, for a window or a file: the scene in some colouring, and egui's shapes over it.

mod coloring;
mod legend;
mod range;
pub mod theme;

pub use coloring::{COLOR_MODES, ColorMode, Coloring};
use glam::UVec2;
pub use legend::legend;

use crate::{Camera, Renderer, Result, Simulation, device::Gpu, export::Image, readout::Page, render::Ramp};

/// What is to be painted.
pub struct Frame {
    pub size: UVec2,
    pub pixels_per_point: f32,
    pub shapes: Vec<egui::ClippedPrimitive>,
    /// The top left corner of what the camera fills.
    pub corner: UVec2,
    pub camera: Camera,
    pub balls: Option<(Vec<Page>, Ramp)>,
}

pub struct Painter {
    pub gpu: Gpu,
    format: wgpu::TextureFormat,
    renderer: Renderer,
    overlay: egui_wgpu::Renderer,
    /// Those that the last frame's shapes were the last to use.
    spent_textures: Vec<egui::TextureId>,
}

impl Painter {
    /// The format has eight bits a channel.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self> {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Ok(Self {
            renderer: Renderer::new(&gpu.device, &gpu.queue, format)?,
            overlay: gpu.guard(|| egui_wgpu::Renderer::new(&gpu.device, format, options))?,
            spent_textures: Vec::new(),
            gpu: gpu.clone(),
            format,
        })
    }

    /// Compiles now what would otherwise be compiled when it is first drawn.
    pub fn compile_all(&self) -> Result<()> {
        self.gpu.guard(|| _ = self.renderer.readouts())
    }

    /// Queues the update of what the balls are drawn from. If it `may_wait`, the colours' range fits this very frame.
    pub fn balls(
        &self,
        simulation: &mut Simulation,
        coloring: &mut Coloring,
        may_wait: bool,
    ) -> Result<(Vec<Page>, Ramp)> {
        let pages = self.renderer.pages(simulation, coloring.look())?;
        if may_wait {
            // A halt, for larger lists, would leave the last picture in them.
            simulation.stepper.finish()?;
        }
        coloring.fit(&self.gpu, &pages, &simulation.model, may_wait)?;
        Ok((pages, coloring.ramp(&simulation.model)))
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
        let [r, g, b] = theme::BACKGROUND.map(|level| match self.format.is_srgb() {
            true => egui::ecolor::linear_f32_from_gamma_u8(level).into(),
            false => f64::from(level) / 255.0,
        });
        self.gpu.guard(|| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let uploads = self.overlay.update_buffers(device, queue, &mut encoder, shapes, &screen);
            let ops =
                wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }), ..Default::default() };
            let view = &target.create_view(&Default::default());
            let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
            let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
            let mut pass = encoder.begin_render_pass(&descriptor).forget_lifetime();
            if let Some((pages, ramp)) = balls.as_ref().filter(|_| (corner + camera.size).cmple(*size).all()) {
                let (corner, extent) = (corner.as_vec2(), camera.size.as_vec2());
                pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
                self.renderer.draw_pages(simulation, (pages, *ramp), camera, &mut pass)?;
            }
            self.overlay.render(&mut pass, shapes, &screen);
            drop(pass);
            queue.submit(uploads.into_iter().chain([encoder.finish()]));
            Ok(())
        })?
    }

    /// Paints a frame apart, and waits for the part of it that the camera fills.
    pub fn capture(&mut self, frame: &Frame, simulation: &mut Simulation) -> Result<Image> {
        let gpu = self.gpu.clone();
        let texture = gpu.guard(|| gpu.target(frame.size, self.format))?;
        self.paint(&texture, frame, simulation)?;
        let row_bytes = (4 * frame.size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let copy = gpu.copy_out(u64::from(row_bytes) * u64::from(frame.size.y), |encoder, buffer| {
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        copy.wait(&gpu)?;
        let texels: Vec<[u8; 4]> = copy.take(&gpu)?;

        let is_reversed = self.format.remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm;
        let corner = frame.corner.min(frame.size - 1);
        let size = frame.camera.size.min(frame.size - corner);
        let rows = texels.chunks(row_bytes as usize / 4).skip(corner.y as usize).take(size.y as usize);
        let texels = rows.flat_map(|row| &row[corner.x as usize..][..size.x as usize]);
        Ok(Image {
            size,
            pixels: texels.map(|&[a, b, c, _]| if is_reversed { [c, b, a] } else { [a, b, c] }).collect(),
        })
    }
}
