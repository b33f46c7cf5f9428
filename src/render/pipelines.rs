//! Compiles the pipeline of each shape for one kind of pass.

use super::{floor::Area, walls::Line};
use crate::{Instance, base::device::Gpu, state::readout::Readout, state::stroke::Stroke};

pub const SOURCE: &str = concat!(
    include_str!("../../shaders/draw/balls.wgsl"),
    include_str!("../../shaders/draw/floor.wgsl"),
    include_str!("../../shaders/draw/strokes.wgsl"),
    include_str!("../../shaders/draw/readouts.wgsl")
);

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Ball,
    Wall,
    Floor,
    Readout,
    Stroke,
}

pub struct Compiler {
    module: wgpu::ShaderModule,
    pub uniform_layout: wgpu::BindGroupLayout,
    pub format: wgpu::TextureFormat,
    samples: u32,
    depth: Option<wgpu::TextureFormat>,
}

/// Instances come as vertex buffers, since GL may have no storage buffers in that stage.
fn records<T>(attributes: &[wgpu::VertexAttribute]) -> Option<wgpu::VertexBufferLayout<'_>> {
    assert_eq!(attributes.iter().map(|it| it.format.size()).sum::<u64>(), size_of::<T>() as u64);
    Some(wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, attributes, ..Instance::LAYOUT })
}

impl Compiler {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, samples: u32, depth: Option<wgpu::TextureFormat>) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
        let uniform = (wgpu::BufferBindingType::Uniform, false);
        Self {
            module: gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("draw"), source }),
            uniform_layout: gpu.buffer_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, [uniform]),
            format,
            samples,
            depth,
        }
    }

    pub fn compile(&self, gpu: &Gpu, shape: Shape) -> wgpu::RenderPipeline {
        let of_line = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4];
        let of_area = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4, 3 => Uint32x2];
        let of_readout = wgpu::vertex_attr_array![6 => Float32, 7 => Uint32x4, 8 => Uint32x2];
        let of_stroke =
            wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32x2, 3 => Float32, 4 => Unorm8x4];
        let (name, buffers, uniforms) = match shape {
            Shape::Stroke => ("stroke", vec![records::<Stroke>(&of_stroke)], 1),
            Shape::Ball => ("ball", vec![Some(Instance::LAYOUT)], 1),
            Shape::Wall => ("wall", vec![records::<Line>(&of_line)], 1),
            Shape::Floor => ("floor", vec![records::<Area>(&of_area)], 2),
            Shape::Readout => ("readout", vec![Some(Instance::LAYOUT), records::<Readout>(&of_readout)], 2),
        };
        let layout = gpu.pipeline_layout(&vec![&self.uniform_layout; uniforms]);
        self.link(&gpu.device, &self.module, &layout, [name; 2], &buffers)
    }

    /// A pipeline of quads, whose entry points' names begin with `vertex` and `fragment`.
    pub fn link(
        &self,
        device: &wgpu::Device,
        module: &wgpu::ShaderModule,
        layout: &wgpu::PipelineLayout,
        [vertex, fragment]: [&str; 2],
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        let is_linear = self.format.is_srgb() || self.format == wgpu::TextureFormat::Rgba16Float;
        let constants = [("TARGET_IS_SRGB", f64::from(is_linear))];
        let compilation_options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let target = wgpu::ColorTargetState { blend: Some(wgpu::BlendState::ALPHA_BLENDING), ..self.format.into() };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(&format!("{vertex}_vertex")),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(&format!("{fragment}_fragment")),
                compilation_options,
                targets: &[Some(target)],
            }),
            primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
            depth_stencil: self.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(false),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
