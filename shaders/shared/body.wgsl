// A rigid body's rows in the `bodies` buffer, which each stage that uses this declares.
// A body has two rows: its motion and angle, then where its shape and its parts are. A part has
// one: its arm from the centre of mass in whole quanta, its index among the balls, and its mark.

struct Body {
    row: u32,
    // The velocity in x and y, and the spin in z.
    rates: vec3<f32>,
    angle: u32,
    shape: u32,
    first_part: u32,
    parts: u32,
    // The mass twice, and the moment of inertia.
    masses: vec3<f32>,
    extent: f32,
}

// A shape's rows in the tables: its masses, its forces, their torque, and one for each part.
const SHAPE_ROWS = 3u;

fn load_body(row: u32) -> Body {
    let state = bodies[row];
    let rows = bodies[row + 1u];
    let shape = table(params.shapes_at + rows.x);
    return Body(row, bitcast<vec3<f32>>(state.xyz), state.w, params.shapes_at + rows.x, rows.y, rows.z, shape.xxy, shape.z);
}

fn store_body(body: Body) {
    // Four words are cast, not three: Metal packs a struct's `vec3` into 12 bytes, and refuses to cast that to 16.
    bodies[body.row] = vec4(bitcast<vec4<u32>>(vec4(body.rates, 0.0)).xyz, body.angle);
}

fn index_of_part(body: Body, part: u32) -> u32 {
    return bodies[body.first_part + part].z;
}

fn arm_in_quanta(body: Body, part: u32) -> vec2<f32> {
    return bitcast<vec2<f32>>(bodies[body.first_part + part].xy);
}

fn mass_of_part(body: Body, part: u32) -> f32 {
    return table(body.shape + SHAPE_ROWS + part).w;
}

fn velocity_at(body: Body, arm: vec2<f32>) -> vec2<f32> {
    return body.rates.xy + body.rates.z * perp(arm);
}

fn part_motion(body: Body, arm: vec2<f32>) -> Motion {
    return Motion(velocity_at(body, arm), body.rates.z, 1.0 / body.masses.x);
}

// A force, and its torque when it acts at the end of an arm.
fn at(arm: vec2<f32>, force: vec2<f32>) -> vec3<f32> {
    return vec3(force, dot(perp(arm), force));
}
