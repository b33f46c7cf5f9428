//! What a thread needs while it works on a tile. It is kept from step to step, so that no step allocates.

use std::cell::RefCell;

use super::{contacts::Stages, local::Local, pairs, sums::Sums, wall_contacts::WallTouches};

#[derive(Default)]
pub struct Scratch {
    pub local: Local,
    pub stages: Stages,
    pub sums: Sums,
    pub touches: WallTouches,
    pub of_lists: pairs::Scratch,
}

thread_local! {
    pub static SCRATCH: RefCell<Scratch> = RefCell::default();
}
