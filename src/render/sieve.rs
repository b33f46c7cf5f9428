//! Draws a crowd: specks are added up by a compute pass, and only the larger balls that are in view become quads.

use std::sync::{Arc, Mutex, PoisonError};

use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::{BindGroup, Buffer, BufferUsages as Usage, ShaderStages};

use super::pipelines::Compiler;
use super::{Camera, Prepared, View};
use crate::base::device::{Gpu, shortfall};
use crate::{model::Space, state::readout::Page};

pub const SOURCE: [&str; 3] = [
    super::pipelines::SOURCE,
    include_str!("../../shaders/shared/drawn.wgsl"),
    include_str!("../../shaders/draw/sieve.wgsl"),
];
/// Fewer balls than this are drawn as quads about as quickly as a buffer of pixels is cleared and read.
const FEWEST_BALLS: u32 = 32_768;
/// Under this radius in pixels, a ball has one flat colour.
const SPECK_RADIUS: f64 = 1.0;
const WORKGROUP: u32 = 64;
const WORKGROUPS_PER_ROW: u32 = 32768;
const RUN: u32 = WORKGROUP * WORKGROUP;
const PIXEL_BYTES: u64 = 16;

/// `shaders/draw/sieve.wgsl` says what each field is.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct Sifting {
    count: u32,
    has_readouts: u32,
    speck_radius: f32,
    runs_at: u32,
    arguments_at: u32,
    #[serde(skip)]
    padding: [u32; 3],
}

pub struct Sieve {
    /// The layout of the view and of the ramp; and that of the buffers, for computing and for drawing.
    uniform_layout: wgpu::BindGroupLayout,
    layouts: [wgpu::BindGroupLayout; 2],
    sift: wgpu::ComputePipeline,
    list: wgpu::ComputePipeline,
    pixels: wgpu::RenderPipeline,
    balls: wgpu::RenderPipeline,
    readouts: wgpu::RenderPipeline,
    /// The buffers of frames that the GPU is done with.
    spares: Arc<Mutex<Vec<Buffer>>>,
}

/// What the compute pass leaves of one page.
struct Sifted {
    /// For drawing.
    group: BindGroup,
    picks: Buffer,
    sifting: Sifting,
}

impl Sieve {
    /// GL may have no storage buffers in the stages that draw.
    pub fn suits(gpu: &Gpu, balls: u32) -> bool {
        let info = || gpu.device.adapter_info();
        balls >= FEWEST_BALLS
            && info().backend != wgpu::Backend::Gl
            && shortfall(&info(), &gpu.device.limits()).is_none()
    }

    pub fn new(gpu: &Gpu, compiler: &Compiler) -> Self {
        let (device, source) = (&gpu.device, wgpu::ShaderSource::Wgsl(SOURCE.concat().into()));
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("sieve"), source });
        let uniform_layout =
            gpu.buffer_layout(ShaderStages::COMPUTE | ShaderStages::VERTEX_FRAGMENT, [(Uniform, false)]);
        let kinds = |writes: usize, reads: usize| {
            let storage = (0..reads + writes).map(move |rank| Storage { read_only: rank < reads });
            [Uniform].into_iter().chain(storage).map(|kind| (kind, false))
        };
        let layouts = [
            gpu.buffer_layout(ShaderStages::COMPUTE, kinds(3, 2)),
            gpu.buffer_layout(ShaderStages::VERTEX_FRAGMENT, kinds(0, 4)),
        ];
        let [for_computing, for_drawing] =
            layouts.each_ref().map(|last| gpu.pipeline_layout(&[&uniform_layout, &uniform_layout, last]));
        let compute = |name| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: Some(&for_computing),
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        let draw = |vertex, fragment| compiler.link(device, &module, &for_drawing, [vertex, fragment], &[]);
        Self {
            sift: compute("sift"),
            list: compute("list"),
            pixels: draw("pixels", "pixels"),
            balls: draw("listed_ball", "ball"),
            readouts: draw("listed_readout", "readout"),
            spares: Arc::default(),
            uniform_layout,
            layouts,
        }
    }

    /// Submits the compute pass at once, and records the drawing in a `pass` that is submitted later.
    pub fn draw(
        &self,
        gpu: &Gpu,
        prepared: &Prepared,
        (camera, view): (&Camera, View),
        space: &Space,
        pass: &mut wgpu::RenderPass,
    ) {
        let (limits, pixel_bytes) = (gpu.device.limits(), PIXEL_BYTES * camera.size.as_u64vec2().element_product());
        let has_specks = space.smallest_radius * camera.pixels_per_meter < SPECK_RADIUS
            && (1..=limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)).contains(&pixel_bytes);
        let (mut encoder, mut lent) = (gpu.device.create_command_encoder(&Default::default()), Vec::new());
        let mut borrow = |size: u64| {
            let buffer = self.buffer(gpu, size);
            lent.push(buffer.clone());
            buffer
        };
        let pixels = borrow(if has_specks { pixel_bytes } else { PIXEL_BYTES });
        encoder.clear_buffer(&pixels, 0, None);
        let uniforms = [
            gpu.buffer_with("view", &[view], Usage::UNIFORM),
            gpu.buffer_with("ramp", &[prepared.ramp], Usage::UNIFORM),
        ];
        let uniforms = uniforms.map(|it| gpu.bind_group(&self.uniform_layout, [it.as_entire_binding()]));

        let sift = |Page { instances, readouts, count }: &Page| {
            let runs = count.div_ceil(RUN).max(1);
            let sifting = Sifting {
                count: *count,
                has_readouts: readouts.is_some().into(),
                speck_radius: if has_specks { SPECK_RADIUS as f32 } else { 0.0 },
                runs_at: runs * RUN / u32::BITS,
                arguments_at: runs * RUN / u32::BITS + runs,
                ..bytemuck::Zeroable::zeroed()
            };
            // Whole runs, so that a buffer still fits when a few balls have come or gone.
            let (listed, picks) = (borrow(4 * u64::from(runs * RUN)), borrow(4 * u64::from(sifting.arguments_at + 4)));
            let uniform = gpu.buffer_with("sifting", &[sifting], Usage::UNIFORM);
            let buffers = [&uniform, instances, readouts.as_ref().unwrap_or(instances), &listed, &pixels, &picks];
            let [computing, group] = [(0, 6), (1, 5)].map(|(layout, count)| {
                gpu.bind_group(&self.layouts[layout], buffers[..count].iter().map(|it| it.as_entire_binding()))
            });
            encoder.clear_buffer(&picks, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            (0..)
                .zip(uniforms.iter().chain([&computing]))
                .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            let workgroups = count.div_ceil(WORKGROUP);
            pass.set_pipeline(&self.sift);
            pass.dispatch_workgroups(workgroups.min(WORKGROUPS_PER_ROW), workgroups.div_ceil(WORKGROUPS_PER_ROW), 1);
            pass.set_pipeline(&self.list);
            pass.dispatch_workgroups(runs, 1, 1);
            Sifted { group, picks, sifting }
        };
        let pages = Vec::from_iter(prepared.pages.iter().map(sift));
        gpu.submit(encoder);

        (0..).zip(&uniforms).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        for (number, Sifted { group, picks, sifting }) in pages.iter().enumerate() {
            pass.set_bind_group(2, group, &[]);
            if has_specks && number == 0 {
                pass.set_pipeline(&self.pixels);
                pass.draw(0..4, 0..1);
            }
            pass.set_pipeline(if sifting.has_readouts == 0 { &self.balls } else { &self.readouts });
            pass.draw_indirect(picks, 4 * u64::from(sifting.arguments_at));
        }
        let spares = self.spares.clone();
        pass.on_submitted_work_done(move || spares.lock().unwrap_or_else(PoisonError::into_inner).extend(lent));
    }

    /// A spare buffer of this size, or else a new one. Each new one takes the place of the oldest spare.
    fn buffer(&self, gpu: &Gpu, size: u64) -> Buffer {
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        match spares.iter().position(|spare| spare.size() == size) {
            Some(rank) => spares.remove(rank),
            None => {
                let stale = spares.len().min(1);
                spares.drain(..stale);
                gpu.buffer("sieve", size, Usage::STORAGE | Usage::INDIRECT | Usage::COPY_DST)
            }
        }
    }
}
