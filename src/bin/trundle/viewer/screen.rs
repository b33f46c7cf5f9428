//! The surface that the viewer draws on, and its device.

use glam::UVec2;
use trundle::internal::Gpu;
use trundle::{Error, ErrorKind, Result};
use wgpu::CurrentSurfaceTexture as Current;

use super::host::Target;

/// A screenshot needs eight bits a channel.
const FORMATS: [wgpu::TextureFormat; 4] = {
    use wgpu::TextureFormat::*;
    [Bgra8UnormSrgb, Rgba8UnormSrgb, Bgra8Unorm, Rgba8Unorm]
};

pub struct Screen {
    pub gpu: Gpu,
    /// Every adapter that could draw here, the present one among them.
    pub adapters: Vec<wgpu::AdapterInfo>,
    surface: wgpu::Surface<'static>,
    pub target: Target,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

pub fn no_display(cause: impl std::fmt::Display) -> Error {
    // winit's errors begin with a place in its own source.
    let cause = cause.to_string();
    let cause = cause.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, rest)| rest);
    Error::new(ErrorKind::NoDevice, format!("there is no usable display: {cause}"))
}

impl Screen {
    pub async fn open(target: Target, surface: wgpu::Surface<'static>, adapter: &wgpu::Adapter) -> Result<Self> {
        let mut configuration =
            surface.get_default_config(adapter, 1, 1).ok_or_else(|| no_display("the GPU cannot draw to it"))?;
        let formats = surface.get_capabilities(adapter).formats;
        // The surface lists the one that it likes best first.
        let format = formats.into_iter().filter(|format| FORMATS.contains(format)).min_by_key(|it| !it.is_srgb());
        configuration.format = format.ok_or_else(|| no_display("it takes no colours of eight bits a channel"))?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let (gpu, adapters) = (Gpu::open_async(adapter).await?, vec![adapter.get_info()]);
        Ok(Self { gpu, adapters, surface, target, configuration, is_configured: false })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.configuration.format
    }

    pub fn longest_side(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d
    }

    /// Lets `draw` fill the surface, and shows it. False if there was nothing to draw on.
    pub fn present(&mut self, size: UVec2, draw: impl FnOnce(&wgpu::Texture) -> Result<()>) -> Result<bool> {
        let gpu = &self.gpu;
        if !self.is_configured || size != UVec2::new(self.configuration.width, self.configuration.height) {
            (self.configuration.width, self.configuration.height) = size.into();
            gpu.with_no_submissions(|| self.surface.configure(&gpu.device, &self.configuration))?;
            self.is_configured = true;
        }
        let frame = match gpu.guard(|| self.surface.get_current_texture())? {
            Current::Success(frame) => frame,
            Current::Suboptimal(frame) => {
                self.is_configured = false;
                frame
            }
            Current::Timeout | Current::Occluded => return Ok(false),
            Current::Outdated => {
                self.is_configured = false;
                return Ok(false);
            }
            Current::Lost => {
                (self.surface, self.is_configured) = (self.target.surface()?, false);
                return Ok(false);
            }
            Current::Validation => {
                return Err(Error::new(ErrorKind::Device, "the GPU failed: the window's surface is not valid"));
            }
        };
        draw(&frame.texture)?;
        self.target.before_present();
        gpu.guard(|| gpu.queue.present(frame)).map(|()| true)
    }
}
