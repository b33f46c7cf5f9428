//! Draws a simulation, from any backend, into any render pass.

mod camera;
mod coloring;
pub mod floor;
pub mod image;
pub mod pipelines;
mod range;
pub mod sieve;
mod walls;

use std::sync::OnceLock;

pub use camera::Camera;
pub use coloring::{ColorScale, Coloring};
pub use image::Image;
use pipelines::{Compiler, Shape};
use sieve::Sieve;
use wgpu::BufferUsages as Usage;

use crate::state::instance::split;
use crate::state::readout::{Look, Page, readouts};
use crate::{Error, Instance, Result, Simulation, base::device::Gpu};

/// Balls too small to see are drawn stronger than they are, as long as all together tint the picture no more than this.
const HAZE: f32 = 0.002;

/// An eight-bit target would round a fainter ball away.
const FAINTEST: f32 = 0.03;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct View {
    center_coarse: [f32; 2],
    center_fine: [f32; 2],
    half_size: [f32; 2],
    pixels_per_meter: f32,
    wall_half_width: f32,
    grain_shift: [f32; 2],
    grain_pixels: f32,
    faintest: f32,
}

/// How readouts turn into colours and spokes. `shaders/draw/readouts.wgsl` says what each field is.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct Ramp {
    stops: [[f32; 4]; 8],
    low: f32,
    stops_per_unit: f32,
    last_stop: f32,
    per_force: f32,
}

/// The balls, coloured and ready for [`Renderer::draw_prepared`]. On a GPU they are the simulation's own buffers, so submit
/// what you have drawn before you prepare or draw that simulation again. Until then, any number of views can share this.
#[derive(Debug)]
pub struct Prepared {
    pages: Vec<Page>,
    /// The machine's records and their count, if there is one.
    strokes: Option<(wgpu::Buffer, u32)>,
    ramp: Ramp,
}

/// Draws all balls with one instanced call, and the walls, the machine and the floor with one each. In a crowd, a compute pass first takes
/// out the balls that are out of view or smaller than a pixel.
pub struct Renderer {
    gpu: Gpu,
    compiler: Compiler,
    balls: wgpu::RenderPipeline,
    walls: wgpu::RenderPipeline,
    floor: wgpu::RenderPipeline,
    readouts: OnceLock<wgpu::RenderPipeline>,
    strokes: OnceLock<wgpu::RenderPipeline>,
    sieve: OnceLock<Sieve>,
}

impl Renderer {
    /// A renderer for passes with one colour target of this format, one sample a pixel, and no depth buffer.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat) -> Result<Self> {
        Self::for_pass(device, queue, format, 1, None)
    }

    /// A renderer for passes with so many `samples` a pixel and a `depth` buffer, which is neither tested nor written.
    pub fn for_pass(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
        samples: u32,
        depth: Option<wgpu::TextureFormat>,
    ) -> Result<Self> {
        let gpu = Gpu::borrow(device, queue);
        gpu.guard(|| {
            let compiler = Compiler::new(&gpu, format, samples, depth);
            let [balls, walls, floor] = [Shape::Ball, Shape::Wall, Shape::Floor].map(|it| compiler.compile(&gpu, it));
            Self {
                gpu: gpu.clone(),
                compiler,
                balls,
                walls,
                floor,
                readouts: OnceLock::new(),
                strokes: OnceLock::new(),
                sieve: OnceLock::new(),
            }
        })
    }

    /// For your own shaders: vertex buffers of [`Instance`] records, each with its count, as the balls are
    /// after the steps sent so far. Call it for each frame, before you submit that. The records are in no
    /// order, and some stand for no ball.
    pub fn instances(&self, simulation: &mut Simulation) -> Result<Vec<(wgpu::Buffer, u32)>> {
        Ok(self
            .pages(simulation, Look::default(), false)?
            .into_iter()
            .map(|page| (page.instances, page.count))
            .collect())
    }

    /// This pipeline is compiled when it is first needed, since most hosts never draw readouts.
    pub(crate) fn readouts(&self) -> &wgpu::RenderPipeline {
        self.readouts.get_or_init(|| self.compiler.compile(&self.gpu, Shape::Readout))
    }

    fn pages(&self, simulation: &mut Simulation, look: Look, waits: bool) -> Result<Vec<Page>> {
        simulation.flush()?;
        let (gpu, model) = (&self.gpu, &simulation.model);
        if let Some(stepper) = simulation.stepper.as_gpu() {
            if stepper.gpu().device != gpu.device {
                return Err(Error::input("the simulation is on another device; start it with `Simulation::on_device`"));
            }
            return stepper.pages_to_draw(look, waits);
        }
        let (instances, readouts) = if look.is_plain() {
            (simulation.stepper.instances(model)?, Vec::new())
        } else {
            let state = simulation.stepper.state()?;
            (state.balls.iter().map(|ball| Instance::of(ball, model)).collect(), readouts(model, &state, look))
        };
        // A device's buffers may be too small for them all.
        let wgpu::Limits { max_buffer_size, max_storage_buffer_binding_size, .. } = gpu.device.limits();
        let (largest, usage) = match Sieve::suits(gpu, instances.len() as u32) {
            true => (max_buffer_size.min(max_storage_buffer_binding_size), Usage::VERTEX | Usage::STORAGE),
            false => (max_buffer_size, Usage::VERTEX),
        };
        let length = (largest / size_of::<Instance>() as u64).min(1 << 26) as usize;
        let mut readouts = readouts.chunks(length);
        let page = |instances: &[Instance]| Page {
            instances: gpu.buffer_with("instances", instances, usage),
            readouts: readouts.next().map(|page| gpu.buffer_with("readouts", page, usage | Usage::COPY_SRC)),
            count: instances.len() as u32,
        };
        gpu.guard(|| instances.chunks(length).map(page).collect())
    }

    /// Call this after [`Renderer::pages`], which brings a GPU's records up to date.
    fn strokes(&self, simulation: &mut Simulation) -> Result<Option<(wgpu::Buffer, u32)>> {
        if simulation.model.machine.segments() + simulation.model.machine.joints.len() == 0 {
            return Ok(None);
        } else if let Some(stepper) = simulation.stepper.as_gpu() {
            return Ok(Some(stepper.strokes_to_draw()));
        }
        let strokes = simulation.stepper.strokes(&simulation.model)?;
        self.gpu.guard(|| Some((self.gpu.buffer_with("strokes", &strokes, Usage::VERTEX), strokes.len() as u32)))
    }

    /// Draws the balls as they are after the steps sent so far. For a simulation on this renderer's
    /// device, they never leave it and nothing waits; one on another GPU is refused.
    pub fn draw(&self, simulation: &mut Simulation, camera: &Camera, pass: &mut wgpu::RenderPass) -> Result<()> {
        let pages = self.pages(simulation, Look::default(), false)?;
        let prepared = Prepared { pages, strokes: self.strokes(simulation)?, ramp: Ramp::default() };
        self.draw_prepared(simulation, &prepared, camera, pass)
    }

    /// Colours the balls by a quantity. Call it for each frame. Nothing waits, so the scale fits the balls of a frame or two ago.
    pub fn prepare(&self, simulation: &mut Simulation, coloring: &mut Coloring) -> Result<Prepared> {
        self.color(simulation, coloring, false)
    }

    /// Like [`Renderer::prepare`], but waits for the GPU, so that the scale fits this very moment.
    pub fn prepare_still(&self, simulation: &mut Simulation, coloring: &mut Coloring) -> Result<Prepared> {
        self.color(simulation, coloring, true)
    }

    fn color(&self, simulation: &mut Simulation, coloring: &mut Coloring, waits: bool) -> Result<Prepared> {
        let pages = self.pages(simulation, coloring.look, waits)?;
        coloring.fit(&self.gpu, &pages, &simulation.model, waits)?;
        Ok(Prepared { pages, strokes: self.strokes(simulation)?, ramp: coloring.ramp(simulation) })
    }

    /// Like [`Renderer::draw`], for balls that this renderer has prepared from this simulation.
    pub fn draw_prepared(
        &self,
        simulation: &mut Simulation,
        prepared: &Prepared,
        camera: &Camera,
        pass: &mut wgpu::RenderPass,
    ) -> Result<()> {
        let Prepared { pages, strokes, ramp } = prepared;
        if !(camera.center.is_finite() && camera.pixels_per_meter.is_normal() && camera.pixels_per_meter > 0.0) {
            return Err(Error::input(format!("the camera needs a finite centre and a positive scale: {camera:?}")));
        }
        let (gpu, asked) = (&self.gpu, (simulation.model.clone(), simulation.steps()));
        let (model, step) = &simulation.stepper.as_gpu().map_or(asked, |stepper| stepper.moment());
        let lines = walls::lines(model, *step, camera);
        let balls: u32 = pages.iter().map(|page| page.count).sum();
        let grain = 0.15 * model.space.smallest_radius;
        let [center_coarse, center_fine] = split(camera.center - model.space.origin);
        let view = View {
            center_coarse,
            center_fine,
            half_size: (0.5 * camera.size.as_vec2()).to_array(),
            pixels_per_meter: camera.pixels_per_meter as f32,
            wall_half_width: (0.06 * model.space.smallest_radius * camera.pixels_per_meter).clamp(0.8, 2.5) as f32,
            grain_shift: (camera.center / grain).rem_euclid(glam::DVec2::splat(256.0)).as_vec2().to_array(),
            grain_pixels: (grain * camera.pixels_per_meter) as f32,
            faintest: (HAZE * camera.size.as_vec2().element_product() / balls.max(1) as f32).clamp(FAINTEST, 1.0),
        };
        // Each call makes fresh buffers, so that one frame can hold several views.
        gpu.guard(|| {
            let uniform =
                |buffer: wgpu::Buffer| gpu.bind_group(&self.compiler.uniform_layout, [buffer.as_entire_binding()]);
            let of_view = uniform(gpu.buffer_with("view", &[view], Usage::UNIFORM));
            pass.set_bind_group(0, &of_view, &[]);
            let draw = |pass: &mut wgpu::RenderPass, pipeline, instances: &wgpu::Buffer, count: usize| {
                // A browser warns of an empty draw.
                if count == 0 {
                    return;
                }
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(0, instances.slice(..));
                pass.draw(0..4, 0..count as u32);
            };
            if let Some(floor) = &model.floor {
                let (areas, edges) =
                    floor::areas(model, floor, camera, pages.iter().any(|page| page.readouts.is_some()));
                pass.set_bind_group(1, &uniform(gpu.buffer_with("edges", &edges, Usage::UNIFORM)), &[]);
                draw(pass, &self.floor, &gpu.buffer_with("floor", &areas, Usage::VERTEX), areas.len());
            }
            draw(pass, &self.walls, &gpu.buffer_with("walls", &lines, Usage::VERTEX), lines.len());
            if Sieve::suits(gpu, balls) {
                let sieve = self.sieve.get_or_init(|| Sieve::new(gpu, &self.compiler));
                sieve.draw(gpu, prepared, (camera, view), &model.space, pass);
            }
            for page in pages.iter().filter(|_| !Sieve::suits(gpu, balls)) {
                let mut pipeline = &self.balls;
                if let Some(readouts) = &page.readouts {
                    pipeline = self.readouts();
                    pass.set_bind_group(1, &uniform(gpu.buffer_with("ramp", &[*ramp], Usage::UNIFORM)), &[]);
                    pass.set_vertex_buffer(1, readouts.slice(..));
                }
                draw(pass, pipeline, &page.instances, page.count as usize);
            }
            if let Some((records, count)) = strokes {
                let pipeline = self.strokes.get_or_init(|| self.compiler.compile(gpu, Shape::Stroke));
                pass.set_bind_group(0, &of_view, &[]);
                draw(pass, pipeline, records, *count as usize);
            }
        })
    }
}
