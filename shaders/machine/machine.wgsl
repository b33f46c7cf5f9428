// The machine's own stages. Each has a thread for every segment, then for every body, and then for every joint.
// `src/dynamics/machine.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> bodies: array<vec4<u32>>;
@group(1) @binding(4) var<storage, read_write> loads: array<atomic<u32>>;

// The first part of a step: seats the bars for the balls to meet, and sums the loads of their other contacts and of the joints.
@compute @workgroup_size(WORKGROUP)
fn act(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    let joint = index - params.segments - params.member_bodies;
    if is_halted() {
        return;
    } else if HAS_BARS && index < params.segments {
        let bar = bar_of(index, pose_of(owner_of(index)));
        seat_bar(index, bar);
        press(index, bar);
    } else if joint < params.joints {
        step_joint(joint);
    }
}

// Seats a thread's bar, or copies its body to where the host reads it.
fn seat_one(index: u32) {
    let member = index - params.segments;
    if index < params.segments {
        seat_bar(index, bar_of(index, pose_of(owner_of(index))));
    } else if member < params.member_bodies {
        let pose = pose_of(member);
        bodies[member_row(member) + 4u] = vec4(bitcast<vec4<u32>>(vec4(pose.rates, 0.0)).xyz, pose.angle);
        bodies[member_row(member) + 5u] = select(vec4(0xffffffffu), vec4(pose.position.low, pose.position.high), pose.extent > 0.0);
    }
}

// Comes before a stage that looks at the bars between two steps.
@compute @workgroup_size(WORKGROUP)
fn seat(@builtin(global_invocation_id) id: vec3<u32>) {
    if !is_halted() {
        seat_one(thread_index(id));
    }
}

// The same before a measurement, which needs the joints' energies too.
@compute @workgroup_size(WORKGROUP)
fn gauge(@builtin(global_invocation_id) id: vec3<u32>) {
    let joint = thread_index(id) - params.segments - params.member_bodies;
    if is_halted() {
        return;
    }
    seat_one(thread_index(id));
    if joint < params.joints {
        bodies[state_row(joint) + 1u].w = bitcast<u32>(joint_energy(joint));
    }
}

// The same before a rebuild. It notes where each body is, and tells the host how fast its bars are.
@compute @workgroup_size(WORKGROUP)
fn mark(@builtin(global_invocation_id) id: vec3<u32>) {
    let member = thread_index(id) - params.segments;
    if is_halted() {
        return;
    }
    seat_one(thread_index(id));
    if member < params.member_bodies && segments_of(member).x < segments_of(member).y {
        let pose = pose_of(member);
        bodies[member_row(member) + 1u] = vec4(pose.position.low, pose.position.high);
        bodies[member_row(member) + 2u].x = pose.angle;
        let rim = abs(pose.rates.z) * pose.extent;
        let towards = max(vec4(pose.rates.xy, -pose.rates.xy) + rim, vec4(0.0));
        var speeds = array(towards.x, towards.y, towards.z, towards.w, length(pose.rates.xy) + rim);
        for (var kind = 0u; kind < TOP_SPEEDS && pose.extent > 0.0; kind++) {
            atomicMax(&world.top_speeds[kind], bitcast<u32>(speeds[kind]) & 0x7fffffffu);
        }
    }
}
