//! Trundle's contact law in LAMMPS's terms; see `docs/physics.md`.

use trundle_bench::Material;

const TANGENTIAL_RATIO: f64 = 2.0 / 7.0;

/// The arguments of `pair_coeff`, or of `fix wall/gran granular`, for contacts of one reduced mass.
pub fn granular(material: Material, stiffness: f64, reduced_mass: f64) -> String {
    let Material { restitution, friction, rolling_friction } = material;
    let (ratio, dashpot_share) = damping(restitution);
    let normal_rate = 2.0 * ratio * (stiffness / reduced_mass).sqrt();

    let spring = TANGENTIAL_RATIO * stiffness;
    let rolling = if rolling_friction > 0.0 {
        let dashpot = dashpot_share * 2.0 * ratio * (stiffness * reduced_mass).sqrt();
        format!("sds {spring} {dashpot} {rolling_friction}")
    } else {
        "none".into()
    };
    format!(
        "hooke {stiffness} {normal_rate} tangential linear_history {spring} {dashpot_share} {friction} \
         damping mass_velocity rolling {rolling} limit_damping"
    )
}

/// The arguments of `gran/hooke/history`: faster, and the same law for equal masses with no rolling friction.
pub fn hooke_history(material: Material, stiffness: f64, reduced_mass: f64) -> String {
    let (ratio, dashpot_share) = damping(material.restitution);
    let normal_rate = 2.0 * ratio * (stiffness / reduced_mass).sqrt();
    let (spring, tangential_rate) = (TANGENTIAL_RATIO * stiffness, dashpot_share * normal_rate);
    format!("{stiffness} {spring} {normal_rate} {tangential_rate} {} 1 limit_damping", material.friction)
}

/// ζ, and the friction dashpot over the normal one. The cap is that of a young contact, as all are in a gas.
fn damping(restitution: f64) -> (f64, f64) {
    let ratio = solve_falling(|ratio| (-2.0 * ratio * ratio.acos() / (1.0 - ratio * ratio).sqrt()).exp(), restitution);
    (ratio, (0.1 / ratio).min(0.5))
}

/// Where in (0, 1) a falling function comes to `target`.
fn solve_falling(function: impl Fn(f64) -> f64, target: f64) -> f64 {
    (2..50).fold(0.5, |guess, halving| guess + 0.5_f64.powi(halving).copysign(function(guess) - target))
}
