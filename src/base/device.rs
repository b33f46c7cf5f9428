//! Choosing an adapter, and turning its failures into errors.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock, RwLock};

use super::memory;
use crate::{Error, ErrorKind, Result};

/// What Trundle asks of a device, and wgpu's default limit. No stage binds more than seven.
pub const STORAGE_BUFFERS: u32 = 8;

pub const IS_BROWSER: bool = cfg!(target_family = "wasm");

/// Which GPU to take.
#[derive(Clone, Debug, Default)]
pub struct AdapterChoice {
    /// Part of its name, API or driver, in any letter case.
    pub text: Option<String>,
    pub require_hardware: bool,
}

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error or loss that was reported outside a scope. A host's device keeps its own handlers.
    failure: Arc<OnceLock<String>>,
    /// Each submission shares this lock, so that [`Gpu::with_no_submissions`] can hold them all off.
    submitting: Arc<RwLock<()>>,
    /// Whether steppers compile their shaders on a thread of their own, and hold back work until those are ready.
    pub compiles_in_background: bool,
}

/// Waits for what opens a GPU.
pub fn blocking<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    if !IS_BROWSER {
        return pollster::block_on(future);
    }
    match std::pin::pin!(future).poll(&mut std::task::Context::from_waker(std::task::Waker::noop())) {
        std::task::Poll::Ready(outcome) => outcome,
        _ => Err(Error::new(
            ErrorKind::WouldBlock,
            "a browser cannot wait for a GPU to open; use `Simulation::new_async`",
        )),
    }
}

pub fn instance(descriptor: wgpu::InstanceDescriptor) -> Result<wgpu::Instance> {
    if !IS_BROWSER {
        memory::check_room_for_driver()?;
    }
    // Validation layers only when `WGPU_VALIDATION` asks, in a debug build too: they are very slow.
    Ok(wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env()))
}

pub fn headless_instance() -> Result<wgpu::Instance> {
    instance(wgpu::InstanceDescriptor::new_without_display_handle())
}

pub fn is_software(info: &wgpu::AdapterInfo) -> bool {
    info.device_type == wgpu::DeviceType::Cpu
}

/// GL's one context cannot serve two threads: the one that waits for it too long panics. A page has only one thread.
pub fn serves_threads(info: &wgpu::AdapterInfo) -> bool {
    !IS_BROWSER && info.backend != wgpu::Backend::Gl
}

/// A browser keeps the name to itself.
pub fn name(info: &wgpu::AdapterInfo) -> &str {
    if info.name.is_empty() { "the browser's GPU" } else { &info.name }
}

pub fn describe(info: &wgpu::AdapterInfo) -> String {
    format!("{} ({}, {})", name(info), info.backend, kind(info))
}

pub fn kind(info: &wgpu::AdapterInfo) -> &'static str {
    match info.device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete",
        wgpu::DeviceType::IntegratedGpu => "integrated",
        wgpu::DeviceType::VirtualGpu => "virtual",
        wgpu::DeviceType::Cpu => "software",
        wgpu::DeviceType::Other => "other",
    }
}

/// Every adapter, the likely fastest first.
pub fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    pollster::block_on(adapters_async(instance))
}

async fn adapters_async(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let prefers_low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    let mut adapters = match IS_BROWSER {
        // A browser lists none, and gives one when asked.
        true => {
            let options = wgpu::RequestAdapterOptions {
                power_preference: wgpu::PowerPreference::HighPerformance,
                ..Default::default()
            };
            Vec::from_iter(instance.request_adapter(&options).await)
        }
        false => instance.enumerate_adapters(wgpu::Backends::all()).await,
    };
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let rank = match info.device_type {
            wgpu::DeviceType::IntegratedGpu if prefers_low_power => 0,
            wgpu::DeviceType::DiscreteGpu => 1,
            wgpu::DeviceType::IntegratedGpu => 2,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 3,
            wgpu::DeviceType::Cpu => 4,
        };
        (rank, info.backend == wgpu::Backend::Gl)
    });
    adapters
}

/// NVIDIA gives wgpu a desktop GL 3.3 whose limits promise compute shaders, and whose GLSL has none.
fn is_gl_before_compute(driver_info: &str) -> bool {
    let mut numbers = driver_info.split(['.', ' ']).map_while(|number| number.parse::<u32>().ok());
    numbers.next().zip(numbers.next()).is_some_and(|version| version < (4, 3))
}

/// Why a device with these limits cannot step, if it cannot.
pub fn shortfall(info: &wgpu::AdapterInfo, limits: &wgpu::Limits) -> Option<String> {
    let buffers = limits.max_storage_buffers_per_shader_stage;
    if limits.max_compute_invocations_per_workgroup < 64 {
        Some("has no compute shaders".into())
    } else if info.backend == wgpu::Backend::Gl
        && is_gl_before_compute(format!("{} {}", info.driver, info.driver_info).trim())
    {
        Some("has an OpenGL before 4.3, with no compute shaders; use Vulkan".into())
    } else if buffers < STORAGE_BUFFERS {
        Some(format!("allows {buffers} storage buffers in a shader, and Trundle needs {STORAGE_BUFFERS}"))
    } else {
        None
    }
}

impl AdapterChoice {
    /// Whether the user has asked for a certain GPU, and so for a GPU.
    pub fn is_specific(&self) -> bool {
        self.text.is_some() || self.require_hardware
    }

    pub fn pick(&self, instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<wgpu::Adapter> {
        blocking(self.pick_async(instance, surface))
    }

    pub async fn pick_async(
        &self,
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<wgpu::Adapter> {
        let none = |cause: String| Error::new(ErrorKind::NoDevice, cause);
        let mut adapters = adapters_async(instance).await;
        let Some(best) = adapters.first().map(wgpu::Adapter::get_info) else {
            let advice = if IS_BROWSER {
                "this browser has no WebGPU"
            } else {
                "install its driver, or a software one (Debian: mesa-vulkan-drivers)"
            };
            return Err(none(format!("no GPU adapter was found; {advice}")));
        };
        if let Some(text) = self.text.clone().or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok()) {
            let all: Vec<String> = adapters.iter().map(|adapter| describe(&adapter.get_info())).collect();
            adapters.retain(|adapter| {
                let info = adapter.get_info();
                format!("{} {}", describe(&info), info.driver).to_lowercase().contains(&text.to_lowercase())
            });
            if adapters.is_empty() {
                return Err(none(format!("no adapter matches {text:?}; there are: {}", all.join("; "))));
            }
        }
        let best = adapters.first().map_or(best, wgpu::Adapter::get_info);
        let objection = |adapter: &wgpu::Adapter| {
            if self.require_hardware && is_software(&adapter.get_info()) {
                Some("is a software adapter, and hardware is required".into())
            } else if surface.is_some_and(|surface| !adapter.is_surface_supported(surface)) {
                Some("cannot draw to this window".into())
            } else {
                shortfall(&adapter.get_info(), &adapter.limits())
            }
        };
        let refusal = adapters.first().and_then(objection).unwrap_or_default();
        let usable = adapters.into_iter().find(|adapter| objection(adapter).is_none());
        usable.ok_or_else(|| none(format!("no usable GPU: {} {refusal}", describe(&best))))
    }
}

impl Gpu {
    /// Opens a device of our own, with all that the adapter allows.
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        blocking(Self::open_async(adapter))
    }

    pub async fn open_async(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("trundle"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|cause| {
            Error::new(ErrorKind::NoDevice, format!("cannot open {}: {cause}", describe(&adapter.get_info())))
        })?;
        let gpu = Self::borrow(&device, &queue);
        let (on_error, on_loss) = (gpu.failure.clone(), gpu.failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(format!("the device was lost: {message}")));
        Ok(gpu)
    }

    pub fn borrow(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (failure, submitting) = Default::default();
        Self { device: device.clone(), queue: queue.clone(), failure, submitting, compiles_in_background: false }
    }

    /// A device that cannot step may still draw.
    pub fn can_step(&self) -> bool {
        shortfall(&self.device.adapter_info(), &self.device.limits()).is_none()
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> wgpu::SubmissionIndex {
        let (commands, _shared) = (encoder.finish(), self.submitting.read());
        self.queue.submit([commands])
    }

    /// Runs calls that fail if another thread submits meanwhile, as configuring a surface does.
    pub fn with_no_submissions<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        let _sole = self.submitting.write();
        self.guard(calls)
    }

    /// Runs wgpu calls, and returns what would otherwise have been a panic as an error.
    pub fn guard<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        // A browser tells of an error only later, through the handlers.
        if IS_BROWSER {
            return self.failure.get().map_or_else(|| Ok(calls()), |failure| Err(Error::device(failure)));
        }
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        // `Device::poll` panics on a lost device, whatever the handlers.
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (errors.first(), self.failure.get(), outcome) {
            (Some(wgpu::Error::OutOfMemory { .. }), ..) => Err(Error::device("it is out of memory; use fewer balls")),
            (_, Some(failure), _) => Err(Error::device(failure)),
            (Some(_), ..) if self.is_lost() => Err(Error::device("the device was lost")),
            (Some(error), ..) => Err(Error::device(error)),
            (None, None, Ok(value)) => Ok(value),
            (None, None, Err(_)) if self.is_lost() => Err(Error::device("the device was lost")),
            // Any other panic is a bug, and blaming the device would hide it.
            (None, None, Err(panic)) => resume_unwind(panic),
        }
    }

    /// A host's device tells only the host, but once it is lost even a new buffer is invalid.
    fn is_lost(&self) -> bool {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let usage = wgpu::BufferUsages::COPY_SRC;
        self.device
            .create_buffer(&wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: true })
            .unmap();
        pollster::block_on(scope.pop()).is_some()
    }

    /// Runs the callbacks of finished work, after waiting for a submission if one is given.
    pub fn poll(&self, wait_for: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let kind = match wait_for {
            Some(index) => wgpu::PollType::Wait { submission_index: Some(index), timeout: None },
            None => wgpu::PollType::Poll,
        };
        self.guard(|| self.device.poll(kind))?.map(drop).map_err(Error::device)
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub fn buffer_with<T: bytemuck::Pod>(
        &self,
        label: &str,
        contents: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        let size = size_of_val(contents).max(size_of::<T>()) as u64;
        let buffer = self.buffer(label, size, usage | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(contents));
        buffer
    }

    /// A layout of buffers, each given as its kind and whether it has a dynamic offset.
    pub fn buffer_layout(
        &self,
        visibility: wgpu::ShaderStages,
        kinds: impl IntoIterator<Item = (wgpu::BufferBindingType, bool)>,
    ) -> wgpu::BindGroupLayout {
        let entries =
            kinds.into_iter().zip(0..).map(|((ty, has_dynamic_offset), binding)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
                count: None,
            });
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &Vec::from_iter(entries),
        })
    }

    pub fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let bind_group_layouts = &Vec::from_iter(groups.iter().copied().map(Some));
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts,
            immediate_size: 0,
        })
    }

    pub fn bind_group<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries =
            resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &Vec::from_iter(entries),
        })
    }

    /// A texture to draw on and copy from.
    pub fn target(&self, size: glam::UVec2, format: wgpu::TextureFormat) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("target"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        })
    }
}

#[test]
fn a_panic_is_taken_for_a_lost_device_only_if_the_device_is_lost() {
    let own = Gpu::open(&AdapterChoice::default().pick(&headless_instance().unwrap(), None).unwrap()).unwrap();
    let gpu = Gpu::borrow(&own.device, &own.queue);
    let guarded = || catch_unwind(AssertUnwindSafe(|| gpu.guard(|| resume_unwind(Box::new("a bug")))));
    assert_eq!(guarded().unwrap_err().downcast_ref(), Some(&"a bug"));
    own.device.destroy();
    let outcome: Result<()> = guarded().unwrap();
    assert!(outcome.unwrap_err().to_string().contains("was lost"));
}

#[test]
fn only_a_desktop_gl_before_4_3_lacks_compute() {
    let drivers =
        ["3.3.0 NVIDIA 580.178.04", "4.5 (Core Profile) Mesa 22.3.6", "4.3.0 - Build 1", "OpenGL ES 3.2 Mesa 22.3.6"];
    assert_eq!(drivers.map(is_gl_before_compute), [true, false, false, false]);
}
