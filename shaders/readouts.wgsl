// Writes what a picture shows of each ball beyond its place. `src/readout.rs` is the twin.
// The cargo is one row: the quantity, whether contacts are wanted, and the speed of stillness.

struct Readout {
    value: f32,
    spokes: array<u32, 6>,
}

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> owns: array<Own>;
@group(1) @binding(3) var<storage, read_write> links: array<u32>;
@group(1) @binding(4) var<storage, read_write> histories: array<History>;
@group(1) @binding(5) var<storage, read_write> readouts: array<Readout>;

const SPEED = 0u;
const SPIN = 1u;
const PRESSURE = 2u;
const NO_VALUE = -3e38;
const DIRECTION_MASK = 0x3ffu;
const LEAST_SLIP = 0.1;

// The force, and the speeds of sliding and of rolling that it weights.
var<private> feeling: vec3<f32>;
var<private> spokes: array<u32, 6>;

fn feel(normal: vec2<f32>, overlap: f32, history: History, speeds: vec2<f32>) {
    let force = max(params.stiffness * (overlap - max(history.creep, 0.0)), 0.0);
    feeling += force * vec3(1.0, abs(speeds));
    let direction = bitcast<u32>(i32(round(atan2(-normal.y, -normal.x) / TAU * f32(DIRECTION_MASK + 1u))));
    var spoke = (bitcast<u32>(force) & ~DIRECTION_MASK) | (direction & DIRECTION_MASK);
    for (var rank = 0u; rank < 6u; rank++) {
        let kept = spokes[rank];
        spokes[rank] = max(spoke, kept);
        spoke = min(spoke, kept);
    }
}

fn feel_wall(own: Own, place: Place, side: Side, felt: WallContact) {
    // As with a pair, a contact shows from its second step, when its history says what it carries.
    if felt.is_new {
        return;
    }
    let sliding = dot(perp(felt.touch.normal), side.velocity - felt.glide.xy) - side.radius * side.spin;
    let speeds = vec2(sliding, side.radius * (side.spin - felt.glide.z));
    feel(felt.touch.normal, felt.touch.overlap * params.quantum, felt.before, speeds);
}

fn feel_contacts(index: u32, place: Place, side: Side) {
    let first_slot = links[header_of(index, op.page)];
    let counts = links[header_of(index, op.page) + 1u];
    for (var slot = first_slot; slot < first_slot + (counts & 0xffffu); slot++) {
        let link = links[slot_word(slot)];
        if (link & TOUCHING) != 0u && !is_gone(places[link & INDEX_MASK]) {
            let other_place = places[link & INDEX_MASK];
            let other = side_of(link & INDEX_MASK, other_place);
            let offset = offset_from(other_place, link, place);
            let reach = place.radius + other_place.radius;
            let apart = length(vec2<f32>(offset));
            let normal = select(vec2(1.0, 0.0), vec2<f32>(offset) / max(apart, 1.0), apart > 0.0);
            let overlap = exact_square_gap(reach, offset) / (f32(reach) + apart) * params.quantum;
            let levers = vec2(side.radius, other.radius) - 0.5 * overlap;
            let sliding = dot(perp(normal), side.velocity - other.velocity) - dot(levers, vec2(side.spin, other.spin));
            let rolling = side.radius * other.radius / (side.radius + other.radius) * (side.spin - other.spin);
            feel(normal, overlap, histories[slot], vec2(sliding, rolling));
        }
    }
    if HAS_WALLS {
        _ = touch_walls(owns[index * OWNS], place, side, first_slot + (counts & 0xffffu), counts >> 16u);
    }
}

fn grade(speeds: vec2<f32>) -> f32 {
    return select(2.0 + f32(speeds.x > LEAST_SLIP * speeds.y), 1.0, max(speeds.x, speeds.y) < table(op.cargo_at).z);
}

fn value_of(quantity: u32, side: Side) -> f32 {
    if quantity == SPEED {
        return length(side.velocity);
    } else if quantity == SPIN {
        return select(side.spin, length(vec3(side.roll / side.radius, side.spin)), HAS_FLOOR);
    } else if quantity == PRESSURE {
        return feeling.x / (2.0 * TAU * side.radius * side.radius);
    } else if HAS_FLOOR {
        return grade(vec2(distance(side.velocity, side.roll), length(side.roll)));
    }
    return select(0.0, grade(feeling.yz / max(feeling.x, 1e-30)), feeling.x > 0.0);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = ball_in_page(id);
    if index >= params.balls || is_halted() {
        return;
    }
    let place = places[index];
    let side = side_of(index, place);
    var value = NO_VALUE;
    if side.inverse_mass != 0.0 && !is_gone(place) {
        if world.tables[op.cargo_at].y != 0u {
            feel_contacts(index, place, side);
        }
        value = value_of(world.tables[op.cargo_at].x, side);
    }
    readouts[thread_index(id)] = Readout(value, spokes);
}
