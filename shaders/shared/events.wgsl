// Notes events for a host that listens. `src/dynamics/event.rs` is the twin.

const MOST_EVENTS = 16384u;
const IMPACT = 0u;
const WALL_IMPACT = 1u;
// A passage into a region, or over a line from left to right, is this plus one.
const PASSAGE = 2u;
const LOST = 4u;

// `detail` is an impact's point in quanta, and its speed.
fn note_event(ball: u32, cause: u32, other: u32, detail: vec3<f32>) {
    if HAS_LISTENER {
        let rank = atomicAdd(&world.events, 1u);
        if rank < MOST_EVENTS {
            world.tables[params.events_at + 2u * rank] = vec4(op.tag, ball, cause, other);
            world.tables[params.events_at + 2u * rank + 1u] = bitcast<vec4<u32>>(vec4(detail, 0.0));
        }
    }
}

// The `normal` leads to the ball, the `overlap` is in metres, and `approach` is the speed at which the two close in.
fn note_impact(own: Cold, place: Place, cause: u32, other: u32, normal: vec2<f32>, overlap: f32, approach: f32) {
    let speed = max(approach, 0.0);
    let was_put = overlap > params.least_reported_overlap + 2.0 * abs(approach) * params.time_step;
    if speed >= params.least_impact || was_put {
        let point = fixed_to_float(wrapped(Fixed(place.low, own.high))) - f32(place.radius) * normal;
        note_event(own.id, cause, other, vec3(point, speed));
    }
}
