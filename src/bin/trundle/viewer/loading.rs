//! Where a scene comes from, and starting it without holding up the window.

use std::sync::{Arc, mpsc};
use std::{path::PathBuf, time::Duration, time::SystemTime};

use trundle::internal::{AdapterChoice, BuiltIn, Gpu, Node, OpenBackend, built_in, device};
use trundle::{Backend, Result, Scene, Simulation};
use web_time::Instant;

use super::{drawn_walls::DRAWN, probe, workshop::draft::Draft};
use crate::bad_input;

/// A built-in scene with fewer balls than this is lively on any machine.
const MANY_BALLS: usize = 20_000;

#[derive(Clone)]
pub struct Source {
    /// A built-in scene's name, or a file's path.
    pub name: PathBuf,
    pub balls: Option<usize>,
    pub overrides: Vec<String>,
    /// What a link puts in place of a built-in scene's own world, materials and walls.
    pub setting: Option<Arc<Node>>,
    /// What the workshop has made of it, which is then loaded in its place.
    pub draft: Option<Arc<Draft>>,
}

/// Changes when a file does.
pub type Stamp = (Option<SystemTime>, u64);

/// The stamp of a scene's own file, made to change also with the files that it imports.
pub fn with_imports(stamp: Stamp, scene: &Scene) -> Stamp {
    let files = scene.sources().iter().filter_map(|path| path.metadata().ok());
    files.fold(stamp, |(time, length), file| (time.max(file.modified().ok()), length + file.len()))
}

impl Source {
    pub fn named(name: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), balls: None, overrides: Vec::new(), setting: None, draft: None }
    }

    pub fn untitled(draft: Draft) -> Self {
        Self { draft: Some(Arc::new(draft)), ..Self::named("") }
    }

    pub fn is_untitled(&self) -> bool {
        self.name.as_os_str().is_empty()
    }

    /// The same, held to the number of balls that this machine was given when it was `loaded`.
    pub fn sized_as(&self, loaded: &Scene) -> Self {
        Self { balls: self.balls.or(self.is_large().then(|| loaded.ball_count())), ..self.clone() }
    }

    /// The scene as it was written when it was `loaded`.
    pub fn written(&self, loaded: &Scene) -> Result<Draft> {
        self.draft_of(match self.built_in() {
            Some(built_in) => built_in.document(self.sized_as(loaded).balls)?,
            None => Node::parse(loaded.text(), &self.name.display().to_string())?,
        })
    }

    fn draft_of(&self, mut document: Node) -> Result<Draft> {
        self.overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        let draft = Draft::of(document, self.name.parent().unwrap_or(&self.name));
        Ok(self.setting.iter().fold(draft, |draft, setting| draft.in_setting(setting)))
    }

    pub fn built_in(&self) -> Option<&'static BuiltIn> {
        built_in::ALL.iter().find(|scene| self.name.as_os_str() == scene.name)
    }

    /// Whether it is one that the viewer may size for the machine.
    fn is_large(&self) -> bool {
        self.balls.is_none() && self.setting.is_none() && self.built_in().is_some_and(|scene| scene.balls > MANY_BALLS)
    }

    pub fn short_name(&self) -> String {
        self.name.file_name().map_or("untitled".into(), |name| name.to_string_lossy().into())
    }

    /// `None` for a built-in scene, and for a file that is missing, as one is while some editors save it.
    pub fn stamp(&self) -> Option<Stamp> {
        let metadata = self.name.metadata().ok().filter(|_| self.built_in().is_none())?;
        Some((metadata.modified().ok(), metadata.len()))
    }

    fn load(&self, balls: Option<usize>) -> Result<Scene> {
        match (&self.draft, self.built_in().filter(|_| self.setting.is_some())) {
            (Some(draft), _) => draft.scene(),
            (_, Some(built_in)) => self.draft_of(built_in.document(self.balls)?)?.scene(),
            _ => Scene::find(&self.name, balls.or(self.balls), &self.overrides),
        }
    }
}

/// What a scene is to run on.
#[derive(Clone)]
pub struct Machine {
    pub gpu: Gpu,
    pub backend: Backend,
    pub adapter: AdapterChoice,
}

impl Machine {
    pub fn opened(&self, balls: usize) -> OpenBackend {
        OpenBackend::choose_beside(&self.gpu, self.backend, &self.adapter, balls)
    }

    fn start(&self, scene: &Scene) -> Result<Simulation> {
        self.opened(scene.expected_balls()).start(scene)
    }
}

pub struct Loaded {
    pub source: Source,
    /// The file's stamp from before it was read.
    pub stamp: Option<Stamp>,
    pub scene: Arc<Scene>,
    pub simulation: Simulation,
    /// Whether it is the last scene over again, whose view and selection still make sense.
    pub is_again: bool,
    pub note: Option<String>,
}

pub enum LoadRequest {
    Open {
        may_shrink: bool,
    },
    Reload,
    /// The workshop's next draft.
    Rebuild,
    /// The first draft of a new workshop.
    Adopt {
        is_saved: bool,
    },
    /// The same scene at another size, with the physics of this setting.
    Resize(Box<Scene>),
    /// A scene's first balls in another setting. If they find no room there, the drawn walls are taken away.
    Restart {
        stamp: Option<Stamp>,
        scene: Arc<Scene>,
        setting: Box<Scene>,
    },
}

impl LoadRequest {
    pub fn fill(self, source: Source, machine: &Machine) -> Result<Loaded> {
        let (is_again, mut stamp, mut note) =
            (matches!(self, Self::Reload | Self::Rebuild | Self::Restart { .. }), source.stamp(), None);
        let scene = match &self {
            Self::Restart { scene, .. } => scene.clone(),
            Self::Open { may_shrink: true } if source.is_large() => {
                probe::lively(&|balls| source.load(balls), |it| machine.start(it))?.into()
            }
            _ => source.load(None)?.into(),
        };
        stamp = stamp.map(|stamp| with_imports(stamp, &scene));
        let simulation = match self {
            Self::Open { .. } | Self::Reload | Self::Rebuild | Self::Adopt { .. } => machine.start(&scene)?,
            Self::Resize(setting) => machine.start(&scene.with_physics_of(&setting)?)?,
            Self::Restart { stamp: first_stamp, mut setting, .. } => {
                stamp = first_stamp;
                machine.start(&scene.in_setting(&setting)).or_else(|error| {
                    note = Some(format!("Your walls were taken away, since with them: {error}"));
                    setting.remove_walls_named(|name| name.starts_with(DRAWN))?;
                    machine.start(&scene.in_setting(&setting))
                })?
            }
        };
        Ok(Loaded { source, stamp, scene, simulation, is_again, note })
    }
}

pub struct Loading {
    pub source: Source,
    pub is_rebuild: bool,
    /// For a new workshop, whether its first draft counts as saved.
    pub adopts: Option<bool>,
    pub since: Instant,
    outcome: mpsc::Receiver<Result<Loaded>>,
}

impl Loading {
    pub fn begin(source: Source, request: LoadRequest, machine: Machine) -> Self {
        let (wanted, (sender, outcome)) = (source.clone(), mpsc::channel());
        let adopts = if let LoadRequest::Adopt { is_saved } = request { Some(is_saved) } else { None };
        let is_rebuild = matches!(request, LoadRequest::Rebuild);
        let shares_context = !device::serves_threads(&machine.gpu.device.adapter_info());
        let fill = move || _ = sender.send(request.fill(wanted, &machine));
        if shares_context {
            fill();
        } else {
            _ = std::thread::Builder::new().spawn(fill);
        }
        Self { source, is_rebuild, adopts, since: Instant::now(), outcome }
    }

    pub fn outcome(&self) -> Option<Result<Loaded>> {
        // Most edits take no longer than this, and so are in the very next picture.
        const PATIENCE: Duration = Duration::from_millis(40);
        // A page's loads are over at once, and its standard library has no clock to wait by.
        match self
            .outcome
            .try_recv()
            .or_else(|_| self.outcome.recv_timeout(PATIENCE.saturating_sub(self.since.elapsed())))
        {
            Ok(outcome) => Some(outcome),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                Some(Err(bad_input("the thread that loads the scene has failed")))
            }
        }
    }
}
