//! Fills what lies round the scene with the panels' colour. egui would sample and blend each of those pixels, which
//! with no GPU takes as long as drawing 200,000 balls.

use glam::UVec2;
use trundle::internal::Gpu;

use super::theme::PANEL;

pub struct Surround(wgpu::RenderPipeline);

impl Surround {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("../../../../shaders/draw/surround.wgsl"));
        let [red, green, blue, _] =
            if format.is_srgb() { egui::Rgba::from(PANEL).to_array() } else { PANEL.to_normalized_gamma_f32() };
        let constants = &[("RED", red), ("GREEN", green), ("BLUE", blue)].map(|(name, level)| (name, level.into()));
        let (entry_point, compilation_options) =
            (None, wgpu::PipelineCompilationOptions { constants, ..Default::default() });
        Self(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("surround"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point,
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options,
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }))
    }

    /// All of a target of some `size`, but for the rectangle between two corners.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, size: UVec2, corners: [UVec2; 2]) {
        let [low, high] = corners.map(|corner| corner.min(size));
        let strips = [
            [0, 0, size.x, low.y],
            [0, high.y, size.x, size.y],
            [0, low.y, low.x, high.y],
            [high.x, low.y, size.x, high.y],
        ];
        pass.set_pipeline(&self.0);
        for [left, top, right, bottom] in strips.into_iter().filter(|it| it[0] < it[2] && it[1] < it[3]) {
            pass.set_scissor_rect(left, top, right - left, bottom - top);
            pass.draw(0..3, 0..1);
        }
        pass.set_scissor_rect(0, 0, size.x, size.y);
    }
}
