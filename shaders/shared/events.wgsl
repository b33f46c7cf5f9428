// Notes events for a host that listens. `src/dynamics/event.rs` is the twin.

const MOST_EVENTS = 16384u;
const IMPACT = 0u;
const WALL_IMPACT = 1u;
// A passage into a region, or over a line from left to right, is this plus one.
const PASSAGE = 2u;
const LOST = 4u;
// A touch's cause is this plus that of its impact.
const TOUCH = 5u;
const BROKE = 7u;

// `detail` holds the bits of a point in quanta and of a speed or an impulse, and a packed normal.
fn note_event(ball: u32, cause: u32, other: u32, detail: vec4<u32>) {
    if HAS_LISTENER {
        let rank = atomicAdd(&world.events, 1u);
        if rank < MOST_EVENTS {
            world.tables[params.events_at + 2u * rank] = vec4(op.tag, ball, cause, other);
            world.tables[params.events_at + 2u * rank + 1u] = detail;
        }
    }
}

// Whether the host wants to hear of a ball's every touch. The ids follow their count, in rising order.
fn is_chosen(id: u32, place: Place) -> bool {
    if !HAS_CHOSEN {
        return false;
    }
    var range = vec2(1u, table_word(params.chosen_at, 0u) + 1u);
    var is_found = world.tables[place.flags & MATERIAL_MASK].w != 0u;
    while range.x < range.y && !is_found {
        let middle = (range.x + range.y) / 2u;
        is_found = table_word(params.chosen_at, middle) == id;
        range = select(vec2(range.x, middle), vec2(middle + 1u, range.y), table_word(params.chosen_at, middle) < id);
    }
    return is_found;
}

// What a ball has just met.
struct Encounter {
    cause: u32,
    other: u32,
    // It leads to the ball.
    normal: vec2<f32>,
    // In metres.
    overlap: f32,
    // The speed at which the two close in.
    approach: f32,
    materials: MaterialPair,
    mobility: f32,
    is_chosen: bool,
}

fn note_impact(own: Cold, place: Place, met: Encounter) {
    let speed = max(met.approach, 0.0);
    let was_put = met.overlap > params.least_reported_overlap + 2.0 * abs(met.approach) * params.time_step;
    let point = fixed_to_float(wrapped(Fixed(place.low, own.high))) - f32(place.radius) * met.normal;
    if speed >= params.least_impact || was_put {
        note_event(own.id, met.cause, met.other, bitcast<vec4<u32>>(vec4(point, speed, 0.0)));
    }
    if met.is_chosen || is_chosen(own.id, place) {
        let impulse = ((1.0 + met.materials.restitution) * speed + met.materials.kick) / met.mobility;
        note_event(own.id, TOUCH + met.cause, met.other, vec4(bitcast<vec2<u32>>(point), bitcast<u32>(impulse), pack2x16snorm(met.normal)));
    }
}
