//! The window, its surface and its device.

use std::sync::Arc;

use glam::UVec2;
use trundle::internal::{AdapterChoice, Gpu, device};
use trundle::{Error, ErrorKind, Result};
use wgpu::CurrentSurfaceTexture as Current;
use winit::{dpi::LogicalSize, event_loop::ActiveEventLoop, window::Window};

use super::no_display;

/// The best first. A screenshot needs eight bits a channel.
const FORMATS: [wgpu::TextureFormat; 4] = {
    use wgpu::TextureFormat::*;
    [Bgra8UnormSrgb, Rgba8UnormSrgb, Bgra8Unorm, Rgba8Unorm]
};

pub struct Screen {
    pub window: Arc<Window>,
    pub gpu: Gpu,
    /// Every adapter that could draw this window, the present one among them.
    pub adapters: Vec<wgpu::AdapterInfo>,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop, choice: &AdapterChoice) -> Result<Self> {
        // It is shown once the first scene is ready, since until then it could not answer.
        let attributes = Window::default_attributes().with_title("Trundle").with_visible(false);
        let attributes = attributes.with_inner_size(LogicalSize::new(1280, 720));
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_display)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = device::instance(wgpu::InstanceDescriptor::new_with_display_handle(display))?;
        // With no adapter at all there is no surface either, and the adapter is the cause to name.
        let surface = instance.create_surface(window.clone());
        let adapter = choice.pick(&instance, surface.as_ref().ok())?;
        let surface = surface.map_err(no_display)?;
        let mut configuration =
            surface.get_default_config(&adapter, 1, 1).ok_or_else(|| no_display("the GPU cannot draw to it"))?;
        let formats = surface.get_capabilities(&adapter).formats;
        let format = FORMATS.into_iter().find(|format| formats.contains(format));
        configuration.format = format.ok_or_else(|| no_display("it takes no colours of eight bits a channel"))?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let is_usable = |it: &wgpu::Adapter| {
            it.is_surface_supported(&surface) && device::shortfall(&it.get_info(), &it.limits()).is_none()
        };
        let adapters = device::adapters(&instance).into_iter().filter(is_usable).map(|it| it.get_info()).collect();
        let mut gpu = Gpu::open(&adapter)?;
        gpu.compiles_in_background = device::serves_threads(&adapter.get_info());
        Ok(Self { window, gpu, adapters, instance, surface, configuration, is_configured: false })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.configuration.format
    }

    /// The window's size in physical pixels, which is zero while it is minimised.
    pub fn size(&self) -> UVec2 {
        let size = self.window.inner_size();
        UVec2::new(size.width, size.height).min(UVec2::splat(self.gpu.device.limits().max_texture_dimension_2d))
    }

    /// Lets `draw` fill the window, and shows it. False if there was nothing to draw on.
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
                self.surface = self.instance.create_surface(self.window.clone()).map_err(no_display)?;
                self.is_configured = false;
                return Ok(false);
            }
            Current::Validation => {
                return Err(Error::new(ErrorKind::Device, "the GPU failed: the window's surface is not valid"));
            }
        };
        draw(&frame.texture)?;
        self.window.pre_present_notify();
        gpu.guard(|| gpu.queue.present(frame)).map(|()| true)
    }
}
