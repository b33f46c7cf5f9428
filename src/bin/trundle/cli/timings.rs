//! What `stress` can time beside the steps: a GPU's copying, and a frame's drawing.

use std::time::{Duration, Instant};

use glam::UVec2;
use trundle::internal::{Gpu, cleared_pass, device};
use trundle::{Camera, Renderer, Result, Simulation};
use wgpu::BufferUsages as Usage;

/// This is larger than any GPU's cache.
const COPIED_BYTES: u64 = 512 << 20;
/// A row of the dispatch: 1,024 workgroups of 256 threads, with 16 bytes each.
const ROW_BYTES: u64 = 4 << 20;
/// With this many copies, waiting for the device is a small part of the time.
const COPIES_PER_SUBMISSION: u64 = 32;
const FRAME_SIZE: UVec2 = UVec2::new(1280, 720);
const LONG_ENOUGH: Duration = Duration::from_millis(500);

/// The median time of some work, from its encoding to its end on the device. The first try warms up.
fn median_seconds(gpu: &Gpu, mut encode: impl FnMut(&mut wgpu::CommandEncoder) -> Result<()>) -> Result<f64> {
    let mut times: Vec<Duration> = Vec::new();
    while times.len() < 4 || times[1..].iter().sum::<Duration>() < LONG_ENOUGH {
        let started = Instant::now();
        let submission = gpu.guard(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encode(&mut encoder).map(|()| gpu.submit(encoder))
        })??;
        gpu.poll(Some(submission))?;
        times.push(started.elapsed());
    }
    times[1..].sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64())
}

/// The bytes a second that a copy from one buffer to another reads and writes.
pub fn copy_bandwidth(gpu: &Gpu) -> Result<f64> {
    let limits = gpu.device.limits();
    let size =
        COPIED_BYTES.min(limits.max_buffer_size).min(limits.max_storage_buffer_binding_size) / ROW_BYTES * ROW_BYTES;
    let copies = if device::is_software(&gpu.device.adapter_info()) { 1 } else { COPIES_PER_SUBMISSION };
    let (pipeline, groups) = gpu.guard(|| {
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("copy"),
            layout: None,
            module: &gpu.device.create_shader_module(wgpu::include_wgsl!("../../../../shaders/query/copy.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        // The words are not zeros, which some memory moves faster.
        let words = Vec::from_iter((0..(size / 4) as u32).map(|word| word.wrapping_mul(0x9e37_79b9)));
        let [a, b] = [gpu.buffer_with("copy", &words, Usage::STORAGE), gpu.buffer("copy", size, Usage::STORAGE)];
        let layout = pipeline.get_bind_group_layout(0);
        (pipeline, [[&a, &b], [&b, &a]].map(|pair| gpu.bind_group(&layout, pair.map(wgpu::Buffer::as_entire_binding))))
    })?;
    let seconds = median_seconds(gpu, |encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        for group in groups.iter().cycle().take(copies as usize) {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(1024, (size / ROW_BYTES) as u32, 1);
        }
        Ok(())
    })?;
    Ok((2 * copies * size) as f64 / seconds)
}

/// The time to draw the whole world.
pub fn frame_seconds(gpu: &Gpu, simulation: &mut Simulation) -> Result<f64> {
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let renderer = Renderer::new(&gpu.device, &gpu.queue, format)?;
    let [min, max] = simulation.scene().bounds();
    let camera = Camera::fitting(min, max, FRAME_SIZE);
    let target = gpu.guard(|| gpu.target(FRAME_SIZE, format))?;
    median_seconds(gpu, |encoder| renderer.draw(simulation, &camera, &mut cleared_pass(encoder, &target)))
}
