// Sums of floats that are exact, and so the same in any order. A sum is 32 integers of 64 bits,
// one for each eight exponents. `total` in `src/backend/gpu/readback.rs` reads them.

struct Term {
    // Which of the sum's words is the low one.
    word: u32,
    low: u32,
    high: u32,
}

fn term_of(value: f32) -> Term {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 0xffu;
    let size = select(((bits & 0x7fffffu) | 0x800000u) << (exponent & 7u), 0u, exponent == 0u);
    let is_negative = bits >= 0x80000000u && size != 0u;
    return Term(2u * (exponent >> 3u), select(size, 0u - size, is_negative), select(0u, 0xffffffffu, is_negative));
}

// What to add to the high word, given what the low one was before the term's was added to it.
fn carried(term: Term, before: u32) -> u32 {
    return term.high + u32(before + term.low < before);
}
