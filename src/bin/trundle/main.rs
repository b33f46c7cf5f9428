//! The `trundle` program: a command line and a viewer, both clients of the library. In a browser it is the viewer alone.

#[cfg(not(target_family = "wasm"))]
mod cli;
mod film;
mod painter;
mod verdicts;
mod viewer;

fn bad_input(message: impl Into<String>) -> trundle::Error {
    trundle::Error::new(trundle::ErrorKind::Input, message)
}

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    cli::main()
}

/// The page calls what `viewer/browser/` exports.
#[cfg(target_family = "wasm")]
fn main() {}
