//! A checkpoint, whose checksum is put right so that the rest is read.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let body = &bytes[..bytes.len().saturating_sub(16)];
    let whole = [body, &xxhash_rust::xxh3::xxh3_128(body).to_le_bytes()].concat();
    trundle_fuzz::run(trundle::Scene::from_path(trundle_fuzz::file_with(&whole)));
});
