// One flat colour over the whole target, for the viewer's panels.

override RED: f32;
override GREEN: f32;
override BLUE: f32;

@vertex
fn surround_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(4.0 * vec2(f32(corner & 1u), f32(corner >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn surround_fragment() -> @location(0) vec4<f32> {
    return vec4(RED, GREEN, BLUE, 1.0);
}
