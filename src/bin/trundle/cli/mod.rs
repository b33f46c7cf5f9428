//! The command line: one file for each command, flags in and a report out.

mod adapters;
mod allocator;
mod compare;
mod flags;
mod outputs;
mod progress;
mod render;
mod report;
mod run;
mod scenes;
mod stress;
mod summary;
mod timings;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use report::{Report, print, tell};
use trundle::ErrorKind;

use crate::bad_input;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// Simulates and draws up to millions of rolling balls on any GPU.
///
/// With no command, opens the viewer on the default scene.
#[derive(Parser)]
#[command(name = "trundle", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    edits: flags::SceneEdits,
    #[command(flatten)]
    backend: flags::BackendFlags,
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Open a scene in a window
    View(view::Arguments),
    /// Run a scene with no window, and report the state at its end
    Run(run::Arguments),
    /// Measure speed and memory at one or more numbers of balls
    Stress(stress::Arguments),
    /// Check the GPU, or the fast CPU stepper, against the reference
    Compare(compare::Arguments),
    /// Draw a picture or a film of a scene, with no display
    Render(render::Arguments),
    /// List the built-in scenes, or print one as TOML to edit
    Scenes(scenes::Arguments),
    /// List the GPUs, their limits, and the most balls that each can hold
    Adapters,
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    allocator::WANTS_JSON.store(wants_json, std::sync::atomic::Ordering::Relaxed);
    // Before the command, clap would take the flag for one of the viewer's.
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == "--json") {
        words[1..].rotate_left(1);
    }
    let outcome = match Arguments::try_parse_from(words) {
        Err(usage) if !usage.use_stderr() => {
            let failure = usage.print().err().filter(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe);
            return failure.map_or(ExitCode::SUCCESS, |_| ExitCode::FAILURE);
        }
        Err(usage) => Err(bad_input(usage.to_string().trim().trim_start_matches("error: "))),
        Ok(arguments) => match arguments.command {
            None => view::by_default(arguments.edits, arguments.backend),
            Some(Command::View(arguments)) => view::execute(&arguments),
            Some(Command::Run(arguments)) => run::execute(&arguments),
            Some(Command::Stress(arguments)) => stress::execute(&arguments),
            Some(Command::Compare(arguments)) => compare::execute(&arguments),
            Some(Command::Render(arguments)) => render::execute(&arguments),
            Some(Command::Scenes(arguments)) => scenes::execute(&arguments),
            Some(Command::Adapters) => adapters::execute(),
        },
    };
    let Report { text, mut json, failure } = outcome.unwrap_or_else(Report::of_failure);
    if let (Some(failure), Some(object)) = (&failure, json.as_object_mut()) {
        object.insert("error".into(), failure.to_string().into());
    }
    let printed = print(&if wants_json { format!("{json:#}\n") } else { text });
    match failure.or(printed.err()) {
        None => ExitCode::SUCCESS,
        Some(error) => {
            tell(format!("error: {error}"));
            ExitCode::from(match error.kind() {
                ErrorKind::Input => 2,
                ErrorKind::NoDevice => 3,
                ErrorKind::Device => 4,
                ErrorKind::Interrupted => 130,
                _ => 1,
            })
        }
    }
}
