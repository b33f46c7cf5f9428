//! Scenes in addresses. `web/page/links.js` packs and unpacks them.

use std::path::Path;

use trundle::internal::{Node, built_in, count, limits};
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
            let document = Node::parse(text, "the link's scene")?;
            if let Some(import) = document.get("import") {
                return Err(import.place.error("a scene in a link cannot import a file"));
            }
            // A draft is made only of what has been read whole, and so the errors have their lines.
            Scene::of_document(document.clone())?;
            return Ok(Source::untitled(Draft::of(document, Path::new(""))));
        }
        let read =
            |text: &String| count(text, limits::BALLS).map_err(|cause| bad_input(format!("balls={text}: {cause}")));
        let name = built_in::find(self.scene.as_deref().unwrap_or(DEFAULT_SCENE))?.name;
        Ok(Source {
            balls: self.balls.as_ref().map(read).transpose()?.map(|balls| balls as usize),
            ..Source::named(name)
        })
    }
}

pub fn share(state: &mut ViewerState) -> Result<()> {
    let (source, scene) = (&state.run.source, &state.run.scene);
    let is_as_written = !state.is_rebuilt()
        && state.unsaved_draft().is_none()
        && source.overrides.is_empty()
        && !state.run.is_arranged
        && scene.setting().to_tidy() == state.run.simulation.scene().setting().to_tidy();
    match source.built_in().filter(|_| is_as_written) {
        // With no count, each machine takes as many balls as it can keep lively.
        Some(built_in) => {
            let balls = source.balls.map(|balls| format!("&balls={balls}"));
            page::shareLink(&format!("scene={}{}", built_in.name, balls.unwrap_or_default()), "");
        }
        None => page::shareLink("", &state.scene_to_share()?),
    }
    Ok(())
}
