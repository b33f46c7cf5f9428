//! Asks for a file to open or to save.

use std::path::{Path, PathBuf};

use egui::{Key, TextEdit, Ui, text::CCursor, text_selection::CCursorRange};

use crate::{
    export::extension,
    picture::theme,
    viewer::studio::{Command, Studio},
};

/// What can be saved, by its extension.
const KINDS: [(&str, &str, &str); 3] = [
    ("toml", "Scene", "The balls as they are now, in a file that you can edit. Its time starts again from 0."),
    ("trundle", "Checkpoint", "The whole state, to go on from exactly."),
    ("csv", "Plots", "What has been plotted since the start, as a table."),
];
const MOST_LISTED: usize = 500;

pub struct Dialog {
    /// The extension that a name with none is to get. Missing for one that opens.
    saves: Option<&'static str>,
    path: String,
    /// Whether to put the cursor in the path, with all of it selected or at its end.
    wants_cursor: Option<bool>,
    /// The user has been told that this file exists.
    warned_of: Option<PathBuf>,
    /// A folder, and the names in it that are worth showing. Those of folders end in a separator.
    listing: Option<(PathBuf, Vec<String>)>,
}

fn list(folder: &Path) -> Vec<String> {
    let name = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        let is_ours = matches!(extension(&entry.path()).as_str(), "toml" | "trundle");
        if entry.path().is_dir() {
            Some(format!("{name}{}", std::path::MAIN_SEPARATOR))
        } else {
            is_ours.then_some(name)
        }
    };
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.filter_map(name).take(MOST_LISTED));
    names.sort_by_key(|name| (name.ends_with(std::path::is_separator), name.to_lowercase()));
    names.push(format!("..{}", std::path::MAIN_SEPARATOR));
    names
}

impl Dialog {
    pub fn open(studio: &Studio) -> Self {
        let source = &studio.run.source;
        let path = if source.built_in().is_some() { String::new() } else { source.name.to_string_lossy().into() };
        Self { saves: None, path, wants_cursor: Some(true), warned_of: None, listing: None }
    }

    pub fn save(studio: &Studio, extension: &'static str) -> Self {
        Self {
            saves: Some(extension),
            path: studio.unused_name(extension).to_string_lossy().into(),
            ..Self::open(studio)
        }
    }

    /// As typed, less the quotes that a copied path may have, and with `~` spelt out.
    fn chosen(&self) -> PathBuf {
        let text = self.path.trim().trim_matches(['"', '\'']);
        let path =
            text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(text.into());
        match self.saves {
            Some(extension) if path.extension().is_none() && !path.is_dir() => path.with_extension(extension),
            _ => path,
        }
    }

    fn kinds(&mut self, ui: &mut Ui) {
        let current = extension(&self.chosen());
        ui.horizontal(|ui| {
            for (extension, name, _) in KINDS {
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
                .map_or("End the name in .toml, .trundle or .csv.", |kind| kind.2),
        );
    }

    /// Returns whether Enter was pressed in it.
    fn path_field(&mut self, ui: &mut Ui) -> bool {
        let id = egui::Id::unique("path");
        if let Some(selects) = self.wants_cursor.take_if(|_| !ui.is_sizing_pass()) {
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

    /// Returns whether a file was picked to open.
    fn folder(&mut self, ui: &mut Ui) -> bool {
        let chosen = self.chosen();
        let folder = if chosen.is_dir() { &chosen } else { chosen.parent().unwrap_or(&chosen) };
        self.listing.take_if(|(listed, _)| listed != folder);
        let (_, names) = self.listing.get_or_insert_with(|| (folder.into(), list(folder)));
        let mut picked = None;
        egui::ScrollArea::vertical().max_height(180.0).min_scrolled_height(180.0).auto_shrink(false).show(ui, |ui| {
            picked = names.iter().filter(|name| ui.selectable_label(false, *name).clicked()).last().cloned();
        });
        let Some(name) = picked else { return false };
        (self.path, self.wants_cursor) = (folder.join(name).to_string_lossy().into(), Some(false));
        self.saves.is_none() && !self.chosen().is_dir()
    }

    /// Returns itself unless it is done.
    pub fn show(mut self, ui: &mut Ui, studio: &mut Studio) -> Option<Self> {
        let (mut is_confirmed, mut is_cancelled) = (false, false);
        let modal =
            egui::Modal::new(egui::Id::unique("dialog")).frame(theme::card().inner_margin(14.0)).show(ui.ctx(), |ui| {
                ui.set_width(460.0);
                ui.heading(if self.saves.is_some() { "Save" } else { "Open a scene or a checkpoint" });
                if self.saves.is_some() {
                    self.kinds(ui);
                }
                is_confirmed = self.path_field(ui) | self.folder(ui);
                let replaces = self.warned_of == Some(self.chosen());
                ui.horizontal(|ui| {
                    is_confirmed |=
                        ui.button(if replaces { "Replace" } else { self.saves.map_or("Open", |_| "Save") }).clicked();
                    is_cancelled = ui.button("Cancel").clicked();
                    match self.saves {
                        Some(_) if replaces => {
                            ui.colored_label(theme::ORANGE, "That file exists. Press Enter again to replace it.")
                        }
                        Some(_) => ui.weak(
                            std::env::current_dir()
                                .map_or(String::new(), |folder| format!("From {}", folder.display())),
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
        studio.obey(if self.saves.is_some() { Command::Save(path) } else { Command::Open(path) });
        ui.ctx().request_repaint();
        None
    }
}
