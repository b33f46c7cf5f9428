// What the host does to balls between two steps. `src/dynamics/edit.rs` is the twin. Each edit has two rows of payload:
// its id and kind, and its values. With no edits the payload is a brush, in three rows: its point; its sweep, reach and
// kind of edit; and its velocity, with its share or whether it is outward.

@group(1) @binding(0) var<storage, read_write> places: array<Place>;
@group(1) @binding(1) var<storage, read_write> motions: array<Motion>;
@group(1) @binding(2) var<storage, read_write> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> bodies: array<vec4<u32>>;

const NOTHING = 0u;
const KICK = 1u;
const PLACE = 2u;
const LAUNCH = 3u;
const FORCE = 4u;
const COLOR = 5u;
const REMOVE = 6u;
const WAKE = 7u;
const SET_SPIN = 8u;
// This and the rest recast a ball.
const SET_RADIUS = 9u;
const SET_MASS = 10u;
const SET_MATERIAL = 11u;
const FIX = 12u;
const FREE = 13u;

struct Edit {
    kind: u32,
    words: vec4<u32>,
}

fn position_of(index: u32) -> Fixed {
    return Fixed(places[index].low, cold[index * COLD_ROWS].high);
}

// Tells a listener that a ball goes from where it is to some regions. Sensors ignore a fixed one.
fn note_departure(index: u32, regions: vec2<u32>) {
    if motions[index * MOTION_ROWS].inverse_mass != 0.0 {
        note_jump(cold[index * COLD_ROWS].id, regions_at(position_of(index)), regions);
    }
}

fn put(index: u32, position: Fixed) {
    note_departure(index, regions_at(position));
    places[index].low = position.low;
    cold[index * COLD_ROWS].high = position.high;
}

fn brush_on(index: u32) -> Edit {
    let extent = table(op.payload_at + 1u).xyz;
    let stroke = table(op.payload_at + 2u);
    let motion = motions[index * MOTION_ROWS];
    let radius = f32(places[index].radius) * params.quantum;
    let to_start = fixed_to_float(fixed_sub(fixed_at(op.payload_at), wrapped(position_of(index)))) * params.quantum;
    let offset = to_start + saturate(-dot(to_start, extent.xy) / max(dot(extent.xy, extent.xy), 1e-30)) * extent.xy;
    let apart = length(offset);
    let change = select(stroke.xy, -offset / max(apart, 1e-20) * length(stroke.xy), stroke.z != 0.0 && apart > 0.0);
    let kick = vec4(change / max(motion.inverse_mass, 1e-30), offset * radius / (radius + extent.z));
    let launch = vec4(mix(motion.velocity, stroke.xy, stroke.z), motion.spin, 0.0);
    let kind = select(NOTHING, world.tables[op.payload_at + 1u].w, apart <= radius + extent.z);
    return Edit(kind, bitcast<vec4<u32>>(select(launch, kick, kind == KICK)));
}

// The range of the edits that are meant for a ball.
fn edits_of(index: u32) -> vec2<u32> {
    let id = cold[index * COLD_ROWS].id;
    return select(vec2(first_listed(id, 2u), first_listed(id + 1u, 2u)), vec2(0u, 1u), op.count == 0u);
}

// Reads an edit, and at once applies a force or a colour, which a part and a free ball take alike.
fn take_edit(index: u32, rank: u32) -> Edit {
    if op.count == 0u {
        return brush_on(index);
    }
    let edit = Edit(world.tables[op.payload_at + 2u * rank].y, world.tables[op.payload_at + 2u * rank + 1u]);
    if edit.kind == FORCE {
        cold[index * COLD_ROWS + MOTION_ROWS].high = edit.words.xy;
    } else if edit.kind == COLOR {
        cold[index * COLD_ROWS + MOTION_ROWS].angle = edit.words.z;
    }
    return edit;
}

fn wakes(edit: Edit) -> bool {
    return edit.kind != NOTHING && edit.kind != COLOR;
}

fn wake(index: u32) {
    places[index].flags = with_rest(places[index].flags, STIRRING);
}

fn remove(index: u32) {
    note_departure(index, NOWHERE);
    places[index].flags |= GONE;
    atomicAdd(&world.tally[REMOVED], 1u);
}

fn recast(index: u32, edit: Edit) {
    var place = places[index];
    if edit.kind == SET_RADIUS {
        place.radius = edit.words.x;
    } else if edit.kind == SET_MATERIAL {
        place.flags = (place.flags & ~MATERIAL_MASK) | edit.words.x;
    } else if edit.kind == FIX {
        place.flags |= IS_FIXED;
        for (var record = 0u; record < MOTION_ROWS; record++) {
            motions[index * MOTION_ROWS + record] = Motion();
        }
    } else if (edit.kind == FREE) == is_fixed(place) {
        place.flags &= ~IS_FIXED;
        motions[index * MOTION_ROWS].inverse_mass = bitcast<f32>(edit.words.x);
    }
    place.flags = (place.flags & ~WALL_CONTACTS_MASK) | IS_RECAST;
    places[index] = place;
}

fn edit_ball(index: u32) {
    let range = edits_of(index);
    var destination = Edit();
    for (var rank = range.x; rank < range.y && !is_gone(places[index]); rank++) {
        let edit = take_edit(index, rank);
        let values = bitcast<vec4<f32>>(edit.words);
        let motion = motions[index * MOTION_ROWS];
        if wakes(edit) {
            wake(index);
        }
        if edit.kind == KICK && motion.inverse_mass != 0.0 {
            let radius = f32(places[index].radius) * params.quantum;
            let change = at(values.zw, values.xy * motion.inverse_mass);
            let spin = motion.spin + change.z / (material_of(places[index].flags).x * radius * radius);
            motions[index * MOTION_ROWS] = Motion(motion.velocity + change.xy, spin, motion.inverse_mass);
        } else if edit.kind == LAUNCH && motion.inverse_mass != 0.0 {
            motions[index * MOTION_ROWS] = Motion(values.xy, values.z, motion.inverse_mass);
            if HAS_FLOOR && values.w != 0.0 {
                motions[index * MOTION_ROWS + 1u].velocity = values.xy;
            }
        } else if edit.kind == SET_SPIN && motion.inverse_mass != 0.0 {
            motions[index * MOTION_ROWS].spin = values.z;
            if HAS_FLOOR {
                motions[index * MOTION_ROWS + 1u].velocity = -f32(places[index].radius) * params.quantum * perp(values.xy);
            }
        } else if edit.kind >= SET_RADIUS {
            recast(index, edit);
        } else if edit.kind == PLACE {
            destination = edit;
        } else if edit.kind == REMOVE {
            remove(index);
        }
    }
    if destination.kind == PLACE && !is_gone(places[index]) {
        put(index, Fixed(destination.words.xy, destination.words.zw));
    }
}

fn edit_body(row: u32) {
    var body = load_body(row);
    var shift = Fixed();
    var is_struck = false;
    var is_woken = false;
    var is_removed = false;
    // A brush strikes a body once.
    for (var part = 0u; part < body.parts && !(is_struck && op.count == 0u); part++) {
        let index = index_of_part(body, part);
        let arm = arm_in_quanta(body, part) * params.quantum;
        let range = edits_of(index);
        for (var rank = range.x; rank < range.y; rank++) {
            let edit = take_edit(index, rank);
            let values = bitcast<vec4<f32>>(edit.words);
            if edit.kind == KICK {
                body.rates += at(arm + values.zw, values.xy) / body.masses;
            } else if edit.kind == LAUNCH {
                body.rates = vec3(values.xy - values.z * perp(arm), values.z);
            } else if edit.kind == SET_SPIN {
                body.rates.z = values.z;
            } else if edit.kind == PLACE {
                shift = fixed_sub(Fixed(edit.words.xy, edit.words.zw), wrapped(position_of(index)));
            }
            is_struck = is_struck || edit.kind != NOTHING;
            is_woken = is_woken || wakes(edit);
            is_removed = is_removed || edit.kind == REMOVE;
        }
    }
    store_body(body);
    for (var part = 0u; is_struck && part < body.parts; part++) {
        let index = index_of_part(body, part);
        motions[index * MOTION_ROWS] = part_motion(body, arm_in_quanta(body, part) * params.quantum);
        if is_woken {
            wake(index);
        }
        if is_removed {
            remove(index);
        } else if any((shift.low | shift.high) != vec2(0u)) {
            put(index, fixed_add(wrapped(position_of(index)), shift));
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() || is_gone(places[index]) {
        return;
    }
    if !is_part(places[index]) {
        edit_ball(index);
        return;
    }
    // The thread of a body's first part edits the whole body.
    let rows = cold[index * COLD_ROWS + 1u].high;
    if bodies[rows.x + 1u].y == rows.y {
        edit_body(rows.x);
    }
}
