// Where the segments of bars are. `src/model/bar.rs` is the twin.

// After a row with the counts of segments and of bodies, each segment has two in the tables: its ends; and its radius, its
// body and whether it owns its start.
const SEGMENT_ROWS = 2u;

struct Bar {
    piece: Piece,
    pose: Pose,
    member: u32,
    radius: f32,
    owns_start: bool,
    // The ways to its start from the centre of mass and from its turning point, in metres; and its direction.
    arm: vec2<f32>,
    lever: vec2<f32>,
    way: vec2<f32>,
    mobilities: vec3<f32>,
    inverse_spring_masses: vec2<f32>,
}

fn segment_row(segment: u32) -> u32 {
    return params.segments_at + 1u + SEGMENT_ROWS * segment;
}

fn owner_of(segment: u32) -> u32 {
    return world.tables[segment_row(segment) + 1u].y;
}

// `pose` is that of the segment's body.
fn bar_of(segment: u32, pose: Pose) -> Bar {
    let own = world.tables[segment_row(segment) + 1u];
    let drive = drive_row(own.y);
    let arm = rotated(pose.facing, table(segment_row(segment)).xy);
    let span = rotated(pose.facing, table(segment_row(segment)).zw - table(segment_row(segment)).xy);
    let way = unit_or_up(span);
    let anchor = point_of(pose, arm);
    let far_low = anchor.low + fixed_from_whole(round(span * params.quanta_per_meter)).low;
    let extent = length(span) * params.quanta_per_meter;
    let material = world.tables[drive + 1u].z;
    let thickness = u32(round(bitcast<f32>(own.x) * params.quanta_per_meter));
    let normal = vec2<i32>(round(perp(way) * UNIT));
    let piece = Piece(anchor, normal, vec2(0.0), far_low, extent, false, pose.extent == 0.0, material, 0u, true, thickness);

    var to_pin = vec2(0.0);
    var mobilities = vec3(pose.inverse_mass, pose.inverse_mass, pose.inverse_inertia);
    let pivot = world.tables[params.members_at + own.y].w;
    if pivot != NO_MEMBER && bodies[member_row(own.y) + 3u].w == 0u {
        to_pin = rotated(pose.facing, table(joint_row(pivot) + 1u).xy);
        mobilities = vec3(0.0, 0.0, pose.inverse_inertia / (1.0 + pose.inverse_inertia / max(pose.inverse_mass, 1e-30) * dot(to_pin, to_pin)));
    }
    mobilities = select(mobilities, vec3(0.0), held_axes(own.y));
    return Bar(piece, pose, own.y, bitcast<f32>(own.x), own.z != 0u, arm, arm - to_pin, way, mobilities, table(drive + 1u).xy);
}

// Writes the rows from which balls meet a segment. `load_piece` reads them.
fn seat_bar(segment: u32, bar: Bar) {
    let row = params.bars_at + BAR_ROWS * segment;
    let piece = bar.piece;
    let kind = piece.column | IS_BAR | select(0u, IS_ABSENT, piece.is_absent);
    world.tables[row] = vec4(piece.anchor.low, piece.anchor.high);
    world.tables[row + 1u] = vec4(bitcast<vec2<u32>>(piece.normal), 0u, 0u);
    world.tables[row + 2u] = vec4(piece.far_low, bitcast<u32>(piece.extent), kind);
    world.tables[row + 3u] = bitcast<vec4<u32>>(vec4(bar.pose.rates.xy + bar.pose.rates.z * perp(bar.arm), bar.pose.rates.z, 0.0));
    world.tables[row + 4u] = vec4(bitcast<vec2<u32>>(bar.arm), BAR_ID + bar.member, 0xffffffffu);
    world.tables[row + 5u] = vec4(0u, piece.thickness, 0u, 0u);
    world.tables[row + 6u] = bitcast<vec4<u32>>(vec4(bar.lever, scale_of(bar.pose).yz));
    world.tables[row + 7u] = bitcast<vec4<u32>>(vec4(bar.mobilities, bar.inverse_spring_masses.x));
}
