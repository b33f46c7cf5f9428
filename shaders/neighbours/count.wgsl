// Rebuild, 1 of 4: counts the balls in each cell, in each block of cells, and in each run of blocks.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> cold: array<Cold>;
@group(1) @binding(2) var<storage, read_write> sort: array<atomic<u32>>;

// Most of a workgroup's balls are in one block, and are counted together.
var<workgroup> first_block: u32;
var<workgroup> in_first_block: atomic<u32>;

fn add_to_block(block: u32, balls: u32) {
    atomicAdd(&sort[params.blocks_at + block], balls);
    atomicAdd(&sort[params.runs_at + block / WORKGROUP], balls);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = thread_index(id);
    let is_ball = index < params.balls && !is_halted();
    var block = 0u;
    if is_ball {
        let place = places[index];
        let cell = cell_of(place, wrapped(Fixed(place.low, cold[index * COLD_ROWS].high)));
        // The order within a cell is left to chance. No result depends on it.
        atomicStore(&sort[params.ranks_at + index], atomicAdd(&sort[cell], 1u));
        block = cell / CELLS_PER_BLOCK;
    }
    if is_ball && index == 0u {
        atomicStore(&world.histories_in_use, 0u);
        for (var page = 0u; page < MOST_PAGES; page++) {
            atomicStore(&world.slots_listed[page], 0u);
            atomicStore(&world.histories_listed[page], 0u);
        }
    }
    if thread == 0u {
        first_block = block;
    }
    workgroupBarrier();
    if is_ball && block == first_block {
        atomicAdd(&in_first_block, 1u);
    } else if is_ball {
        add_to_block(block, 1u);
    }
    workgroupBarrier();
    if is_ball && thread == 0u {
        add_to_block(block, atomicLoad(&in_first_block));
    }
}
