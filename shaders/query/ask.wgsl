// Answers the host's queries about single balls.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<vec4<u32>>;
@group(1) @binding(2) var<storage, read> cold: array<vec4<u32>>;
@group(1) @binding(3) var<storage, read_write> answers: array<atomic<u32>>;

fn answer_row(row: u32, words: vec4<u32>) {
    atomicStore(&answers[4u * row], words.x);
    atomicStore(&answers[4u * row + 1u], words.y);
    atomicStore(&answers[4u * row + 2u], words.z);
    atomicStore(&answers[4u * row + 3u], words.w);
}

// In place of a count of ids, this asks for all balls.
const EVERY_BALL = 0xffffffffu;

// Copies out all the records of each ball whose id the payload lists.
@compute @workgroup_size(WORKGROUP)
fn watch(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() || is_gone(places[index]) {
        return;
    }
    let ball = cold[index * COLD_ROWS].w;
    var rank = index;
    if op.count != EVERY_BALL {
        rank = first_listed(ball, 1u);
    }
    if op.count == EVERY_BALL || (rank < op.count && world.tables[op.payload_at + rank].x == ball) {
        let first = rank * (1u + MOTION_ROWS + COLD_ROWS);
        let place = places[index];
        answer_row(first, vec4(place.low, place.radius, place.flags));
        for (var record = 0u; record < MOTION_ROWS; record++) {
            answer_row(first + 1u + record, motions[index * MOTION_ROWS + record]);
        }
        for (var record = 0u; record < COLD_ROWS; record++) {
            answer_row(first + 1u + MOTION_ROWS + record, cold[index * COLD_ROWS + record]);
        }
    }
}

// Finds the lowest id among the balls that cover the payload's point, and the lowest among those within its slack. The
// ids are stored with their bits flipped, so that zero stands for none.
@compute @workgroup_size(WORKGROUP)
fn pick(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() || is_gone(places[index]) {
        return;
    }
    let own = cold[index * COLD_ROWS];
    let offset = nearest_image(fixed_sub(wrapped(Fixed(places[index].low, own.xy)), fixed_at(op.payload_at)));
    let gap = length(fixed_to_float(offset)) - f32(places[index].radius);
    if gap <= table(op.payload_at + 1u).x {
        atomicMax(&answers[u32(gap > 0.0)], ~own.w);
    }
}
