// Rebuild, 1 of 5: counts the balls in each cell, and notes the top speed for the host.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> sort: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() {
        return;
    }
    if index == 0u {
        atomicStore(&world.slots_with_history, 0u);
        for (var page = 0u; page < MOST_PAGES; page++) {
            atomicStore(&world.slots_used[page], 0u);
        }
    }
    let place = places[index];
    let cell = cell_of(place, wrapped(Fixed(place.low, cold[index * COLD_ROWS].high)));
    // The order within a cell is left to chance. No result depends on it.
    atomicStore(&sort[params.ranks_at + index], atomicAdd(&sort[cell], 1u));

    let speed = bitcast<u32>(length(motions[index * MOTION_ROWS].velocity));
    if !is_gone(place) && speed > atomicLoad(&world.top_speed) {
        atomicMax(&world.top_speed, speed);
    }
}
