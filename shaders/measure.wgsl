// Sums up one row of a time series. `read` in `src/measure.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> owns: array<Own>;
@group(1) @binding(3) var<storage, read_write> links: array<u32>;
@group(1) @binding(4) var<storage, read_write> histories: array<History>;
@group(1) @binding(5) var<storage, read_write> bodies: array<vec4<u32>>;
@group(1) @binding(6) var<storage, read_write> answers: array<atomic<u32>>;

// The sums that every ball adds to. A count and a mass follow for each sensor, and then a force
// and a torque for each gauge.
const BALLS = 0u;
const MASS = 1u;
const KINETIC = 2u;
const ROTATIONAL = 3u;
const ELASTIC = 4u;
const MOMENTUM = 5u;
// Mass times the position, over the world's size.
const MOMENT = 7u;
const TOTALS = 9u;

// A workgroup gathers the totals first, which spares the device's memory most of the atomics.
var<workgroup> totals: array<atomic<u32>, TOTALS * SUM_WORDS>;
var<private> elastic: f32;

fn add_total(sum: u32, value: f32) {
    let term = term_of(value);
    let before = atomicAdd(&totals[sum * SUM_WORDS + term.word], term.low);
    atomicAdd(&totals[sum * SUM_WORDS + term.word + 1u], carried(term, before));
}

fn add_term(sum: u32, term: Term) {
    if (term.low | term.high) != 0u {
        let before = atomicAdd(&answers[sum * SUM_WORDS + term.word], term.low);
        atomicAdd(&answers[sum * SUM_WORDS + term.word + 1u], carried(term, before));
    }
}

fn store_energy(overlap: f32, normal_speed: f32, history: History, is_first_step: bool) {
    let relaxed = max(history.creep, 0.0);
    if overlap <= relaxed || (is_first_step && is_deep_at_first(overlap, normal_speed)) {
        return;
    }
    let crept = select(0.0, min(relaxed, overlap - relaxed), params.creep_goal > 0.0);
    let normal = vec2(overlap - relaxed, crept);
    let stretches = vec2(history.slide, history.roll);
    elastic += 0.5 * (dot(params.stiffness * normal, normal) + dot(params.tangential_stiffness * stretches, stretches));
}

fn feel_wall(own: Own, place: Place, side: Side, felt: WallContact) {
    let normal_speed = dot(side.velocity - felt.glide.xy, felt.touch.normal);
    store_energy(felt.touch.overlap * params.quantum, normal_speed, felt.before, felt.is_new);
    let from_anchor = fixed_to_float(fixed_sub(Fixed(place.low, own.high), felt.piece.anchor)) * params.quantum;
    let load = felt.outcome.load.main;
    let on_wall = -at(table(felt.piece.row + 4u).xy + from_anchor, load.xy) - vec3(0.0, 0.0, load.z);
    let first = TOTALS + 2u * SENSORS + 3u * gauge_of(felt.piece);
    add_term(first, term_of(on_wall.x));
    add_term(first + 1u, term_of(on_wall.y));
    add_term(first + 2u, term_of(on_wall.z));
}

fn measure_contacts(index: u32, own: Own, place: Place, side: Side) {
    let first_slot = links[header_of(index, op.page)];
    let counts = links[header_of(index, op.page) + 1u];
    for (var slot = first_slot; slot < first_slot + (counts & 0xffffu); slot++) {
        let link = links[slot_word(slot)];
        let other = places[link & INDEX_MASK];
        let offset = offset_from(other, link, place);
        let gap = exact_square_gap(place.radius + other.radius, offset);
        // Each pair once. A fixed ball lists none.
        if gap > 0.0 && !is_gone(other) && ((link & LOWER_ID) != 0u || motions[(link & INDEX_MASK) * RECORDS].inverse_mass == 0.0) {
            var history = History();
            if (link & TOUCHING) != 0u {
                history = histories[slot];
            }
            let apart = length(vec2<f32>(offset));
            let normal = select(vec2(1.0, 0.0), vec2<f32>(offset) / max(apart, 1.0), apart > 0.0);
            let normal_speed = dot(side.velocity - motions[(link & INDEX_MASK) * RECORDS].velocity, normal);
            let overlap = gap / (f32(place.radius + other.radius) + apart) * params.quantum;
            store_energy(overlap, normal_speed, history, (link & TOUCHING) == 0u);
        }
    }
    if HAS_WALLS {
        _ = touch_walls(own, place, side, first_slot + (counts & 0xffffu), counts >> 16u);
    }
    add_total(ELASTIC, elastic);
}

// The `position` is in quanta.
fn measure_motion(mass: f32, position: vec2<f32>, velocity: vec2<f32>, rotational: f32) {
    let moment = mass * (position / fixed_to_float(params.size));
    add_total(MASS, mass);
    add_total(KINETIC, 0.5 * mass * dot(velocity, velocity));
    add_total(ROTATIONAL, rotational);
    add_total(MOMENTUM, mass * velocity.x);
    add_total(MOMENTUM + 1u, mass * velocity.y);
    add_total(MOMENT, moment.x);
    add_total(MOMENT + 1u, moment.y);
}

fn measure_ball(index: u32, place: Place) {
    add_total(BALLS, 1.0);
    let own = owns[index * OWNS];
    let side = side_of(index, place);
    if side.inverse_mass == 0.0 {
        return;
    }
    measure_contacts(index, own, place, side);
    let position = wrapped(Fixed(place.low, own.high));
    var mass = 1.0 / side.inverse_mass;
    if is_part(place) {
        let rows = owns[index * OWNS + 1u].high;
        let body = load_body(rows.x);
        mass = mass_of_part(body, rows.y - body.first_part);
        if rows.y == body.first_part {
            let center = wrapped(fixed_sub(position, fixed_from_whole(arm_in_quanta(body, 0u))));
            measure_motion(body.masses.x, fixed_to_float(center), body.rates.xy, 0.5 * body.masses.z * body.rates.z * body.rates.z);
        }
    } else {
        let rim = vec3(side.roll, side.radius * side.spin);
        measure_motion(mass, fixed_to_float(position), side.velocity, 0.5 * material_of(place.flags).x * mass * dot(rim, rim));
    }
    for (var sensor = 0u; sensor < SENSORS; sensor++) {
        if !is_line(sensor) && contains(params.sensors_at + SENSOR_ROWS * sensor, position) {
            add_term(TOTALS + 2u * sensor, term_of(1.0));
            add_term(TOTALS + 2u * sensor + 1u, term_of(mass));
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = ball_in_page(id);
    if index < params.balls && !is_halted() && !is_gone(places[index]) {
        measure_ball(index, places[index]);
    }
    workgroupBarrier();
    for (var word = 2u * thread; word < TOTALS * SUM_WORDS; word += 2u * WORKGROUP) {
        add_term(0u, Term(word, atomicLoad(&totals[word]), atomicLoad(&totals[word + 1u])));
    }
}
