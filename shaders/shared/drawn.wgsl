// The records from which balls are drawn. `src/state/instance.rs` and `src/state/readout.rs` explain them.

struct Instance {
    // Arrays, since a vector would be aligned to eight bytes.
    position: array<f32, 2>,
    remainder: array<f32, 2>,
    radius: f32,
    orientation: array<u32, 2>,
    color: u32,
    id: u32,
}

struct Readout {
    value: f32,
    spokes: array<u32, 6>,
}
