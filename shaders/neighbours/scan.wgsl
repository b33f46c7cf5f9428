// Rebuild, 2 of 4: turns each cell's count into where its balls start. A workgroup takes one block of cells. Workgroups
// cannot wait for each other, so each sums up for itself the blocks before its own.

@group(1) @binding(0) var<storage, read_write> sort: array<u32>;

var<workgroup> before_block: atomic<u32>;
var<workgroup> shares: array<u32, WORKGROUP>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = min(thread_index(id) * CELLS_PER_THREAD, params.cell_count);
    let end = min(first + CELLS_PER_THREAD, params.cell_count);
    let block = min(thread_index(id) / WORKGROUP, params.runs_at - params.blocks_at);
    var before = 0u;
    if thread < block % WORKGROUP {
        before = sort[params.blocks_at + block - 1u - thread];
    }
    for (var run = thread; run < block / WORKGROUP; run += WORKGROUP) {
        before += sort[params.runs_at + run];
    }
    atomicAdd(&before_block, before);
    var share = 0u;
    for (var cell = first; cell < end; cell++) {
        share += sort[cell];
    }
    shares[thread] = share;
    workgroupBarrier();

    var sum = atomicLoad(&before_block);
    for (var other = 0u; other < thread; other++) {
        sum += shares[other];
    }
    for (var cell = first; cell < end; cell++) {
        let count = sort[cell];
        sort[cell] = sum;
        sum += count;
    }
}
