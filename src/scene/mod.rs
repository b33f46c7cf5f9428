//! What users describe: a world, its materials, balls and walls.

#[doc(hidden)]
pub mod built_in;
pub(crate) mod definitions;
#[doc(hidden)]
mod document;
mod edit;
mod edit_balls;
mod edit_machine;
mod field;
pub mod limits;
mod machine;
pub(crate) mod machine_definitions;
mod read;
mod solver;
mod surfaces;
#[doc(hidden)]
mod tidy;
#[doc(hidden)]
mod types;
mod write;
pub(crate) mod zone_definitions;

use std::path::{Path, PathBuf};
use std::{collections::HashMap, sync::Arc};

pub use document::{Node, Place, Value, to_toml};
pub(crate) use edit::WallEntry;
pub(crate) use edit_balls::NEW_BALL;
pub(crate) use field::unknown;
use glam::DVec2;
pub use machine::*;
pub use read::POPULATION;
pub(crate) use solver::{Preset, Solver};
pub use types::*;

use crate::Result;
use crate::formats::envelope::{self, Envelope};
use crate::formats::input;

/// A checked description of a world and what is in it. `docs/scenes.md` gives the format.
///
/// ```
/// let scene = trundle::Scene::from_toml(
///     "world = { min = [0, 0], max = [4, 3] }
///      fill = [{ count = 100, radius = 0.05 }]",
/// )?;
/// assert_eq!(scene.ball_count(), 100);
/// # Ok::<(), trundle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) world: World,
    /// What the viewer shows first.
    pub(crate) view: Region,
    pub(crate) solver: Solver,
    pub(crate) materials: types::Materials,
    pub(crate) pairs: Vec<Pair>,
    pub(crate) floor: Option<Floor>,
    pub(crate) walls: Vec<Wall>,
    /// The index of each wall that has a name.
    pub(crate) wall_indices: HashMap<Arc<str>, usize>,
    pub(crate) emitters: Vec<Emitter>,
    pub(crate) fields: Vec<ForceField>,
    pub(crate) sinks: Vec<Region>,
    pub(crate) sensors: Vec<Sensor>,
    /// The document, less the entries that make balls.
    pub(crate) setting: Node,
    /// This is shared, so that a copy of the scene does not copy a large import.
    pub(crate) start: Arc<Start>,
}

/// The balls that a scene starts with, and where they come from.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub balls: Vec<Ball>,
    pub bodies: Vec<Body>,
    pub imported: Vec<Imported>,
    pub fills: Vec<Fill>,
    pub joints: Vec<Joint>,
    pub contacts: ListedContacts,
    /// A checkpoint to go on from, in place of all those.
    pub resumes: Option<Arc<Envelope>>,
    /// What the scene's own file said, since that may change or go while the scene is in use.
    pub text: Option<Arc<str>>,
    /// The scene's own file and those that it imports. No output may replace one.
    pub sources: Vec<PathBuf>,
    /// What is odd about the imported files.
    pub notes: Vec<String>,
}

impl Scene {
    /// Reads a scene from TOML text. Its imports are looked for in the current folder.
    pub fn from_toml(text: &str) -> Result<Self> {
        read::scene(&Node::parse(text, "scene")?, Path::new(""))
    }

    /// Reads a scene from a TOML file, or from a checkpoint: its simulation then goes on from there.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_path_with(path.as_ref(), &[])
    }

    /// One of the scenes that `trundle scenes` lists, resized to exactly `balls` if that is given.
    pub fn built_in(name: &str, balls: Option<usize>) -> Result<Self> {
        Self::built_in_with(name, balls, &[])
    }

    /// How many balls the scene starts with, the parts of its bodies among them.
    pub fn ball_count(&self) -> usize {
        let resumed = self.start.resumes.as_ref().map_or(0, |checkpoint| checkpoint.balls);
        resumed
            + self.listed().map(Listed::ball_count).chain(self.start.fills.iter().map(Fill::ball_count)).sum::<usize>()
    }

    /// The world's lower left corner and its upper right one.
    pub fn bounds(&self) -> [DVec2; 2] {
        [self.world.region.min, self.world.region.max]
    }

    /// The corners of the part that is best shown first: the `[view]`, or else the world.
    pub fn view(&self) -> [DVec2; 2] {
        [self.view.min, self.view.max]
    }

    /// The acceleration in the plane. On a floor, that includes what its tilt adds.
    pub fn gravity(&self) -> DVec2 {
        self.world.gravity
    }

    /// How many of the scene's units of length make a metre.
    pub fn units_per_meter(&self) -> f64 {
        self.world.units_per_meter
    }

    /// The balls and bodies that are not from fills, in the order of their ids.
    pub(crate) fn listed(&self) -> impl Iterator<Item = Listed<&Ball, &Body>> {
        let imported = self.start.imported.iter().map(|it| match it {
            Listed::Ball(ball) => Listed::Ball(ball),
            Listed::Body(body) => Listed::Body(body),
        });
        self.start.balls.iter().map(Listed::Ball).chain(self.start.bodies.iter().map(Listed::Body)).chain(imported)
    }

    /// How many balls to be ready for: those at the start, and a guess at those that emitters will add.
    pub fn expected_balls(&self) -> usize {
        /// How long the balls of an emitter that never stops are taken to stay.
        const SECONDS: f64 = 10.0;
        let of_emitter = |it: &Emitter| {
            let room = self.world.region.size().element_product() / (4.0 * it.radii[0] * it.radii[1]);
            (it.rate * (it.span[1] - it.span[0]).min(SECONDS)).min(room).min(limits::BALLS as f64) as usize
        };
        let guess = self.ball_count() + self.emitters.iter().map(of_emitter).sum::<usize>();
        self.solver.expected_balls.map_or(guess, |expected| expected.max(self.ball_count()))
    }

    #[doc(hidden)]
    pub fn from_path_with(path: &Path, overrides: &[String]) -> Result<Self> {
        let source = path.display().to_string();
        let file = input::Input::open(path)?;
        if !envelope::is_one(file.beginning()) {
            let text: Arc<str> = input::text(&file.whole(limits::FILE_SIZE)?, &source)?.into();
            let document = Node::parse(&text, &source)?;
            let mut scene = Self::overridden(document, overrides, path.parent().unwrap_or(Path::new("")))?;
            let start = Arc::make_mut(&mut scene.start);
            start.sources.push(path.into());
            start.text = Some(text);
            return Ok(scene);
        }
        let checkpoint = Envelope::open(file.whole(envelope::LARGEST)?, &source)?;
        let setting = Node::parse(&checkpoint.setting, &source)?.without(&POPULATION);
        let start = Start { resumes: Some(Arc::new(checkpoint)), ..Start::default() }.into();
        let mut scene = Self { start, ..read::scene(&setting, Path::new(""))? };
        overrides.iter().try_for_each(|assignment| scene.set(assignment))?;
        scene.check_spelling(setting.get("material"), &scene.setting, overrides)?;
        Ok(scene)
    }

    #[doc(hidden)]
    pub fn built_in_with(name: &str, balls: Option<usize>, overrides: &[String]) -> Result<Self> {
        Self::overridden(built_in::find(name)?.document(balls)?, overrides, Path::new(""))
    }

    pub(crate) fn overridden(mut document: Node, overrides: &[String], folder: &Path) -> Result<Self> {
        let defined = document.get("material").cloned();
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        let scene = read::scene(&document, folder)?;
        scene.check_spelling(defined.as_ref(), &document, overrides)?;
        Ok(scene)
    }

    /// An override that only makes a material which nothing names is a slip in its spelling.
    fn check_spelling(&self, defined: Option<&Node>, document: &Node, overrides: &[String]) -> Result<()> {
        for assignment in overrides {
            let Some(name) = assignment.trim().strip_prefix("material.").and_then(|rest| rest.split(['.', '=']).next())
            else {
                continue;
            };
            let is_new = defined.is_none_or(|table| table.get(name).is_none());
            let is_imported = self.listed().any(|it| self.materials[it.material_and_place().0].name == name);
            if is_new && name != "default" && !is_imported && !document.mentions(name.trim()) {
                let nearest = field::nearest(
                    name,
                    self.materials.iter().map(|it| it.name.as_str()).filter(|other| *other != name),
                );
                let cause = format!("nothing in the scene is made of `{name}`; the nearest material is `{nearest}`");
                return Err(Place::named(&format!("--set {assignment}")).error(cause));
            }
        }
        Ok(())
    }
}
