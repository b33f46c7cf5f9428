// What moving a body takes besides, if it is one of the machine's members.

// Returns the load of its bars' contacts and of its joints, and notes that of all its contacts.
fn take_machine_loads(body: Body) -> vec3<f32> {
    let scale = load_scale(1.0 / body.masses.x, 1.0 / body.masses.z, body.extent);
    let on_bars = take_load(params.members + body.member, scale);
    var felt = on_bars;
    for (var rank = 0u; rank < body.parts; rank++) {
        let index = index_of_part(body, rank);
        let load = motions[index * MOTION_ROWS];
        let own_force = bitcast<vec2<f32>>(cold[index * COLD_ROWS + MOTION_ROWS].high);
        felt += at(arm_in_quanta(body, rank) * params.quantum, load.velocity - own_force) + vec3(0.0, 0.0, load.spin);
    }
    // Bars read this, since the joint's own state changes while they are being seated.
    let pivot = world.tables[params.members_at + body.member].w;
    let is_loose = pivot != NO_MEMBER && bodies[params.joint_states_at + JOINT_STATE_ROWS * pivot + 1u].z != 0u;
    bodies[member_row(body.member) + 3u] = vec4(bitcast<vec4<u32>>(vec4(felt, 0.0)).xyz, u32(is_loose));
    return on_bars + take_load(body.member, scale);
}

// Counts its laps, and halts the run if the lists might now miss one of its bars.
fn follow(body: Body, old_angle: u32) {
    let row = member_row(body.member);
    let laps = round((f32(bitcast<i32>(old_angle)) - f32(bitcast<i32>(body.angle))) / WORD);
    bodies[row + 2u].y += bitcast<u32>(i32(laps));
    let listed = bodies[row + 1u];
    let drift = fixed_to_float(nearest_image(fixed_sub(center_of(body), Fixed(listed.xy, listed.zw))));
    let swing = abs(f32(bitcast<i32>(body.angle - bodies[row + 2u].x))) * (TAU / WORD) * body.extent * params.quanta_per_meter;
    let has_bars = segments_of(body.member).x < segments_of(body.member).y;
    if has_bars && op.is_last_on_lists == 0u && length(drift - vec2(op.shared_drift_x, op.shared_drift_y)) + swing > 0.49 * op.skin {
        halt(OUTRAN_SKIN);
    }
}

// Moves one that has no balls.
fn fly(before: Body) {
    var body = before;
    let whole = whole_travel(checked_travel(body.rates, 0xffffffffu));
    let path = path_of(center_of(body), fixed_from_whole(whole.xy));
    let center = wrapped(path.end);
    body.angle += fixed_from_whole(whole.zz).low.x;
    store_body(body);
    bodies[member_row(body.member)] = vec4(center.low, center.high);
    follow(body, before.angle);
    bodies[member_row(body.member) + 2u].z = loss_on(path);
}
