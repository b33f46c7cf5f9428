//! Checkpoints in memory, and going back to them.

use std::sync::Arc;

use super::{Simulation, touches::Touches};
use crate::model::{Body, Model};
use crate::state::{State, checkpoint::Notes, control::Control};
use crate::{Result, Scene, backend::OpenBackend, dynamics::IdAllocator};

/// One moment of a [`Simulation`], kept in memory to go back to: its balls and contacts, its machine, and its walls, materials and gravity.
///
/// ```
/// let mut simulation = trundle::Simulation::new(&trundle::Scene::built_in("pile", Some(100))?)?;
/// let before = simulation.checkpoint()?;
/// simulation.advance(0.1)?;
/// simulation.restore(&before)?;
/// assert_eq!(simulation.time(), 0.0);
/// # Ok::<(), trundle::Error>(())
/// ```
#[derive(Clone)]
pub struct Checkpoint {
    scene: Scene,
    model: Arc<Model>,
    state: State,
    control: Option<Control>,
    bodies: Vec<Body>,
    ids: IdAllocator,
    notes: Notes,
    touches: Touches,
    time: f64,
}

impl Checkpoint {
    /// The simulated seconds at which it was taken.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// About how much memory it holds.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        let State { balls, bodies, pairs, walls, machine, .. } = &self.state;
        let lists = [size_of_val(&balls[..]), size_of_val(&pairs[..]), size_of_val(&walls[..])];
        size_of::<Self>()
            + lists.iter().sum::<usize>()
            + 2 * size_of_val(&bodies[..])
            + size_of_val(&machine.joints[..])
    }
}

impl Simulation {
    /// Waits for the steps asked for so far, and keeps this moment for [`Simulation::restore`].
    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        let state = self.state()?;
        self.touches.scan(&mut self.stepper.readback().events);
        Ok(Checkpoint {
            scene: self.scene.clone(),
            model: self.model.clone(),
            control: self.control.clone(),
            bodies: self.bodies.clone(),
            ids: self.ids,
            notes: self.notes.clone(),
            touches: self.touches.clone(),
            time: self.time,
            state,
        })
    }

    /// Goes back, or forward, to a checkpoint. The same calls then give the same bits as they did from there, and the same ids.
    /// This waits for the GPU, and also revives a simulation that has failed.
    ///
    /// What is listened to goes back too. Events that have not been taken are kept, though their time may now be undone. [`Simulation::latest`] starts afresh.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        // A failure belongs to the steps that are being undone. A lost device fails again below.
        _ = self.stepper.finish();
        self.stepper.cancel();
        self.stepper.restart(checkpoint.model.clone(), &checkpoint.state)?;
        self.go_on_from(checkpoint);
        Ok(())
    }

    /// Goes back to a checkpoint on the CPU stepper, with no word to a GPU that has been lost.
    #[doc(hidden)]
    pub fn restore_on_cpu(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        (self.stepper, self.adapter) = (OpenBackend::Cpu.stepper(&checkpoint.model, &checkpoint.state)?, None);
        self.go_on_from(checkpoint);
        Ok(())
    }

    /// Call this once the stepper has the checkpoint's state.
    fn go_on_from(&mut self, checkpoint: &Checkpoint) {
        let readback = self.stepper.readback();
        (readback.surveys, readback.samples, readback.watched, readback.everything) = Default::default();
        (self.notes, self.touches) = (checkpoint.notes.clone(), checkpoint.touches.clone());
        self.touches.scanned = readback.events.len();
        (self.outbox, self.wall_changes, self.watched) = Default::default();

        let Checkpoint { scene, model, state, control, bodies, ids, time, .. } = checkpoint;
        (self.scene, self.model, self.control) = (scene.clone(), model.clone(), control.clone());
        (self.bodies, self.ids, self.steps, self.time) = (bodies.clone(), *ids, state.step, *time);
    }
}
