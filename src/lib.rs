//! Trundle simulates and draws up to millions of balls that roll, slide, spin and pile up in a
//! plane, on any GPU that wgpu reaches.
//!
//! Read a [`Scene`], start a [`Simulation`] of it, and either draw it with a [`Renderer`] or take
//! a [`Snapshot`]. Units are SI unless a scene sets `world.units_per_meter`, y points up, and
//! positive spin is counter-clockwise. `docs/library.md` is the guide.

// Some of the crate's inner items serve only the program.
#![cfg_attr(not(feature = "app"), allow(dead_code))]

#[cfg(feature = "app")]
mod cli;
#[cfg(feature = "app")]
mod compare;
mod device;
mod error;
mod event;
#[cfg(feature = "app")]
mod export;
mod formats;
mod instance;
mod measure;
mod memory;
mod physics;
#[cfg(feature = "app")]
mod picture;
mod random;
mod readout;
mod render;
mod scene;
mod setup;
mod simulation;
mod snapshot;
mod state;
mod stepper;
#[cfg(feature = "app")]
mod viewer;

/// The `trundle` program's entry point and its allocator, and no part of the library's interface.
#[cfg(feature = "app")]
#[doc(hidden)]
pub use cli::{Allocator as ProgramAllocator, main as program_main};
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use glam;
pub use instance::Instance;
pub use measure::{Contact, Measurements};
pub use render::{Camera, Renderer};
pub use scene::{
    Scene,
    entries::{Ball, Material, Wall},
};
pub use simulation::Simulation;
pub use snapshot::{BallState, BodyState, Snapshot};
pub use stepper::Backend;
pub use wgpu;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct GuideExamples;
