//! What a step does besides the contact law, in plain `f64`: motion, walls, machines, emitters, edits and events.
//! The reference stepper uses all of it, and the CPU stepper the parts that few balls need.

mod ball;
pub mod bar_contacts;
pub mod body;
#[doc(hidden)]
pub mod edit;
pub mod emission;
mod event;
pub mod joint;
pub mod machine;
pub mod neighbours;
mod raw_event;
pub mod walls;

pub use emission::{Burst, IdAllocator};
pub use event::Event;
pub use raw_event::{Cause, Encounter, RawEvent};
