//! Asks before work is dropped, and whether to take up what a crash has left.

use egui::{Key, Modifiers, Ui};

use super::{Dialog, Panels, keyed, modal};
use crate::viewer::state::{Command, Question, ViewerState};

/// A button that its key presses too.
pub fn answer(ui: &mut Ui, text: &str, key: Key) -> bool {
    let name = if key == Key::Escape { "Esc" } else { key.name() };
    keyed(ui, text, name, false).clicked() | ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

fn wording(question: &Question, state: &ViewerState) -> (&'static str, String) {
    let name = state.run.source.short_name();
    match question {
        Question::Recover(_) => {
            ("Recover your work?", "Trundle was last closed with work that had not been saved.".into())
        }
        Question::Discard(command) if state.leaves_scene(command) => {
            let what =
                if state.unsaved_draft().is_some() { "what you have built" } else { "what you have done by hand" };
            let when = match command {
                Command::Quit => "Quitting".into(),
                Command::Reload => format!("Reading {name} again"),
                _ => format!("Leaving {name}"),
            };
            ("Save your work?", format!("{when} drops {what}, which is not saved."))
        }
        Question::Discard(_) => {
            let text =
                "This starts the scene again, without what you have done to this run by hand. Start here keeps it.";
            ("Keep the balls as they are?", text.into())
        }
    }
}

impl Panels {
    pub(super) fn question(&mut self, ui: &mut Ui, state: &mut ViewerState) {
        let Some(question) = state.question.take() else { return };
        let (title, text) = wording(&question, state);
        let yes = match &question {
            Question::Recover(_) => "Recover",
            Question::Discard(command) if state.leaves_scene(command) => "Save…",
            Question::Discard(_) => "Start here",
        };
        let no = if matches!(question, Question::Recover(_)) { "Later" } else { "Cancel" };
        let contents = |ui: &mut Ui| {
            ui.heading(title);
            ui.label(text);
            let buttons = [(yes, Key::Enter), ("Discard", Key::D), (no, Key::Escape)];
            ui.horizontal(|ui| buttons.map(|(text, key)| answer(ui, text, key))).inner
        };
        let answers = modal(ui, "question", 380.0, contents).inner;
        match (question, answers.iter().position(|&is_given| is_given)) {
            (question, None) => return state.question = Some(question),
            (Question::Recover(copy), Some(0)) => {
                let outcome = state.recover(copy);
                state.report(outcome)
            }
            (Question::Recover(copy), Some(1)) => copy.discard(),
            (Question::Discard(command), Some(0)) if state.leaves_scene(&command) => {
                self.dialog = Some(Dialog::before(command, state));
            }
            (Question::Discard(command), Some(0)) => {
                state.insist(Command::StartHere { builds: matches!(command, Command::Build) })
            }
            (Question::Discard(command), Some(1)) => state.insist(command),
            _ => {}
        }
        ui.ctx().request_repaint();
    }
}
