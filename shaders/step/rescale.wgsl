// Keeps each contact's force as it is when the stiffness changes, by the factor that is the payload.
// `State::rescale` in `src/state/mod.rs` is the twin.

@group(1) @binding(0) var<storage, read> places: array<Place>;
@group(1) @binding(1) var<storage, read> motions: array<Motion>;
@group(1) @binding(2) var<storage, read> cold: array<Cold>;
@group(1) @binding(3) var<storage, read_write> lists: array<u32>;

fn rescale(contact: Contact, histories: vec2<u32>) {
    if !contact.is_new && histories.y != NOT_KEPT {
        store_history(histories.x, rescaled(contact, table(op.payload_at).x));
    }
}

fn on_pair(ball: Ball, touch: Touch, histories: vec2<u32>, other: u32, counts_it: bool) {
    rescale(touch.contact, histories);
}

fn on_wall(ball: Ball, touch: Touch, histories: vec2<u32>, piece: Piece) {
    rescale(touch.contact, histories);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = ball_in_page(id);
    if index >= params.balls || is_halted() || is_gone(places[index]) {
        return;
    }
    let side = side_of(index, places[index]);
    if HAS_BARS || side.inverse_mass != 0.0 {
        _ = visit_contacts(Ball(index, places[index], side), false);
    }
}
