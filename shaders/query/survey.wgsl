// Takes the survey from which the solver sets the stiffness and the step. `src/state/survey.rs` is the twin, and names the
// sums and the peaks in the same order. The peaks follow the totals in the answers.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;
@group(1) @binding(4) var<storage, read_write> answers: array<atomic<u32>>;

const PEAKS = 9u;
const RIM_SHARE = 0.5;

// The bits of floats that are not negative are in the same order as the floats.
var<workgroup> peaks: array<atomic<u32>, PEAKS>;
// How many of the ball's pairs bear a load, and the sum of their overlaps over their radii.
var<private> loaded: vec2<f32>;
var<private> deepest: f32;

fn note_peak(peak: u32, value: f32) {
    if bitcast<u32>(abs(value)) > atomicLoad(&peaks[peak]) {
        atomicMax(&peaks[peak], bitcast<u32>(abs(value)));
    }
}

fn on_pair(ball: Ball, touch: Touch, histories: vec2<u32>, other: u32, counts_it: bool) {
    let overlap = pressed(touch.contact);
    if counts_it && overlap >= 0.0 {
        let radius = f32(places[other].radius) * params.quantum;
        loaded += vec2(1.0, overlap / (ball.side.radius + radius));
        deepest = max(deepest, overlap / min(ball.side.radius, radius));
    }
}

fn on_wall(ball: Ball, touch: Touch, histories: vec2<u32>, piece: Piece) {
    deepest = max(deepest, pressed(touch.contact) / ball.side.radius);
}

fn survey_ball(index: u32, place: Place, side: Side) {
    _ = visit_contacts(Ball(index, place, side), false);
    let square_speed = dot(side.velocity, side.velocity);
    let speed = max(sqrt(square_speed), RIM_SHARE * length(vec3(side.roll, side.radius * side.spin)));
    let mass = 1.0 / side.inverse_mass;
    let heft = sqrt(mass) / side.radius;
    add_total(0u, 1.0);
    add_total(1u, mass);
    add_total(2u, square_speed);
    add_total(3u, loaded.x);
    add_total(4u, loaded.y);
    note_peak(0u, speed);
    note_peak(1u, heft);
    note_peak(2u, heft * speed);
    note_peak(3u, mass);
    note_peak(4u, side.inverse_mass);
    note_peak(5u, 1.0 / side.radius);
    if COLD_ROWS > MOTION_ROWS {
        note_peak(6u, length(bitcast<vec2<f32>>(cold[index * COLD_ROWS + MOTION_ROWS].high) * side.inverse_mass));
    }
    note_peak(7u, deepest);
    let position = fixed_to_float(wrapped(Fixed(place.low, cold[index * COLD_ROWS].high)));
    let lowest = select(vec2(0.0), fixed_to_float(params.size), params.gravity > vec2(0.0));
    note_peak(8u, max(dot(params.gravity, (lowest - position) * params.quantum), 0.0));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = ball_in_page(id);
    if index < params.balls && !is_halted() && !is_gone(places[index]) {
        let side = side_of(index, places[index]);
        if side.inverse_mass != 0.0 {
            survey_ball(index, places[index], side);
        } else if HAS_BARS {
            _ = visit_contacts(Ball(index, places[index], side), false);
            note_peak(7u, deepest);
        }
    }
    hand_in_totals(thread);
    if thread < PEAKS {
        atomicMax(&answers[TOTALS * SUM_WORDS + thread], atomicLoad(&peaks[thread]));
    }
}
