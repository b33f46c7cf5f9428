//! The small pieces that all panels use.

use egui::{Button, Response, RichText, Ui};
use trundle::internal::IS_BROWSER;

use crate::painter::theme;

/// In a window that is narrower or lower than this, as on a phone, the side panel is behind a button and no keys are shown.
pub const ROOMY: egui::Vec2 = egui::vec2(600.0, 420.0);

pub fn is_small(ui: &Ui) -> bool {
    (ui.ctx().content_rect().size() - ROOMY).min_elem() < 0.0
}

/// A card in the middle of the window, which takes all input.
pub fn modal<T>(
    ui: &Ui,
    id: impl std::hash::Hash + std::fmt::Debug,
    width: f32,
    contents: impl FnOnce(&mut Ui) -> T,
) -> egui::ModalResponse<T> {
    egui::Modal::new(egui::Id::unique(id)).frame(theme::card().inner_margin(14.0)).show(ui.ctx(), |ui| {
        ui.set_width(width.min(ui.ctx().content_rect().width() - 44.0).max(50.0));
        contents(ui)
    })
}

/// A button that shows its key.
pub fn keyed(ui: &mut Ui, text: &str, key: &str, is_on: bool) -> Response {
    // A browser keeps this one for itself.
    if is_small(ui) || (IS_BROWSER && key == "Ctrl+R") {
        return ui.add(Button::new(text).selected(is_on));
    }
    let key = RichText::new(key).small().color(if is_on { theme::TEXT } else { theme::FAINT });
    ui.add(Button::new((text, key)).selected(is_on))
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(5.0);
    ui.label(RichText::new(text.to_uppercase()).small().extra_letter_spacing(1.0).color(theme::SKY));
}

/// The name of a shortcut that takes Cmd on a Mac, and Ctrl elsewhere.
pub fn with_command(key: &str) -> String {
    format!("{}+{key}", if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" })
}
