//! Draws a simulation, from any backend, into any render pass.

mod camera;
mod floor;
mod walls;

pub use camera::Camera;
use wgpu::BufferUsages as Usage;

use crate::{
    Error, Result, Simulation,
    device::Gpu,
    instance::{Instance, split},
};

const SOURCE: &str = concat!(include_str!("../../shaders/draw.wgsl"), include_str!("../../shaders/draw_floor.wgsl"));

/// Balls too small to see are drawn stronger than they are, as long as all together tint the picture no more than this.
const HAZE: f32 = 0.002;

/// An eight-bit target would round a fainter ball away.
const FAINTEST: f32 = 0.03;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct View {
    center: [[f32; 2]; 2],
    half_size: [f32; 2],
    pixels_per_meter: f32,
    wall_half_width: f32,
    grain_shift: [f32; 2],
    grain_pixels: f32,
    faintest: f32,
}

/// Draws all balls with one instanced call, and the walls and the floor with one each.
pub struct Renderer {
    gpu: Gpu,
    uniform_layout: wgpu::BindGroupLayout,
    balls: wgpu::RenderPipeline,
    walls: wgpu::RenderPipeline,
    floor: wgpu::RenderPipeline,
}

impl Renderer {
    /// For passes with one colour target of this format, one sample a pixel, and no depth buffer.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat) -> Result<Self> {
        Self::for_pass(device, queue, format, 1, None)
    }

    /// For passes with so many `samples` a pixel, and a `depth` buffer of some format. That is neither tested nor written.
    pub fn for_pass(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
        samples: u32,
        depth: Option<wgpu::TextureFormat>,
    ) -> Result<Self> {
        let gpu = Gpu::borrow(device, queue);
        gpu.guard(|| {
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("draw"),
                source: wgpu::ShaderSource::Wgsl(SOURCE.into()),
            });
            let uniform_layout =
                gpu.buffer_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, [(wgpu::BufferBindingType::Uniform, false)]);
            let is_linear = format.is_srgb() || format == wgpu::TextureFormat::Rgba16Float;
            let constants = [("TARGET_IS_SRGB", f64::from(is_linear))];
            let compilation_options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
            // Instances come as vertex buffers, since GL may have no storage buffers in that stage.
            let pipeline = |shape: &str, stride: usize, attributes: &[wgpu::VertexAttribute], uniforms: usize| {
                let bind_group_layouts = &vec![Some(&uniform_layout); uniforms];
                let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label: None,
                    bind_group_layouts,
                    immediate_size: 0,
                });
                let instances = wgpu::VertexBufferLayout {
                    array_stride: stride as u64,
                    step_mode: wgpu::VertexStepMode::Instance,
                    attributes,
                };
                let target = wgpu::ColorTargetState { blend: Some(wgpu::BlendState::ALPHA_BLENDING), ..format.into() };
                device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some(shape),
                    layout: Some(&layout),
                    vertex: wgpu::VertexState {
                        module: &module,
                        entry_point: Some(&format!("{shape}_vertex")),
                        compilation_options: compilation_options.clone(),
                        buffers: &[Some(instances)],
                    },
                    fragment: Some(wgpu::FragmentState {
                        module: &module,
                        entry_point: Some(&format!("{shape}_fragment")),
                        compilation_options: compilation_options.clone(),
                        targets: &[Some(target)],
                    }),
                    primitive: wgpu::PrimitiveState {
                        topology: wgpu::PrimitiveTopology::TriangleStrip,
                        ..Default::default()
                    },
                    depth_stencil: depth.map(|format| wgpu::DepthStencilState {
                        format,
                        depth_write_enabled: Some(false),
                        depth_compare: Some(wgpu::CompareFunction::Always),
                        stencil: Default::default(),
                        bias: Default::default(),
                    }),
                    multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
                    multiview_mask: None,
                    cache: None,
                })
            };
            let of_line = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4];
            let of_area = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4, 3 => Uint32x2];
            Self {
                gpu: gpu.clone(),
                balls: pipeline("ball", size_of::<Instance>(), Instance::LAYOUT.attributes, 1),
                walls: pipeline("wall", size_of::<walls::Line>(), &of_line, 1),
                floor: pipeline("floor", size_of::<floor::Area>(), &of_area, 2),
                uniform_layout,
            }
        })
    }

    /// For your own shaders: vertex buffers of [`Instance`] records, each with its count, as the balls are
    /// after the steps sent so far. Call it for each frame, before you submit that. The records are in no
    /// order, and some stand for no ball.
    pub fn instances(&self, simulation: &mut Simulation) -> Result<Vec<(wgpu::Buffer, u32)>> {
        simulation.flush()?;
        let gpu = &self.gpu;
        match simulation.stepper.as_gpu() {
            Some(stepper) if stepper.gpu().device == gpu.device => stepper.sprite_buffers(),
            Some(_) => Err(Error::input("the simulation is on another device; start it with `Simulation::on_device`")),
            None => {
                let sprites = simulation.stepper.sprites(&simulation.model)?;
                // A device's buffers may be too small for them all.
                let pages = sprites
                    .chunks((gpu.device.limits().max_buffer_size / size_of::<Instance>() as u64).min(1 << 26) as usize);
                gpu.guard(|| {
                    pages.map(|page| (gpu.buffer_with("sprites", page, Usage::VERTEX), page.len() as u32)).collect()
                })
            }
        }
    }

    /// Draws the balls as they are after the steps sent so far. For a simulation on this renderer's
    /// device, they never leave it and nothing waits; one on another GPU is refused.
    pub fn draw(&self, simulation: &mut Simulation, camera: &Camera, pass: &mut wgpu::RenderPass) -> Result<()> {
        if !(camera.center.is_finite() && camera.pixels_per_meter.is_normal() && camera.pixels_per_meter > 0.0) {
            return Err(Error::input(format!("the camera needs a finite centre and a positive scale: {camera:?}")));
        }
        let (gpu, sprites, asked) =
            (&self.gpu, self.instances(simulation)?, (simulation.model.clone(), simulation.steps()));
        let (model, step) = &simulation.stepper.as_gpu().map_or(asked, |stepper| stepper.moment());
        let lines = walls::lines(model, *step, camera);
        let balls: u32 = sprites.iter().map(|&(_, count)| count).sum();
        let grain = 0.15 * model.space.smallest_radius;
        let view = View {
            center: split(camera.center - model.space.origin),
            half_size: (0.5 * camera.size.as_vec2()).to_array(),
            pixels_per_meter: camera.pixels_per_meter as f32,
            wall_half_width: (0.06 * model.space.smallest_radius * camera.pixels_per_meter).clamp(0.8, 2.5) as f32,
            grain_shift: (camera.center / grain).rem_euclid(glam::DVec2::splat(256.0)).as_vec2().to_array(),
            grain_pixels: (grain * camera.pixels_per_meter) as f32,
            faintest: (HAZE * camera.size.as_vec2().element_product() / balls.max(1) as f32).clamp(FAINTEST, 1.0),
        };
        // Fresh buffers, so that one frame can hold several views.
        gpu.guard(|| {
            let uniform = |buffer: wgpu::Buffer| gpu.bind_group(&self.uniform_layout, [buffer.as_entire_binding()]);
            pass.set_bind_group(0, &uniform(gpu.buffer_with("view", &[view], Usage::UNIFORM)), &[]);
            let mut layers = Vec::new();
            if let Some(floor) = &model.floor {
                let (areas, edges) = floor::areas(model, floor, camera);
                pass.set_bind_group(1, &uniform(gpu.buffer_with("edges", &edges, Usage::UNIFORM)), &[]);
                layers.push((&self.floor, gpu.buffer_with("floor", &areas, Usage::VERTEX), areas.len() as u32));
            }
            layers.push((&self.walls, gpu.buffer_with("walls", &lines, Usage::VERTEX), lines.len() as u32));
            layers.extend(sprites.into_iter().map(|(instances, count)| (&self.balls, instances, count)));
            for (pipeline, instances, count) in layers {
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(0, instances.slice(..));
                pass.draw(0..4, 0..count);
            }
        })
    }
}
