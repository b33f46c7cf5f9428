// Writes the records from which the machine is drawn. `src/state/stroke.rs` is the twin.

struct Stroke {
    position: vec2<f32>,
    remainder: vec2<f32>,
    span: vec2<f32>,
    radius: f32,
    color: u32,
}

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> bodies: array<vec4<u32>>;
@group(1) @binding(4) var<storage, read_write> loads: array<atomic<u32>>;
@group(1) @binding(5) var<storage, read_write> strokes: array<Stroke>;

fn stroke(start: Fixed, span: vec2<f32>, radius: f32, color: u32) -> Stroke {
    let rounded = fixed_to_float(start);
    let fine = fixed_to_float(fixed_sub(start, fixed_from_whole(rounded)));
    return Stroke(rounded * params.quantum, fine * params.quantum, span, radius, color);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = thread_index(id);
    let joint = index - params.segments;
    if is_halted() {
        return;
    } else if index < params.segments {
        let bar = bar_of(index, pose_of(owner_of(index)));
        let span = bar.way * bar.piece.extent * params.quantum;
        strokes[index] = stroke(bar.piece.anchor, span, select(bar.radius, 0.0, bar.piece.is_absent), world.tables[bar.piece.column].z);
    } else if joint < params.joints {
        let span = span_of(joint);
        let kind = world.tables[joint_row(joint)].z;
        let radius = select(0.0, table(params.segments_at).z, span.is_whole);
        if kind == BOND {
            let way = fixed_to_float(nearest_image(fixed_sub(span.second.position, span.first.position))) * params.quantum;
            strokes[index] = stroke(span.first.position, way, radius, kind << 24u);
        } else {
            strokes[index] = stroke(point_of(span.first, span.arm), -span.gap, radius, kind << 24u);
        }
    }
}
