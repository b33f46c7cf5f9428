// One time step. Each ball gathers its own contacts from the old state, in the order of the ids,
// and writes its new state; a body's part leaves that to `move_bodies.wgsl`.
// `src/stepper/reference.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read_write> new_places: array<Place>;
@group(1) @binding(3) var<storage, read_write> new_motions: array<Motion>;
@group(1) @binding(4) var<storage, read_write> owns: array<Own>;
@group(1) @binding(5) var<storage, read_write> links: array<u32>;
@group(1) @binding(6) var<storage, read_write> histories: array<History>;

var<private> load: Load;
var<private> must_drop_contact: bool;

fn add_load(more: Load) {
    if !(HAS_FAULT && must_drop_contact) {
        load = Load(load.main + more.main, load.tumble + more.tumble);
    }
    must_drop_contact = false;
}

fn touch_balls(own: Own, place: Place, side: Side, first_slot: u32, count: u32) {
    for (var slot = first_slot; slot < first_slot + count; slot++) {
        let link = links[slot_word(slot)];
        let other = places[link & INDEX_MASK];
        let offset = offset_from(other, link, place);
        let reach = place.radius + other.radius;
        let gap = exact_square_gap(reach, offset);
        let touches = gap > 0.0 && !(HAS_LOSSES && is_gone(other));
        let touched = (link & TOUCHING) != 0u;
        if touches != touched {
            links[slot_word(slot)] = link ^ TOUCHING;
        }
        if touches {
            var history = History();
            if touched {
                history = histories[slot];
            }
            let is_first = (link & LOWER_ID) != 0u;
            let apart = length(vec2<f32>(offset));
            let normal = select(vec2(select(-1.0, 1.0, is_first), 0.0), vec2<f32>(offset) / max(apart, 1.0), apart > 0.0);
            let other_side = side_of(link & INDEX_MASK, other);
            let overlap = gap / (f32(reach) + apart) * params.quantum;
            if HAS_LISTENER && !touched && (is_first || other_side.inverse_mass == 0.0) {
                let id = owns[(link & INDEX_MASK) * OWNS].id;
                note_impact(own, place, IMPACT, id, normal, overlap, side.velocity - other_side.velocity);
            }
            let outcome = between_balls(
                side, other_side, is_first, normal, overlap,
                meeting(place.flags, other.flags & MATERIAL_MASK), history, !touched,
            );
            histories[slot] = outcome.history;
            add_load(outcome.load);
        }
    }
}

fn feel_wall(own: Own, place: Place, side: Side, felt: WallContact) {
    add_load(felt.outcome.load);
    if HAS_LISTENER && felt.is_new {
        let overlap = felt.touch.overlap * params.quantum;
        note_impact(own, place, WALL_IMPACT, gauge_of(felt.piece), felt.touch.normal, overlap, side.velocity - felt.glide.xy);
    }
}

fn accelerate(place: Place, side: Side, grip: Grip) -> Rates {
    let dt = params.time_step;
    let material = material_of(place.flags);
    let square = side.radius * side.radius;
    let per_mass = load.main * side.inverse_mass;
    var change = vec3(params.gravity + per_mass.xy, per_mass.z / (material.x * square)) * dt;
    if HAS_AIR {
        let drag = material.y * square * side.inverse_mass * length(side.velocity) * dt;
        change = vec3((change.xy - drag * side.velocity) / (1.0 + drag), change.z);
    }
    let before = vec3(side.velocity, side.spin);
    if HAS_FLOOR && !IS_ARCADE {
        let tumble = load.tumble * side.inverse_roll_mass * dt;
        return rub(grip, material.x, side.radius, Rates(before, side.roll), Rates(change, tumble));
    }
    let after = add_dithered(before, change);
    if IS_ARCADE {
        return Rates(vec3(after.xy, 0.0), after.xy);
    }
    return Rates(after, vec2(0.0));
}

// Moves a free ball. Returns its new rates, and changes its `place`.
fn advance(index: u32, place: ptr<function, Place>, own: Own, side: Side, grip: Grip, clearance: f32) -> Rates {
    let position = Fixed((*place).low, own.high);
    var rates = accelerate(*place, side, grip);
    var travel = checked_travel(rates.main, own.id);
    if HAS_WALLS {
        let hit = sweep(wrapped(position), travel.xy, f32((*place).radius), clearance);
        if hit.when < NO_CROSSING {
            let piece = load_piece(hit.piece);
            let velocity = rates.main.xy - hit.velocity;
            if HAS_LISTENER && wall_contact_count(*place) == 0u {
                note_impact(own, *place, WALL_IMPACT, gauge_of(piece), hit.normal, 0.0, velocity);
            }
            let restitution = meeting((*place).flags, piece.column).restitution;
            rates.main -= vec3((1.0 + restitution) * dot(velocity, hit.normal) * hit.normal, 0.0);
            travel = vec3(hit.velocity * params.time_step * params.quanta_per_meter, travel.z);
        }
    }

    let whole = whole_travel(travel);
    let moved = fixed_add(position, fixed_from_whole(whole.xy));
    (*place).low = moved.low;
    let path = path_of(position, fixed_from_whole(whole.xy));
    pass_sensors(own.id, 1.0 / side.inverse_mass, path);
    let loss = loss_on(path);
    if loss != 0u {
        (*place).flags |= GONE;
        note_loss(own.id, loss, moved);
    }
    owns[index * OWNS].angle = own.angle + fixed_from_whole(whole.zz).low.x;
    if any(moved.high != own.high) {
        owns[index * OWNS].high = moved.high;
    }
    check_drift(moved.low, links[header_of(index, op.page) + 2u], whole.xy);

    if HAS_FLOOR {
        let rotation = vec3(perp(rates.roll) / side.radius, rates.main.z) * params.time_step
            * select(1.0, 1.01, has_fault(WRONG_ORIENTATION));
        let bits = bitcast<vec4<u32>>(turned(orientation_in(owns[index * OWNS + 1u]), rotation));
        owns[index * OWNS + 1u] = Own(bits.xy, bits.z, bits.w);
    }
    if IS_ARCADE && op.ends_frame != 0u {
        rates.main *= slowing(length(rates.main.xy), grip.resistance);
        rates.roll = rates.main.xy;
    }
    return rates;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = ball_in_page(id);
    if index >= params.balls || is_halted() {
        return;
    }
    var place = places[index];
    let side = side_of(index, place);
    var motion = Motion(side.velocity, side.spin, side.inverse_mass);
    var roll = side.roll;
    if side.inverse_mass != 0.0 && !is_gone(place) {
        let own = owns[index * OWNS];
        must_drop_contact = has_fault(DROPPED_CONTACT) && own.id == op.victim;
        let first_slot = links[header_of(index, op.page)];
        let counts = links[header_of(index, op.page) + 1u];

        if OWNS > RECORDS {
            load.main = vec3(bitcast<vec2<f32>>(owns[index * OWNS + RECORDS].high), 0.0);
        }
        touch_balls(own, place, side, first_slot, counts & 0xffffu);
        var walls = WallSummary();
        if HAS_WALLS {
            walls = touch_walls(own, place, side, first_slot + (counts & 0xffffu), counts >> 16u);
        }
        let clearance = f32(place.radius) - walls.deepest;
        place.flags = (place.flags & ~WALL_CONTACTS_MASK) | (walls.contacts << WALL_CONTACTS_SHIFT);
        if has_fault(LOST_TORQUE) && own.id == op.victim {
            load = Load(vec3(load.main.xy, 0.0), vec2(0.0));
        }

        if has_fault(NOT_A_NUMBER) && own.id == op.victim {
            load.main.x = bitcast<f32>(0x7fc00000u | op.fault);
        }

        var grip = Grip();
        if HAS_FLOOR {
            grip = grip_at(place.flags, wrapped(Fixed(place.low, own.high)));
        }
        if is_part(place) {
            // Its body reads these, and writes the real motion over them.
            roll = select(vec2(grip.friction, grip.spin_friction), vec2(grip.resistance), IS_ARCADE);
            motion = Motion(load.main.xy, load.main.z, clearance);
        } else {
            let rates = advance(index, &place, own, side, grip, clearance);
            motion = Motion(rates.main.xy, rates.main.z, side.inverse_mass);
            roll = rates.roll;
        }
    }
    new_places[index] = place;
    new_motions[index * RECORDS] = motion;
    if RECORDS > 1u {
        new_motions[index * RECORDS + 1u] = Motion(roll, side.lever.x, side.lever.y);
    }
}
