// Finds a ball's contacts. Every stage that needs them calls `visit_contacts`. Each declares the buffers, and an `on_pair`
// and an `on_wall` that hear of every contact. `on_wall` gets the slot of the last step's history, and that of the next.

// The ball that a thread works on.
struct Ball {
    index: u32,
    place: Place,
    cold: Cold,
    side: Side,
}

fn history_word(slot: u32, word: u32) -> f32 {
    return bitcast<f32>(lists[history_at(slot, op.slots) + word]);
}

fn set_history_word(slot: u32, word: u32, value: f32) {
    lists[history_at(slot, op.slots) + word] = bitcast<u32>(value);
}

fn side_of(index: u32, place: Place) -> Side {
    let motion = motions[index * MOTION_ROWS];
    var side = Side(f32(place.radius) * params.quantum, motion.velocity, motion.spin, motion.inverse_mass, vec2(0.0), vec2(0.0), 0.0);
    if MOTION_ROWS > 1u {
        let second = motions[index * MOTION_ROWS + 1u];
        side.roll = second.velocity;
        side.lever = vec2(second.spin, second.inverse_mass);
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
fn visit_pairs(ball: Ball, first_slot: u32, count: u32, is_step: bool) {
    for (var slot = first_slot; slot < first_slot + count; slot++) {
        let link = lists[slot_word(slot)];
        let other = places[link & INDEX_MASK];
        let offset = offset_from(other, link, ball.place);
        let reach = ball.place.radius + other.radius;
        let gap = exact_square_gap(reach, offset);
        let touches = gap > 0.0 && !(HAS_LOSSES && is_gone(other));
        let touched = (link & TOUCHING) != 0u;
        if is_step && touches != touched {
            lists[slot_word(slot)] = link ^ TOUCHING;
        }
        if touches {
            var history = History();
            if touched {
                history = load_history(slot);
            }
            let is_first = (link & LOWER_ID) != 0u;
            let apart = length(vec2<f32>(offset));
            let normal = select(vec2(select(-1.0, 1.0, is_first), 0.0), vec2<f32>(offset) / max(apart, 1.0), apart > 0.0);
            let other_side = side_of(link & INDEX_MASK, other);
            let overlap = gap / (f32(reach) + apart) * params.quantum;
            let contact = Contact(normal, overlap, material_pair(ball.place.flags, other.flags & MATERIAL_MASK), history, !touched);
            // Both balls find the pair, unless one is fixed and has no list. Only one of them may count it in a sum.
            let counts_it = is_first || other_side.inverse_mass == 0.0;
            on_pair(ball, pair_touch(ball.side, other_side, is_first, contact), slot, link & INDEX_MASK, counts_it);
        }
    }
}

struct WallSummary {
    contacts: u32,
    deepest: f32,
}

// The slot that lists a piece has no history, and holds the ball's overlap with it in this step instead.
fn noted_touch(slot: u32) -> WallOverlap {
    return WallOverlap(vec2(history_word(slot, 0u), history_word(slot, 1u)), history_word(slot, 2u));
}

// Contacts with walls lie in two banks of slots, which take turns. The next step writes the new bank
// again before anything reads it, so other stages do no harm by writing it too.
fn visit_walls(ball: Ball, first_slot: u32, count: u32) -> WallSummary {
    let place = ball.place;
    // Not wrapped: the list names the pieces that were near before any edge was crossed.
    let position = Fixed(place.low, ball.cold.high);
    let end = first_slot + count;
    var deepest = WallOverlap();
    for (var slot = first_slot; slot < end; slot++) {
        let touch = touch_on(load_piece(lists[slot_word(slot)]), position, place.radius);
        set_history_word(slot, 0u, touch.normal.x);
        set_history_word(slot, 1u, touch.normal.y);
        set_history_word(slot, 2u, touch.overlap);
        if touch.overlap > deepest.overlap {
            deepest = touch;
        }
    }

    let old_contacts = end + (op.step & 1u) * count;
    let new_contacts = end + (~op.step & 1u) * count;
    var sum = WallSummary();
    for (var slot = first_slot; slot < end; slot++) {
        let touch = noted_touch(slot);
        // The deepest first: on a finely cut wall it hides all the rest, and spares each a loop.
        var counts = touch.overlap > 0.0 && !hides(deepest, touch, false, f32(place.radius));
        // Of the walls that are touched at this same point, the last one counts.
        var owner = lists[slot_word(slot)];
        for (var other = first_slot; counts && other < end; other++) {
            let rival = noted_touch(other);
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
            for (var old = old_contacts; old < old_contacts + wall_contact_count(place); old++) {
                let cosine = dot(unpack2x16snorm(lists[slot_word(old)]), touch.normal);
                if cosine > likeness {
                    likeness = cosine;
                    history = load_history(old);
                    continued = old;
                }
            }
            let piece = load_piece(owner);
            let offset = fixed_to_float(fixed_sub(position, piece.anchor));
            let surface = surface_motion(piece, offset, touch.normal, f32(place.radius));
            let materials = material_pair(place.flags, piece.column);
            let contact = Contact(touch.normal, touch.overlap * params.quantum, materials, history, likeness == SAME_CONTACT);
            lists[slot_word(new_contacts + sum.contacts)] = pack2x16snorm(touch.normal);
            on_wall(ball, wall_touch(ball.side, surface, contact), vec2(continued, new_contacts + sum.contacts), piece);
            sum.contacts++;
            sum.deepest = max(sum.deepest, touch.overlap);
        }
    }
    return sum;
}

fn visit_contacts(ball: Ball, is_step: bool) -> WallSummary {
    let first_slot = lists[header_of(ball.index, op.page)];
    let counts = lists[header_of(ball.index, op.page) + 1u];
    visit_pairs(ball, first_slot, counts & 0xffffu, is_step);
    if !HAS_WALLS {
        return WallSummary();
    }
    return visit_walls(ball, first_slot + (counts & 0xffffu), counts >> 16u);
}
