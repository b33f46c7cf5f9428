// Writes the value that colours each ball, and the spokes of its force chains. `src/state/readout.rs` is the twin. The
// payload is one row: the quantity, whether contacts are wanted, and the speed below which a contact is at rest.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;
@group(1) @binding(4) var<storage, read_write> readouts: array<Readout>;

const SPEED = 1u;
const SPIN = 2u;
const PRESSURE = 3u;
const NO_VALUE = -3e38;
const DIRECTION_MASK = 0x3ffu;
const SLIPPING_SHARE = 0.1;

// The sum of the ball's normal forces, and the sums of its sliding and rolling speeds weighted by those.
var<private> feeling: vec3<f32>;
var<private> spokes: array<u32, 6>;

fn feel(touch: Touch) {
    // A contact shows from its second step, when its history says what it carries.
    if touch.contact.is_new {
        return;
    }
    let force = spring_force(touch);
    let normal = touch.contact.normal;
    feeling += force * vec3(1.0, abs(touch.slide_speed), abs(touch.roll_speed));
    let direction = bitcast<u32>(i32(round(atan2(-normal.y, -normal.x) / TAU * f32(DIRECTION_MASK + 1u))));
    var spoke = (bitcast<u32>(force) & ~DIRECTION_MASK) | (direction & DIRECTION_MASK);
    for (var rank = 0u; rank < 6u; rank++) {
        let kept = spokes[rank];
        spokes[rank] = max(spoke, kept);
        spoke = min(spoke, kept);
    }
}

fn on_pair(ball: Ball, touch: Touch, histories: vec2<u32>, other: u32, counts_it: bool) {
    feel(touch);
}

fn on_wall(ball: Ball, touch: Touch, histories: vec2<u32>, piece: Piece) {
    feel(touch);
}

fn grade(speeds: vec2<f32>) -> f32 {
    return select(2.0 + f32(speeds.x > SLIPPING_SHARE * speeds.y), 1.0, max(speeds.x, speeds.y) < table(op.payload_at).z);
}

fn value_of(quantity: u32, side: Side) -> f32 {
    if quantity <= SPEED {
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
        if world.tables[op.payload_at].y != 0u {
            _ = visit_contacts(Ball(index, place, side), false);
        }
        value = value_of(world.tables[op.payload_at].x, side);
    }
    readouts[thread_index(id)] = Readout(value, spokes);
}
