// Carries the history of each contact from one page of the old lists to the new. The link stage does this for the first
// page, which is the only one on most GPUs; `carry_page.wgsl` does it for each of the others.

var<workgroup> group_histories: atomic<u32>;

fn old_list_of(index: u32) -> List {
    let header = header_of(index, op.old_page);
    let starts = starts_of(index, op.old_page);
    return list_from(vec2(old_lists[header], old_lists[header + 1u]), vec2(old_lists[starts], old_lists[starts + 1u]));
}

// Where another ball kept its history with this one.
fn old_history_with(other: u32, own: u32) -> u32 {
    let list = old_list_of(other);
    var slot = list.end_slot - 1u;
    while slot > list.first_slot && (old_lists[slot_word(slot)] & INDEX_MASK) != own {
        slot--;
    }
    return history_of(list, slot);
}

fn copy_history(old: u32, history: u32) {
    let source = history_at(in_bank(old, op.step, op.slots), op.slots);
    let destination = history_at(in_bank(history, op.step, op.new_slots), op.new_slots);
    for (var word = 0u; word < HISTORY_WORDS; word++) {
        lists[destination + word] = old_lists[source + word];
    }
}

fn carry(index: u32, list: List) {
    let source = sort[params.sources_at + index];
    if !is_in_page(source, op.old_page) {
        return;
    }
    let old_list = old_list_of(source);
    var carried = HISTORIES_PER_WALL * list.walls;

    // Both lists are in the order of the ids, so the search goes on from the last match.
    var next = list.first_slot;
    for (var old = old_list.first_slot; old < old_list.end_slot; old++) {
        let old_link = old_lists[slot_word(old)];
        for (var slot = next; (old_link & TOUCHING) != 0u && slot < list.end_slot; slot++) {
            let link = lists[slot_word(slot)];
            if sort[params.sources_at + (link & INDEX_MASK)] != (old_link & INDEX_MASK) {
                continue;
            }
            let other = places[link & INDEX_MASK];
            if ((other.flags | places[index].flags) & IS_RECAST) != 0u {
                break;
            }
            lists[slot_word(slot)] = link | TOUCHING;
            if keeps_history(link, other, op.page) {
                var old_history = history_of(old_list, old);
                if !keeps_history(old_link, other, op.old_page) {
                    old_history = old_history_with(old_link & INDEX_MASK, source);
                }
                copy_history(old_history, history_of(list, slot));
                carried++;
            }
            next = slot + 1u;
            break;
        }
    }

    for (var contact = 0u; contact < min(wall_contact_count(places[index]), list.walls); contact++) {
        lists[slot_word(normals_of(list, op.step) + contact)] = old_lists[slot_word(normals_of(old_list, op.step) + contact)];
        copy_history(old_list.end_history + contact, list.end_history + contact);
    }
    atomicAdd(&group_histories, carried);
}

// Every thread must call this, at its end.
fn hand_in_histories(thread: u32) {
    workgroupBarrier();
    if thread == 0u {
        atomicAdd(&world.histories_in_use, atomicLoad(&group_histories));
    }
}
