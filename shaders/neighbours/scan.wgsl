// Rebuild, 2 of 5: turns counts into starts, within blocks of cells and then among the blocks.
// These are two dispatches because workgroups cannot wait for each other.

@group(1) @binding(0) var<storage, read_write> sort: array<u32>;

var<workgroup> shares: array<u32, WORKGROUP>;

// Replaces the words from `first` to `end` by the sums of those before them. The last thread
// returns the total.
fn scan(first: u32, end: u32, per_thread: u32, thread: u32) -> u32 {
    let own_first = first + thread * per_thread;
    let own_end = min(own_first + per_thread, end);
    var share = 0u;
    for (var at = own_first; at < own_end; at++) {
        share += sort[at];
    }
    shares[thread] = share;
    workgroupBarrier();
    var sum = 0u;
    for (var other = 0u; other < thread; other++) {
        sum += shares[other];
    }
    for (var at = own_first; at < own_end; at++) {
        let count = sort[at];
        sort[at] = sum;
        sum += count;
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP)
fn cells(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = thread_index(id) / WORKGROUP * CELLS_PER_BLOCK;
    let total = scan(first, params.cell_count, CELLS_PER_THREAD, thread);
    if thread == WORKGROUP - 1u && first < params.cell_count {
        sort[block_sum_at(first)] = total;
    }
}

@compute @workgroup_size(WORKGROUP)
fn blocks(@builtin(local_invocation_index) thread: u32) {
    let count = params.ranks_at - params.block_sums_at;
    _ = scan(params.block_sums_at, params.ranks_at, (count + WORKGROUP - 1u) / WORKGROUP, thread);
}
