// A ball's contacts, as the step and the measurements both find them. Each of those stages declares
// the buffers, and a `feel_wall` that hears of every contact with a wall.

fn side_of(index: u32, place: Place) -> Side {
    let motion = motions[index * RECORDS];
    var side = Side(f32(place.radius) * params.quantum, motion.velocity, motion.spin, motion.inverse_mass, vec2(0.0), vec2(0.0), 0.0);
    if RECORDS > 1u {
        let second = motions[index * RECORDS + 1u];
        side.roll = second.velocity;
        side.lever = vec2(second.spin, second.inverse_mass);
    }
    if HAS_FLOOR && !IS_ARCADE && !is_part(place) {
        side.inverse_roll_mass = motion.inverse_mass / material_of(place.flags).x;
    }
    return side;
}

// From a neighbour to the ball, in quanta.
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

struct WallContact {
    piece: Piece,
    touch: WallTouch,
    glide: vec3<f32>,
    is_new: bool,
    before: History,
    outcome: Outcome,
}

struct WallSummary {
    contacts: u32,
    deepest: f32,
}

// A piece's own slot has no history, and holds its touch in this step instead.
fn noted_touch(slot: u32) -> WallTouch {
    let noted = histories[slot];
    return WallTouch(vec2(noted.slide, noted.roll), noted.creep);
}

// It writes only slots that the next step writes again, until the ball's flags count the new contacts.
fn touch_walls(own: Own, place: Place, side: Side, first_slot: u32, count: u32) -> WallSummary {
    // Not wrapped: the list names the pieces that were near before any edge was crossed.
    let position = Fixed(place.low, own.high);
    let end = first_slot + count;
    var deepest = WallTouch();
    for (var slot = first_slot; slot < end; slot++) {
        let touch = touch_on(load_piece(links[slot_word(slot)]), position, place.radius);
        histories[slot] = History(touch.normal.x, touch.normal.y, touch.overlap);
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
        var owner = links[slot_word(slot)];
        for (var other = first_slot; counts && other < end; other++) {
            let rival = noted_touch(other);
            counts = !hides(rival, touch, other < slot, f32(place.radius));
            let is_as_deep = rival.overlap > 0.0 && touch.overlap - rival.overlap <= COPLANAR * f32(place.radius);
            if is_as_deep && hides(touch, rival, slot < other, f32(place.radius)) {
                let piece = links[slot_word(other)];
                owner = select(owner, piece, layer_of(load_piece(piece)) > layer_of(load_piece(owner)));
            }
        }
        if counts {
            var history = History();
            var likeness = SAME_CONTACT;
            for (var old = old_contacts; old < old_contacts + wall_contact_count(place); old++) {
                let cosine = dot(unpack2x16snorm(links[slot_word(old)]), touch.normal);
                if cosine > likeness {
                    likeness = cosine;
                    history = histories[old];
                }
            }
            let piece = load_piece(owner);
            let offset = fixed_to_float(fixed_sub(position, piece.anchor));
            let glide = glide_of(piece, offset, touch.normal, f32(place.radius));
            let is_new = likeness == SAME_CONTACT;
            let outcome = against_wall(
                side, glide, touch.normal, touch.overlap * params.quantum, meeting(place.flags, piece.column), history, is_new,
            );
            links[slot_word(new_contacts + sum.contacts)] = pack2x16snorm(touch.normal);
            histories[new_contacts + sum.contacts] = outcome.history;
            sum.contacts++;
            sum.deepest = max(sum.deepest, touch.overlap);
            feel_wall(own, place, side, WallContact(piece, touch, glide, is_new, history, outcome));
        }
    }
    return sum;
}
