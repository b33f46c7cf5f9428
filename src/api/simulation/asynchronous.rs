//! The async forms of the calls that wait for the GPU, which a browser needs.

use super::{Checkpoint, Simulation};
use crate::backend::{Backend, OpenBackend};
use crate::base::{device::AdapterChoice, waiting::retry};
use crate::{Result, Scene, Snapshot};

impl Simulation {
    /// Like [`Simulation::with_backend`]. In a browser with no WebGPU, [`Backend::Auto`] is the CPU stepper.
    ///
    /// ```
    /// use trundle::{Backend, Scene, Simulation};
    ///
    /// async fn top_speed() -> trundle::Result<f64> {
    ///     let mut simulation = Simulation::new_async(&Scene::built_in("pile", Some(100))?, Backend::Auto).await?;
    ///     simulation.advance_async(0.1).await?;
    ///     Ok(simulation.snapshot_async().await?.balls().map(|ball| ball.velocity.length()).fold(0.0, f64::max))
    /// }
    /// # assert!(pollster::block_on(top_speed()).unwrap() > 0.0);
    /// ```
    pub async fn new_async(scene: &Scene, backend: Backend) -> Result<Self> {
        let opened = OpenBackend::choose_async(backend, &AdapterChoice::default(), scene.expected_balls()).await?;
        retry(|| Self::start(scene, &opened)).await
    }

    /// Like [`Simulation::advance`], with the same bits. If it is dropped before it is done, time has moved on by a part of the `seconds`.
    pub async fn advance_async(&mut self, seconds: f64) -> Result<()> {
        let time = self.time + seconds;
        // A first call that is cut short may have reached a whole step just past the time.
        let mut is_first = true;
        retry(|| self.queue_until(if std::mem::take(&mut is_first) { time } else { time.max(self.time) })).await?;
        retry(|| self.submit()).await
    }

    /// Like [`Simulation::step`], with the same bits.
    pub async fn step_async(&mut self, steps: u64) -> Result<()> {
        let last = self.steps.saturating_add(steps);
        retry(|| self.queue_to(f64::INFINITY, last, &mut |_| Ok(()))).await?;
        retry(|| self.submit()).await
    }

    /// Like [`Simulation::wait`].
    pub async fn wait_async(&mut self) -> Result<()> {
        retry(|| self.wait()).await
    }

    /// Like [`Simulation::snapshot`].
    pub async fn snapshot_async(&mut self) -> Result<Snapshot> {
        retry(|| self.snapshot()).await
    }

    /// Like [`Simulation::checkpoint`].
    pub async fn checkpoint_async(&mut self) -> Result<Checkpoint> {
        retry(|| self.checkpoint()).await
    }

    /// The async form of every other call that waits, such as [`Simulation::row`] or [`Simulation::add_body`]. It fetches the state, and
    /// makes your `calls` on the CPU stepper, where nothing waits. The state then goes back to the GPU, so gather what you can into one.
    ///
    /// ```
    /// # async fn example(simulation: &mut trundle::Simulation) -> trundle::Result<()> {
    /// let row = simulation.call_async(|it| it.row()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn call_async<T>(&mut self, calls: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.backend() != Backend::Gpu {
            return calls(self);
        }
        let mut state = retry(|| self.state()).await?;
        state.restore_sizes(&self.model);
        let mut on_gpu = std::mem::replace(&mut self.stepper, OpenBackend::Cpu.stepper(&self.model, &state)?);
        std::mem::swap(on_gpu.readback(), self.stepper.readback());
        let outcome = calls(self);
        // A run that has failed stays on the CPU, which goes on saying why.
        let mut state = self.state()?;
        state.restore_sizes(&self.model);
        on_gpu.restart(self.model.clone(), &state)?;
        std::mem::swap(on_gpu.readback(), self.stepper.readback());
        self.stepper = on_gpu;
        outcome
    }
}
