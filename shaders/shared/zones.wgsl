// Sinks, sensors and open edges. `src/model/zones.rs` is the twin.

// A sensor's rows: a region's two corners or a line's two ends; then whether it is a line, and if so its normal.
const SENSOR_ROWS = 3u;

// The straight way of a ball's centre in one step.
struct Path {
    // `start` is wrapped into the world. `end` is that plus the travel, and may lie over an edge.
    start: Fixed,
    end: Fixed,
    travel: vec2<f32>,
    // If the path reaches a periodic edge, the period that leads to the other side. Otherwise zero.
    shift: Fixed,
    // A bit for each axis that has a shift. Each subset of these bits is one image of the path.
    images: u32,
}

fn path_of(position: Fixed, travel: Fixed) -> Path {
    let start = wrapped(position);
    let end = fixed_add(start, travel);
    if !HAS_PERIODIC_EDGE {
        return Path(start, end, fixed_to_float(travel), Fixed(), 0u);
    }
    let is_low = !(is_negative(fixed_sub(Fixed(), start)) & is_negative(fixed_sub(Fixed(), end)));
    let is_high = !is_negative(fixed_sub(end, params.size));
    let axes = vec2<u32>(is_low | is_high) & params.periodic_axes;
    return Path(start, end, fixed_to_float(travel), fixed_sub(period_where(is_low), period_where(is_high)), axes.x | (axes.y << 1u));
}

// The offset from the start of one image of a path to the point in a row of the tables.
fn seen_from(path: Path, image: u32, row: u32) -> Fixed {
    let keep = vec2(image & 1u, image >> 1u);
    return fixed_sub(fixed_at(row), fixed_add(path.start, Fixed(path.shift.low * keep, path.shift.high * keep)));
}

fn is_line(sensor: u32) -> bool {
    return world.tables[params.sensors_at + SENSOR_ROWS * sensor + 2u].x != 0u;
}

fn contains(row: u32, point: Fixed) -> bool {
    return !any(is_negative(fixed_sub(point, fixed_at(row)))) && !any(is_negative(fixed_sub(fixed_at(row + 1u), point)));
}

fn image_cuts(path: Path, image: u32, row: u32) -> bool {
    let low = fixed_to_float(seen_from(path, image, row));
    let high = fixed_to_float(seen_from(path, image, row + 1u));
    let overlaps = all(low < max(path.travel, vec2(0.0))) && all(high > min(path.travel, vec2(0.0)));
    let across = vec2(low.x, high.x) * path.travel.y;
    let along = vec2(low.y, high.y) * path.travel.x;
    return overlaps && min(across.x, across.y) < max(along.x, along.y) && max(across.x, across.y) > min(along.x, along.y);
}

fn cuts(path: Path, row: u32) -> bool {
    var is_cut = image_cuts(path, 0u, row);
    for (var image = path.images; HAS_PERIODIC_EDGE && image != 0u; image = (image - 1u) & path.images) {
        is_cut = is_cut || image_cuts(path, image, row);
    }
    return is_cut;
}

// How a ball on this path is lost: `ESCAPED`, `REMOVED`, or zero if it stays.
fn loss_on(path: Path) -> u32 {
    if !HAS_LOSSES {
        return 0u;
    }
    for (var sink = 0u; sink < SINKS; sink++) {
        let row = params.sinks_at + 2u * sink;
        if contains(row, wrapped(path.end)) || cuts(path, row) {
            return REMOVED;
        }
    }
    let is_outside = vec2<u32>(is_negative(path.end)) | vec2<u32>(is_negative(fixed_sub(params.size, path.end)));
    return select(0u, ESCAPED, any((is_outside & params.open_axes) != vec2(0u)));
}

const NOWHERE = vec2(0u);

// A bit for each sensor whose region holds a point, if a host listens.
fn regions_at(position: Fixed) -> vec2<u32> {
    var regions = NOWHERE;
    for (var sensor = 0u; HAS_LISTENER && sensor < SENSORS; sensor++) {
        if !is_line(sensor) && contains(params.sensors_at + SENSOR_ROWS * sensor, wrapped(position)) {
            regions |= bit_of(sensor);
        }
    }
    return regions;
}

fn bit_of(sensor: u32) -> vec2<u32> {
    return vec2(u32(sensor < 32u), u32(sensor >= 32u)) << vec2(sensor & 31u);
}

// Notes the events of a ball that is put from some sensors' regions into others.
fn note_jump(id: u32, before: vec2<u32>, after: vec2<u32>) {
    for (var sensor = 0u; HAS_LISTENER && any(before != after) && sensor < SENSORS; sensor++) {
        if any(((before ^ after) & bit_of(sensor)) != NOWHERE) {
            note_event(id, PASSAGE + u32(any((after & bit_of(sensor)) != NOWHERE)), sensor, vec4(0u));
        }
    }
}

fn note_loss(id: u32, loss: u32, position: Fixed) {
    atomicAdd(&world.tally[loss], 1u);
    note_jump(id, regions_at(position), NOWHERE);
    note_event(id, LOST, 0u, vec4(0u));
}

// Exact near the line, so that no crossing is counted twice or not at all.
fn is_right_of(normal: vec2<i32>, offset: Fixed) -> bool {
    let height = dot(fixed_to_float(offset), vec2<f32>(normal) / UNIT);
    return select(height, f32(bitcast<i32>(exact_dot(offset, normal).y)), abs(height) < 0.5 * WORD) < 0.0;
}

// Returns 1 if the path crosses a line from left to right, -1 for the other way, and 0 if it does not cross.
fn image_crosses(path: Path, image: u32, row: u32) -> i32 {
    let to_first = seen_from(path, image, row);
    let tips = vec4(fixed_to_float(to_first), fixed_to_float(seen_from(path, image, row + 1u)));
    let up = select(path.travel, -path.travel, select(path.travel.y, path.travel.x, path.travel.y == 0.0) < 0.0);
    // Products are compared and not subtracted, so that no fused multiply-add can judge a shared end in two ways.
    let sides = up.y * tips.xz > up.x * tips.yw;
    if sides.x == sides.y {
        return 0;
    }
    let normal = bitcast<vec2<i32>>(world.tables[row + 2u].yz);
    let before = fixed_sub(Fixed(), to_first);
    return i32(is_right_of(normal, fixed_add(before, fixed_sub(path.end, path.start)))) - i32(is_right_of(normal, before));
}

fn crosses(path: Path, row: u32) -> i32 {
    var way = image_crosses(path, 0u, row);
    for (var image = path.images; HAS_PERIODIC_EDGE && image != 0u && way == 0; image = (image - 1u) & path.images) {
        way = image_crosses(path, image, row);
    }
    return way;
}

fn count_crossing(sensor: u32, is_forward: bool, mass: f32) {
    let first = sensor * CROSSING_WORDS;
    atomicAdd(&world.crossings[first], select(0xffffffffu, 1u, is_forward));
    let term = term_of(select(-mass, mass, is_forward));
    let before = atomicAdd(&world.crossings[first + 4u + term.word], term.low);
    atomicAdd(&world.crossings[first + 5u + term.word], carried(term, before));
}

fn pass_sensors(id: u32, mass: f32, path: Path) {
    for (var sensor = 0u; sensor < SENSORS; sensor++) {
        let row = params.sensors_at + SENSOR_ROWS * sensor;
        if is_line(sensor) {
            let way = crosses(path, row);
            if way != 0 {
                count_crossing(sensor, way > 0, mass);
                note_event(id, PASSAGE + u32(way > 0), sensor, vec4(0u));
            }
        } else if HAS_LISTENER {
            let was_inside = contains(row, path.start);
            let is_inside = contains(row, wrapped(path.end));
            let is_through = !was_inside && !is_inside && cuts(path, row);
            if is_through || (is_inside && !was_inside) {
                note_event(id, PASSAGE + 1u, sensor, vec4(0u));
            }
            if is_through || (was_inside && !is_inside) {
                note_event(id, PASSAGE, sensor, vec4(0u));
            }
        }
    }
}
