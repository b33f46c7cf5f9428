//! Builds the programs that are timed.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process;

pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// Trundle gets no flags: it is timed as `cargo install` would leave it.
pub fn trundle() -> Result<PathBuf> {
    executable(cargo_build(&Path::new(PACKAGE_FOLDER).join("..")).arg("--release"), "trundle")
}

pub fn game_engines() -> Result<PathBuf> {
    let mut cargo = cargo_build(Path::new(PACKAGE_FOLDER));
    cargo.args(["--profile", "game-engines", "--no-default-features", "--features", "game-engines"]);
    cargo.args(["--target-dir", "target/game-engines"]);
    // As in Box2D's own release build. `boxdd-sys` would leave its assertions on.
    cargo.env("CFLAGS", "-O3 -DNDEBUG");
    if has_avx2() {
        cargo.args(["--features", "avx2"]).env("RUSTFLAGS", "-Ctarget-feature=+avx2,+fma");
    }
    let program = executable(&mut cargo, "game-engines")?;
    // Each of Box2D's assertions holds the name of its source file.
    let (bytes, name) = (std::fs::read(&program)?, b"contact_solver.c\0");
    let path_end = [b"/", &name[..]].concat();
    ensure!(!bytes.windows(path_end.len()).any(|it| it == path_end), "Box2D was built with its assertions on");
    Ok(program)
}

fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn cargo_build(folder: &Path) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(folder).args(["build", "--message-format", "json-render-diagnostics"]).stderr(Stdio::inherit());
    cargo
}

fn executable(cargo: &mut Command, name: &str) -> Result<PathBuf> {
    let messages = process::output(cargo.args(["--bin", name])).with_context(|| format!("cannot build `{name}`"))?;
    let path_in = |line| Some(PathBuf::from(serde_json::from_str::<Value>(line).ok()?.get("executable")?.as_str()?));
    messages.lines().rev().find_map(path_in).with_context(|| format!("cargo did not say where it put `{name}`"))
}
