//! Keeps the buffers that the balls are drawn from up to date.

use super::{GpuStepper, schedule::Task};
use crate::{
    Result,
    readout::{Look, Page},
    stepper::{Pace, Stepper},
};

impl GpuStepper {
    /// Queues an update of the buffers, and returns them.
    pub fn pages_to_draw(&mut self, look: Look) -> Result<Vec<Page>> {
        self.work(Pace::Submit)?;
        self.look = look;
        self.gpu.guard(|| self.buffers.add_drawn(&self.gpu, &self.params, !look.is_plain()))?;
        // Otherwise the last picture stays.
        if !self.awaits_shaders() {
            self.send_sprites()?;
        }
        let page = |(index, sprites): (usize, &wgpu::Buffer)| Page {
            sprites: sprites.clone(),
            readouts: (!look.is_plain()).then(|| self.buffers.readouts[index].clone()),
            count: self.params.balls_in_page(index),
        };
        Ok(self.buffers.sprites.iter().enumerate().map(page).collect())
    }

    pub(super) fn send_sprites(&mut self) -> Result<()> {
        let (look, schedule) = (self.look, &mut self.schedule);
        let mut batch =
            Vec::from_iter((look.needs_contacts() && schedule.sent.lacks_lists()).then(|| schedule.plan_rebuild()));
        batch.push(schedule.plan(Task::Sprites));
        batch.extend((!look.is_plain()).then(|| schedule.plan(Task::Readouts(look))));
        self.send(batch)
    }
}
