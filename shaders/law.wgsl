// The contact law. `src/physics/law.rs` is the twin, and says what each part is for.

const FRICTION_DAMPING = 0.2;
const LIFT_GRIP = 0.3;
const LEAST_PARTING = 1.0 / 4194304.0;

// The faults that `trundle compare` can ask for.
const WRONG_FRICTION = 1u;
const DROPPED_CONTACT = 2u;
const LOST_TORQUE = 3u;
const NOT_A_NUMBER = 4u;
const WRONG_FLOOR = 5u;
const WRONG_BODY_TORQUE = 6u;
const WRONG_ORIENTATION = 7u;

struct Coefficients {
    damping_ratio: f32,
    friction: f32,
    rolling_friction: f32,
    restitution: f32,
}

struct Touch {
    overlap: f32,
    normal_speed: f32,
    slide_speed: f32,
    roll_speed: f32,
    lift_speed: f32,
    mass: f32,
    lift_mobility: f32,
}

struct Response {
    normal: f32,
    slide: f32,
    roll: f32,
    lift: f32,
    history: History,
}

// One ball of a contact. The radius is in metres.
struct Side {
    radius: f32,
    velocity: vec2<f32>,
    spin: f32,
    inverse_mass: f32,
    roll: vec2<f32>,
    lever: vec2<f32>,
    inverse_roll_mass: f32,
}

struct Load {
    // The force in x and y, and the torque in z.
    main: vec3<f32>,
    tumble: vec2<f32>,
}

// The load on one ball, and what its contact now remembers.
struct Outcome {
    load: Load,
    history: History,
}

fn has_fault(fault: u32) -> bool {
    return HAS_FAULT && op.fault == fault;
}

fn meeting(flags: u32, column: u32) -> Coefficients {
    var row = params.one_meeting;
    if !ONE_MATERIAL {
        row = table(params.meetings_at + (flags & MATERIAL_MASK) * params.meeting_columns + column);
    }
    return Coefficients(row.x, row.y, row.z, row.w);
}

fn is_deep_at_first(overlap: f32, normal_speed: f32) -> bool {
    return overlap > params.deep_overlap + 2.0 * abs(normal_speed) * params.time_step;
}

// On a contact's first step, `history` is zero.
fn respond(touch: Touch, coefficients: Coefficients, history: History, is_first_step: bool) -> Response {
    let dt = params.time_step;
    let root_mass = sqrt(touch.mass);
    let impedance = params.root_stiffness * root_mass;
    let damping = 2.0 * coefficients.damping_ratio * impedance;

    let approach = abs(touch.normal_speed) * dt;
    let is_deep = is_first_step && is_deep_at_first(touch.overlap, touch.normal_speed);
    let is_young = !is_deep && (is_first_step || history.creep < 0.0);
    let relaxed = select(max(history.creep, 0.0), touch.overlap, is_deep);
    let change = (params.creep_goal * touch.overlap - relaxed) * params.creep_share;
    var creep = relaxed + max(change, -max(params.parting_speed * dt, LEAST_PARTING * relaxed));
    var friction_damping = FRICTION_DAMPING * impedance;
    if is_young {
        let age = 1.0 - history.creep;
        creep = select(0.0, -age, (age + 0.5) * dt * params.root_stiffness < TAU * root_mass);
        friction_damping = min(friction_damping, 0.5 * damping);
    }

    let onset = select(1.0, 0.5 + touch.overlap / max(approach, touch.overlap), is_first_step);
    let spring = params.stiffness * (touch.overlap - relaxed);
    let dashpot = damping * touch.normal_speed;
    let normal = max(spring - onset * dashpot, 0.0);

    // Sliding in x, rolling in y.
    let speed = vec2(touch.slide_speed, touch.roll_speed);
    let coefficient = vec2(coefficients.friction, coefficients.rolling_friction);
    let stretched = vec2(history.slide, history.roll) + speed * dt;
    let trial = -params.tangential_stiffness * stretched - friction_damping * speed;
    var cap = coefficient * max(spring - dashpot, 0.0);
    var lift = 0.0;
    if HAS_FLOOR && touch.lift_mobility > 0.0 {
        let slip = length(vec2(touch.slide_speed, touch.lift_speed));
        let grip = min(LIFT_GRIP / (touch.lift_mobility * dt), cap.x / max(slip, 1e-18));
        cap.x = max(cap.x - grip * (slip - abs(touch.slide_speed)), 0.0);
        lift = -grip * touch.lift_speed;
    }
    var force = clamp(trial, -cap, cap);
    let longest = max(abs(stretched), cap / params.tangential_stiffness);
    let kept = clamp(stretched + (trial - force) / params.tangential_stiffness, -longest, longest);

    var rub = vec2(force.x, lift);
    force = clamp(onset * force, -coefficient * normal, coefficient * normal);
    rub = select(vec2(force.x, 0.0), capped(onset * rub, coefficient.x * normal), HAS_FLOOR);
    if has_fault(WRONG_FRICTION) {
        rub *= 1.01;
    }
    return Response(normal, rub.x, force.y, rub.y, History(kept.x, kept.y, creep));
}

fn masses_and_roll(side: Side) -> vec4<f32> {
    return vec4(side.inverse_mass, side.inverse_roll_mass, side.roll);
}

// Both balls of a pair call this, and must get the same bits even where multiply-adds are fused.
// So whatever is summed over the two goes in the order of the ids; the rest only changes sign.
fn between_balls(
    own: Side, other: Side, is_first: bool,
    normal: vec2<f32>, overlap: f32, coefficients: Coefficients, history: History, is_first_step: bool,
) -> Outcome {
    let radii = select(vec2(other.radius, own.radius), vec2(own.radius, other.radius), is_first);
    let spins = select(vec2(other.spin, own.spin), vec2(own.spin, other.spin), is_first);
    let first = select(masses_and_roll(other), masses_and_roll(own), is_first);
    let second = select(masses_and_roll(own), masses_and_roll(other), is_first);
    let sums = first + second;
    let tangent = perp(normal);
    let velocity = own.velocity - other.velocity;
    let radius = radii.x * radii.y / (radii.x + radii.y);
    var mobility = sums.x;
    if HAS_BODIES {
        let levers = select(vec4(other.lever, own.lever), vec4(own.lever, other.lever), is_first);
        let turning = vec2(dot(levers.xy, tangent), dot(levers.zw, tangent));
        mobility += dot(turning, turning);
    }
    let touch = Touch(
        overlap,
        dot(velocity, normal),
        dot(velocity, tangent) - dot(radii - 0.5 * overlap, spins),
        radius * (spins.x - spins.y),
        dot(sums.zw, normal),
        1.0 / mobility,
        sums.y,
    );
    let response = respond(touch, coefficients, history, is_first_step);
    let force = response.normal * normal + response.slide * tangent;
    let torque = select(-radius, radius, is_first) * response.roll - (own.radius - 0.5 * overlap) * response.slide;
    return Outcome(Load(vec3(force, torque), response.lift * normal), response.history);
}

// The `glide` is the velocity of the wall's surface in x and y, and its spin in z.
fn against_wall(
    own: Side, glide: vec3<f32>,
    normal: vec2<f32>, overlap: f32, coefficients: Coefficients, history: History, is_first_step: bool,
) -> Outcome {
    let tangent = perp(normal);
    let velocity = own.velocity - glide.xy;
    let turning = dot(own.lever, tangent);
    let touch = Touch(
        overlap,
        dot(velocity, normal),
        dot(velocity, tangent) - own.radius * own.spin,
        own.radius * (own.spin - glide.z),
        dot(own.roll, normal),
        1.0 / (own.inverse_mass + turning * turning),
        own.inverse_roll_mass,
    );
    let response = respond(touch, coefficients, history, is_first_step);
    let force = response.normal * normal + response.slide * tangent;
    let torque = own.radius * (response.roll - response.slide);
    return Outcome(Load(vec3(force, torque), response.lift * normal), response.history);
}
