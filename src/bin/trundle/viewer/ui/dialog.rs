//! Asks for a file to open or to save: a path to type, or to pick in the system's own file dialog.

use std::path::{Path, PathBuf};

use egui::{Key, TextEdit, Ui, text::CCursor, text_selection::CCursorRange};
use trundle::internal::{IS_BROWSER, extension};

use super::modal;
use crate::painter::theme;
use crate::viewer::host;
use crate::viewer::state::{Command, ViewerState};

/// What can be saved, by its extension.
const KINDS: [(&str, &str, &str); 5] = [
    ("toml", "Scene", "A file that you can edit, share and open again."),
    ("trundle", "Checkpoint", "The whole state, to go on from exactly."),
    ("csv", "Plots", "What has been plotted since the start, as a table."),
    ("gif", "GIF film", "What you see from now until you press Stop, at the chosen speed. Pauses are left out."),
    ("mp4", "MP4 film", "The same, smaller and in true colours. It needs ffmpeg."),
];

pub struct Dialog {
    /// The extension for a name that has none, or `None` in a dialog that opens a file.
    saves: Option<&'static str>,
    path: String,
    /// Whether to put the cursor in the path, with all of it selected or at its end.
    wants_cursor: Option<bool>,
    /// The user has been told that this file exists.
    warned_of: Option<PathBuf>,
    /// The system's dialog gave no file. It does not say whether it was cancelled or could not open.
    browsed_in_vain: bool,
    /// Whether a scene is to begin at this moment, and not as it was built.
    is_of_now: bool,
    /// What was waiting for the work to be saved.
    next: Option<Command>,
}

impl Dialog {
    /// A page has no paths to type, and goes straight to the browser's own dialog.
    pub fn open(state: &ViewerState) -> Option<Self> {
        if IS_BROWSER { host::browse(Path::new(""), false).and(None) } else { Some(Self::new(state)) }
    }

    fn new(state: &ViewerState) -> Self {
        let source = &state.run.source;
        let path = if source.built_in().is_some() { String::new() } else { source.name.to_string_lossy().into() };
        Self {
            saves: None,
            path,
            wants_cursor: Some(true),
            warned_of: None,
            browsed_in_vain: false,
            is_of_now: false,
            next: None,
        }
    }

    pub fn save(state: &ViewerState, extension: &'static str) -> Self {
        Self::to_save(state, extension, state.workshop.is_none() || state.run.is_arranged)
    }

    fn to_save(state: &ViewerState, extension: &'static str, is_of_now: bool) -> Self {
        let source = &state.run.source;
        let is_own_file = !is_of_now && extension == "toml" && self::extension(&source.name) == "toml";
        let path = if is_own_file {
            source.name.strip_prefix(".").unwrap_or(&source.name).into()
        } else {
            state.unused_name(extension)
        };
        // A file that the workshop has written has no comments to lose, and is replaced with no question.
        let warned_of = state.last_built.clone().filter(|it| *it == path && state.run.stamp == state.run.stamp_now());
        Self { saves: Some(extension), path: path.to_string_lossy().into(), is_of_now, warned_of, ..Self::new(state) }
    }

    /// Saves what a command would drop, and then obeys it. What was built comes first.
    pub fn before(command: Command, state: &ViewerState) -> Self {
        Self { next: Some(command), ..Self::to_save(state, "toml", state.unsaved_draft().is_none()) }
    }

    /// The path as typed, less the quotes that a copied path may have, and with `~` spelt out.
    fn chosen(&self) -> PathBuf {
        let text = self.path.trim().trim_matches(['"', '\'']);
        let path =
            text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(text.into());
        match self.saves {
            Some(extension) if path.extension().is_none() && !path.is_dir() => path.with_extension(extension),
            _ => path,
        }
    }

    fn kinds(&mut self, ui: &mut Ui, state: &ViewerState) {
        let current = extension(&self.chosen());
        ui.horizontal_wrapped(|ui| {
            for (extension, name, _) in KINDS.into_iter().filter(|kind| !IS_BROWSER || kind.0 != "mp4") {
                if ui.add(egui::Button::new(name).selected(current == extension)).clicked() {
                    self.path = Path::new(&self.path).with_extension(extension).to_string_lossy().into();
                    (self.saves, self.wants_cursor) = (Some(extension), Some(false));
                }
            }
        });
        ui.weak(
            KINDS
                .iter()
                .find(|kind| kind.0 == current)
                .map_or("End the name in .toml, .trundle, .csv, .gif or .mp4.", |kind| kind.2),
        );
        ui.add_enabled_ui(current == "toml" && state.workshop.is_some(), |ui| {
            ui.horizontal_wrapped(|ui| {
                ui.radio_value(&mut self.is_of_now, false, "As it was built");
                ui.radio_value(&mut self.is_of_now, true, "With the balls as they are now");
            })
        });
    }

    /// Returns whether Enter was pressed in it.
    fn path_field(&mut self, ui: &mut Ui) -> bool {
        // A question that has just closed still holds the keyboard for a frame.
        let (id, is_on_top) = (egui::Id::unique("path"), ui.memory(|memory| memory.allows_interaction(ui.layer_id())));
        self.wants_cursor.iter().for_each(|_| ui.ctx().request_repaint());
        if let Some(selects) = self.wants_cursor.take_if(|_| !ui.is_sizing_pass() && is_on_top) {
            let (mut state, end) =
                (TextEdit::load_state(ui.ctx(), id).unwrap_or_default(), CCursor::new(self.path.chars().count()));
            state.cursor.set_char_range(Some(CCursorRange::two(if selects { CCursor::new(0) } else { end }, end)));
            state.store(ui.ctx(), id);
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let field =
            ui.add(TextEdit::singleline(&mut self.path).id(id).hint_text("A path").desired_width(f32::INFINITY));
        field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }

    /// Returns whether a file was picked. The system's dialog has then asked about replacing it.
    fn browse(&mut self) -> bool {
        self.warned_of = host::browse(&self.chosen(), self.saves.is_some());
        self.browsed_in_vain = self.warned_of.is_none();
        self.warned_of.as_ref().map(|path| self.path = path.to_string_lossy().into()).is_some()
    }

    /// Returns itself unless it is done.
    pub fn show(mut self, ui: &mut Ui, state: &mut ViewerState) -> Option<Self> {
        let (mut is_confirmed, mut is_cancelled) = (false, false);
        let modal = modal(ui, "dialog", 460.0, |ui| {
            ui.heading(if self.saves.is_some() { "Save" } else { "Open a scene or a checkpoint" });
            if self.saves.is_some() {
                self.kinds(ui, state);
            }
            is_confirmed = self.path_field(ui);
            let replaces = !IS_BROWSER && self.warned_of == Some(self.chosen());
            ui.horizontal_wrapped(|ui| {
                is_confirmed |=
                    ui.button(if replaces { "Replace" } else { self.saves.map_or("Open", |_| "Save") }).clicked();
                is_confirmed |= !IS_BROWSER && ui.button("Browse…").clicked() && self.browse();
                is_cancelled = ui.button("Cancel").clicked();
                match self.saves {
                    Some(_)
                        if replaces && extension(&self.chosen()) == "toml" && self.warned_of != state.last_built =>
                    {
                        ui.colored_label(theme::ORANGE, "Enter replaces that file, and its comments.")
                    }
                    Some(_) if replaces => ui.colored_label(theme::ORANGE, "That file exists. Enter replaces it."),
                    _ if IS_BROWSER => ui.weak("It goes to your downloads."),
                    _ if self.browsed_in_vain => ui.weak("If no file dialog opened, type the path."),
                    Some(_) => ui.weak(
                        std::env::current_dir().map_or(String::new(), |folder| format!("From {}", folder.display())),
                    ),
                    None => ui.weak("You can also drop a file on the window."),
                }
            });
        });
        let path = self.chosen();
        if is_cancelled || modal.should_close() {
            return None;
        }
        if !is_confirmed {
            return Some(self);
        }
        if path.is_dir() || path.file_name().is_none() {
            return Some(Self { wants_cursor: Some(false), ..self });
        }
        if self.saves.is_some() && path.exists() && self.warned_of.as_ref() != Some(&path) {
            return Some(Self { warned_of: Some(path), wants_cursor: Some(false), ..self });
        }
        state.notice = None;
        state.obey(match self.saves {
            Some(_) if !self.is_of_now && extension(&path) == "toml" => Command::SaveBuilt(path),
            Some(_) => Command::Save(path),
            None => Command::Open(path),
        });
        let has_failed = state.notice.as_ref().is_some_and(|notice| notice.is_error);
        self.next.filter(|_| !has_failed).into_iter().for_each(|command| state.obey(command));
        ui.ctx().request_repaint();
        None
    }
}
