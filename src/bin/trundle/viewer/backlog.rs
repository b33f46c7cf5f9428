//! Hands input to egui no faster than it can follow.

use std::collections::VecDeque;

use egui::{Event, Key};

#[derive(Default)]
pub struct Backlog {
    /// What has happened, and is still to be given to a frame.
    events: VecDeque<Event>,
    /// The last key or click may have opened a dialog or a list, which takes a frame to lay itself out.
    is_resting: bool,
}

impl Backlog {
    /// When frames are slow, a whole drag or a whole dialog's typing can arrive between two. egui would
    /// see only how that ended, so each frame gets no more than one press or release.
    pub fn next_frame(&mut self, new: Vec<Event>, context: &egui::Context) -> Vec<Event> {
        self.events.extend(new);
        let mut taken = Vec::new();
        if std::mem::take(&mut self.is_resting) {
            return taken;
        }
        // The last move of a slider's drag must be seen before its release, and the last letter before the press that leaves its field.
        let is_busy = context.egui_is_using_pointer() || context.text_edit_focused();
        let must_wait = |event: &Event| match event {
            Event::PointerButton { .. } => is_busy,
            // It may open a dialog, which would take the letters before it too.
            Event::Key { pressed: true, modifiers, .. } => modifiers.command,
            _ => false,
        };
        while let Some(event) = self.events.pop_front_if(|event| taken.is_empty() || !must_wait(event)) {
            self.is_resting = match event {
                Event::Copy | Event::Cut | Event::Paste(_) => true,
                Event::Key { key, pressed: true, modifiers, .. } => {
                    matches!(key, Key::Enter | Key::Escape) || modifiers.command
                }
                Event::PointerButton { pressed, .. } => !pressed,
                _ => false,
            };
            // A shortcut may raise a question, which the next key is to answer.
            let is_shortcut = matches!(event, Event::Key { pressed: true, .. }) && !context.text_edit_focused();
            let ends_frame = self.is_resting || is_shortcut || matches!(event, Event::PointerButton { .. });
            taken.push(event);
            if ends_frame {
                break;
            }
        }
        taken
    }

    pub fn is_empty(&self) -> bool {
        !self.is_resting && self.events.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use egui::{Event, Key, Modifiers};

    #[test]
    fn letters_that_come_before_a_shortcut_get_an_earlier_frame() {
        let (mut backlog, context) = (super::Backlog::default(), egui::Context::default());
        let save =
            Event::Key { key: Key::S, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::COMMAND };
        let letters = Event::Text("572".into());
        assert_eq!(backlog.next_frame(vec![letters.clone(), save.clone()], &context), [letters]);
        assert_eq!(backlog.next_frame(Vec::new(), &context), [save]);
    }
}
