//! Scenes in addresses. `web/page/links.js` packs and unpacks them.

use std::path::Path;

use trundle::internal::{Node, POPULATION, built_in, count, limits};
use trundle::{Backend, Result, Scene};

use super::page;
use crate::bad_input;
use crate::viewer::{DEFAULT_SCENE, Source, state::ViewerState, workshop::draft::Draft};

/// All of it is a stranger's text, so it may name no file.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Link {
    scene: Option<String>,
    balls: Option<String>,
    backend: Option<String>,
    toml: Option<String>,
    /// What takes the place of the built-in scene's own world, materials and walls.
    setting: Option<String>,
    /// Why that could not be unpacked.
    fault: Option<String>,
    /// Whether this tab has been reloaded, and so has its unsaved work back with no question.
    pub is_reloaded: bool,
}

impl Link {
    pub fn wishes(&self) -> Result<(Source, Backend)> {
        self.fault.as_ref().map_or(Ok(()), |fault| Err(bad_input(fault)))?;
        let name = self.backend.as_deref().unwrap_or("auto");
        let backend = Backend::ALL.iter().find(|backend| backend.name() == name);
        Ok((
            self.source()?,
            *backend.ok_or_else(|| bad_input(format!("backend={name}: expected auto, gpu, cpu or reference")))?,
        ))
    }

    fn source(&self) -> Result<Source> {
        if let Some(text) = &self.toml {
            return Ok(Source::untitled(Draft::of(checked(text)?, Path::new(""))));
        }
        let read =
            |text: &String| count(text, limits::BALLS).map_err(|cause| bad_input(format!("balls={text}: {cause}")));
        let scene = built_in::find(self.scene.as_deref().unwrap_or(DEFAULT_SCENE))?;
        let balls = self.balls.as_ref().map(read).transpose()?.map(|balls| balls as usize);
        let setting = self.setting.as_deref().map(checked).transpose()?;
        if let Some(entry) = POPULATION.iter().find_map(|key| setting.as_ref()?.get(key)) {
            return Err(entry.place.error("a setting holds no balls or joints; a whole scene goes after #toml="));
        }
        Ok(Source { balls, setting: setting.map(Into::into), ..Source::named(scene.name) })
    }
}

fn checked(text: &str) -> Result<Node> {
    let document = Node::parse(text, "the link's scene")?;
    if let Some(import) = document.get("import") {
        return Err(import.place.error("a scene in a link cannot import a file"));
    }
    // A draft is made only of what has been read whole, and so the errors have their lines.
    Scene::of_document(document.clone()).map(|_| document)
}

/// A built-in scene goes by its name for as long as its balls are its own, and so a lesson keeps its card.
pub fn share(state: &mut ViewerState) -> Result<()> {
    let run = &state.run;
    let has_own_balls = !state.is_rebuilt() && !run.is_arranged && !run.has_misfits();
    let Some(scene) = run.source.built_in().filter(|_| has_own_balls) else {
        return state.scene_to_share().map(|text| page::shareLink("", &text));
    };
    let (size, setting) = (run.source.sized_as(&run.scene).balls, run.simulation.scene().setting().to_tidy());
    let is_as_written = Scene::built_in(scene.name, size)?.setting().to_tidy() == setting;
    // With no count, each machine takes as many balls as it can keep lively. A setting fits one count only.
    let (balls, setting) = if is_as_written { (run.source.balls, "") } else { (size, &*setting) };
    let balls = balls.map(|balls| format!("&balls={balls}"));
    page::shareLink(&format!("scene={}{}", scene.name, balls.unwrap_or_default()), setting);
    Ok(())
}
