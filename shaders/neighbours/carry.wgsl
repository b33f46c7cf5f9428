// Rebuild, 5 of 5: carries the history of each contact from the old lists to the new.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> sort: array<u32>;
@group(1) @binding(2) var<storage, read> old_lists: array<u32>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;

var<workgroup> group_histories: atomic<u32>;

fn copy_history(old: u32, slot: u32) {
    for (var word = 0u; word < HISTORY_WORDS; word++) {
        lists[history_at(slot, op.new_slots) + word] = old_lists[history_at(old, op.slots) + word];
    }
}

// Returns how many of the ball's slots a step now reads a history from.
fn carry(index: u32, source: u32) -> u32 {
    let old_header = header_of(source, op.old_page);
    let old_counts = old_lists[old_header + 1u];
    let old_end = old_lists[old_header] + (old_counts & 0xffffu);
    let counts = lists[header_of(index, op.page) + 1u];
    var next = lists[header_of(index, op.page)];
    let end = next + (counts & 0xffffu);
    var carried = SLOTS_PER_WALL * (counts >> 16u);

    // Both lists are in the order of the ids, so the search goes on from the last match.
    for (var old = old_lists[old_header]; old < old_end; old++) {
        let old_link = old_lists[slot_word(old)];
        for (var slot = next; (old_link & TOUCHING) != 0u && slot < end; slot++) {
            let link = lists[slot_word(slot)];
            if sort[params.sources_at + (link & INDEX_MASK)] == (old_link & INDEX_MASK) {
                lists[slot_word(slot)] = link | TOUCHING;
                copy_history(old, slot);
                next = slot + 1u;
                carried++;
                break;
            }
        }
    }

    let banks_before = 1u + (op.step & 1u);
    let old_contacts = old_end + banks_before * (old_counts >> 16u);
    let contacts = end + banks_before * (counts >> 16u);
    for (var contact = 0u; contact < min(wall_contact_count(places[index]), counts >> 16u); contact++) {
        lists[slot_word(contacts + contact)] = old_lists[slot_word(old_contacts + contact)];
        copy_history(old_contacts + contact, contacts + contact);
    }
    return carried;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = ball_in_page(id);
    // `is_halted` would let this stage run in the very rebuild that halted, whose lists are not whole.
    if index < params.balls && atomicLoad(&world.halted_at) == 0u {
        let source = sort[params.sources_at + index];
        if source - op.old_page * params.page_length < params.page_length {
            atomicAdd(&group_histories, carry(index, source));
        }
    }
    workgroupBarrier();
    if thread == 0u {
        atomicAdd(&world.slots_with_history, atomicLoad(&group_histories));
    }
}
