// The end of a rebuild, where the lists have several pages: carries the histories from one of the later ones.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> sort: array<u32>;
@group(1) @binding(2) var<storage, read> old_lists: array<u32>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = ball_in_page(id);
    // `is_halted` would let this stage run in the very rebuild that halted, whose lists are not whole.
    if index < params.balls && atomicLoad(&world.halted_at) == 0u {
        let header = header_of(index, op.page);
        let starts = starts_of(index, op.page);
        carry(index, list_from(vec2(lists[header], lists[header + 1u]), vec2(lists[starts], lists[starts + 1u])));
    }
    hand_in_histories(thread);
}
