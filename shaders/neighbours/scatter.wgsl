// Rebuild, 3 of 4: copies the balls into the other bank in the order of their cells, so that
// neighbours in space are neighbours in memory. The next stage brings their motions, which spares this one two bindings.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> cold: array<Cold>;
@group(1) @binding(2) var<storage, read_write> new_places: array<Place>;
@group(1) @binding(3) var<storage, read_write> new_cold: array<Cold>;
@group(1) @binding(4) var<storage, read_write> sort: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    if index >= params.balls || is_halted() {
        return;
    }
    let place = places[index];
    let own = cold[index * COLD_ROWS];
    let position = wrapped(Fixed(place.low, own.high));
    let cell = cell_of(place, position);
    let sorted = sort[cell] + sort[params.ranks_at + index];
    new_places[sorted] = Place(position.low, place.radius, place.flags);
    new_cold[sorted * COLD_ROWS] = Cold(position.high, own.angle, own.id);
    for (var more = 1u; more < COLD_ROWS; more++) {
        new_cold[sorted * COLD_ROWS + more] = cold[index * COLD_ROWS + more];
    }
    sort[params.sources_at + sorted] = index;
}
