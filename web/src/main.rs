//! `trundle-web MODULE FOLDER` puts a compiled viewer and its JavaScript bindings in a folder. `scripts/web` runs it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] =
        <[_; 3]>::try_from(Vec::from_iter(std::env::args_os())).map_err(|_| "usage: trundle-web MODULE FOLDER")?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindgen
        .input_path(module)
        .out_name("trundle")
        .web(true)?
        .remove_name_section(true)
        .omit_default_module_path(false)
        .generate(folder)?)
}
