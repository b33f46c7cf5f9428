//! The colours and the spacing of all that egui draws.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle};

pub const TEXT: Color32 = Color32::from_rgb(214, 219, 228);
pub const FAINT: Color32 = Color32::from_rgb(140, 148, 163);
pub const ACCENT: Color32 = Color32::from_rgb(38, 98, 140);
pub const PANEL: Color32 = Color32::from_rgb(27, 31, 41);
const RULE: Color32 = Color32::from_rgb(52, 58, 72);

/// From Okabe and Ito's palette, whose colours stay apart in every common kind of colour blindness.
pub const SKY: Color32 = Color32::from_rgb(0x56, 0xb4, 0xe9);
pub const ORANGE: Color32 = Color32::from_rgb(0xe6, 0x9f, 0x00);
pub const GREEN: Color32 = Color32::from_rgb(0x00, 0x9e, 0x73);
pub const PINK: Color32 = Color32::from_rgb(0xcc, 0x79, 0xa7);
pub const VERMILION: Color32 = Color32::from_rgb(0xd5, 0x5e, 0x00);

pub fn context() -> egui::Context {
    let context = egui::Context::default();
    context.set_theme(egui::Theme::Dark);
    // A frame steps the simulation, so it must not be run twice.
    context.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
    // Where frames are slow, a press and its release are seen far apart.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    // A press on the scene may change the selection, so what has been typed for the old one must be taken by then.
    context.options_mut(|options| options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses);
    context.global_style_mut(|style| {
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.interaction.selectable_labels = false;
        style.animation_time = 0.0;
        style.spacing.item_spacing = egui::vec2(5.0, 4.0);
        style.spacing.button_padding = egui::vec2(6.0, 2.0);
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.weak_text_color) = (PANEL, PANEL, Some(FAINT));
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, Color32::WHITE);
        (visuals.slider_trailing_fill, visuals.text_cursor.blink) = (true, false);
        let widgets = &mut visuals.widgets;
        (widgets.noninteractive.fg_stroke.color, widgets.noninteractive.bg_stroke.color) = (TEXT, RULE);
        (widgets.inactive.fg_stroke.color, widgets.inactive.bg_fill) = (TEXT, RULE);
        widgets.inactive.weak_bg_fill = Color32::from_rgb(42, 48, 61);
    });
    context
}

/// The frame of whatever floats over the scene.
pub fn card() -> Frame {
    Frame::new()
        .fill(PANEL)
        .stroke(Stroke::new(1.0, RULE))
        .corner_radius(CornerRadius::same(6))
        .inner_margin(Margin::same(8))
}

pub fn color([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}
