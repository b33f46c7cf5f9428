// Arithmetic on 64-bit fixed point, and the unbiased rounding of small increments.

const WORD = 4294967296.0;
// A unit normal's fixed-point parts have 30 bits after the point.
const UNIT = 1073741824.0;

fn fixed_add(a: Fixed, b: Fixed) -> Fixed {
    let low = a.low + b.low;
    return Fixed(low, a.high + b.high + vec2<u32>(low < a.low));
}

fn fixed_sub(a: Fixed, b: Fixed) -> Fixed {
    return Fixed(a.low - b.low, a.high - b.high - vec2<u32>(a.low < b.low));
}

// The low word counts as signed, so that a small negative value keeps its digits.
fn fixed_to_float(a: Fixed) -> vec2<f32> {
    return vec2<f32>(bitcast<vec2<i32>>(a.high + (a.low >> vec2(31u)))) * WORD + vec2<f32>(bitcast<vec2<i32>>(a.low));
}

fn fixed_from_whole(whole: vec2<f32>) -> Fixed {
    let laps = round(whole / WORD);
    let rest = vec2<i32>(clamp(whole - laps * WORD, vec2(-2147483648.0), vec2(2147483520.0)));
    return Fixed(bitcast<vec2<u32>>(rest), bitcast<vec2<u32>>(vec2<i32>(laps) + (rest >> vec2(31u))));
}

fn is_negative(a: Fixed) -> vec2<bool> {
    return a.high >= vec2(0x80000000u);
}

fn period_where(axes: vec2<bool>) -> Fixed {
    let keep = params.periodic_axes * vec2<u32>(axes);
    return Fixed(params.size.low * keep, params.size.high * keep);
}

// Brings a point back over the periodic edges.
fn wrapped(point: Fixed) -> Fixed {
    if !HAS_PERIODIC_EDGE {
        return point;
    }
    let raised = fixed_add(point, period_where(is_negative(point)));
    return fixed_sub(raised, period_where(!is_negative(fixed_sub(raised, params.size))));
}

// The shortest offset that leads to the same point, over the periodic edges.
fn nearest_image(offset: Fixed) -> Fixed {
    if !HAS_PERIODIC_EDGE {
        return offset;
    }
    let periods = fixed_to_float(offset) / fixed_to_float(params.size);
    return fixed_sub(fixed_add(offset, period_where(periods < vec2(-0.5))), period_where(periods > vec2(0.5)));
}

// a.x·b.x + a.y·b.y modulo 2^64, as (low, high).
fn exact_dot(a: Fixed, b: vec2<i32>) -> vec2<u32> {
    let word = bitcast<vec2<u32>>(b);
    let half = vec2(16u);
    let mask = vec2(0xffffu);
    let inner = (a.low >> half) * (word & mask) + (((a.low & mask) * (word & mask)) >> half);
    let outer = (a.low & mask) * (word >> half) + (inner & mask);
    let carried = (a.low >> half) * (word >> half) + (inner >> half) + (outer >> half);
    let high = carried + a.high * word + a.low * bitcast<vec2<u32>>(b >> vec2(31u));
    let low = a.low * word;
    let sum = low.x + low.y;
    return vec2(sum, high.x + high.y + u32(sum < low.x));
}

// reach² − |offset|² for lengths under 2^30. The large parts cancel as integers, so an overlap
// keeps its digits however small it is.
fn exact_square_gap(reach: u32, offset: vec2<i32>) -> f32 {
    let lengths = vec3(i32(reach), abs(offset));
    let upper = lengths >> vec3(15u);
    let lower = lengths & vec3(0x7fff);
    let large = upper * upper;
    let small = vec3<f32>(lower) * vec3<f32>(2 * lengths - lower);
    return f32(large.x - large.y - large.z) * 1073741824.0 + (small.x - small.y - small.z);
}

// The golden-ratio sequence in [0, 1). Adding it before rounding down makes increments that are
// too small to count add up to the right sum, with no remainder to store.
fn dither() -> f32 {
    return f32((op.step * 0x9e3779b9u) >> 8u) / 16777216.0;
}

fn round_dithered(value: vec3<f32>) -> vec3<f32> {
    let below = floor(value);
    return below + vec3<f32>(value - below > vec3(dither()));
}

// value + increment, with the increment rounded to whole units in the last place.
fn add_dithered(value: vec3<f32>, increment: vec3<f32>) -> vec3<f32> {
    let larger = max(max(abs(value), abs(increment)), vec3(1e-30));
    let exponent = (bitcast<vec3<u32>>(larger) & vec3(0x7f800000u)) - vec3(23u << 23u);
    let units_per_one = bitcast<vec3<f32>>(vec3(254u << 23u) - exponent);
    return value + round_dithered(increment * units_per_one) * bitcast<vec3<f32>>(exponent);
}

// Compares bits, since fast math may assume that there is no NaN.
fn is_within(value: vec3<f32>, limit: vec3<f32>) -> bool {
    return all((bitcast<vec3<u32>>(value) & vec3(0x7fffffffu)) < bitcast<vec3<u32>>(limit));
}

// The cosine and sine of an angle in 2^-32 turns. A GPU's own may be wrong by 2^-11.
fn facing_of(angle: u32) -> vec2<f32> {
    let quadrant = (angle + 0x20000000u) >> 30u;
    let x = f32(bitcast<i32>(angle - (quadrant << 30u))) * (TAU / WORD);
    let s = x * x;
    let sine = x + x * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s / 362880.0)));
    let cosine = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0 - s / 3628800.0))));
    let within_half = select(vec2(cosine, sine), vec2(-sine, cosine), (quadrant & 1u) != 0u);
    return select(within_half, -within_half, (quadrant & 2u) != 0u);
}
