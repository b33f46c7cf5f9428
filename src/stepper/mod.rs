//! The backends, and the one small trait between them and the rest.

pub mod cpu;
mod engine;
mod fault;
pub mod gpu;
mod grids;
mod news;
pub mod reference;
mod units;

use std::sync::Arc;

pub use engine::{Backend, Engine};
pub use fault::Fault;
pub use news::{News, Question, Sighting};

use crate::{
    Error, ErrorKind, Result,
    instance::Instance,
    physics::{ball::Ball, edit::Edits, emission::Burst, model::Model},
    state::State,
};

pub trait Stepper: Send {
    fn backend(&self) -> Backend;

    /// Asks for so many more steps. None is taken until [`Stepper::work`].
    fn queue(&mut self, steps: u64);

    /// Asks for a change after the steps queued so far.
    fn change(&mut self, change: Change) -> Result<()>;

    /// Drops the queued steps that are not yet begun, as far back as the last change. Returns how many.
    fn cancel(&mut self) -> u64;

    /// Goes on from another state, under any model. The queue must be finished.
    fn restart(&mut self, model: Arc<Model>, state: &State) -> Result<()>;

    /// What the steps and the questions that are known to be done have brought.
    fn news(&mut self) -> &mut News;

    /// Waits until all that is queued is done.
    fn finish(&mut self) -> Result<()> {
        self.work(Pace::Submit)
    }

    /// Finishes the queue and measures the state.
    fn read(&mut self) -> Result<crate::measure::Reading> {
        self.change(Change::Ask(Question::Measure))?;
        self.finish()?;
        Ok(self.news().reading.take().expect("a finished queue has answered"))
    }

    /// Gets on with the queue.
    fn work(&mut self, pace: Pace) -> Result<()>;

    /// How many queued steps are not yet known to be done.
    fn pending(&self) -> u64;

    /// How many balls there were after the last step that is known to be done.
    fn population(&self) -> u64;

    /// Finishes the queue and returns the state.
    fn state(&mut self) -> Result<State>;

    /// Finishes the queue and returns the records that the balls are drawn from.
    fn sprites(&mut self, model: &Model) -> Result<Vec<Instance>> {
        Ok(self.state()?.balls.iter().map(|ball| Instance::of(ball, model)).collect())
    }

    fn costs(&self) -> Costs;

    /// Names the ball that an injected fault strikes.
    fn aim_fault(&mut self, _victim: u32) {}

    fn as_gpu(&mut self) -> Option<&mut gpu::GpuStepper> {
        None
    }
}

/// What happens between two steps.
#[derive(Clone, Debug)]
pub enum Change {
    /// One for which [`needs_restart`] is false.
    Model(Arc<Model>),
    /// One that differs from the last only in how its live walls move.
    LiveWalls(Arc<Model>),
    /// With the next ids.
    Add(Arc<[Ball]>),
    /// With the next ids too.
    Emit(Arc<Burst>),
    Edit(Arc<Edits>),
    /// The answer comes with the news.
    Ask(Question),
}

/// Whether a new model holds the balls in other numbers, or lists them in other grids.
pub fn needs_restart(old: &Model, new: &Model) -> bool {
    let frame = |it: &Model| (it.space.scale(), it.law.stiffness, it.cast.newcomers, it.cast.has_extras);
    frame(old) != frame(new)
}

/// What a run has taken so far. A count is `None` on a backend that has no such thing.
#[derive(Default)]
pub struct Costs {
    /// The memory that it holds between steps.
    pub bytes: u64,
    pub ball_steps: u64,
    /// The seconds spent in each stage, where they are timed.
    pub stages: Vec<(&'static str, Option<f64>)>,
    pub rebuilds: Option<u64>,
    pub halts: Option<u64>,
    pub dispatches: Option<u64>,
    /// The bytes that the dispatches have read and written.
    pub traffic: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Never wait for a device. A CPU stepper has none, and takes all its steps.
    Submit,
    /// Wait until a little more is done, so that the caller can show progress or stop.
    Slice,
}

/// False for a ball that has run away, or is not finite.
fn is_sound(travel: glam::DVec2, spin: f64, longest_move: f64) -> bool {
    travel.x.abs() < longest_move && travel.y.abs() < longest_move && spin.is_finite()
}

fn runaway(id: u32, step: u64) -> Error {
    Error::new(
        ErrorKind::Simulation,
        format!(
            "ball {id} ran away in step {step}: its speed is not finite, or takes it across the world in one step; \
             set solver.max_speed to the fastest that a ball will be"
        ),
    )
}
