// What a free ball and a body share when they move.

// A step's travel, in quanta along x and y and in turns. A ball that has run away halts the run.
fn checked_travel(rates: vec3<f32>, id: u32) -> vec3<f32> {
    let travel = rates * params.time_step * vec3(vec2(params.quanta_per_meter), 1.0 / TAU);
    if !is_within(travel, vec3(vec2(params.longest_move), 1e30)) {
        fail(RAN_AWAY, id);
        return vec3(0.0);
    }
    return travel;
}

// Rounds a travel to whole quanta, and a turn to whole units of angle.
fn whole_travel(travel: vec3<f32>) -> vec3<f32> {
    return round_dithered(vec3(travel.xy, (travel.z - round(travel.z)) * WORD));
}

// Halts the run if the lists might now miss a neighbour. The drift wraps round after a very long
// move, which is why the `travel` counts too.
fn check_drift(low: vec2<u32>, listed_mark: u32, travel: vec2<f32>) {
    let mark = mark_of(low);
    let apart = vec2((mark - listed_mark) << 16u, (mark & 0xffff0000u) - (listed_mark & 0xffff0000u));
    let drift = vec2<f32>(bitcast<vec2<i32>>(apart) >> vec2(16u)) * f32(1u << params.mark_shift);
    // A little under half the skin, for the bits that a mark lacks.
    let leeway = 0.5 * op.skin - f32(2u << params.mark_shift);
    let own = drift - vec2(op.shared_drift_x, op.shared_drift_y);
    if op.is_last_on_lists == 0u && max(dot(own, own), 0.25 * dot(travel, travel)) > leeway * leeway {
        halt(OUTRAN_SKIN);
    }
}
