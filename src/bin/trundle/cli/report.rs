//! What commands print, as text and as JSON.

use std::{fmt::Display, io::Write};

use serde_json::{Value, json};
use trundle::internal::device;
use trundle::{Error, ErrorKind, Result};

pub struct Report {
    pub text: String,
    pub json: Value,
    /// A command may have something to show and still have failed.
    pub failure: Option<Error>,
}

impl Report {
    pub fn new(text: String, json: Value) -> Self {
        Self { text, json, failure: None }
    }

    pub fn of_failure(failure: Error) -> Self {
        Self { failure: Some(failure), ..Self::new(String::new(), json!({})) }
    }
}

/// Writes to standard output. `print!` would panic on a closed pipe.
pub fn print(text: &str) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        // The reader has seen all that it wants, as with `| head`.
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => {
            outcome.map_err(|cause| Error::new(ErrorKind::Write, format!("cannot write to standard output: {cause}")))
        }
    }
}

/// Writes a line to standard error, where a failure has nowhere to be reported.
pub fn tell(line: impl Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

pub fn adapter_json(info: &wgpu::AdapterInfo) -> Value {
    let driver = format!("{} {}", info.driver, info.driver_info);
    json!({ "name": info.name, "api": info.backend.to_str(), "kind": device::kind(info), "driver": driver.trim() })
}
