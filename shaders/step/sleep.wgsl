// Falling asleep and waking. `src/model/sleep.rs` is the twin.
//
// The balls are cut into spans, and a span is stepped only while it has a lease. A ball that is awake renews that of its own
// span and those of its sleeping neighbours. Stepping a span that needs none changes nothing, so a race over a lease is harmless.

const DROWSY_SHARE = 0.5;
// A span is needed for this many steps after the last in which one of its balls or their neighbours was awake.
const QUIET_STEPS = 2u;
// A lease is renewed for longer, which spares most steps the store.
const LEASE = 16u;

// What becomes of a ball that the step would leave with some speed, after some change of its motion. Both are squares.
fn next_rest(rest: u32, speed: f32, change: f32) -> u32 {
    if rest == ASLEEP {
        return select(STIRRING, ASLEEP, change <= op.most_change);
    } else if speed > op.calm_speed {
        return STIRRING;
    } else if op.is_bedtime == 0u {
        return rest;
    }
    return select(CALM, ASLEEP, rest == CALM && change <= DROWSY_SHARE * DROWSY_SHARE * op.most_change);
}

// For how many steps, from this one on, a ball's span is stepped.
fn lease_left(index: u32) -> i32 {
    return bitcast<i32>(atomicLoad(&world.leases[index >> params.span_shift]) - op.step);
}

fn renew_lease(index: u32) {
    if lease_left(index) <= i32(QUIET_STEPS) {
        atomicStore(&world.leases[index >> params.span_shift], op.step + LEASE);
    }
}
