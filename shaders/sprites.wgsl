// Writes the record from which each ball is drawn. `Instance` in `src/instance.rs` is the twin.

struct Sprite {
    coarse_x: f32,
    coarse_y: f32,
    fine_x: f32,
    fine_y: f32,
    radius: f32,
    orientation_xy: u32,
    orientation_zw: u32,
    color: u32,
    id: u32,
}

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> owns: array<Own>;
@group(1) @binding(2) var<storage, read_write> sprites: array<Sprite>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = ball_in_page(id);
    // While the run is halted, the host does not know which bank is current: keep the last picture.
    if index >= params.balls || is_halted() {
        return;
    }
    let place = places[index];
    let own = owns[index * OWNS];
    let position = wrapped(Fixed(place.low, own.high));
    let rounded = fixed_to_float(position);
    let coarse = rounded * params.quantum;
    let fine = fixed_to_float(fixed_sub(position, fixed_from_whole(rounded))) * params.quantum;
    let radius = select(f32(place.radius) * params.quantum, 0.0, is_gone(place));
    let half_turned = facing_of(own.angle >> 1u);
    var orientation = vec4(0.0, 0.0, half_turned.y, half_turned.x);
    var shade_from = own.id;
    if is_part(place) {
        shade_from = owns[index * OWNS + 1u].high.x / 2u;
    } else if HAS_FLOOR {
        orientation = orientation_in(owns[index * OWNS + 1u]);
    }
    var color = world.tables[place.flags & MATERIAL_MASK].z;
    if OWNS > RECORDS && owns[index * OWNS + RECORDS].angle != 0u {
        color = owns[index * OWNS + RECORDS].angle & 0xffffffu;
    }
    color |= (shade_from * 0x9e3779b9u) & 0xff000000u;
    sprites[thread_index(id)] = Sprite(
        coarse.x, coarse.y, fine.x, fine.y, radius, pack2x16snorm(orientation.xy), pack2x16snorm(orientation.zw), color, own.id,
    );
}
