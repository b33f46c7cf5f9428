// Regions in which balls are pushed, pulled to a point or blown. `src/model/fields.rs` is the twin.

// A field's rows: its two corners; its centre; its acceleration and its wind; and its pull and its core, in quanta.
const FIELD_ROWS = 5u;

struct Influence {
    acceleration: vec2<f32>,
    wind: vec2<f32>,
}

fn influence_at(position: Fixed) -> Influence {
    var sum = Influence();
    for (var field = 0u; field < FIELDS; field++) {
        let row = params.fields_at + FIELD_ROWS * field;
        let point = wrapped(position);
        if contains(row, point) {
            let inward = fixed_to_float(fixed_sub(fixed_at(row + 2u), point));
            let pull = table(row + 4u);
            sum.acceleration += table(row + 3u).xy + inward / max(length(inward), pull.y) * pull.x;
            sum.wind += table(row + 3u).zw;
        }
    }
    return sum;
}
