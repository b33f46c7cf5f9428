//! Turns the page's events into egui's. `web/page/input.js` makes them, with lengths in CSS pixels.

use egui::{Event, Key, Modifiers, PointerButton, TouchPhase, Vec2};
use glam::UVec2;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// The canvas's size in pixels, and how many of those make a CSS pixel.
    pub size: UVec2,
    pub scale: f32,
    pub seconds: f64,
    pub was_hidden: bool,
    pub is_dropping: bool,
    pub events: Vec<Happening>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Happening {
    Modifiers {
        alt: bool,
        ctrl: bool,
        shift: bool,
        meta: bool,
    },
    Move {
        at: [f32; 2],
    },
    Button {
        at: [f32; 2],
        button: u8,
        pressed: bool,
    },
    /// A finger is about to act as the left button.
    Touch {
        at: [f32; 2],
    },
    Gone,
    Wheel {
        by: [f32; 2],
    },
    Zoom {
        by: f32,
    },
    Key {
        key: String,
        code: String,
        pressed: bool,
        repeat: bool,
    },
    Text {
        text: String,
    },
    Copy,
    Cut,
    Paste {
        text: String,
    },
    Focus {
        has: bool,
    },
    Open {
        name: String,
    },
    Notice {
        text: String,
        bad: bool,
    },
}

impl Input {
    /// All but the events.
    pub fn raw(&self, size: UVec2, zoom: f32, longest_side: u32) -> egui::RawInput {
        let mut raw = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(
                egui::Pos2::ZERO,
                Vec2::from(size.as_vec2().to_array()) / (self.scale * zoom),
            )),
            max_texture_side: Some(longest_side as usize),
            time: Some(self.seconds),
            hovered_files: Vec::from_iter(self.is_dropping.then(Default::default)),
            ..Default::default()
        };
        raw.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(self.scale);
        raw
    }
}

impl Happening {
    /// `held` are the modifiers so far, and `zoom` is egui's own.
    pub fn for_egui(self, held: &mut Modifiers, zoom: f32) -> Vec<Event> {
        let (point, modifiers) = (|at: [f32; 2]| (Vec2::from(at) / zoom).to_pos2(), *held);
        vec![match self {
            Self::Modifiers { alt, ctrl, shift, meta } => {
                *held = Modifiers { alt, ctrl, shift, mac_cmd: meta, command: ctrl || meta };
                Event::ModifiersChanged(*held)
            }
            Self::Move { at } => Event::PointerMoved(point(at)),
            Self::Button { at, button, pressed } => {
                let button = [PointerButton::Primary, PointerButton::Middle, PointerButton::Secondary]
                    [usize::from(button.min(2))];
                Event::PointerButton { pos: point(at), button, pressed, modifiers }
            }
            // From this egui learns that lists are to be scrolled by dragging them.
            Self::Touch { at } => {
                let (device_id, id) = (egui::TouchDeviceId(0), egui::TouchId(0));
                let touch = |phase| Event::Touch { device_id, id, phase, pos: point(at), force: None };
                return [TouchPhase::Start, TouchPhase::End].map(touch).into();
            }
            Self::Gone => Event::PointerGone,
            Self::Wheel { by } => {
                let (unit, phase, source) =
                    (egui::MouseWheelUnit::Point, TouchPhase::Move, egui::MouseWheelSource::Unknown);
                Event::MouseWheel { unit, delta: by.into(), phase, source, modifiers }
            }
            Self::Zoom { by } => Event::Zoom(by),
            Self::Key { key, code, pressed, repeat } => {
                let physical_key = Key::from_name(code.trim_start_matches("Key"));
                // With Shift, a key such as the full stop types something that has no name.
                let Some(key) = Key::from_name(&key).or(physical_key) else { return Vec::new() };
                Event::Key { key, physical_key, pressed, repeat, modifiers }
            }
            Self::Text { text } => Event::Text(text),
            Self::Copy => Event::Copy,
            Self::Cut => Event::Cut,
            Self::Paste { text } => Event::Paste(text),
            Self::Focus { has } => Event::WindowFocused(has),
            Self::Open { .. } | Self::Notice { .. } => return Vec::new(),
        }]
    }
}
