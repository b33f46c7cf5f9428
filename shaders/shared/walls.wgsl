// Where a ball touches the walls, and the swept test. `src/dynamics/walls.rs` is the twin.
// All lengths here are in quanta.

const COPLANAR = 1e-5;
const SAME_CONTACT = 0.94;
const PARALLEL = 0.9999;
const NEARLY_STILL = 1e-3;
const GUARD = 0.015625;

const IS_CIRCLE = 0x80000000u;
const IS_ABSENT = 0x40000000u;
const IS_BAR = 0x20000000u;
const PIECE_ROWS = 6u;
// A bar has two more: the way from its turning point to its anchor, and its `load_scale`; and how it gives way.
const BAR_ROWS = 8u;
const BAR_ID = 0x80000000u;
// Fills a slot of a list that has no piece.
const NO_PIECE = 0xffffffffu;

struct Piece {
    // A segment's start, or a circle's centre.
    anchor: Fixed,
    // A segment's normal, and what is left of it below the fixed point's last bit.
    normal: vec2<i32>,
    normal_rest: vec2<f32>,
    // The low words of a segment's end; in x, the low word of a circle's radius.
    far_low: vec2<u32>,
    // A segment's length, or a circle's radius.
    extent: f32,
    is_circle: bool,
    is_absent: bool,
    column: u32,
    // The piece's first row in the tables. Its fourth holds its anchor's velocity, its spin and its surface speed. Its
    // fifth holds the arm from its pivot to its anchor in metres, its wall id and its layer. Its sixth holds its kick.
    row: u32,
    is_bar: bool,
    // A bar's radius.
    thickness: u32,
}

struct WallOverlap {
    normal: vec2<f32>,
    overlap: f32,
}

fn live_pieces() -> u32 {
    if !HAS_LIVE_WALLS {
        return 0u;
    }
    return world.tables[op.live_at].x;
}

// The pieces are numbered through the still ones, the live ones and the bars.
fn load_piece(index: u32) -> Piece {
    var at = params.pieces_at + PIECE_ROWS * index;
    if HAS_LIVE_WALLS && index >= params.still_pieces {
        at = op.live_at + 1u + PIECE_ROWS * (index - params.still_pieces);
    }
    let segment = index - params.still_pieces - live_pieces();
    if HAS_BARS && segment < params.segments {
        at = params.bars_at + BAR_ROWS * segment;
    }
    let a = world.tables[at];
    let b = world.tables[at + 1u];
    let c = world.tables[at + 2u];
    return Piece(
        Fixed(a.xy, a.zw), bitcast<vec2<i32>>(b.xy), bitcast<vec2<f32>>(b.zw),
        c.xy, bitcast<f32>(c.z), (c.w & IS_CIRCLE) != 0u, (HAS_LIVE_WALLS || HAS_BARS) && (c.w & IS_ABSENT) != 0u, c.w & 0xffffu, at,
        HAS_BARS && (c.w & IS_BAR) != 0u,
        select(0u, world.tables[at + 5u].y, HAS_BARS),
    );
}

// A point as a piece sees it. A wall has images over periodic edges, but a bar has none, and so sees the point's nearest image.
fn seen_by(piece: Piece, point: Fixed) -> Fixed {
    if HAS_PERIODIC_EDGE && piece.is_bar {
        return fixed_add(piece.anchor, nearest_image(fixed_sub(wrapped(point), piece.anchor)));
    }
    return point;
}

fn wall_id_of(piece: Piece) -> u32 {
    return world.tables[piece.row + 4u].z;
}

fn layer_of(piece: Piece) -> u32 {
    return world.tables[piece.row + 4u].w;
}

fn material_against(flags: u32, piece: Piece) -> MaterialPair {
    var materials = material_pair(flags, piece.column);
    if HAS_BUMPERS {
        materials.kick = table(piece.row + 5u).x;
    }
    return materials;
}

// The velocity and spin of a piece's surface, where it pushes a ball that lies at `offset` from its anchor.
fn surface_motion(piece: Piece, offset: vec2<f32>, normal: vec2<f32>, radius: f32) -> vec3<f32> {
    if !HAS_DRIVEN_WALLS {
        return vec3(0.0);
    }
    let drive = table(piece.row + 3u);
    let forward = select(-perp(segment_normal(piece)), perp(offset), piece.is_circle);
    let rim = (offset - radius * normal) * params.quantum;
    return surface_at(drive.xyz, rim, table(piece.row + 4u).xy, normal, select(drive.w, -drive.w, dot(forward, perp(normal)) < 0.0));
}

// The same from the `rates` of a point that lies at some `arm` from the pivot, and the way from there to the ball's `rim`.
fn surface_at(rates: vec3<f32>, rim: vec2<f32>, arm: vec2<f32>, normal: vec2<f32>, belt: f32) -> vec3<f32> {
    let tangent = perp(normal);
    let lag = 0.5 * params.time_step * rates.z * rates.z * dot(arm + rim, tangent);
    return vec3(rates.xy + rates.z * perp(rim) + (belt + lag) * tangent, rates.z);
}

fn outline_velocity(piece: Piece, offset: vec2<f32>) -> vec2<f32> {
    if !HAS_LIVE_WALLS {
        return vec2(0.0);
    }
    let drive = table(piece.row + 3u);
    return drive.xy + select(drive.z, 0.0, piece.is_circle) * params.quantum * perp(offset);
}

fn wall_cell(point: vec2<f32>) -> vec2<u32> {
    let cell = (point - params.wall_grid_min) / params.wall_cell_size;
    return vec2<u32>(clamp(cell, vec2(0.0), vec2<f32>(params.wall_grid_cells - 1u)));
}

// The range of entries that the cells from `first` to column `last_x` of its row list.
fn wall_entries(first: vec2<u32>, last_x: u32) -> vec2<u32> {
    let row = first.y * params.wall_grid_cells.x;
    return vec2(table_word(params.wall_starts_at, row + first.x), table_word(params.wall_starts_at, row + last_x + 1u));
}

fn wall_entry(entry: u32) -> u32 {
    return table_word(params.wall_lists_at, entry);
}

fn segment_normal(piece: Piece) -> vec2<f32> {
    return vec2<f32>(piece.normal) / UNIT + piece.normal_rest;
}

fn unit_or_up(v: vec2<f32>) -> vec2<f32> {
    let size = length(v);
    return select(vec2(0.0, 1.0), v / max(size, 1e-20), size > 0.0);
}

// The distance to a piece, good to about 2^-22 of the piece's size.
fn rough_distance(piece: Piece, offset: vec2<f32>) -> f32 {
    if piece.is_circle {
        return abs(length(offset) - piece.extent);
    }
    let normal = segment_normal(piece);
    let along = dot(offset, -perp(normal));
    return length(vec2(along - clamp(along, 0.0, piece.extent), dot(offset, normal)));
}

// A ball's overlap with a piece, or zero. It is good to a fraction of a quantum, however long the piece is.
fn touch_on(piece: Piece, position: Fixed, radius: u32) -> WallOverlap {
    let offset = fixed_sub(position, piece.anchor);
    let rough = fixed_to_float(offset);
    let reach = f32(radius);
    if rough_distance(piece, rough) > 1.25 * reach || piece.is_absent {
        return WallOverlap();
    }

    var normal = segment_normal(piece);
    var fixed_normal = piece.normal;
    var correction = dot(rough, piece.normal_rest);
    var surface = 0u;
    if piece.is_circle {
        // Any nearly radial direction gives the distance, once its own length is allowed for.
        normal = unit_or_up(rough);
        fixed_normal = vec2<i32>(normal * UNIT);
        let square = exact_dot(fixed_from_whole(vec2<f32>(fixed_normal)), fixed_normal);
        let excess = f32(bitcast<i32>(square.y - 0x10000000u)) * WORD + f32(square.x);
        correction = -0.5 * length(rough) * (excess / UNIT / UNIT);
        surface = piece.far_low.x;
    } else {
        let along = dot(rough, -perp(normal));
        let is_far_half = along > 0.5 * piece.extent;
        let from_tip = bitcast<vec2<i32>>(position.low - select(piece.anchor.low, piece.far_low, is_far_half));
        let outward = select(perp(normal), -perp(normal), is_far_half);
        if min(along, piece.extent - along) < reach && dot(vec2<f32>(from_tip), outward) > 0.0 {
            let apart = length(vec2<f32>(from_tip));
            return WallOverlap(vec2<f32>(from_tip) / apart, exact_square_gap(radius, from_tip) / (reach + apart));
        }
    }
    let product = exact_dot(offset, fixed_normal);
    let whole = bitcast<i32>(((product.y << 2u) | (product.x >> 30u)) - surface);
    let fraction = f32(product.x & 0x3fffffffu) / UNIT + correction;
    let side = select(1, -1, f32(whole) + fraction < 0.0);
    return WallOverlap(f32(side) * normal, f32(i32(radius) - side * whole) - f32(side) * fraction);
}

fn hides(deeper: WallOverlap, touch: WallOverlap, wins_ties: bool, radius: f32) -> bool {
    let is_deeper = deeper.overlap > touch.overlap || (deeper.overlap == touch.overlap && wins_ties);
    let height = (radius - deeper.overlap) - (radius - touch.overlap) * dot(touch.normal, deeper.normal);
    return is_deeper && height <= COPLANAR * radius;
}

const NO_CROSSING = 2.0;

// The normal in x and y, and in z how far along the `travel` the crossing is.
fn crossing(piece: Piece, offset: vec2<f32>, travel: vec2<f32>, guard: f32) -> vec3<f32> {
    if !piece.is_circle {
        let up = segment_normal(piece);
        let height = dot(offset, up);
        let normal = select(up, -up, height < 0.0);
        let approach = -dot(travel, normal);
        let when = min(abs(height) / max(approach, 1e-10), 1.0);
        let along = dot(offset + when * travel, -perp(up));
        let is_hit = approach > 0.0 && abs(height) - approach < guard && along >= -guard && along <= piece.extent + guard;
        return vec3(normal, select(NO_CROSSING, when, is_hit));
    }
    let square = max(dot(travel, travel), 1e-10);
    let when = min(abs(length(offset) - piece.extent) / sqrt(square), 1.0);
    var normal = -unit_or_up(offset + travel);
    var is_hit = length(offset + travel) > piece.extent - guard;
    if length(offset) >= piece.extent {
        let closest = offset + travel * clamp(-dot(offset, travel) / square, 0.0, 1.0);
        normal = unit_or_up(offset);
        is_hit = length(closest) < piece.extent + guard;
    }
    return vec3(normal, select(NO_CROSSING, when, is_hit && dot(travel, normal) < 0.0));
}

struct Hit {
    normal: vec2<f32>,
    // The wall's velocity, in m/s.
    velocity: vec2<f32>,
    when: f32,
    piece: u32,
    layer: u32,
    kick: f32,
}

fn earlier_hit(hit: Hit, index: u32, position: Fixed, travel: vec2<f32>, ball: Place) -> Hit {
    let piece = load_piece(index);
    let radius = f32(ball.radius);
    let offset = fixed_to_float(fixed_sub(position, piece.anchor));
    let velocity = outline_velocity(piece, offset);
    let found = crossing(piece, offset, travel - velocity * params.time_step * params.quanta_per_meter, GUARD * radius);
    if piece.is_absent || found.z == NO_CROSSING || !collide(ball.flags, piece.column) {
        return hit;
    }
    let layer = layer_of(piece);
    let coincide = abs(found.z - hit.when) * length(travel) <= GUARD * radius && dot(found.xy, hit.normal) > PARALLEL;
    let is_earlier = found.z < hit.when || (found.z == hit.when && index < hit.piece);
    if select(is_earlier, layer > hit.layer, coincide && layer != hit.layer) {
        return Hit(found.xy, velocity, found.z, index, layer, 0.0);
    }
    return hit;
}

const NO_HIT = Hit(vec2(0.0), vec2(0.0), NO_CROSSING, 0u, 0u, 0.0);

// The first still wall in a ball's way. It searches the grid and not the ball's list, since `travel` may be long.
fn first_still_hit(position: Fixed, travel: vec2<f32>, ball: Place) -> Hit {
    var hit = NO_HIT;
    let start = fixed_to_float(position);
    let first = wall_cell(min(start, start + travel));
    let last = wall_cell(max(start, start + travel));
    for (var row = first.y; row <= last.y; row++) {
        let entries = wall_entries(vec2(first.x, row), last.x);
        for (var entry = entries.x; entry < entries.y; entry++) {
            hit = earlier_hit(hit, wall_entry(entry), position, travel, ball);
        }
    }
    return hit;
}

// The still wall that a ball would be pushed through, if a wall with this velocity carried it along for a step.
fn crush(position: Fixed, velocity: vec2<f32>, ball: Place) -> Hit {
    if !HAS_LIVE_WALLS || all(velocity == vec2(0.0)) {
        return NO_HIT;
    }
    let travel = velocity * params.time_step * params.quanta_per_meter;
    var hit = first_still_hit(position, travel, ball);
    // A gate, or a belt that starts later, is a live piece that stands still.
    for (var live = 0u; live < live_pieces(); live++) {
        let earlier = earlier_hit(hit, params.still_pieces + live, position, travel, ball);
        if length(earlier.velocity) <= NEARLY_STILL * length(velocity) {
            hit = earlier;
        }
    }
    return hit;
}

// The swept test: the first wall that a ball's centre would cross. No wall is nearer to it than `clearance`.
fn sweep(position: Fixed, travel: vec2<f32>, ball: Place, clearance: f32) -> Hit {
    if length(travel) + op.wall_travel + 4.0 * GUARD * f32(ball.radius) <= clearance {
        return NO_HIT;
    }
    var hit = first_still_hit(position, travel, ball);
    for (var live = 0u; live < live_pieces(); live++) {
        hit = earlier_hit(hit, params.still_pieces + live, position, travel, ball);
    }
    let crushed = crush(position, hit.velocity, ball);
    if crushed.when < NO_CROSSING {
        return crushed;
    }
    // A ball that already touches a bumper gets its kick from that contact.
    if HAS_BUMPERS && hit.when < NO_CROSSING && clearance >= (1.0 - COPLANAR) * f32(ball.radius) {
        hit.kick = material_against(ball.flags, load_piece(hit.piece)).kick;
    }
    return hit;
}
