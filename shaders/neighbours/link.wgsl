// Rebuild, 4 of 4: lists each ball's neighbours, by id, and its near walls, and notes the top speeds for the host. If the
// lists do not fit, it halts; the old bank is untouched, so the host can make room and try again.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> old_motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read> sort: array<u32>;
@group(1) @binding(4) var<storage, read> old_lists: array<u32>;
@group(1) @binding(5) var<storage, read_write> motions: array<Motion>;
@group(1) @binding(6) var<storage, read_write> lists: array<u32>;

// These keep an invocation short: llvmpipe ends its loops after 65,535 turns in all.
const MOST_NEIGHBOURS = 2000u;
const MOST_CANDIDATES = 12000u;
const MOST_WALLS = 2000u;

// The workgroup's slots and histories: how many, and where they start.
var<workgroup> group_counts: array<atomic<u32>, 2>;
var<workgroup> group_starts: array<u32, 2>;
// The bits of floats that are not negative are in the same order as the floats.
var<workgroup> top_speeds: array<atomic<u32>, TOP_SPEEDS>;

// The first few neighbours, each as its link and its id.
const FEW_NEIGHBOURS = 10u;
var<private> few: array<vec2<u32>, FEW_NEIGHBOURS>;

// The search first counts. Round a ball with more than a few, it runs again to write from `first_slot` on.
struct Search {
    index: u32,
    place: Place,
    position: Fixed,
    id: u32,
    writes: bool,
    first_slot: u32,
    found: u32,
    candidates: u32,
    // How many neighbours have higher ids, and whether the ball keeps its history with one of the others too.
    higher: u32,
    keeps_more: bool,
}
var<private> search: Search;

fn note(word: u32, id: u32) {
    if search.writes {
        lists[slot_word(search.first_slot + search.found)] = word;
    } else if search.found < FEW_NEIGHBOURS {
        few[search.found] = vec2(word, id);
    }
    search.found++;
}

fn is_of_same_body(other: u32, place: Place) -> bool {
    return is_part(search.place) && is_part(place)
        && cold[other * COLD_ROWS + 1u].high.x == cold[search.index * COLD_ROWS + 1u].high.x;
}

const EVERY_ROW = 0xffffffffu;

fn search_row(grid: SizeClass, row: u32, columns: vec2<u32>, position: Fixed, image_bits: u32) {
    let first_key = select(key_of(grid, vec2(columns.x, row)), 0u, row == EVERY_ROW);
    let end_key = first_key + min(columns.y - columns.x + 1u, grid.cell_count);
    let first = sort[grid.first_cell + first_key];
    var end = sort[grid.first_cell + min(end_key, grid.cell_count)];
    var count = end - first;
    // In a folded grid, a row may run over the table's end and on from its start.
    var restart = 0u;
    if end_key > grid.cell_count {
        restart = sort[grid.first_cell];
        count += sort[grid.first_cell + end_key - grid.cell_count] - restart;
    }
    search.candidates += count;
    if search.candidates > MOST_CANDIDATES {
        return;
    }
    for (var at = first; at < first + count; at++) {
        let other = select(at, at - end + restart, at >= end);
        let place = places[other];
        let reach = f32(search.place.radius + place.radius) + op.skin;
        let offset = vec2<f32>(bitcast<vec2<i32>>(position.low - place.low));
        // The factor is well above the rounding error, so no pair within the skin is missed.
        if dot(offset, offset) < 1.00001 * reach * reach && other != search.index {
            let id = cold[other * COLD_ROWS].id;
            var is_near = !is_of_same_body(other, place) && collide(search.place.flags, place.flags & MATERIAL_MASK);
            // The low words match by chance in a far cell that was folded on to this one, or a period away.
            if HAS_PERIODIC_EDGE || grid.key_mask != 0xffffffffu {
                let there = Fixed(place.low, cold[other * COLD_ROWS].high);
                let is_in_row = grid.key_mask == 0xffffffffu || row == EVERY_ROW || cell_at(grid, coarse(there)).y == row;
                is_near &= is_in_row && all(abs(fixed_to_float(fixed_sub(position, there))) < vec2(0.5 * WORD));
            }
            if HAS_NARROW_PERIOD {
                // Two images can be within the skin. Only the nearer is listed, and the step follows which that is.
                let period = params.narrow_period;
                let shifted = bitcast<vec2<i32>>(position.low - place.low) + period / 2;
                is_near &= all((period == vec2(0)) | ((shifted >= vec2(0)) & (shifted < period)));
            }
            if is_near {
                note(other | select(0u, LOWER_ID, search.id < id) | image_bits, id);
                search.higher += u32(search.id < id);
                search.keeps_more |= search.id > id && keeps_history(other, place, op.page);
            }
        }
    }
}

fn search_grid(grid: SizeClass) {
    let unit = f32(1u << params.coarse_shift);
    // Two units more cover the rounding of both balls' coarse positions.
    let reach = 1.00001 * (f32(search.place.radius + grid.radius) + op.skin) / unit + 2.0;
    var lowest = vec2(0);
    var highest = vec2(0);
    if HAS_PERIODIC_EDGE {
        let center = coarse(search.position);
        lowest = -vec2<i32>(params.periodic_axes) * vec2<i32>(center + i32(reach) >= coarse(params.size));
        highest = vec2<i32>(params.periodic_axes) * vec2<i32>(center - i32(reach) <= vec2(0));
    }
    let span = highest - lowest + 1;
    for (var turn = 0; turn < span.x * span.y; turn++) {
        let image = lowest + vec2(turn % span.x, turn / span.x);
        let position = fixed_sub(fixed_add(search.position, period_where(image > vec2(0))), period_where(image < vec2(0)));
        let image_bits = u32((image.x + 1) | ((image.y + 1) << 2u)) << IMAGE_SHIFT;
        let center = coarse(position);
        let low = cell_at(grid, center - i32(reach));
        let high = cell_at(grid, center + i32(reach));
        // Round a large ball, the rows of a folded grid could cover its table many times over.
        let takes_all = (high.x - low.x + 1u) * (high.y - low.y + 1u) > grid.cell_count;
        for (var row = low.y; row <= select(high.y, low.y, takes_all); row++) {
            // Only the chord of the row, which spares a large ball the corners of its square.
            let bottom = i32(row * grid.cell_size);
            let rise = f32(max(max(bottom - center.y, center.y - bottom - i32(grid.cell_size)), 0));
            let chord = i32(sqrt(max(reach * reach - rise * rise, 0.0))) + 1;
            let columns = vec2(cell_at(grid, center - chord).x, cell_at(grid, center + chord).x);
            search_row(grid, select(row, EVERY_ROW, takes_all), select(columns, vec2(0u, grid.cell_count), takes_all), position, image_bits);
        }
    }
}

fn try_piece(index: u32) {
    let piece = load_piece(index);
    let offset = fixed_to_float(fixed_sub(seen_by(piece, search.position), piece.anchor));
    if rough_distance(piece, offset) < f32(search.place.radius + piece.thickness) + op.skin && collide(search.place.flags, piece.column) {
        var can_meet = !(HAS_BARS && is_fixed(search.place));
        if piece.is_bar {
            can_meet = !piece.is_absent && !are_joined(member_of(search.index), wall_id_of(piece) - BAR_ID);
        }
        if can_meet {
            note(index, 0u);
        }
    }
}

// The count comes from the tables, since a uniform may not bound a loop.
fn moving_pieces() -> u32 {
    return live_pieces() + select(0u, world.tables[params.segments_at].x, HAS_BARS);
}

fn search_walls() {
    let cell = wall_cell(fixed_to_float(search.position));
    let entries = wall_entries(cell, cell.x);
    for (var entry = entries.x; entry < entries.y; entry++) {
        try_piece(wall_entry(entry));
    }
    for (var live = 0u; live < moving_pieces(); live++) {
        try_piece(params.still_pieces + live);
    }
}

fn search_grids() {
    search.found = 0u;
    search.candidates = 0u;
    // The loop counts cells, since a uniform such as `class_count` may not bound it: see `SINKS` in `common.wgsl`.
    var next_cell = 0u;
    for (var index = 0u; next_cell + 1u < params.cell_count; index++) {
        let grid = params.classes[index];
        search_grid(grid);
        next_cell = grid.first_cell + grid.cell_count;
    }
}

// Writes each of a few neighbours straight to its place in the order of the ids.
fn write_few(first: u32, count: u32) {
    for (var one = 0u; one < count; one++) {
        let neighbour = few[one];
        var rank = 0u;
        for (var other = 0u; other < FEW_NEIGHBOURS; other++) {
            rank += u32(other < count && few[other].y < neighbour.y);
        }
        lists[first + rank] = neighbour.x;
    }
}

fn id_of(link: u32) -> u32 {
    return cold[(link & INDEX_MASK) * COLD_ROWS].id;
}

// Shell's sort, which is still quick round a large ball.
fn sort_by_id(first: u32, count: u32) {
    var gap = 1u;
    while gap < count / 8u {
        gap = 3u * gap + 1u;
    }
    for (; gap > 0u; gap /= 3u) {
        for (var next = first + gap; next < first + count; next++) {
            let link = lists[next];
            let id = id_of(link);
            var at = next;
            while at >= first + gap && id_of(lists[at - gap]) > id {
                lists[at] = lists[at - gap];
                at -= gap;
            }
            lists[at] = link;
        }
    }
}

fn note_speeds(velocity: vec2<f32>) {
    let towards = max(vec4(velocity, -velocity), vec4(0.0));
    var speeds = array(towards.x, towards.y, towards.z, towards.w, length(velocity));
    for (var kind = 0u; kind < TOP_SPEEDS; kind++) {
        let bits = bitcast<u32>(speeds[kind]) & 0x7fffffffu;
        if bits > atomicLoad(&top_speeds[kind]) {
            atomicMax(&top_speeds[kind], bits);
        }
    }
}

// What a ball's lists will hold.
struct Counts {
    pairs: u32,
    histories: u32,
    walls: u32,
    // It has room for as many walls as it has contacts to carry, if that is more.
    wall_room: u32,
}

fn count_neighbours(index: u32) -> Counts {
    let place = places[index];
    let own = cold[index * COLD_ROWS];
    search = Search(index, place, Fixed(place.low, own.high), own.id, false, 0u, 0u, 0u, 0u, false);
    let source = sort[params.sources_at + index];
    let motion = old_motions[source * MOTION_ROWS];
    motions[index * MOTION_ROWS] = motion;
    if MOTION_ROWS > 1u {
        motions[index * MOTION_ROWS + 1u] = old_motions[source * MOTION_ROWS + 1u];
    }
    if (is_fixed(place) && !HAS_BARS) || is_gone(place) {
        return Counts();
    }
    note_speeds(motion.velocity);
    if !(HAS_BARS && is_fixed(place)) {
        search_grids();
    }
    let pairs = search.found;
    if HAS_WALLS {
        search_walls();
    }
    let wall_room = max(search.found - pairs, wall_contact_count(place));
    if pairs > MOST_NEIGHBOURS || wall_room > MOST_WALLS || search.candidates > MOST_CANDIDATES {
        fail(CROWDED, own.id);
        return Counts();
    }
    return Counts(pairs, select(search.higher, pairs, search.keeps_more), search.found - pairs, wall_room);
}

fn write_links(first_slot: u32, counts: Counts) {
    search.writes = true;
    search.first_slot = first_slot;
    if counts.pairs <= FEW_NEIGHBOURS {
        write_few(slot_word(first_slot), counts.pairs);
    } else {
        search_grids();
        sort_by_id(slot_word(first_slot), counts.pairs);
    }
    if HAS_WALLS && counts.wall_room > 0u {
        search.found = counts.pairs;
        search_walls();
        // Some room may be kept only for old contacts.
        for (var spare = counts.walls; spare < counts.wall_room; spare++) {
            note(NO_PIECE, 0u);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = ball_in_page(id);
    let is_ball = index < params.balls && !is_halted();
    var counts = Counts();
    if is_ball {
        counts = count_neighbours(index);
    }

    // A workgroup's lists lie together, for one atomic on each shared counter.
    let sizes = vec2(counts.pairs, counts.histories) + vec2(SLOTS_PER_WALL, HISTORIES_PER_WALL) * counts.wall_room;
    let offsets = vec2(atomicAdd(&group_counts[0], sizes.x), atomicAdd(&group_counts[1], sizes.y));
    workgroupBarrier();
    if thread == 0u {
        group_starts[0] = atomicAdd(&world.slots_listed[op.page], atomicLoad(&group_counts[0]));
        group_starts[1] = atomicAdd(&world.histories_listed[op.page], atomicLoad(&group_counts[1]));
    }
    if thread < TOP_SPEEDS && atomicLoad(&top_speeds[thread]) > atomicLoad(&world.top_speeds[thread]) {
        atomicMax(&world.top_speeds[thread], atomicLoad(&top_speeds[thread]));
    }
    workgroupBarrier();
    let starts = vec2(group_starts[0], group_starts[1]);
    if is_ball && any(starts + offsets + sizes > vec2(op.new_slots, op.new_slots / 2u)) {
        halt(OUT_OF_SLOTS);
    } else if is_ball {
        let header = ((offsets + vec2(0u, counts.histories)) << vec2(COUNT_BITS)) | vec2(counts.pairs, counts.wall_room);
        let at = header_of(index, op.page);
        lists[at] = header.x;
        lists[at + 1u] = header.y;
        lists[at + 2u] = mark_of(search.place.low);
        if thread == 0u {
            lists[starts_of(index, op.page)] = starts.x;
            lists[starts_of(index, op.page) + 1u] = starts.y;
        }
        write_links(starts.x + offsets.x, counts);
        carry(index, list_from(header, starts));
    }
    hand_in_histories(thread);
}
