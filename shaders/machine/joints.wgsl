// The forces of joints. `src/dynamics/joint.rs` is the twin, and says what each part is for.

const JOINT_SPRING = 0.25;
const JOINT_DASHPOT = 0.75;
const MOTOR_SPRING = 0.0625;
const MOTOR_DASHPOT = 0.4375;
const MENDING_TIME = 0.05;
const MOST_MENDING = 0.015625;
const BOND_DASHPOT = 0.4;

const PIN = 1u;
const ROD = 2u;
const SPRING = 3u;
const BOND = 4u;

// A joint's rows in the tables: its members, its kind and its angle; its ends; its end in the world; its length or radius, stiffness,
// damping and strength; and its motor and its limits.
const JOINT_ROWS = 5u;

struct JointState {
    force: vec2<f32>,
    motor: f32,
    stop: f32,
    angle: f32,
    load: f32,
    is_gone: bool,
}

struct Span {
    first: Pose,
    second: Pose,
    arm: vec2<f32>,
    other_arm: vec2<f32>,
    gap: vec2<f32>,
    rate: vec2<f32>,
    twist: f32,
    spin: f32,
    inverse_masses: vec2<f32>,
    inverse_inertias: vec2<f32>,
    is_whole: bool,
}

var<private> state: JointState;

fn joint_row(joint: u32) -> u32 {
    return params.joints_at + JOINT_ROWS * joint;
}

fn state_row(joint: u32) -> u32 {
    return params.joint_states_at + JOINT_STATE_ROWS * joint;
}

fn is_broken(joint: u32) -> bool {
    return bodies[state_row(joint) + 1u].z != 0u;
}

fn end_velocity(pose: Pose, arm: vec2<f32>) -> vec2<f32> {
    return pose.rates.xy + pose.rates.z * (perp(arm) + 0.5 * params.time_step * pose.rates.z * arm);
}

fn span_of(joint: u32) -> Span {
    let heading = world.tables[joint_row(joint)];
    let first = pose_of(heading.x);
    var second = Pose(fixed_at(joint_row(joint) + 2u), vec3(0.0), 0u, vec2(1.0, 0.0), 0.0, 0.0, 1.0);
    var counts = vec2(f32(world.tables[params.members_at + heading.x].x), 0.0);
    if heading.y != NO_MEMBER {
        second = pose_of(heading.y);
        counts.y = f32(world.tables[params.members_at + heading.y].x);
    }
    let arm = rotated(first.facing, table(joint_row(joint) + 1u).xy);
    let other_arm = rotated(second.facing, table(joint_row(joint) + 1u).zw);
    return Span(
        first,
        second,
        arm,
        other_arm,
        fixed_to_float(nearest_image(fixed_sub(point_of(first, arm), point_of(second, other_arm)))) * params.quantum,
        end_velocity(first, arm) - end_velocity(second, other_arm),
        f32(bitcast<i32>(first.angle - second.angle - heading.w)) * (TAU / WORD),
        first.rates.z - second.rates.z,
        counts * vec2(first.inverse_mass, second.inverse_mass),
        counts * vec2(first.inverse_inertia, second.inverse_inertia),
        first.extent > 0.0 && second.extent > 0.0 && !is_broken(joint),
    );
}

fn mobility(span: Span, across: vec2<f32>) -> f32 {
    return span.inverse_masses.x + span.inverse_masses.y + dot(span.inverse_inertias, across);
}

fn mobility_along(span: Span, way: vec2<f32>) -> f32 {
    let across = vec2(dot(perp(span.arm), way), dot(perp(span.other_arm), way));
    return mobility(span, across * across);
}

fn unit_or_zero(v: vec2<f32>) -> vec2<f32> {
    return v / max(length(v), 1e-18);
}

fn stretching(span: Span) -> f32 {
    return dot(span.rate, unit_or_zero(span.gap - 0.5 * params.time_step * span.rate));
}

fn kept(force: vec2<f32>, impedance: f32, rate: vec2<f32>, gap: vec2<f32>) -> vec2<f32> {
    let mending = min(params.time_step / MENDING_TIME, MOST_MENDING);
    return (1.0 - mending) * (force - JOINT_SPRING * impedance * rate) - mending * JOINT_SPRING * impedance * gap / params.time_step;
}

fn softening(span: Span, force: vec2<f32>, turning: f32) -> vec2<f32> {
    let turns = span.inverse_inertias * (turning - vec2(span.first.rates.z, span.second.rates.z)) * params.time_step;
    let a = span.arm;
    let b = span.other_arm;
    let of_first = a * dot(perp(a), force) + perp(a) * dot(a, force);
    let of_second = b * dot(perp(b), force) + perp(b) * dot(b, force);
    return (turns.x * of_first + turns.y * of_second) * params.time_step / JOINT_SPRING;
}

// Each kind returns the force on the first holder, the torque that it takes besides, and the stress.
fn rod(span: Span, rest_length: f32) -> vec4<f32> {
    let way = unit_or_zero(span.gap);
    let impedance = 1.0 / (params.time_step * mobility_along(span, way));
    let turning = dot(perp(way), span.rate) / max(length(span.gap), 1e-18);
    let rate = stretching(span) + dot(softening(span, state.force.x * way, turning), way);
    state.force.x = kept(state.force, impedance, vec2(rate), vec2(length(span.gap) - rest_length)).x;
    state.load = abs(state.force.x);
    return vec4((state.force.x - JOINT_DASHPOT * impedance * stretching(span)) * way, 0.0, -state.force.x);
}

fn spring(span: Span, rest_length: f32, stiffness: f32, damping: f32) -> vec4<f32> {
    let way = unit_or_zero(span.gap);
    let pull = stiffness * (length(span.gap) - rest_length);
    let eased = damping / (1.0 + damping * params.time_step * mobility_along(span, way));
    state.load = abs(pull);
    return vec4(-(pull + eased * stretching(span)) * way, 0.0, pull);
}

fn bond(span: Span, radius: f32, stiffness: f32) -> vec4<f32> {
    let section = radius * radius / 3.0;
    let across = vec2(dot(span.arm, span.arm), dot(span.other_arm, span.other_arm)) + section;
    let critical = 2.0 * sqrt(stiffness) * inverseSqrt(span.first.inverse_mass + span.second.inverse_mass);
    let damping = min(critical, BOND_DASHPOT / (params.time_step * mobility(span, across)));
    let way = unit_or_zero(span.other_arm - span.arm);
    let stress = max(dot(span.gap, way) + radius * abs(span.twist), abs(dot(perp(way), span.gap)));
    state.load = stiffness * length(span.gap);
    return vec4(-stiffness * span.gap - damping * span.rate, -section * (stiffness * span.twist + damping * span.spin), stiffness * stress);
}

fn resisted(span: Span, shares: vec2<f32>, motion: vec2<f32>) -> vec2<f32> {
    return motion + shares.x * dot(span.arm, motion) * span.arm + shares.y * dot(span.other_arm, motion) * span.other_arm;
}

fn pushing(torque: f32, is_high: bool, limits: vec2<f32>) -> f32 {
    return select(0.0, torque, limits.x == limits.y || (torque < 0.0) == is_high);
}

fn pin(span: Span, motor: vec2<f32>, limits: vec2<f32>) -> vec4<f32> {
    let dt = params.time_step;
    let a = span.arm;
    let b = span.other_arm;
    let inverse_mass = span.inverse_masses.x + span.inverse_masses.y;
    let shares = span.inverse_inertias / inverse_mass;
    let both = shares.x * shares.y * dot(perp(a), b);
    let determinant = 1.0 + shares.x * dot(a, a) + shares.y * dot(b, b) + both * dot(perp(a), b);
    let impedance = 1.0 / (inverse_mass * determinant * dt);
    let rate = resisted(span, shares, span.rate);
    let softened = rate + resisted(span, shares, softening(span, state.force, 0.0));
    state.force = kept(state.force, impedance, softened, resisted(span, shares, span.gap));

    let carry = -(shares.x * perp(a) + shares.y * perp(b) + both * (b - a)) / determinant;
    let spin = span.spin + dot(carry, span.rate);
    let turning = determinant / (inverse_mass * dt * (shares.x + shares.y + shares.x * shares.y * dot(a - b, a - b)));
    state.angle = span.twist + TAU * round((state.angle - span.twist) / TAU);

    let lack = turning * (motor.x - spin);
    state.motor = clamp(state.motor + MOTOR_SPRING * lack, -motor.y, motor.y);
    var torque = clamp(state.motor + MOTOR_DASHPOT * lack, -motor.y, motor.y);

    let is_high = state.angle > limits.y || (state.angle >= limits.x && state.stop < 0.0);
    if is_high || state.angle < limits.x || state.stop > 0.0 {
        let excess = state.angle - select(limits.x, limits.y, is_high);
        state.stop = pushing(kept(vec2(state.stop), turning, vec2(spin), vec2(excess)).x, is_high, limits);
        torque += pushing(state.stop - JOINT_DASHPOT * turning * spin, is_high, limits);
    }
    state.load = length(state.force + (state.motor + state.stop) * carry);
    return vec4(state.force - JOINT_DASHPOT * impedance * rate + torque * carry, torque, state.load);
}

fn step_joint(joint: u32) {
    let span = span_of(joint);
    let heading = world.tables[joint_row(joint)];
    let values = table(joint_row(joint) + 3u);
    let forces = bitcast<vec4<f32>>(bodies[state_row(joint)]);
    let measures = bitcast<vec2<f32>>(bodies[state_row(joint) + 1u].xy);
    state = JointState(forces.xy, forces.z, forces.w, measures.x, measures.y, false);
    var pull = vec4(0.0);
    if span.is_whole && span.first.inverse_mass + span.second.inverse_mass > 0.0 {
        if heading.z == PIN {
            pull = pin(span, table(joint_row(joint) + 4u).xy, table(joint_row(joint) + 4u).zw);
        } else if heading.z == ROD {
            pull = rod(span, values.x);
        } else if heading.z == SPRING {
            pull = spring(span, values.x, values.y, values.z);
        } else {
            pull = bond(span, values.x, values.y);
        }
    }
    if pull.w > values.w {
        let point = fixed_to_float(point_of(span.first, span.arm)) - 0.5 * span.gap * params.quanta_per_meter;
        note_event(joint, BROKE, 0u, bitcast<vec4<u32>>(vec4(point, 0.0, 0.0)));
    }
    if !span.is_whole || pull.w > values.w {
        state = JointState(vec2(0.0), 0.0, 0.0, 0.0, 0.0, true);
    } else {
        add_load(heading.x, (at(span.arm, pull.xy) + vec3(0.0, 0.0, pull.z)) * scale_of(span.first));
        if heading.y != NO_MEMBER {
            add_load(heading.y, -(at(span.other_arm + span.gap, pull.xy) + vec3(0.0, 0.0, pull.z)) * scale_of(span.second));
        }
    }
    bodies[state_row(joint)] = bitcast<vec4<u32>>(vec4(state.force, state.motor, state.stop));
    bodies[state_row(joint) + 1u] = vec4(bitcast<vec2<u32>>(vec2(state.angle, state.load)), u32(state.is_gone), 0u);
}

fn joint_energy(joint: u32) -> f32 {
    let span = span_of(joint);
    let kind = world.tables[joint_row(joint)].z;
    let values = table(joint_row(joint) + 3u);
    let stretch = length(span.gap) - values.x;
    let bend = values.x * span.twist;
    let square = select(stretch * stretch, dot(span.gap, span.gap) + bend * bend / 3.0, kind == BOND);
    return select(0.0, 0.5 * values.y * square, span.is_whole);
}
