// Finds a ball's contacts. Every stage that needs them calls `visit_contacts`. Each declares the buffers, and an `on_pair`
// and an `on_wall` that hear of every contact. Both get the number of the last step's history, and that of the next.
// For a pair whose other ball keeps those, the second is `NOT_KEPT`.

// The ball that a thread works on.
struct Ball {
    index: u32,
    place: Place,
    side: Side,
}

fn list_of(index: u32) -> List {
    let header = header_of(index, op.page);
    let starts = starts_of(index, op.page);
    return list_from(vec2(lists[header], lists[header + 1u]), vec2(lists[starts], lists[starts + 1u]));
}

// Where another ball keeps its history with this one. Its thread may be changing other bits of these links, but not their indices.
fn history_with(other: u32, own: u32) -> u32 {
    let list = list_of(other);
    var slot = list.end_slot - 1u;
    while slot > list.first_slot && (lists[slot_word(slot)] & INDEX_MASK) != own {
        slot--;
    }
    return history_of(list, slot);
}

// A history's numbers in the bank that this step reads, and in the one that it writes.
fn in_both_banks(history: u32) -> vec2<u32> {
    return vec2(in_bank(history, op.step, op.slots), in_bank(history, op.step + 1u, op.slots));
}

fn history_word(history: u32, word: u32) -> f32 {
    return bitcast<f32>(lists[history_at(history, op.slots) + word]);
}

fn set_history_word(history: u32, word: u32, value: f32) {
    lists[history_at(history, op.slots) + word] = bitcast<u32>(value);
}

fn side_of(index: u32, place: Place) -> Side {
    let motion = motions[index * MOTION_ROWS];
    var side = Side(f32(place.radius) * params.quantum, motion.velocity, motion.spin, motion.inverse_mass, vec2(0.0), vec2(0.0), 0.0, vec2(0.0));
    if MOTION_ROWS > 1u {
        let second = motions[index * MOTION_ROWS + 1u];
        side.roll = second.velocity;
        side.lever = vec2(second.spin, second.inverse_mass);
    }
    if HAS_TIES && is_part(place) && member_of(index) != NO_MEMBER {
        let is_held = held_axes(member_of(index));
        side.held = select(vec2(0.0), vec2(HELD_SHARE * motion.inverse_mass), is_held.xy);
        side.lever = select(side.lever, vec2(0.0), is_held.z);
    }
    if HAS_FLOOR && !IS_ARCADE && !is_part(place) {
        side.inverse_roll_mass = motion.inverse_mass / material_of(place.flags).x;
    }
    return side;
}

// The offset from a neighbour to the ball, in quanta.
fn offset_from(other: Place, link: u32, place: Place) -> vec2<i32> {
    var low = place.low;
    if HAS_PERIODIC_EDGE {
        low += (((vec2(link) >> vec2(IMAGE_SHIFT, IMAGE_SHIFT + 2u)) & vec2(3u)) - 1u) * params.size.low;
    }
    let offset = bitcast<vec2<i32>>(low - other.low);
    if HAS_NARROW_PERIOD {
        // The image that was nearest when the list was made may no longer be.
        let period = params.narrow_period;
        return offset - period * (vec2<i32>(offset > period / 2) - vec2<i32>(offset < -(period / 2)));
    }
    return offset;
}

// Only the step, which moves the histories on, may note which pairs touch.
fn visit_pairs(ball: Ball, list: List, is_step: bool) {
    for (var slot = list.first_slot; slot < list.end_slot; slot++) {
        let link = lists[slot_word(slot)];
        let other = places[link & INDEX_MASK];
        let offset = offset_from(other, link, ball.place);
        let reach = ball.place.radius + other.radius;
        let gap = exact_square_gap(reach, offset);
        let touches = gap > 0.0 && !(HAS_LOSSES && is_gone(other));
        let touched = (link & TOUCHING) != 0u;
        let is_frozen = is_asleep(ball.place) && (is_asleep(other) || is_fixed(other));
        if is_step && touches != touched && !(is_frozen && touches) {
            lists[slot_word(slot)] = link ^ TOUCHING;
        }
        if is_step && is_asleep(other) && (!is_asleep(ball.place) || is_part(ball.place)) {
            renew_lease(link & INDEX_MASK);
        }
        if touches {
            var histories = in_both_banks(history_of(list, slot));
            if !keeps_history(link, other, op.page) {
                histories = vec2(NOT_KEPT);
                if touched {
                    histories.x = in_both_banks(history_with(link & INDEX_MASK, ball.index)).x;
                }
            }
            var history = History();
            if touched {
                history = load_history(histories.x);
            }
            let is_first = (link & LOWER_ID) != 0u;
            let apart = length(vec2<f32>(offset));
            let normal = select(vec2(select(-1.0, 1.0, is_first), 0.0), vec2<f32>(offset) / max(apart, 1.0), apart > 0.0);
            let other_side = side_of(link & INDEX_MASK, other);
            let overlap = gap / (f32(reach) + apart) * params.quantum;
            let contact = Contact(normal, overlap, material_pair(ball.place.flags, other.flags & MATERIAL_MASK), history, !touched, is_frozen);
            // Both balls find the pair, unless one is fixed and has no list. Only one of them may count it in a sum.
            let counts_it = is_first || is_fixed(other);
            on_pair(ball, pair_touch(ball.side, other_side, is_first, contact), histories, link & INDEX_MASK, counts_it);
        }
    }
}

struct WallSummary {
    contacts: u32,
    deepest: f32,
    // Whether a near wall can move, come or go.
    is_near_driven: bool,
}

// The history in which the ball's overlap with the piece in some slot is noted, for this step only.
fn notes_on(list: List, slot: u32) -> u32 {
    return history_of(list, slot) + list.walls;
}

fn noted_touch(list: List, slot: u32) -> WallOverlap {
    let notes = notes_on(list, slot);
    return WallOverlap(vec2(history_word(notes, 0u), history_word(notes, 1u)), history_word(notes, 2u));
}

// The next step writes the new bank's normals again before anything reads them, so other stages do no harm by writing them too.
fn visit_walls(ball: Ball, list: List) -> WallSummary {
    let first_slot = list.end_slot;
    let place = ball.place;
    // Not wrapped: the list names the pieces that were near before any edge was crossed.
    let position = Fixed(place.low, cold[ball.index * COLD_ROWS].high);
    let end = first_slot + list.walls;
    var deepest = WallOverlap();
    var sum = WallSummary();
    for (var slot = first_slot; slot < end; slot++) {
        let is_listed = lists[slot_word(slot)] != NO_PIECE;
        let piece = load_piece(select(0u, lists[slot_word(slot)], is_listed));
        var touch = touch_on(piece, seen_by(piece, position), place.radius + piece.thickness);
        touch.overlap = select(0.0, touch.overlap, is_listed);
        set_history_word(notes_on(list, slot), 0u, touch.normal.x);
        set_history_word(notes_on(list, slot), 1u, touch.normal.y);
        set_history_word(notes_on(list, slot), 2u, touch.overlap);
        if HAS_SLEEP && HAS_DRIVEN_WALLS {
            sum.is_near_driven |= lists[slot_word(slot)] >= params.still_pieces || any(table(piece.row + 3u) != vec4(0.0));
        }
        if touch.overlap > deepest.overlap {
            deepest = touch;
        }
    }

    for (var slot = first_slot; slot < end; slot++) {
        let touch = noted_touch(list, slot);
        // The deepest first: on a finely cut wall it hides all the rest, and spares each a loop.
        var counts = touch.overlap > 0.0 && !hides(deepest, touch, false, f32(place.radius));
        // Of the walls that are touched at this same point, the last one counts.
        var owner = lists[slot_word(slot)];
        for (var other = first_slot; counts && other < end; other++) {
            let rival = noted_touch(list, other);
            counts = !hides(rival, touch, other < slot, f32(place.radius));
            let is_as_deep = rival.overlap > 0.0 && touch.overlap - rival.overlap <= COPLANAR * f32(place.radius);
            if is_as_deep && hides(touch, rival, slot < other, f32(place.radius)) {
                let piece = lists[slot_word(other)];
                owner = select(owner, piece, layer_of(load_piece(piece)) > layer_of(load_piece(owner)));
            }
        }
        if counts {
            var history = History();
            var likeness = SAME_CONTACT;
            var continued = 0u;
            for (var old = 0u; old < wall_contact_count(place); old++) {
                let cosine = dot(unpack2x16snorm(lists[slot_word(normals_of(list, op.step) + old)]), touch.normal);
                if cosine > likeness {
                    likeness = cosine;
                    continued = in_both_banks(list.end_history + old).x;
                    history = load_history(continued);
                }
            }
            let piece = load_piece(owner);
            let offset = fixed_to_float(fixed_sub(seen_by(piece, position), piece.anchor));
            let surface = surface_motion(piece, offset, touch.normal, f32(place.radius));
            let materials = material_against(place.flags, piece);
            let is_new = likeness == SAME_CONTACT;
            let is_frozen = is_asleep(place) && !is_new && all(surface == vec3(0.0));
            let contact = Contact(touch.normal, touch.overlap * params.quantum, materials, history, is_new, is_frozen);
            lists[slot_word(normals_of(list, op.step + 1u) + sum.contacts)] = pack2x16snorm(touch.normal);
            let histories = vec2(continued, in_both_banks(list.end_history + sum.contacts).y);
            var found = wall_touch(ball.side, surface, contact);
            if piece.is_bar {
                let push = at(table(piece.row + 6u).xy + offset * params.quantum, touch.normal);
                let give = table(piece.row + 7u);
                found = bar_touch(ball.side, surface, vec2(dot(give.xyz, push * push), give.w), contact);
            }
            on_wall(ball, found, histories, piece);
            sum.contacts++;
            sum.deepest = max(sum.deepest, touch.overlap);
        }
    }
    return sum;
}

// The force on a piece, and its torque about the pivot, from the load that it puts on a ball.
fn reaction(ball: Ball, piece: Piece, load: vec3<f32>) -> vec3<f32> {
    let position = seen_by(piece, Fixed(ball.place.low, cold[ball.index * COLD_ROWS].high));
    let arm = table(piece.row + 4u).xy + fixed_to_float(fixed_sub(position, piece.anchor)) * params.quantum;
    return -at(arm, load.xy) - vec3(0.0, 0.0, load.z);
}

// A fixed ball has contacts of its own only with bars.
fn visit_contacts(ball: Ball, is_step: bool) -> WallSummary {
    let list = list_of(ball.index);
    visit_pairs(ball, list, is_step);
    if !HAS_WALLS || list.walls == 0u {
        return WallSummary();
    }
    return visit_walls(ball, list);
}
