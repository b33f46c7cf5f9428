//! Going on with another GPU.

use trundle::internal::{AdapterChoice, Gpu};
use trundle::{Coloring, Result};

use super::{Command, ViewerState};

impl ViewerState {
    /// Drops all that lives on the GPU. The run must have moved to the CPU first.
    pub fn let_go_of_gpu(&mut self) {
        (self.gpu, self.loading, self.next_request) = (None, None, None);
        self.coloring = Coloring::new(self.coloring.mode()).with_chains(self.coloring.chain_force().is_some());
    }

    pub fn take_gpu(&mut self, gpu: &Gpu, choice: Option<AdapterChoice>) -> Result<()> {
        (self.gpu, self.adapter) = (Some(gpu.clone()), choice.unwrap_or(self.adapter.clone()));
        self.execute(Command::UseBackend(self.backend))
    }
}
