// The second half of a step, in a scene with rigid bodies: each sums the loads that the first half
// left for its parts, moves, and puts them in place. `src/dynamics/body.rs` is the twin.

@group(1) @binding(0) var<storage, read_write> places: array<Place>;
@group(1) @binding(1) var<storage, read_write> motions: array<Motion>;
@group(1) @binding(2) var<storage, read_write> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> bodies: array<vec4<u32>>;
@group(1) @binding(4) var<storage, read_write> loads: array<atomic<u32>>;

const FRICTION_ROUNDS = 4u;
const LEAST_SLIP = 0.02;

struct Part {
    index: u32,
    place: Place,
    position: Fixed,
    // The radius and the arm are in metres.
    radius: f32,
    arm: vec2<f32>,
}

fn load_part(body: Body, part: u32) -> Part {
    let index = index_of_part(body, part);
    let place = places[index];
    let position = Fixed(place.low, cold[index * COLD_ROWS].high);
    return Part(index, place, position, f32(place.radius) * params.quantum, arm_in_quanta(body, part) * params.quantum);
}

fn new_arm_in_quanta(body: Body, part: u32, facing: vec2<f32>) -> vec2<f32> {
    return round(rotated(facing, table(body.shape + SHAPE_ROWS + part).xy) * params.quanta_per_meter);
}

// The change in a body's velocity and spin in this step, from all forces but the floor's.
fn accelerate(body: Body) -> vec3<f32> {
    let facing = facing_of(body.angle);
    let forces = table(body.shape + 1u);
    var sum = vec3(forces.xy + rotated(facing, forces.zw), dot(table(body.shape + 2u).xyz, vec3(1.0, facing)));
    for (var index = 0u; index < body.parts; index++) {
        let part = load_part(body, index);
        let load = motions[part.index * MOTION_ROWS];
        var force = load.velocity;
        if HAS_AIR {
            let velocity = velocity_at(body, part.arm) - influence_at(part.position).wind;
            let drag = material_of(part.place.flags).y * part.radius * part.radius * length(velocity);
            let mobility = f32(body.parts) * (1.0 / body.masses.x + dot(part.arm, part.arm) / body.masses.z);
            force -= velocity * drag / (1.0 + drag * params.time_step * mobility);
        }
        sum += at(part.arm, force) + vec3(0.0, 0.0, load.spin);
    }
    if HAS_MACHINE && body.member != NO_MEMBER {
        sum += take_machine_loads(body);
    }
    var pull = params.gravity;
    if FIELDS > 0u {
        pull += influence_at(center_of(body)).acceleration;
    }
    return (sum / body.masses + vec3(pull, 0.0)) * params.time_step;
}

// What the first half of the step found under a part: its friction and its spin friction, or
// under the arcade rule its resistance.
fn grip_under(part: Part) -> vec2<f32> {
    return motions[part.index * MOTION_ROWS + 1u].velocity;
}

// A body's velocity and spin after the floor's friction.
fn rub_body(body: Body) -> vec3<f32> {
    let gyration = sqrt(body.masses.z / body.masses.x);
    let scale = vec3(1.0, 1.0, gyration);
    let before = body.rates * scale;
    var change = vec3(0.0);
    var work = 0.0;
    // The last round only sums the work.
    for (var turn = 0u; turn <= FRICTION_ROUNDS; turn++) {
        let motion = before + change;
        // The dashpots' matrix has `along` twice on its diagonal, and `last` as its last row and column.
        var along = 0.0;
        var last = vec3(0.0);
        work = 0.0;
        for (var index = 0u; index < body.parts; index++) {
            let part = load_part(body, index);
            let bearing = table(body.shape + SHAPE_ROWS + index).z;
            let lever = perp(part.arm) / gyration;
            let caps = params.pressing * params.time_step * grip_under(part) * vec2(1.0, part.radius / gyration);
            let slips = vec2(length(motion.xy + motion.z * lever), abs(motion.z));
            let rates = bearing * caps / max(max(slips, LEAST_SLIP * caps), vec2(1e-20));
            along += rates.x;
            last += vec3(lever * rates.x, dot(lever, lever) * rates.x + rates.y);
            work += bearing * dot(caps, slips);
        }
        if turn < FRICTION_ROUNDS {
            let drag = vec3(along * before.xy + last.xy * before.z, dot(last, before));
            let coupling = last.xy / (1.0 + along);
            let of_spin = (drag.z - dot(coupling, drag.xy)) / (1.0 + last.z - dot(coupling, last.xy));
            change = -vec3(drag.xy / (1.0 + along) - coupling * of_spin, of_spin);
        }
    }
    let way = before + change;
    let lost = (dot(change, way) + work) / max(dot(way, way), 1e-36);
    return select(add_dithered(body.rates, (change - lost * way) / scale), vec3(0.0), lost >= 1.0);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if thread_index(id) >= params.bodies || is_halted() {
        return;
    }
    var body = load_body(2u * thread_index(id));
    if !is_present(body) {
        return;
    }
    let before = body.rates;
    body.rates = add_dithered(body.rates, accelerate(body));
    if HAS_FLOOR && !IS_ARCADE && body.parts > 0u {
        body.rates = rub_body(body);
    }
    if HAS_MACHINE && body.member != NO_MEMBER {
        body.rates = select(body.rates, table(drive_row(body.member)).xyz, held_axes(body.member));
    }
    if HAS_BARS && body.parts == 0u {
        fly(body);
        return;
    }
    let first = load_part(body, 0u);
    let old_angle = body.angle;
    var rest = STIRRING;
    if HAS_SLEEP {
        let at_rim = body.rates * vec3(1.0, 1.0, body.extent);
        let change = (body.rates - before) * vec3(1.0, 1.0, body.extent);
        // One part that is struck wakes them all.
        rest = rest_of(first.place.flags);
        for (var index = 1u; rest == ASLEEP && index < body.parts; index++) {
            rest = rest_of(places[index_of_part(body, index)].flags);
        }
        rest = next_rest(rest, dot(at_rim, at_rim), dot(change, change));
        body.rates = select(body.rates, vec3(0.0), rest == ASLEEP);
    }

    var whole = whole_travel(checked_travel(body.rates, cold[first.index * COLD_ROWS].id));
    var angle = body.angle + fixed_from_whole(whole.zz).low.x;
    var facing = facing_of(angle);
    var is_stopped = false;
    for (var index = 0u; HAS_WALLS && index < body.parts && !is_stopped; index++) {
        var part = load_part(body, index);
        let travel = whole.xy + (new_arm_in_quanta(body, index, facing) - arm_in_quanta(body, index));
        var hit = sweep(wrapped(part.position), travel, part.place, motions[part.index * MOTION_ROWS].inverse_mass);
        if hit.when < NO_CROSSING {
            // A moving wall takes the whole body along, so any of its balls may be crushed.
            for (var other = 0u; HAS_LIVE_WALLS && any(hit.velocity != vec2(0.0)) && other < body.parts; other++) {
                let carried = load_part(body, other);
                let crushed = crush(wrapped(carried.position), hit.velocity, carried.place);
                if crushed.when < NO_CROSSING {
                    part = carried;
                    hit = crushed;
                }
            }
            let approach = dot(hit.velocity - velocity_at(body, part.arm), hit.normal);
            let per_impulse = at(part.arm, hit.normal) / body.masses;
            let restitution = material_pair(part.place.flags, load_piece(hit.piece).column).restitution;
            let change = per_impulse * ((1.0 + restitution) * approach + hit.kick) / dot(per_impulse, at(part.arm, hit.normal));
            body.rates = select(-restitution * body.rates, body.rates + change, approach > 0.0);
            whole = whole_travel(vec3(hit.velocity * params.time_step * params.quanta_per_meter, 0.0));
            is_stopped = true;
        }
    }
    if !is_stopped {
        body.angle = angle;
    }
    if IS_ARCADE && op.ends_frame != 0u {
        let rim_speed = length(body.rates.xy) + abs(body.rates.z) * body.extent;
        body.rates *= slowing(rim_speed, grip_under(first).x);
    }
    store_body(body);

    var loss = 0u;
    var seated = 0u;
    for (var index = 0u; index < body.parts; index++) {
        let part = load_part(body, index);
        let old_arm = arm_in_quanta(body, index);
        let arm = select(new_arm_in_quanta(body, index, facing), old_arm, is_stopped);
        // In integers, so that the parts never drift apart.
        let travel = fixed_add(fixed_from_whole(whole.xy), fixed_sub(fixed_from_whole(arm), fixed_from_whole(old_arm)));
        let moved = fixed_add(part.position, travel);
        let mark = bodies[body.first_part + index].w;
        bodies[body.first_part + index] = vec4(bitcast<vec2<u32>>(arm), part.index, mark);
        places[part.index].low = moved.low;
        if HAS_SLEEP {
            places[part.index].flags = with_rest(part.place.flags, select(rest, STIRRING, is_stopped));
        }
        cold[part.index * COLD_ROWS].high = moved.high;
        cold[part.index * COLD_ROWS].angle = body.angle;
        let lever = arm * params.quantum * inverseSqrt(body.masses.z);
        motions[part.index * MOTION_ROWS] = part_motion(body, arm * params.quantum);
        motions[part.index * MOTION_ROWS + 1u] = Motion(vec2(0.0), lever.x, lever.y);
        seated++;
        let path = path_of(part.position, travel);
        pass_sensors(cold[part.index * COLD_ROWS].id, mass_of_part(body, index), path);
        loss = select(loss, loss_on(path), loss == 0u);
        check_drift(moved.low, mark, fixed_to_float(travel));
    }
    if HAS_MACHINE && body.member != NO_MEMBER {
        follow(body, old_angle);
    }
    // Only llvmpipe, which ends an invocation's loops after 65,535 turns, can leave a part behind.
    if seated != body.parts {
        fail(CROWDED, cold[first.index * COLD_ROWS].id);
    }
    for (var index = 0u; loss != 0u && index < body.parts; index++) {
        let part = load_part(body, index);
        places[part.index].flags |= GONE;
        note_loss(cold[part.index * COLD_ROWS].id, loss, part.position);
    }
}
