// Copies one buffer to another, to time a GPU's memory. A copy command could go to slower copying hardware.

@group(0) @binding(0) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> destination: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = id.y * 256u * 1024u + id.x;
    destination[index] = source[index];
}
