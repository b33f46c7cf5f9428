//! The one error type.

/// What went wrong, broadly. The `trundle` program turns this into its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A scene, a file or an argument is wrong.
    Input,
    /// The simulation cannot go on: a ball ran away, or a value is no longer finite.
    Simulation,
    /// A file could not be written.
    Write,
    /// There is no usable GPU or display.
    NoDevice,
    /// The GPU failed, or it or the machine has too little memory.
    Device,
    /// The user stopped the run.
    Interrupted,
    /// In a browser, a call would have had to wait for the GPU. Use its async form.
    WouldBlock,
}

/// A failure, with a message that names its cause and place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The result of anything in Trundle that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A failure of your own, for code that passes Trundle's on.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn device(cause: impl std::fmt::Display) -> Self {
        // wgpu's messages take several lines.
        let cause = Vec::from_iter(cause.to_string().split_whitespace()).join(" ");
        Self::new(ErrorKind::Device, format!("the GPU failed: {cause}"))
    }

    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
