// Draws the floor and its patches, each as a quad from which its outline is cut. It is joined on to `balls.wgsl`.

// Each edge's ends in pixels. A circle has one entry: its centre and its radius.
@group(1) @binding(0) var<uniform> edges: array<vec4<f32>, 1024>;

struct FloorPoint {
    @builtin(position) clip: vec4<f32>,
    @location(0) pixel: vec2<f32>,
    // The colour, and how rough to make it look.
    @location(1) color: vec4<f32>,
    @location(2) @interpolate(flat) edges: vec2<u32>,
}

@vertex
fn floor_vertex(
    @builtin(vertex_index) vertex: u32,
    @location(0) low: vec2<f32>,
    @location(1) high: vec2<f32>,
    @location(2) color: vec4<f32>,
    @location(3) range: vec2<u32>,
) -> FloorPoint {
    let pixel = select(low, high, quad_corner(vertex) > vec2(0.0));
    return FloorPoint(vec4(pixel / view.half_size, 0.0, 1.0), pixel, vec4(pow(color.rgb, vec3(2.2)), color.a), range);
}

// How far a pixel lies inside an outline. Outside, it is negative.
fn depth_inside(pixel: vec2<f32>, range: vec2<u32>) -> f32 {
    if range.y == range.x + 1u {
        return edges[range.x].z - distance(pixel, edges[range.x].xy);
    }
    var nearest = 1e30;
    var side = -1.0;
    for (var edge = range.x; edge < range.y; edge++) {
        let a = edges[edge].xy - pixel;
        let b = edges[edge].zw - pixel;
        nearest = min(nearest, length(mix(a, b, saturate(-dot(a, b - a) / max(dot(b - a, b - a), 1e-12)))));
        if (a.y > 0.0) != (b.y > 0.0) && (a.x * b.y > a.y * b.x) == (b.y > 0.0) {
            side = -side;
        }
    }
    return side * nearest;
}

// A random shade from -0.5 to 0.5 for each grain. The pattern repeats every 256 grains.
fn speck(grain: vec2<f32>) -> f32 {
    let cell = bitcast<vec2<u32>>(vec2<i32>(floor(grain))) & vec2(255u);
    let mixed = (cell.x * 0x9e3779b9u) ^ (cell.y * 0x85ebca6bu);
    return f32(((mixed ^ (mixed >> 15u)) * 0x2c1b3c6du) >> 24u) / 255.0 - 0.5;
}

// Blends the shades of neighbouring grains, so that from close up they do not look like squares.
fn mottle(place: vec2<f32>) -> f32 {
    let share = smoothstep(vec2(0.0), vec2(1.0), fract(place));
    let left = vec2(speck(place), speck(place + vec2(0.0, 1.0)));
    let rows = mix(left, vec2(speck(place + vec2(1.0, 0.0)), speck(place + 1.0)), share.x);
    return 1.3 * mix(rows.x, rows.y, share.y);
}

@fragment
fn floor_fragment(point: FloorPoint) -> @location(0) vec4<f32> {
    let roughness = point.color.a * smoothstep(1.0, 2.5, view.grain_pixels);
    let shade = 1.0 + roughness * mottle(point.pixel / view.grain_pixels + view.grain_shift);
    return finish(point.color.rgb * shade, saturate(depth_inside(point.pixel, point.edges) + 0.5));
}
