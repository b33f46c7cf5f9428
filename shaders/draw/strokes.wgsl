// Draws bars and joints, each as one instanced quad. `src/state/stroke.rs` explains the records.

const BAR = 0u;
const PIN = 1u;
const SPRING = 3u;
const BOND = 4u;
// How many times a spring goes from side to side.
const COILS = 12.0;

struct StrokePoint {
    @builtin(position) clip: vec4<f32>,
    // In pixels along and across it, from its middle.
    @location(0) offset: vec2<f32>,
    // Half of its length and half of its width, in pixels.
    @location(1) half_size: vec2<f32>,
    @location(2) color: vec4<f32>,
    @location(3) @interpolate(flat, either) kind: u32,
}

@vertex
fn stroke_vertex(
    @builtin(vertex_index) vertex: u32,
    @location(0) coarse: vec2<f32>,
    @location(1) fine: vec2<f32>,
    @location(2) span: vec2<f32>,
    @location(3) radius: f32,
    @location(4) color: vec4<f32>,
) -> StrokePoint {
    let kind = u32(round(255.0 * color.a));
    let pixels = radius * view.pixels_per_meter;
    var half_width = clamp(0.1 * pixels, 0.7, 2.0);
    var paint = vec4(0.7, 0.72, 0.76, 1.0);
    if kind == BAR {
        half_width = max(pixels, 0.8);
        paint = vec4(pow(color.rgb, vec3(2.2)), 1.0);
    } else if kind == PIN {
        half_width = clamp(0.3 * pixels, 2.5, 6.0);
    } else if kind == SPRING {
        half_width = clamp(0.4 * pixels, 3.0, 12.0);
    } else if kind == BOND {
        // Among small balls, bonds would hide everything else.
        paint.a = 0.8 * smoothstep(1.5, 5.0, pixels);
    }
    let half_length = 0.5 * length(span) * view.pixels_per_meter;
    let along = select(vec2(1.0, 0.0), span / max(length(span), 1e-30), half_length > 1e-3);
    let offset = quad_corner(vertex) * select(vec2(0.0), vec2(half_length, 0.0) + half_width + 2.0, radius > 0.0 && paint.a > 0.0);
    let pixel = in_pixels(coarse, fine) + (offset.x + half_length) * along + offset.y * vec2(-along.y, along.x);
    return StrokePoint(vec4(pixel / view.half_size, 0.0, 1.0), offset, vec2(half_length, half_width), paint, kind);
}

@fragment
fn stroke_fragment(point: StrokePoint) -> @location(0) vec4<f32> {
    let beyond = max(abs(point.offset.x) - point.half_size.x, 0.0);
    let apart = length(vec2(beyond, point.offset.y));
    var coverage = saturate(point.half_size.y + 0.5 - apart);
    var color = point.color.rgb;
    if point.kind == BAR {
        let across = min(apart / point.half_size.y, 1.0);
        color *= mix(FLAT_SHADE, 0.55 + 0.45 * sqrt(1.0 - across * across), smoothstep(1.5, 4.0, point.half_size.y));
    } else if point.kind == PIN {
        color *= mix(0.03, 1.0, saturate(apart + 0.5 - 0.5 * point.half_size.y));
    } else if point.kind == SPRING {
        let pitch = max(2.0 * point.half_size.x / COILS, 1e-3);
        let side = point.half_size.y * (2.0 * abs(2.0 * fract(point.offset.x / pitch + 0.25) - 1.0) - 1.0);
        let from_wire = abs(point.offset.y - side) * pitch / length(vec2(pitch, 4.0 * point.half_size.y));
        coverage *= saturate(1.3 - max(from_wire, beyond));
    }
    return finish(color, coverage * point.color.a);
}
