// The end of a rebuild, in a scene with rigid bodies or a machine: tells them where the sort has put their balls.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> cold: array<Cold>;
@group(1) @binding(2) var<storage, read_write> bodies: array<vec4<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    // `is_halted` would let this stage run in the very rebuild that halted, whose lists are not whole.
    if index >= params.balls || atomicLoad(&world.halted_at) != 0u {
        return;
    } else if is_part(places[index]) {
        let row = cold[index * COLD_ROWS + 1u].high.y;
        bodies[row] = vec4(bodies[row].xy, index, mark_of(places[index].low));
    } else if member_of(index) != NO_MEMBER {
        bodies[params.indices_at + member_of(index) - params.member_bodies].x = index;
    }
}
