//! The built-in materials, which are meant for floors.

use super::Material;

/// Name, friction, rolling friction, spin friction and colour. Cloth's numbers are pooltool 0.6.0's
/// defaults in Trundle's terms. The others are our choice: plausible, and in the order one expects.
const SURFACES: [(&str, f64, f64, f64, [u8; 3]); 6] = [
    ("ice", 0.03, 0.002, 0.001, [0xa9, 0xcf, 0xe0]),
    ("wood", 0.3, 0.006, 0.006, [0x9a, 0x6b, 0x3d]),
    ("cloth", 0.2, 0.014, 0.0127, [0x17, 0x62, 0x5c]),
    ("grass", 0.5, 0.09, 0.05, [0x4c, 0x87, 0x32]),
    ("sand", 0.6, 0.25, 0.12, [0xcf, 0xb5, 0x7a]),
    ("mud", 0.7, 0.5, 0.25, [0x45, 0x30, 0x22]),
];

pub const COUNT: usize = SURFACES.len();

/// The built-in materials. Each takes from `default` what the table above leaves out.
pub fn all(default: &Material) -> [Material; COUNT] {
    SURFACES.map(|(name, friction, rolling_friction, spin_friction, color)| Material {
        name: name.into(),
        friction,
        rolling_friction,
        spin_friction,
        color,
        ..default.clone()
    })
}
