// The loads on members, summed in the `loads` buffer as integers of 64 bits, so that their order changes nothing. Each member has a
// slot for its joints. After those, each body has one for its bars' contacts.

const SLOT_WORDS = 6u;
// A load counts by how far it would move a member's rim in one step, in quanta over this.
const LOAD_UNIT = 268435456.0;

fn load_scale(inverse_mass: f32, inverse_inertia: f32, extent: f32) -> vec3<f32> {
    let per_step = params.time_step * params.quanta_per_meter;
    return vec3(inverse_mass, inverse_mass, inverse_inertia * extent) * params.time_step * (per_step * LOAD_UNIT);
}

fn add_whole(word: u32, value: f32) {
    let whole = fixed_from_whole(vec2(round(clamp(value, -1e18, 1e18))));
    if (whole.low.x | whole.high.x) != 0u {
        let before = atomicAdd(&loads[word], whole.low.x);
        atomicAdd(&loads[word + 1u], whole.high.x + u32(before + whole.low.x < before));
    }
}

// The load must have been multiplied by its member's `load_scale`.
fn add_load(slot: u32, scaled: vec3<f32>) {
    add_whole(slot * SLOT_WORDS, scaled.x);
    add_whole(slot * SLOT_WORDS + 2u, scaled.y);
    add_whole(slot * SLOT_WORDS + 4u, scaled.z);
}

fn take_whole(word: u32) -> f32 {
    return fixed_to_float(Fixed(vec2(atomicExchange(&loads[word], 0u)), vec2(atomicExchange(&loads[word + 1u], 0u)))).x;
}

// Empties a slot.
fn take_load(slot: u32, scale: vec3<f32>) -> vec3<f32> {
    return vec3(take_whole(slot * SLOT_WORDS), take_whole(slot * SLOT_WORDS + 2u), take_whole(slot * SLOT_WORDS + 4u)) / scale;
}
