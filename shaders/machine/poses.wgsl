// Where a member is, and how it moves. `Pose` in `src/dynamics/joint.rs` is the twin.

struct Pose {
    position: Fixed,
    // The velocity in x and y, and the spin in z.
    rates: vec3<f32>,
    angle: u32,
    facing: vec2<f32>,
    inverse_mass: f32,
    inverse_inertia: f32,
    // It is zero for a member that has gone.
    extent: f32,
}

fn pose_of(member: u32) -> Pose {
    if member < params.member_bodies {
        let own = bodies[member_row(member) + 2u];
        if own.z != 0u {
            return Pose();
        }
        let body = load_body(own.w);
        let extent = select(0.0, body.extent, is_present(body));
        return Pose(center_of(body), body.rates, body.angle, facing_of(body.angle), 1.0 / body.masses.x, 1.0 / body.masses.z, extent);
    }
    // A ball's row holds its index and its id. Once it has gone, another ball may take its place.
    let row = bodies[params.indices_at + member - params.member_bodies];
    let place = places[row.x];
    let own = cold[row.x * COLD_ROWS];
    if is_gone(place) || own.id != row.y {
        return Pose();
    }
    let motion = motions[row.x * MOTION_ROWS];
    let radius = f32(place.radius) * params.quantum;
    let inverse_inertia = motion.inverse_mass / (material_of(place.flags).x * radius * radius);
    let position = wrapped(Fixed(place.low, own.high));
    return Pose(position, vec3(motion.velocity, motion.spin), own.angle, facing_of(own.angle), motion.inverse_mass, inverse_inertia, radius);
}

// The point at the end of an arm.
fn point_of(pose: Pose, arm: vec2<f32>) -> Fixed {
    return wrapped(fixed_add(pose.position, fixed_from_whole(round(arm * params.quanta_per_meter))));
}

fn scale_of(pose: Pose) -> vec3<f32> {
    return load_scale(pose.inverse_mass, pose.inverse_inertia, pose.extent);
}
