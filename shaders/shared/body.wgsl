// A rigid body's rows in the `bodies` buffer, which each stage that uses this declares.
// A body has two rows: its motion and angle, then where its shape and its parts are, and its member. A part has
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
    // Its number among the machine's members, or all bits set.
    member: u32,
}

// A shape's rows in the tables: its masses, its forces, their torque, and one for each part.
const SHAPE_ROWS = 3u;

fn load_body(row: u32) -> Body {
    let state = bodies[row];
    let rows = bodies[row + 1u];
    let shape = table(params.shapes_at + rows.x);
    return Body(row, bitcast<vec3<f32>>(state.xyz), state.w, params.shapes_at + rows.x, rows.y, rows.z, shape.xxy, shape.z, rows.w);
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

// A body that is one of the machine's members has six more rows: its centre of mass, if it has no parts to tell that; the same when
// the lists were made; its angle then, its laps, whether it has gone, and its first row; the load of its contacts, and whether its pin
// to the world has broken; and for the host, its motion and its centre of mass when it was last seated.
const MEMBER_ROWS = 6u;
fn member_row(member: u32) -> u32 {
    return params.machine_at + MEMBER_ROWS * member;
}

// Once a body has gone, other balls may take the places of its parts.
fn is_present(body: Body) -> bool {
    if HAS_BARS && body.parts == 0u {
        return bodies[member_row(body.member) + 2u].z == 0u;
    }
    let index = index_of_part(body, 0u);
    return is_part(places[index]) && !is_gone(places[index]) && cold[index * COLD_ROWS + 1u].high.x == body.row;
}

fn center_of(body: Body) -> Fixed {
    if HAS_BARS && body.parts == 0u {
        let row = bodies[member_row(body.member)];
        return Fixed(row.xy, row.zw);
    }
    let index = index_of_part(body, 0u);
    let first = wrapped(Fixed(places[index].low, cold[index * COLD_ROWS].high));
    return wrapped(fixed_sub(first, fixed_from_whole(arm_in_quanta(body, 0u))));
}
