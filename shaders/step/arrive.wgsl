// New balls take the free sites of a lattice, and vacant places from the end of the buffers.
// `Burst::admit` in `src/dynamics/emission.rs` is the twin. Balls that the host adds bring a site each.

@group(1) @binding(0) var<storage, read_write> places: array<Place>;
@group(1) @binding(1) var<storage, read_write> motions: array<Motion>;
@group(1) @binding(2) var<storage, read_write> cold: array<Cold>;

// The rows of the payload. After the sites come the records of each new ball.
const CORNER = 0u;
// A cell's size, and the radius that a site must have clear.
const SIZES = 1u;
// The columns and the rows, the first site to try, and the stride.
const LATTICE = 2u;
// The first place to take, and whether to count the balls as emitted.
const DESTINATION = 3u;
const SITES = 4u;
// A site that is taken has this in its last word.
const BLOCKED = 0x80000000u;

var<workgroup> free_sites: array<u32, WORKGROUP>;

fn block_round(center: Fixed, radius: f32) {
    let sizes = table(op.payload_at + SIZES);
    let cells = world.tables[op.payload_at + LATTICE].xy;
    let offset = fixed_to_float(fixed_sub(center, fixed_at(op.payload_at + CORNER)));
    let low = (offset - radius) / sizes.xy;
    let high = (offset + radius) / sizes.xy;
    if any(high < vec2(0.0)) || any(low > vec2<f32>(cells)) {
        return;
    }
    let first = vec2<u32>(clamp(low, vec2(0.0), vec2<f32>(cells - 1u)));
    let last = vec2<u32>(min(high, vec2<f32>(cells - 1u)));
    for (var row = first.y; row <= last.y; row++) {
        for (var column = first.x; column <= last.x; column++) {
            let site = op.payload_at + SITES + row * cells.x + column;
            if length(fixed_to_float(fixed_sub(center, fixed_at(site)))) < radius + sizes.z {
                world.tables[site].w = BLOCKED;
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn block(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() || is_gone(places[index]) {
        return;
    }
    let center = wrapped(Fixed(places[index].low, cold[index * COLD_ROWS].high));
    let is_low = fixed_to_float(center) < 0.5 * fixed_to_float(params.size);
    // The ball, and its images over the nearer periodic edges.
    for (var image = 0u; image < 4u; image++) {
        let axes = vec2(image & 1u, image >> 1u);
        if all(axes <= params.periodic_axes) {
            let raised = fixed_add(center, period_where(axes * vec2<u32>(is_low) != vec2(0u)));
            block_round(fixed_sub(raised, period_where(axes * vec2<u32>(!is_low) != vec2(0u))), f32(places[index].radius));
        }
    }
}

fn site_in_turn(turn: u32) -> Fixed {
    let lattice = world.tables[op.payload_at + LATTICE];
    return fixed_at(op.payload_at + SITES + (lattice.z + turn * lattice.w) % (lattice.x * lattice.y));
}

fn settle(index: u32, first_row: u32, site: Fixed) {
    let place = world.tables[first_row];
    places[index] = Place(site.low, place.z, place.w);
    for (var record = 0u; record < MOTION_ROWS; record++) {
        let motion = table(first_row + 1u + record);
        motions[index * MOTION_ROWS + record] = Motion(motion.xy, motion.z, motion.w);
    }
    for (var record = 0u; record < COLD_ROWS; record++) {
        let own = world.tables[first_row + 1u + MOTION_ROWS + record];
        cold[index * COLD_ROWS + record] = Cold(select(own.xy, site.high, record == 0u), own.z, own.w);
    }
    if motions[index * MOTION_ROWS].inverse_mass != 0.0 {
        note_jump(cold[index * COLD_ROWS].id, NOWHERE, regions_at(site));
    }
}

// Gives out the free sites in their order. It runs as one workgroup, and each thread takes a run of the sites.
@compute @workgroup_size(WORKGROUP)
fn admit(@builtin(local_invocation_index) thread: u32) {
    let cells = world.tables[op.payload_at + LATTICE].xy;
    let sites = select(cells.x * cells.y, 0u, is_halted());
    let each = (sites + WORKGROUP - 1u) / WORKGROUP;
    let turns = min(vec2(thread, thread + 1u) * each, vec2(sites));
    var free = 0u;
    for (var turn = turns.x; turn < turns.y; turn++) {
        free += u32(site_in_turn(turn).high.y != BLOCKED);
    }
    free_sites[thread] = free;
    workgroupBarrier();

    var rank = 0u;
    for (var other = 0u; other < thread; other++) {
        rank += free_sites[other];
    }
    let destination = world.tables[op.payload_at + DESTINATION];
    for (var turn = turns.x; turn < turns.y && rank < op.count; turn++) {
        let site = site_in_turn(turn);
        if site.high.y != BLOCKED {
            settle(destination.x + rank, op.payload_at + SITES + sites + rank * (1u + MOTION_ROWS + COLD_ROWS), site);
            atomicAdd(&world.tally[EMITTED], destination.y);
            rank++;
        }
    }
}
