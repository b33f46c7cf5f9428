//! Brings the window's input to egui, and egui's wishes to the desktop.

use std::collections::VecDeque;

use egui::{Event, Key};
use winit::{event::WindowEvent, window::Window};

use crate::painter::theme;

pub struct Input {
    pub context: egui::Context,
    state: egui_winit::State,
    /// What has happened, and is still to be given to a frame.
    backlog: VecDeque<Event>,
    /// The last key or click may have opened a dialog or a list, which takes a frame to lay itself out.
    is_resting: bool,
    clipboard: Option<arboard::Clipboard>,
}

impl Input {
    pub fn new(window: &Window, longest_texture_side: u32) -> Self {
        let (context, scale) = (theme::context(), Some(window.scale_factor() as f32));
        let side = Some(longest_texture_side as usize);
        let mut state = egui_winit::State::new(context.clone(), egui::ViewportId::ROOT, window, scale, None, side);
        // It tells of a paste only if it has some text. The real text is fetched when the paste's turn has come, after any copy.
        state.set_clipboard_text(" ".into());
        Self { context, state, backlog: VecDeque::new(), is_resting: false, clipboard: None }
    }

    fn clipboard(&mut self) -> Option<&mut arboard::Clipboard> {
        self.clipboard = self.clipboard.take().or_else(|| arboard::Clipboard::new().ok());
        self.clipboard.as_mut()
    }

    /// Returns whether the event calls for a frame.
    pub fn note(&mut self, window: &Window, event: &WindowEvent) -> bool {
        self.state.on_window_event(window, event).repaint
    }

    /// When frames are slow, a whole drag or a whole dialog's typing can arrive between two. egui would
    /// see only how that ended, so each frame gets no more than one press or release.
    pub fn take(&mut self, window: &Window) -> egui::RawInput {
        let mut input = self.state.take_egui_input(window);
        self.backlog.extend(input.events.drain(..));
        if std::mem::take(&mut self.is_resting) {
            return input;
        }
        let was_dragging = self.context.egui_is_using_pointer();
        while let Some(mut event) = self.backlog.pop_front() {
            // The last move of a slider's drag must be seen before its release.
            if was_dragging && matches!(event, Event::PointerButton { .. }) && !input.events.is_empty() {
                self.backlog.push_front(event);
                break;
            }
            if let Event::Paste(text) = &mut event
                && let Some(clipboard) = self.clipboard()
            {
                *text = clipboard.get_text().unwrap_or_default();
            }
            self.is_resting = match event {
                Event::Copy | Event::Cut | Event::Paste(_) => true,
                Event::Key { key, pressed: true, modifiers, .. } => {
                    matches!(key, Key::Enter | Key::Escape) || modifiers.command
                }
                Event::PointerButton { pressed, .. } => !pressed,
                _ => false,
            };
            // A shortcut may raise a question, which the next key is to answer.
            let is_shortcut = matches!(event, Event::Key { pressed: true, .. }) && !self.context.text_edit_focused();
            let ends_frame = self.is_resting || is_shortcut || matches!(event, Event::PointerButton { .. });
            input.events.push(event);
            if ends_frame {
                break;
            }
        }
        input
    }

    pub fn has_backlog(&self) -> bool {
        self.is_resting || !self.backlog.is_empty()
    }

    pub fn obey(&mut self, window: &Window, output: egui::PlatformOutput) {
        for command in &output.commands {
            if let (egui::OutputCommand::CopyText(text), Some(clipboard)) = (command, self.clipboard()) {
                _ = clipboard.set_text(text);
            }
        }
        self.state.handle_platform_output(window, output);
    }
}
