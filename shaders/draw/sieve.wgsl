// Draws a crowd without a quad for each ball. `sift` adds the specks up in a buffer of pixels and picks out the larger balls
// that are in view, and `list` puts those in order. The rest draws the pixels and the listed balls.

const WORKGROUP = 64u;
const ROW = 32768u * WORKGROUP;
// A pixel's sums are whole numbers, so that they do not depend on the order of the balls. This many make 1.
const PIXEL_UNIT = 4096.0;
// A speck lets this much through at least, which keeps its depth finite.
const LEAST_CLEARNESS = 0.001;

struct Sifting {
    count: u32,
    has_readouts: u32,
    // Balls with a radius under this many pixels are specks. It is zero if there is no buffer of pixels.
    speck_radius: f32,
    // Where the counts of runs begin in `picks`, and where the arguments of the indirect draw do.
    runs_at: u32,
    @size(16) arguments_at: u32,
}

@group(2) @binding(0) var<uniform> sifting: Sifting;
@group(2) @binding(1) var<storage, read> instances: array<Instance>;
@group(2) @binding(2) var<storage, read> readouts: array<Readout>;
// The compute stages write these. `picks` has a bit for each ball, and then a count for each run of 4,096.
@group(2) @binding(3) var<storage, read_write> new_listed: array<u32>;
// Each pixel has its red, green and blue, weighted by depth, and its optical depth.
@group(2) @binding(4) var<storage, read_write> new_pixels: array<atomic<u32>>;
@group(2) @binding(5) var<storage, read_write> picks: array<atomic<u32>>;
// The same buffers, for drawing.
@group(2) @binding(3) var<storage, read> listed: array<u32>;
@group(2) @binding(4) var<storage, read> pixels: array<vec4<u32>>;

var<workgroup> group_picks: array<atomic<u32>, 2>;
var<workgroup> before_run: atomic<u32>;
var<workgroup> shares: array<u32, WORKGROUP>;

fn point_of(vertex: u32, ball: Instance, color: vec4<f32>) -> BallPoint {
    let orientation = vec4(unpack2x16snorm(ball.orientation[0]), unpack2x16snorm(ball.orientation[1]));
    let coarse = vec2(ball.position[0], ball.position[1]);
    return ball_point(vertex, coarse, vec2(ball.remainder[0], ball.remainder[1]), ball.radius, orientation, color);
}

fn speck_color(index: u32) -> vec3<f32> {
    var color = unpack4x8unorm(instances[index].color);
    if sifting.has_readouts == 0u {
        return FLAT_SHADE * point_of(0u, instances[index], color).color;
    }
    let flat = FLAT_SHADE * point_of(0u, instances[index], readout_color(color, readouts[index].value)).color;
    return select(flat, with_chains(flat, glow(spoke_pair(vec2(readouts[index].spokes[0], 0u)).xy)), ramp.per_force != 0.0);
}

// Depths add up where coverages would be blended, and give the same result in any order. The `center` is in pixels from
// the bottom left.
fn splat(center: vec2<f32>, radius: f32, color: vec3<f32>) {
    let reach = max(radius + 0.5, 1.0);
    let size = vec2<i32>(2.0 * view.half_size);
    let first = max(vec2<i32>(floor(center + 0.5 - reach)), vec2(0));
    let last = min(vec2<i32>(floor(center - 0.5 + reach)), size - 1);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            let coverage = coverage_at(vec2(f32(x), f32(y)) + 0.5 - center, radius);
            let sums = vec4<u32>(vec4(color, 1.0) * (-PIXEL_UNIT * log(max(1.0 - coverage, LEAST_CLEARNESS))) + 0.5);
            if sums.w != 0u {
                let at = 4u * u32(y * size.x + x);
                atomicAdd(&new_pixels[at], sums.x);
                atomicAdd(&new_pixels[at + 1u], sums.y);
                atomicAdd(&new_pixels[at + 2u], sums.z);
                atomicAdd(&new_pixels[at + 3u], sums.w);
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn sift(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = id.y * ROW + id.x;
    if index < sifting.count {
        let ball = instances[index];
        let center = in_pixels(vec2(ball.position[0], ball.position[1]), vec2(ball.remainder[0], ball.remainder[1]));
        let radius = ball.radius * view.pixels_per_meter;
        let is_in_view = ball.radius > 0.0 && all(abs(center) < view.half_size + radius + 1.0);
        if is_in_view && radius < sifting.speck_radius {
            splat(center + view.half_size, radius, speck_color(index));
        } else if is_in_view {
            atomicOr(&group_picks[thread / 32u], 1u << (thread % 32u));
        }
    }
    workgroupBarrier();
    if thread < 2u && atomicLoad(&group_picks[thread]) != 0u {
        let bits = atomicLoad(&group_picks[thread]);
        atomicStore(&picks[index / WORKGROUP * 2u + thread], bits);
        atomicAdd(&picks[sifting.runs_at + index / (WORKGROUP * WORKGROUP)], countOneBits(bits));
    }
}

// A workgroup takes one run. The list keeps the order of the balls, or their edges would flicker where they overlap.
@compute @workgroup_size(WORKGROUP)
fn list(@builtin(workgroup_id) run: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var before = 0u;
    for (var other = thread; other < run.x; other += WORKGROUP) {
        before += atomicLoad(&picks[sifting.runs_at + other]);
    }
    atomicAdd(&before_run, before);
    let first_word = 2u * (run.x * WORKGROUP + thread);
    shares[thread] = countOneBits(atomicLoad(&picks[first_word])) + countOneBits(atomicLoad(&picks[first_word + 1u]));
    workgroupBarrier();

    var at = atomicLoad(&before_run);
    for (var other = 0u; other < thread; other++) {
        at += shares[other];
    }
    for (var word = first_word; word < first_word + 2u; word++) {
        for (var bits = atomicLoad(&picks[word]); bits != 0u; bits &= bits - 1u) {
            new_listed[at] = 32u * word + firstTrailingBit(bits);
            at++;
        }
    }
    if first_word + 2u == sifting.runs_at {
        atomicStore(&picks[sifting.arguments_at], 4u);
        atomicStore(&picks[sifting.arguments_at + 1u], at);
    }
}

@vertex
fn listed_ball_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) rank: u32) -> BallPoint {
    let ball = instances[listed[rank]];
    return point_of(vertex, ball, unpack4x8unorm(ball.color));
}

@vertex
fn listed_readout_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) rank: u32) -> ReadoutPoint {
    let ball = instances[listed[rank]];
    let spokes = readouts[listed[rank]].spokes;
    let point = point_of(vertex, ball, readout_color(unpack4x8unorm(ball.color), readouts[listed[rank]].value));
    return readout_point(point, vec4(spokes[0], spokes[1], spokes[2], spokes[3]), vec2(spokes[4], spokes[5]));
}

struct PixelPoint {
    @builtin(position) clip: vec4<f32>,
    // From the bottom left of the view, which need not be that of the target.
    @location(0) pixel: vec2<f32>,
}

@vertex
fn pixels_vertex(@builtin(vertex_index) vertex: u32) -> PixelPoint {
    return PixelPoint(vec4(quad_corner(vertex), 0.0, 1.0), (quad_corner(vertex) + 1.0) * view.half_size);
}

@fragment
fn pixels_fragment(point: PixelPoint) -> @location(0) vec4<f32> {
    let size = vec2<u32>(2.0 * view.half_size);
    let at = min(vec2<u32>(max(point.pixel, vec2(0.0))), size - 1u);
    let sums = vec4<f32>(pixels[at.y * size.x + at.x]);
    return finish(sums.rgb / max(sums.w, 1.0), 1.0 - exp(-sums.w / PIXEL_UNIT));
}
