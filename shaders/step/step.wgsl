// One time step. Each ball gathers its own contacts from the old state, in the order of the ids,
// and writes its new state; a body's part leaves that to `move_bodies.wgsl`.
// `src/backend/reference/mod.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read_write> new_places: array<Place>;
@group(1) @binding(3) var<storage, read_write> new_motions: array<Motion>;
@group(1) @binding(4) var<storage, read_write> cold: array<Cold>;
@group(1) @binding(5) var<storage, read_write> lists: array<u32>;
@group(1) @binding(6) var<storage, read_write> loads: array<atomic<u32>>;

var<private> load: Load;
// Whether another ball has just met this one.
var<private> is_struck: bool;

fn take(outcome: Outcome, contact: Contact, history: u32) {
    var next = outcome.history;
    if contact.is_frozen {
        next = contact.before;
    }
    if history != NOT_KEPT {
        store_history(history, next);
    }
    load = Load(load.main + outcome.load.main, load.tumble + outcome.load.tumble);
}

fn encounter(cause: u32, other: u32, normal: vec2<f32>, touch: Touch, is_other_chosen: bool) -> Encounter {
    return Encounter(cause, other, normal, touch.contact.overlap, -touch.normal_speed, touch.contact.materials, touch.mobility, is_other_chosen);
}

fn on_pair(ball: Ball, touch: Touch, histories: vec2<u32>, other: u32, counts_it: bool) {
    take(between_balls(touch), touch.contact, histories.y);
    is_struck |= HAS_SLEEP && touch.contact.is_new && !touch.contact.is_frozen;
    if HAS_LISTENER && touch.contact.is_new && !touch.contact.is_frozen && counts_it {
        // The point lies on the ball with the lower id. That is the other one only if it is fixed.
        let is_other_first = cold[other * COLD_ROWS].id < cold[ball.index * COLD_ROWS].id;
        let indices = select(vec2(ball.index, other), vec2(other, ball.index), is_other_first);
        let normal = select(touch.contact.normal, -touch.contact.normal, is_other_first);
        let id = cold[indices.y * COLD_ROWS].id;
        note_impact(cold[indices.x * COLD_ROWS], places[indices.x], encounter(IMPACT, id, normal, touch, is_chosen(id, places[indices.y])));
    }
}

fn on_wall(ball: Ball, touch: Touch, histories: vec2<u32>, piece: Piece) {
    let outcome = against_wall(touch);
    take(outcome, touch.contact, histories.y);
    if piece.is_bar {
        add_load(params.members + wall_id_of(piece) - BAR_ID, reaction(ball, piece, outcome.load.main) * table(piece.row + 6u).zzw);
    }
    if HAS_LISTENER && touch.contact.is_new {
        note_impact(cold[ball.index * COLD_ROWS], ball.place, encounter(WALL_IMPACT, wall_id_of(piece), touch.contact.normal, touch, false));
    }
}

fn accelerate(place: Place, side: Side, grip: Grip, influence: Influence) -> Rates {
    let dt = params.time_step;
    let material = material_of(place.flags);
    let square = side.radius * side.radius;
    let per_mass = load.main * side.inverse_mass;
    var pull = params.gravity;
    var airspeed = side.velocity;
    if FIELDS > 0u {
        pull += influence.acceleration;
        airspeed -= influence.wind;
    }
    var change = vec3(pull + per_mass.xy, per_mass.z / (material.x * square)) * dt;
    if HAS_AIR {
        let drag = material.y * square * side.inverse_mass * length(airspeed) * dt;
        change = vec3((change.xy - drag * airspeed) / (1.0 + drag), change.z);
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

// The square of the difference between two rates, with spin as a speed at the rim.
fn square_between(a: Rates, b: Rates, radius: f32) -> f32 {
    let change = (a.main - b.main) * vec3(1.0, 1.0, radius);
    return dot(change, change) + dot(a.roll - b.roll, a.roll - b.roll);
}

// A ball that has just woken has not yet told its sleeping neighbours.
fn renew_neighbours_leases(index: u32) {
    let list = list_of(index);
    for (var slot = list.first_slot; slot < list.end_slot; slot++) {
        renew_lease(lists[slot_word(slot)] & INDEX_MASK);
    }
}

// Moves a free ball. Returns its new rates, and changes its `place`.
fn advance(index: u32, place: ptr<function, Place>, own: Cold, side: Side, grip: Grip, clearance: f32) -> Rates {
    let position = Fixed((*place).low, own.high);
    var rates = accelerate(*place, side, grip, influence_at(position));
    var rest = STIRRING;
    if HAS_SLEEP {
        let before = Rates(vec3(side.velocity, side.spin), side.roll);
        rest = next_rest(rest_of((*place).flags), square_between(rates, Rates(), side.radius), square_between(rates, before, side.radius));
        if rest == ASLEEP {
            rates = Rates();
        }
    }
    var travel = checked_travel(rates.main, own.id);
    if HAS_WALLS {
        let hit = sweep(wrapped(position), travel.xy, *place, clearance);
        if hit.when < NO_CROSSING {
            let piece = load_piece(hit.piece);
            let velocity = rates.main.xy - hit.velocity;
            var materials = material_pair((*place).flags, piece.column);
            materials.kick = hit.kick;
            if HAS_LISTENER && wall_contact_count(*place) == 0u {
                let approach = -dot(velocity, hit.normal);
                note_impact(own, *place, Encounter(WALL_IMPACT, wall_id_of(piece), hit.normal, 0.0, approach, materials, side.inverse_mass, false));
            }
            rates.main -= vec3(((1.0 + materials.restitution) * dot(velocity, hit.normal) - hit.kick) * hit.normal, 0.0);
            travel = vec3(hit.velocity * params.time_step * params.quanta_per_meter, travel.z);
            rest = STIRRING;
        }
    }
    if HAS_SLEEP {
        (*place).flags = with_rest((*place).flags, rest);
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
    cold[index * COLD_ROWS].angle = own.angle + fixed_from_whole(whole.zz).low.x;
    if any(moved.high != own.high) {
        cold[index * COLD_ROWS].high = moved.high;
    }
    check_drift(moved.low, lists[header_of(index, op.page) + 2u], whole.xy);

    if HAS_FLOOR {
        let rotation = vec3(perp(rates.roll) / side.radius, rates.main.z) * params.time_step;
        let bits = bitcast<vec4<u32>>(turned(orientation_in(cold[index * COLD_ROWS + 1u]), rotation));
        cold[index * COLD_ROWS + 1u] = Cold(bits.xy, bits.z, bits.w);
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
    if index >= params.balls || is_halted() || (HAS_SLEEP && op.steps_all == 0u && lease_left(index) <= 0) {
        return;
    }
    var place = places[index];
    place.flags &= ~IS_RECAST;
    let side = side_of(index, place);
    var motion = Motion(side.velocity, side.spin, side.inverse_mass);
    var roll = side.roll;
    if (HAS_BARS || side.inverse_mass != 0.0) && !is_gone(place) {
        let own = cold[index * COLD_ROWS];
        if COLD_ROWS > MOTION_ROWS {
            load.main = vec3(bitcast<vec2<f32>>(cold[index * COLD_ROWS + MOTION_ROWS].high), 0.0);
        }
        let walls = visit_contacts(Ball(index, place, side), true);
        let clearance = f32(place.radius) - walls.deepest;
        place.flags = (place.flags & ~WALL_CONTACTS_MASK) | (walls.contacts << WALL_CONTACTS_SHIFT);

        let was_asleep = is_asleep(place);
        // A member never sleeps.
        let member = member_of(index);
        if (was_asleep && is_struck) || member != NO_MEMBER {
            place.flags = with_rest(place.flags, STIRRING);
        }
        var grip = Grip();
        if HAS_FLOOR {
            grip = grip_at(place.flags, wrapped(Fixed(place.low, own.high)));
        }
        if is_part(place) {
            // Its body reads these, and writes the real motion over them.
            roll = select(vec2(grip.friction, grip.spin_friction), vec2(grip.resistance), IS_ARCADE);
            motion = Motion(load.main.xy, load.main.z, clearance);
        } else if !HAS_BARS || side.inverse_mass != 0.0 {
            if member != NO_MEMBER {
                let inverse_inertia = side.inverse_mass / (material_of(place.flags).x * side.radius * side.radius);
                load.main += take_load(member, load_scale(side.inverse_mass, inverse_inertia, side.radius));
            }
            let rates = advance(index, &place, own, side, grip, clearance);
            motion = Motion(rates.main.xy, rates.main.z, side.inverse_mass);
            roll = rates.roll;
        }
        // A body sums the loads on all of its parts, and so needs each in every step.
        let is_awake = (!was_asleep || !is_asleep(place)) && (!HAS_BARS || side.inverse_mass != 0.0);
        if HAS_SLEEP && (is_awake || is_part(place) || walls.is_near_driven) {
            renew_lease(index);
        }
        if was_asleep && !is_asleep(place) {
            renew_neighbours_leases(index);
        }
    }
    new_places[index] = place;
    new_motions[index * MOTION_ROWS] = motion;
    if MOTION_ROWS > 1u {
        new_motions[index * MOTION_ROWS + 1u] = Motion(roll, side.lever.x, side.lever.y);
    }
}
