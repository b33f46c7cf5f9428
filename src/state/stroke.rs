//! The records from which a machine is drawn: one for each segment of a bar, and then one for each joint.
//! `shaders/machine/strokes.wgsl` writes the same on the GPU.

use glam::DVec2;

use super::instance::split;
use crate::dynamics::{joint::Pose, machine::MachineState};
use crate::model::{JointKind, Model};

/// The kinds of stroke. A pin is drawn as a dot, and so has both ends at one point.
pub const BAR: u32 = 0;
pub const PIN: u32 = 1;
pub const ROD: u32 = 2;
pub const SPRING: u32 = 3;
pub const BOND: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct Stroke {
    /// Its start, in two parts as in an [`Instance`](crate::Instance).
    pub position: [f32; 2],
    pub remainder: [f32; 2],
    /// The way from there to its end.
    pub span: [f32; 2],
    /// A bar's radius, or for a joint about that of the smallest ball. It is zero for one that has gone.
    pub radius: f32,
    /// A bar's sRGB, and then the kind.
    pub color: u32,
}

impl JointKind {
    pub fn stroke(&self) -> u32 {
        match self {
            Self::Pin { .. } => PIN,
            Self::Rod { .. } => ROD,
            Self::Spring { .. } => SPRING,
            Self::Bond { .. } => BOND,
        }
    }
}

impl Stroke {
    fn new(model: &Model, start: DVec2, span: DVec2, radius: f64, color: u32) -> Self {
        let [position, remainder] = split(model.space.wrap(start));
        Self { position, remainder, span: span.as_vec2().to_array(), radius: radius as f32, color }
    }

    pub fn all(model: &Model, poses: &[Option<Pose>], state: &MachineState) -> Vec<Self> {
        let of_bars = model.machine.bodies.iter().zip(poses).flat_map(|(own, pose)| {
            let [red, green, blue] = model.materials[usize::from(own.material)].color;
            model.shapes[own.shape as usize].bars.iter().map(move |segment| {
                let Some([start, end]) = pose.map(|pose| segment.ends.map(|end| pose.point(end))) else {
                    return Self::default();
                };
                Self::new(model, start, end - start, segment.radius, u32::from_le_bytes([red, green, blue, BAR as u8]))
            })
        });
        let of_joints = model.machine.joints.iter().zip(&state.joints).enumerate().map(|(index, (joint, state))| {
            let Some(([first, second], span)) = model.span(index, poses).filter(|_| !state.is_gone) else {
                return Self::default();
            };
            let (start, way) = match joint.kind {
                JointKind::Bond { .. } => (first.position, model.space.offset(first.position, second.position)),
                _ => (first.point(joint.at[0]), -span.gap),
            };
            Self::new(model, start, way, model.space.scale().radii[0], joint.kind.stroke() << 24)
        });
        of_bars.chain(of_joints).collect()
    }
}
