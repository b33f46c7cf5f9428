//! Keeps the buffers that the balls are drawn from up to date.

use super::{GpuStepper, schedule::Task};
use crate::Result;
use crate::backend::{Pace, Stepper};
use crate::state::readout::{Look, Page};

impl GpuStepper {
    /// Queues an update of the buffers, and returns them. Unless it `waits`, a halt can leave the last picture in them.
    pub fn pages_to_draw(&mut self, look: Look, waits: bool) -> Result<Vec<Page>> {
        self.work(Pace::Submit)?;
        self.look = look;
        self.gpu.guard(|| self.buffers.add_drawn(&self.gpu, &self.params, !look.is_plain()))?;
        // While shaders are compiling, the last picture stays.
        if waits || !self.awaits_shaders() {
            self.send_instances()?;
        }
        if waits && self.finish().map(|()| self.buffers.instances.is_empty())? {
            // The balls have moved into new buffers meanwhile.
            return self.pages_to_draw(look, waits);
        }
        let page = |(index, instances): (usize, &wgpu::Buffer)| Page {
            instances: instances.clone(),
            readouts: (!look.is_plain()).then(|| self.buffers.readouts[index].clone()),
            count: self.params.balls_in_page(index),
        };
        Ok(self.buffers.instances.iter().enumerate().map(page).collect())
    }

    /// The buffer that the machine is drawn from, as [`GpuStepper::pages_to_draw`] last left it, and its count of records.
    pub fn strokes_to_draw(&self) -> (wgpu::Buffer, u32) {
        (self.buffers.strokes.clone(), self.params.segments + self.params.joints)
    }

    pub(super) fn send_instances(&mut self) -> Result<()> {
        let (look, schedule) = (self.look, &mut self.schedule);
        if schedule.wants_pages.is_some() {
            return Ok(());
        }
        let mut batch =
            Vec::from_iter((look.needs_contacts() && schedule.sent.lacks_lists()).then(|| schedule.plan_rebuild()));
        batch.push(schedule.plan(Task::Instances));
        batch.extend((!look.is_plain()).then(|| schedule.plan(Task::Readouts(look))));
        self.send(batch)
    }
}
