// The floor under a view from above. `src/model/floor.rs` is the twin. Lengths here are in metres.

struct Grip {
    friction: f32,
    rolling_friction: f32,
    spin_friction: f32,
    resistance: f32,
}

// A patch's rows: the low corner of its bounds; its size, or a circle's radius; its range of edges.
fn covers(row: u32, position: Fixed) -> bool {
    let corner = world.tables[row];
    let point = fixed_to_float(fixed_sub(position, Fixed(corner.xy, corner.zw))) * params.quantum;
    let bounds = table(row + 1u);
    if any(point < vec2(0.0)) || any(point > bounds.xy) {
        return false;
    }
    let edges = world.tables[row + 2u];
    if bounds.z > 0.0 {
        return distance(point, bitcast<vec2<f32>>(edges.zw)) < bounds.z;
    }
    var is_inside = false;
    for (var edge = edges.x; edge < edges.y; edge++) {
        let ends = table(edge) - point.xyxy;
        let crosses = (ends.y > 0.0) != (ends.w > 0.0) && (dot(perp(ends.xy), ends.zw) > 0.0) == (ends.w > 0.0);
        is_inside = is_inside != crosses;
    }
    return is_inside;
}

fn grip_at(flags: u32, position: Fixed) -> Grip {
    var surface = params.patch_count;
    while surface > 0u && !covers(params.patches_at + 3u * (surface - 1u), position) {
        surface--;
    }
    let row = table(params.grips_at + (flags & MATERIAL_MASK) * (params.patch_count + 1u) + surface);
    return Grip(row.x, row.y, row.z, row.w);
}

fn slowing(speed: f32, resistance: f32) -> f32 {
    return select(resistance, 0.0, speed * resistance < params.stop_speed);
}

// The velocity in x and y and the spin in z, and the spin about x and y as a velocity of rolling.
struct Rates {
    main: vec3<f32>,
    roll: vec2<f32>,
}

// `change` is what other forces do in this step. It is kept apart until the end, so that a small
// friction is not lost beside a large velocity.
fn rub(grip: Grip, inertia: f32, radius: f32, before: Rates, change: Rates) -> Rates {
    let weight = params.pressing * params.time_step;
    let cap = grip.friction * weight;
    let to_grip = inertia / (1.0 + inertia);
    let slip_before = before.main.xy - before.roll;

    let rolling_share = max(1.0 - to_grip * length(slip_before) / max(cap, 1e-20), 0.0);
    let momentum = before.main.xy + change.main.xy + inertia * (before.roll + change.roll);
    let most_brake = rolling_share * grip.rolling_friction * weight;
    let roll_change = change.roll - capped(momentum, most_brake) / inertia;

    let to_stick = to_grip * (roll_change - change.main.xy - slip_before);
    let push = capped(to_stick, cap);
    let sticks = length(to_stick) <= cap;

    let most_twist = grip.spin_friction * weight / (inertia * radius);
    let spin = before.main.z + change.main.z;
    var main = add_dithered(before.main, change.main + vec3(push, -sign(spin) * most_twist));
    main = select(main, vec3(0.0), vec3(vec2(sticks && length(momentum) <= most_brake), abs(spin) <= most_twist));
    let roll = add_dithered(vec3(before.roll, 0.0), vec3(roll_change - push / inertia, 0.0)).xy;
    return Rates(main, select(roll, main.xy, sticks));
}

fn turned(orientation: vec4<f32>, rotation: vec3<f32>) -> vec4<f32> {
    let square = 0.25 * dot(rotation, rotation);
    let half = 0.5 * rotation * (1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0)));
    let axis = add_dithered(orientation.xyz, orientation.w * half + cross(half, orientation.xyz));
    let real = add_dithered(orientation.www, vec3(-dot(half, orientation.xyz))).x;
    return select(normalize(vec4(axis, real)), orientation, square == 0.0);
}
