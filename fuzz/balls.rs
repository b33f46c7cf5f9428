//! An import: CSV, or a LAMMPS dump or data file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = trundle_fuzz::file_with(bytes);
    trundle_fuzz::run(trundle::Scene::from_toml(&format!(
        "world = {{ min = [-9, -9], max = [9, 9], edges = ['periodic', 'wall'] }}
         floor = {{}}
         import = [{{ file = {file:?} }}]"
    )));
});
