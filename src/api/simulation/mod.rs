//! The one handle that users hold.

mod asynchronous;
mod balls;
mod budget;
mod machine;
mod readback;
mod recast;
mod rollback;
mod series;
mod setting;
mod stepping;
mod touches;
mod walls;
mod zones;

use std::{path::Path, sync::Arc};

pub use rollback::Checkpoint;

use crate::backend::{Backend, OpenBackend, Pace, Stepper, gpu, reference::Reference};
use crate::base::device::{self, AdapterChoice, Gpu};
use crate::formats::{envelope, staged_file::StagedFile};
use crate::model::{Body, Model, WHOLE_STEP};
use crate::scene::to_toml;
use crate::setup::{self, Setup};
use crate::state::{State, checkpoint, control::Control};
use crate::{Error, ErrorKind, Result, Scene, Snapshot, dynamics::IdAllocator};

/// A scene in motion.
///
/// What is done to its balls, walls and materials takes effect after the whole steps asked for so
/// far. All that is done between two advances goes to the GPU together, so thousands of calls are cheap.
///
/// ```
/// use trundle::{Scene, Simulation};
///
/// let scene = Scene::from_toml(
///     "world = { min = [0, 0], max = [4, 3] }
///      ball = [{ position = [1, 2], radius = 0.05 }]",
/// )?;
/// let mut simulation = Simulation::new(&scene)?;
/// simulation.advance(0.5)?;
/// let ball = simulation.snapshot()?.ball(0).unwrap();
/// assert!((ball.velocity.y + 9.81 * 0.5).abs() < 1e-4);
/// # Ok::<(), trundle::Error>(())
/// ```
pub struct Simulation {
    /// The scene without its balls. It and the model hold every change so far, but for those in `wall_changes`.
    pub(crate) scene: Scene,
    pub(crate) model: Arc<Model>,
    pub(crate) stepper: Box<dyn Stepper>,
    /// What sets the stiffness and the step, unless they are fixed.
    pub(crate) control: Option<Control>,
    /// The bodies that have balls, as they were when the machine last changed.
    pub(crate) bodies: Vec<Body>,
    pub(crate) ids: IdAllocator,
    outbox: balls::Outbox,
    wall_changes: walls::WallChanges,
    watched: readback::Watched,
    touches: touches::Touches,
    pub(crate) notes: checkpoint::Notes,
    warnings: Vec<String>,
    pub(crate) adapter: Option<wgpu::AdapterInfo>,
    pub(crate) steps: u64,
    pub(crate) time: f64,
}

impl Simulation {
    /// Starts a scene on the backend that is likely to be fastest.
    pub fn new(scene: &Scene) -> Result<Self> {
        Self::with_backend(scene, Backend::Auto)
    }

    /// Starts a scene on a backend of your choice. wgpu's `WGPU_*` variables pick among adapters.
    pub fn with_backend(scene: &Scene, backend: Backend) -> Result<Self> {
        Self::start(scene, &OpenBackend::choose(backend, &AdapterChoice::default(), scene.expected_balls())?)
    }

    /// The least that a device must allow to step and draw so many balls, in any scene. Up to 1.8
    /// million, wgpu's default limits are enough.
    pub fn required_limits(balls: usize) -> wgpu::Limits {
        let least = wgpu::Limits::downlevel_defaults();
        wgpu::Limits {
            max_storage_buffers_per_shader_stage: device::STORAGE_BUFFERS,
            max_storage_buffer_binding_size: gpu::binding_for(balls).max(least.max_storage_buffer_binding_size),
            max_buffer_size: gpu::binding_for(balls).max(least.max_buffer_size),
            ..least
        }
    }

    /// Starts a scene on your own device, which needs [`Simulation::required_limits`] or more.
    pub fn on_device(scene: &Scene, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        if let Some(shortfall) = device::shortfall(&device.adapter_info(), &device.limits()) {
            return Err(Error::new(ErrorKind::NoDevice, format!("the device {shortfall}")));
        }
        Self::start(scene, &OpenBackend::Gpu(Gpu::borrow(device, queue)))
    }

    pub(crate) fn start(scene: &Scene, backend: &OpenBackend) -> Result<Self> {
        backend.check_fit(scene)?;
        Self::from_setup(scene, setup::build(scene)?, backend)
    }

    pub(crate) fn from_setup(
        scene: &Scene,
        Setup { model, state, time, control, warnings, notes }: Setup,
        backend: &OpenBackend,
    ) -> Result<Self> {
        let adapter = backend.gpu().map(|gpu| gpu.device.adapter_info());
        let stepper = backend.stepper(&model, &state)?;
        let scene = Scene { start: Arc::default(), ..scene.clone() };
        let (State { mut bodies, ids, step: steps, .. }, (outbox, wall_changes, watched, touches)) =
            (state, Default::default());
        bodies.retain(Body::has_balls);
        let mut simulation = Self {
            scene,
            model,
            stepper,
            control,
            bodies,
            ids,
            outbox,
            wall_changes,
            watched,
            touches,
            notes,
            warnings,
            adapter,
            steps,
            time,
        };
        // A checkpoint's setting may have been changed, and a scene may begin in trouble.
        if simulation.control.as_ref().is_some_and(|control| control.has_news) {
            simulation.announce(|_, _| true)?;
        }
        Ok(simulation)
    }

    /// Moves time on. Only whole steps are taken and the remainder is carried, so how the time is
    /// divided up changes nothing.
    ///
    /// On a GPU this queues the work. It waits only if that would put it more than about four frames of 1/60 s ahead of the GPU,
    /// since the length of the next steps follows from what the GPU has measured.
    pub fn advance(&mut self, seconds: f64) -> Result<()> {
        self.queue_until(self.time + seconds)?;
        self.submit()
    }

    /// Takes a number of whole steps. On a GPU this queues the work, as [`Simulation::advance`] does.
    pub fn step(&mut self, steps: u64) -> Result<()> {
        self.queue_to(f64::INFINITY, self.steps.saturating_add(steps), &mut |_| Ok(()))?;
        self.submit()
    }

    fn submit(&mut self) -> Result<()> {
        self.ask_after_watched()?;
        self.stepper.work(Pace::Submit)
    }

    /// Waits until all that has been asked for is done, and its events have arrived.
    pub fn wait(&mut self) -> Result<()> {
        self.flush()?;
        self.stepper.finish()
    }

    /// Waits for the steps asked for so far, and copies the state at exactly [`Simulation::time`].
    /// Between two steps, that takes a part-step on the copy, which leaves the run as it was.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (mut state, mut model) = (self.state()?, self.model.clone());
        let remainder = self.time - model.time_at(self.steps);
        if remainder > WHOLE_STEP * self.time_step() {
            let mut copy = Reference::new(model.clone(), &state);
            copy.step_by(remainder)?;
            state = State { step: state.step, ..copy.current() };
            // Its walls have moved on too.
            Arc::make_mut(&mut model).epoch = (state.step, self.time);
        }
        Ok(Snapshot::new(model, state, self.time))
    }

    /// Waits for the steps asked for so far, and writes a checkpoint for [`Scene::from_path`]. On the
    /// same version, backend and device, a run goes on from it with the same bits as one that was never
    /// stopped. The file takes its name only once it is whole.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let file = StagedFile::create(path.as_ref())?;
        let state = self.state()?;
        let (balls, contents) = (
            state.balls.len(),
            checkpoint::Checkpoint::of(&self.model, state, self.time, self.control.clone(), self.notes.clone())
                .to_bytes(),
        );
        envelope::write(file, &to_toml(&self.scene.setting)?, (balls, self.model.time_at(self.steps)), &contents)
    }

    /// Waits for the steps asked for so far.
    pub(crate) fn state(&mut self) -> Result<State> {
        self.flush()?;
        let state = self.stepper.state()?;
        self.collect_surveys();
        self.collect_samples();
        Ok(state)
    }

    /// The simulated seconds asked for so far.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// How many of the steps asked for were not known to be done at the last call that queued or
    /// drew. If this keeps growing, the GPU is slower than real time: advance by less.
    pub fn pending_steps(&self) -> u64 {
        self.stepper.pending()
    }

    /// The length of the next step, in seconds. It changes as the run needs, unless the scene sets a stiffness or a step.
    pub fn time_step(&self) -> f64 {
        self.model.law.time_step
    }

    /// The stiffness between two of the lightest balls, in N/m. Under the `research` preset, or if the scene sets a stiffness or a step,
    /// it is that of every contact. Under Hertz's law it is that of the stiffest contact that the step is made for.
    pub fn stiffness(&self) -> f64 {
        self.model.law.stiffness
    }

    /// What takes the steps. It is never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.stepper.backend()
    }

    /// The GPU that takes the steps, if one does.
    pub fn adapter(&self) -> Option<&wgpu::AdapterInfo> {
        self.adapter.as_ref()
    }

    /// What is odd about the scene without being wrong, such as balls that start overlapping. A run may add to these, if it
    /// cannot hold its overlap or its step becomes very short.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The scene as it is now, with its changes and with no balls.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// How many balls there were after the last step that is known to be done.
    pub fn ball_count(&self) -> usize {
        self.stepper.population() as usize
    }

    /// The whole steps asked for since the scene's start.
    pub fn steps(&self) -> u64 {
        self.steps
    }
}
