//! Brings the window's input to egui, and egui's wishes to the desktop.

use egui::Event;
use winit::{event::WindowEvent, window::Window};

use crate::viewer::show::Show;

pub struct Input {
    state: egui_winit::State,
    clipboard: Option<arboard::Clipboard>,
}

impl Input {
    pub fn new(show: &Show) -> Self {
        let (window, side) = (&*show.screen.target.window, Some(show.screen.longest_side() as usize));
        let scale = Some(window.scale_factor() as f32);
        let mut state = egui_winit::State::new(show.context.clone(), egui::ViewportId::ROOT, window, scale, None, side);
        // It tells of a paste only if it has some text. The real text is fetched when the paste's turn has come, after any copy.
        state.set_clipboard_text(" ".into());
        Self { state, clipboard: None }
    }

    fn clipboard(&mut self) -> Option<&mut arboard::Clipboard> {
        self.clipboard = self.clipboard.take().or_else(|| arboard::Clipboard::new().ok());
        self.clipboard.as_mut()
    }

    /// Returns whether the event calls for a frame.
    pub fn note(&mut self, window: &Window, event: &WindowEvent) -> bool {
        self.state.on_window_event(window, event).repaint
    }

    pub fn take(&mut self, show: &mut Show) -> egui::RawInput {
        let mut input = self.state.take_egui_input(&show.screen.target.window);
        input.events = show.backlog.next_frame(std::mem::take(&mut input.events), &show.context);
        if let Some(Event::Paste(text)) = input.events.last_mut()
            && let Some(clipboard) = self.clipboard()
        {
            *text = clipboard.get_text().unwrap_or_default();
        }
        input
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
