// How a page of the neighbour lists is laid out. `src/backend/gpu/page.rs` is the host's side.
//
// It has a header for each ball, two starts for each workgroup, a link word for each slot, and two banks of histories, each
// with half as many as there are slots. A step reads one bank and writes the other. A pair has one history, which the ball
// with the lower id keeps. If that one is fixed or is in another page, the other keeps one too.

// A header has the ball's first slot and its count of neighbours; where its pairs' histories end, and its count of near
// walls; and its mark. The two places count from its workgroup's starts.
const HEADER_WORDS = 3u;
const COUNT_BITS = 11u;
const INDEX_MASK = 0x03ffffffu;
const TOUCHING = 0x04000000u;
const LOWER_ID = 0x08000000u;
// A link has two bits for each axis, which say whether to add -1, 0 or 1 periods to the ball's own position.
const IMAGE_SHIFT = 28u;
// A near wall takes a slot for the piece, and one for a contact's normal in each bank.
const SLOTS_PER_WALL = 3u;
// It takes a history for a contact, and one more in which a step notes its overlap with the piece.
const HISTORIES_PER_WALL = 2u;
const NOT_KEPT = 0xffffffffu;

// One ball's lists. Its neighbours are in the order of their ids, so those whose histories it keeps come last. Its walls follow them.
struct List {
    first_slot: u32,
    end_slot: u32,
    end_history: u32,
    walls: u32,
}

fn is_in_page(index: u32, page: u32) -> bool {
    return index - page * params.page_length < params.page_length;
}

fn header_of(index: u32, page: u32) -> u32 {
    return (index - page * params.page_length) * HEADER_WORDS;
}

fn starts_of(index: u32, page: u32) -> u32 {
    return params.page_length * HEADER_WORDS + (index - page * params.page_length) / WORKGROUP * 2u;
}

fn list_from(header: vec2<u32>, starts: vec2<u32>) -> List {
    let places = starts + (header >> vec2(COUNT_BITS));
    let counts = header & vec2((1u << COUNT_BITS) - 1u);
    return List(places.x, places.x + counts.x, places.y, counts.y);
}

fn slot_word(slot: u32) -> u32 {
    return params.page_length * HEADER_WORDS + params.page_length / WORKGROUP * 2u + slot;
}

fn keeps_history(link: u32, other: Place, page: u32) -> bool {
    return (link & LOWER_ID) != 0u || is_fixed(other) || !is_in_page(link & INDEX_MASK, page);
}

fn history_of(list: List, slot: u32) -> u32 {
    return list.end_history - (list.end_slot - slot);
}

// A history's number in the bank that some step reads, in a page with room for so many `slots`.
fn in_bank(history: u32, step: u32, slots: u32) -> u32 {
    return history + (step & 1u) * (slots / 2u);
}

fn history_at(history: u32, slots: u32) -> u32 {
    return slot_word(slots) + history * HISTORY_WORDS;
}

// The first slot of the normals of the wall contacts that some step reads.
fn normals_of(list: List, step: u32) -> u32 {
    return list.end_slot + (1u + (step & 1u)) * list.walls;
}
