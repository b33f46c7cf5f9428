//! The workshop's bar of tools, its panel and its keys.

mod canvas;
mod fields;

pub use canvas::draw;
use egui::{Event, Key, Modifiers, Ui};
pub use fields::Typing;
use glam::DVec2;

use super::{Panels, heading, keyed, widgets::with_command};
use crate::viewer::state::{Action, Command, ViewerState};
use crate::viewer::workshop::making::{TOOLS, Tool};
use crate::viewer::workshop::{combining::can_join, draft::Kind, keys::Keys, properties::Subject};

pub fn tools(ui: &mut Ui, state: &mut ViewerState) {
    let has_floor = state.run.scene.floor().is_some();
    for ((tool, hint), digit) in TOOLS.into_iter().zip(1..).filter(|((tool, _), _)| has_floor || *tool != Tool::Patch) {
        let (name, is_on) = (format!("{tool:?}"), state.hand.tool == tool);
        let button = if digit < 10 {
            keyed(ui, &name, &digit.to_string(), is_on)
        } else {
            ui.add(egui::Button::new(name).selected(is_on))
        };
        if button.on_hover_text(hint).clicked() {
            state.hand.tool = tool;
        }
    }
    ui.separator();
    let about =
        "To the grid, to other things' ends and middles, and to steps of 5°. Alt does the opposite while it is held.";
    state.hand.snaps ^= keyed(ui, "Snap", "G", state.hand.snaps).on_hover_text(about).clicked();
}

/// Returns whether the key means something in the workshop.
pub fn press(key: Key, modifiers: Modifiers, state: &mut ViewerState) -> bool {
    let digit = key.name().parse::<usize>().ok().and_then(|digit| digit.checked_sub(1));
    let action = match key {
        Key::A if modifiers.command => Action::SelectAll,
        Key::D if modifiers.command => Action::Duplicate,
        _ if modifiers.command || modifiers.alt => return false,
        Key::Delete | Key::Backspace => Action::Delete,
        Key::J => Action::Join,
        Key::ArrowLeft => Action::Nudge(DVec2::NEG_X),
        Key::ArrowRight => Action::Nudge(DVec2::X),
        Key::ArrowUp => Action::Nudge(DVec2::Y),
        Key::ArrowDown => Action::Nudge(DVec2::NEG_Y),
        _ => {
            match (key, digit) {
                (Key::G, _) => state.hand.snaps ^= true,
                (Key::Escape, _) if state.hand.is_dragging() => state.hand.let_go(),
                (Key::Escape, _) if state.notice.is_some() => state.notice = None,
                (Key::Escape, _) if state.hand.tool != Tool::Select => state.hand.tool = Tool::Select,
                (Key::Escape, _) => state.workshop.iter_mut().for_each(|workshop| workshop.selection.clear()),
                (_, Some(index)) if !state.hand.is_dragging() => state.hand.tool = TOOLS[index].0,
                (_, digit) => return digit.is_some(),
            }
            return true;
        }
    };
    state.obey(Command::Act(action));
    true
}

/// Things go through the system's clipboard as TOML, so they can be pasted into another window, or to and from a file.
pub fn use_clipboard(event: &Event, context: &egui::Context, state: &mut ViewerState) {
    if matches!(event, Event::Copy | Event::Cut) {
        state.copied().into_iter().for_each(|text| context.copy_text(text));
    }
    match event {
        Event::Cut => state.obey(Command::Act(Action::Delete)),
        Event::Paste(text) => state.obey(Command::Act(Action::Paste(text.clone()))),
        _ => {}
    }
}

fn buttons<const N: usize>(ui: &mut Ui, state: &mut ViewerState, all: [(&str, String, bool, Command); N]) {
    ui.horizontal(|ui| {
        for (text, key, is_enabled, command) in all {
            if ui.add_enabled_ui(is_enabled, |ui| keyed(ui, text, &key, false)).inner.clicked() {
                state.obey(command);
            }
        }
    });
}

impl Panels {
    pub(super) fn workshop(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let Some(workshop) = &state.workshop else { return };
        let (can_undo, can_redo) = (workshop.can_undo(), workshop.can_redo());
        let (has_selection, can_join) = (!workshop.selection.is_empty(), can_join(&workshop.selection));
        heading(ui, "Workshop");
        let new = |text, is_table| (text, String::new(), true, Command::New { is_table });
        buttons(ui, state, [new("New side view", false), new("New table", true)]);
        self.files(ui, state);
        let history = [
            ("Undo", with_command("Z"), can_undo, Command::Undo),
            ("Redo", with_command("Y"), can_redo, Command::Redo),
        ];
        buttons(ui, state, history);
        let edits = [
            ("Duplicate", with_command("D"), has_selection, Command::Act(Action::Duplicate)),
            ("Delete", "Del".into(), has_selection, Command::Act(Action::Delete)),
            ("Join", "J".into(), can_join, Command::Act(Action::Join)),
        ];
        buttons(ui, state, edits);
        self.properties(ui, state);
    }

    fn properties(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let Some(workshop) = &state.workshop else { return };
        let (draft, selection) = (workshop.draft().clone(), workshop.selection.clone());
        let items = Vec::from_iter(selection.iter().copied());
        let (title, subject) = match items[..] {
            [] => ("World".into(), Subject::World),
            [item] => (draft.title(item), Subject::Items(items)),
            [(first, _), .., (last, _)] if first == last => {
                (format!("{} × {}", items.len(), first.noun()), Subject::Items(items))
            }
            _ => {
                heading(ui, &format!("{} things", items.len()));
                ui.weak("Select things of one kind to edit their properties.");
                return;
            }
        };
        heading(ui, &title);
        if selection.is_empty() && draft.has_imports() {
            ui.weak("Imported balls cannot be selected. Start here, outside the workshop, lists them in the scene.");
        }
        if state.run.scene.units_per_meter() != 1.0 {
            ui.weak(format!("In this scene, m stands for 1/{} of a metre.", state.run.scene.units_per_meter()));
        }
        let mut changed = self.typing.show(ui, &subject, &draft, &state.run.scene);
        let material = match &subject {
            Subject::Items(items) if matches!(items[0].0, Kind::Ball | Kind::Body | Kind::Emitter | Kind::Fill) => {
                draft[items[0]].text("material").or(Some("default"))
            }
            Subject::Items(items) => draft[items[0]].text("material"),
            _ => draft.setting.text("floor.material").or(Some("default")),
        };
        if let Some(name) = material {
            heading(ui, &format!("Material {name:?}"));
            ui.weak("For all that is made of it.");
            changed = self.typing.show(ui, &Subject::Material(name.into()), &draft, &state.run.scene).or(changed);
        }
        match changed {
            Some(Ok(draft)) => state.commit((draft, selection)),
            Some(Err(error)) => state.report(Err(error)),
            None => {}
        }
    }
}
