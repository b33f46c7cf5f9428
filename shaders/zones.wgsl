// Sinks, sensors and open edges. `src/physics/zones.rs` is the twin.

// A sensor's rows: a region's two corners, or a line's middle and then its normal and half its length.
// The third says which it is.
const SENSOR_ROWS = 3u;

fn is_line(sensor: u32) -> bool {
    return world.tables[params.sensors_at + SENSOR_ROWS * sensor + 2u].x != 0u;
}

fn contains(row: u32, point: Fixed) -> bool {
    return !any(is_negative(fixed_sub(point, fixed_at(row)))) && !any(is_negative(fixed_sub(fixed_at(row + 1u), point)));
}

// Zero, `ESCAPED` or `REMOVED`.
fn loss_at(position: Fixed) -> u32 {
    if !HAS_LOSSES {
        return 0u;
    }
    let is_outside = vec2<u32>(is_negative(position)) | vec2<u32>(is_negative(fixed_sub(params.size, position)));
    if any((is_outside & params.open_axes) != vec2(0u)) {
        return ESCAPED;
    }
    for (var sink = 0u; sink < SINKS; sink++) {
        if contains(params.sinks_at + 2u * sink, wrapped(position)) {
            return REMOVED;
        }
    }
    return 0u;
}

fn note_loss(id: u32, loss: u32) {
    atomicAdd(&world.tally[loss], 1u);
    note_incident(id, LOST, 0u, vec3(0.0));
}

// Exact near the line, so that no crossing is counted twice or not at all.
fn is_right_of(normal: vec2<i32>, offset: Fixed) -> bool {
    let height = dot(fixed_to_float(offset), vec2<f32>(normal) / UNIT);
    return select(height, f32(bitcast<i32>(exact_dot(offset, normal).y)), abs(height) < 0.5 * WORD) < 0.0;
}

fn count_crossing(sensor: u32, is_forward: bool, mass: f32) {
    let first = sensor * CROSSING_WORDS;
    atomicAdd(&world.crossings[first], select(0xffffffffu, 1u, is_forward));
    let term = term_of(select(-mass, mass, is_forward));
    let before = atomicAdd(&world.crossings[first + 4u + term.word], term.low);
    atomicAdd(&world.crossings[first + 5u + term.word], carried(term, before));
}

fn pass_sensors(id: u32, mass: f32, position: Fixed, travel: Fixed) {
    let start = wrapped(position);
    for (var sensor = 0u; sensor < SENSORS; sensor++) {
        let row = params.sensors_at + SENSOR_ROWS * sensor;
        if is_line(sensor) {
            let line = world.tables[row + 1u];
            let normal = bitcast<vec2<i32>>(line.xy);
            let before = nearest_image(fixed_sub(start, fixed_at(row)));
            let is_forward = is_right_of(normal, fixed_add(before, travel));
            if is_forward != is_right_of(normal, before) {
                let across = vec2<f32>(normal) / UNIT;
                let when = saturate(abs(dot(fixed_to_float(before), across)) / max(abs(dot(fixed_to_float(travel), across)), 1.0));
                let crossing = nearest_image(fixed_add(before, fixed_from_whole(round(when * fixed_to_float(travel)))));
                if length(fixed_to_float(crossing)) <= bitcast<f32>(line.z) {
                    count_crossing(sensor, is_forward, mass);
                    note_incident(id, PASSAGE + u32(is_forward), sensor, vec3(0.0));
                }
            }
        } else if HAS_LISTENER {
            let is_inside = contains(row, wrapped(fixed_add(start, travel)));
            if is_inside != contains(row, start) {
                note_incident(id, PASSAGE + u32(is_inside), sensor, vec3(0.0));
            }
        }
    }
}
