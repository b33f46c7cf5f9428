// Sums up one row of a time series. `read` in `src/state/measure.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;
@group(1) @binding(4) var<storage, read_write> bodies: array<vec4<u32>>;
@group(1) @binding(5) var<storage, read_write> answers: array<atomic<u32>>;

// The indices of the sums that every ball adds to. Each sensor's count and mass follow, and then each wall id's force
// and torque.
const BALLS = 0u;
const MASS = 1u;
const KINETIC = 2u;
const ROTATIONAL = 3u;
const ELASTIC = 4u;
const MOMENTUM = 5u;
// Mass times the position, over the world's size.
const MOMENT = 7u;

var<private> elastic: f32;

fn on_pair(ball: Ball, touch: Touch, histories: vec2<u32>, other: u32, counts_it: bool) {
    elastic += select(0.0, stored_energy(touch), counts_it);
}

fn on_wall(ball: Ball, touch: Touch, histories: vec2<u32>, piece: Piece) {
    elastic += stored_energy(touch);
    if !piece.is_bar {
        let load = reaction(ball, piece, against_wall(touch).load.main);
        let first = TOTALS + 2u * SENSORS + 3u * wall_id_of(piece);
        add_term(first, term_of(load.x));
        add_term(first + 1u, term_of(load.y));
        add_term(first + 2u, term_of(load.z));
    }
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
    let own = cold[index * COLD_ROWS];
    let side = side_of(index, place);
    if HAS_BARS || side.inverse_mass != 0.0 {
        _ = visit_contacts(Ball(index, place, side), false);
        add_total(ELASTIC, elastic);
    }
    if side.inverse_mass == 0.0 {
        return;
    }
    let position = wrapped(Fixed(place.low, own.high));
    var mass = 1.0 / side.inverse_mass;
    if is_part(place) {
        let rows = cold[index * COLD_ROWS + 1u].high;
        let body = load_body(rows.x);
        mass = mass_of_part(body, rows.y - body.first_part);
        if rows.y == body.first_part {
            measure_motion(body.masses.x, fixed_to_float(center_of(body)), body.rates.xy, 0.5 * body.masses.z * body.rates.z * body.rates.z);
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
    hand_in_totals(thread);
}
