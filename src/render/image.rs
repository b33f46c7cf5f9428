//! Pictures with no window, and PNG files of them.

use std::path::Path;

use glam::UVec2;

use super::{Camera, Coloring, Prepared, Renderer};
use crate::base::device::{AdapterChoice, Gpu, headless_instance};
use crate::base::waiting::{Download, retry};
use crate::formats::staged_file::{StagedFile, write_error};
use crate::{Error, Result, Simulation};

/// Behind the scene, in sRGB.
pub const BACKGROUND: [u8; 3] = [16, 19, 27];

/// A picture in the computer's memory, from [`Renderer::picture`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// Its width and height.
    pub size: UVec2,
    /// sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl Renderer {
    /// A renderer for pictures, where you have no device of your own. It uses the simulation's GPU, or else opens one.
    pub fn offscreen(simulation: &mut Simulation) -> Result<Self> {
        let open = || Gpu::open(&AdapterChoice::default().pick(&headless_instance()?, None)?);
        let gpu = simulation.stepper.as_gpu().map_or_else(open, |stepper| Ok(stepper.gpu().clone()))?;
        Self::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8UnormSrgb)
    }

    /// Waits for the steps asked for so far, and draws what a camera sees. The renderer must be from
    /// [`Renderer::offscreen`], or from [`Renderer::new`] with an RGBA or BGRA format of eight bits a channel.
    pub fn picture(&self, simulation: &mut Simulation, coloring: &mut Coloring, camera: &Camera) -> Result<Image> {
        simulation.wait()?;
        let prepared = self.prepare_still(simulation, coloring)?;
        let texture = self.draw_picture(simulation, &prepared, camera)?;
        Image::of_texture(&self.gpu, &texture, UVec2::ZERO, camera.size)
    }

    /// Like [`Renderer::picture`], for a browser.
    pub async fn picture_async(
        &self,
        simulation: &mut Simulation,
        coloring: &mut Coloring,
        camera: &Camera,
    ) -> Result<Image> {
        // The first round sends for a sample of this very moment, and the second fits the scale to it.
        simulation.wait_async().await?;
        coloring.sample = None;
        self.prepare(simulation, coloring)?;
        simulation.wait_async().await?;
        retry(|| coloring.sample.as_ref().map_or(Ok(()), |sample| sample.wait(&self.gpu))).await?;
        let prepared = self.prepare(simulation, coloring)?;
        let texture = self.draw_picture(simulation, &prepared, camera)?;
        let copy = send_for(&self.gpu, &texture)?;
        Ok(Image::of_texels(&retry(|| copy.finish(&self.gpu)).await?, &texture, UVec2::ZERO, camera.size))
    }

    fn draw_picture(&self, simulation: &mut Simulation, prepared: &Prepared, camera: &Camera) -> Result<wgpu::Texture> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        let (gpu, format, most) = (&self.gpu, self.compiler.format, self.gpu.device.limits().max_texture_dimension_2d);
        let is_drawable = camera.size.min_element() > 0 && camera.size.max_element() <= most;
        if !(is_drawable && matches!(format.remove_srgb_suffix(), Rgba8Unorm | Bgra8Unorm)) {
            let needs = format!("a picture needs 1 to {most} pixels a side and eight bits a channel");
            return Err(Error::input(format!("{needs}, not {} in {format:?}", camera.size)));
        }
        let texture = gpu.guard(|| gpu.target(camera.size, format))?;
        gpu.guard(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            self.draw_prepared(simulation, prepared, camera, &mut cleared_pass(&mut encoder, &texture))?;
            Ok(gpu.submit(encoder))
        })??;
        Ok(texture)
    }
}

/// Begins a pass that fills a texture with the background.
pub fn cleared_pass(encoder: &mut wgpu::CommandEncoder, target: &wgpu::Texture) -> wgpu::RenderPass<'static> {
    // An sRGB target takes the colour as linear light.
    let linear = |level: f64| if target.format().is_srgb() { ((level + 0.055) / 1.055).powf(2.4) } else { level };
    let [r, g, b] = BACKGROUND.map(|level| linear(f64::from(level) / 255.0));
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }), ..Default::default() };
    let view = &target.create_view(&Default::default());
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() }).forget_lifetime()
}

impl Image {
    /// Writes a PNG file, which takes its name only once it is whole.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = StagedFile::create(path.as_ref())?;
        self.write_png(&mut file).map_err(|cause| write_error(file.path(), cause))?;
        file.publish()
    }

    /// Writes the bytes of a PNG file.
    #[doc(hidden)]
    pub fn write_png(&self, to: impl std::io::Write) -> std::io::Result<()> {
        let mut encoder = png::Encoder::new(to, self.size.x, self.size.y);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }

    /// Waits for a rectangle of a texture, cut to what that has.
    pub(crate) fn of_texture(gpu: &Gpu, texture: &wgpu::Texture, corner: UVec2, size: UVec2) -> Result<Self> {
        Ok(Self::of_texels(&send_for(gpu, texture)?.finish(gpu)?, texture, corner, size))
    }

    fn of_texels(texels: &[[u8; 4]], texture: &wgpu::Texture, corner: UVec2, size: UVec2) -> Self {
        let (whole, row_bytes) = (UVec2::new(texture.width(), texture.height()), row_bytes(texture));
        let is_reversed = texture.format().remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm;
        let corner = corner.min(whole - 1);
        let size = size.min(whole - corner);
        let rows = texels.chunks(row_bytes as usize / 4).skip(corner.y as usize).take(size.y as usize);
        let texels = rows.flat_map(|row| &row[corner.x as usize..][..size.x as usize]);
        Image { size, pixels: texels.map(|&[a, b, c, _]| if is_reversed { [c, b, a] } else { [a, b, c] }).collect() }
    }
}

fn row_bytes(texture: &wgpu::Texture) -> u32 {
    (4 * texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

fn send_for(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Download> {
    Download::of(gpu, u64::from(row_bytes(texture)) * u64::from(texture.height()), |encoder, buffer| {
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes(texture)), rows_per_image: None };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
    })
}
