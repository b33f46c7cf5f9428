//! Opens the window, on an adapter that can draw it.

use std::sync::Arc;

use trundle::Result;
use trundle::internal::{AdapterChoice, device};
use winit::{dpi::LogicalSize, event_loop::ActiveEventLoop, window::Window};

use crate::viewer::screen::{Screen, no_display};

pub struct Target {
    pub window: Arc<Window>,
    instance: wgpu::Instance,
}

impl Target {
    pub fn surface(&self) -> Result<wgpu::Surface<'static>> {
        self.instance.create_surface(self.window.clone()).map_err(no_display)
    }

    pub fn before_present(&self) {
        self.window.pre_present_notify();
    }
}

pub fn open(event_loop: &ActiveEventLoop, choice: &AdapterChoice) -> Result<Screen> {
    // It is shown once the first scene is ready, since until then it could not answer.
    let attributes = Window::default_attributes().with_title("Trundle").with_visible(false);
    let attributes = attributes.with_inner_size(LogicalSize::new(1280, 720));
    let window = Arc::new(event_loop.create_window(attributes).map_err(no_display)?);
    let display = Box::new(event_loop.owned_display_handle());
    let target =
        Target { window, instance: device::instance(wgpu::InstanceDescriptor::new_with_display_handle(display))? };
    // With no adapter at all there is no surface either, and the adapter is the cause to name.
    let surface = target.surface();
    let (adapter, surface) = (choice.pick(&target.instance, surface.as_ref().ok())?, surface?);
    let is_usable = |it: &wgpu::Adapter| {
        it.is_surface_supported(&surface) && device::shortfall(&it.get_info(), &it.limits()).is_none()
    };
    let adapters = device::adapters(&target.instance).into_iter().filter(is_usable).map(|it| it.get_info()).collect();
    let mut screen = pollster::block_on(Screen::open(target, surface, &adapter))?;
    (screen.adapters, screen.gpu.compiles_in_background) = (adapters, device::serves_threads(&adapter.get_info()));
    Ok(screen)
}
