//! The keyboard's shortcuts.

use egui::{Key, Modifiers};
use trundle::{ColorMode, internal::IS_BROWSER, internal::built_in};

use super::{Dialog, Panels, build};
use crate::viewer::state::{Command, SPEEDS, ViewerState};
use crate::viewer::{gestures::ZOOM_PER_NOTCH, tools::TOOLS};

/// The shortcuts that no button shows.
pub const HELP: [(&str, &str); 14] = [
    ("Ctrl+N, Ctrl+Shift+N", "Build in an empty side view, or on an empty table"),
    ("Ctrl+C, X, V, A", "Building: copy, cut, paste at the pointer, select all"),
    ("Arrows", "Building: move the selection by one cell"),
    ("K", "Start here: make this moment the scene's beginning"),
    ("Right drag", "Pan"),
    ("Wheel, + and -", "Zoom"),
    ("F, V", "Show the whole world, or the opening view"),
    ("Left, Right", "Slower, faster"),
    ("Page Up, Page Down", "The scene before, the next scene"),
    ("Up, Down", "The resistance of an arcade floor"),
    ("Z, X", "Flippers: the motors of the joints called left and right"),
    ("Esc", "Drop the gesture or the selection"),
    ("H", "Hide the panels"),
    (if cfg!(target_os = "macos") { "Cmd+Q" } else { "Ctrl+Q" }, "Quit"),
];

const DIGITS: [Key; 9] =
    [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9];

/// The keys that may be held down.
fn repeat(key: Key, modifiers: Modifiers, state: &mut ViewerState) {
    match key {
        Key::Period => state.obey(if modifiers.shift { Command::Step } else { Command::Frame }),
        Key::Comma => state.obey(Command::Back),
        Key::Plus | Key::Equals => state.view.zoom(None, ZOOM_PER_NOTCH, &state.run.simulation),
        Key::Minus => state.view.zoom(None, 1.0 / ZOOM_PER_NOTCH, &state.run.simulation),
        Key::ArrowLeft => state.speed = state.speed.saturating_sub(1),
        Key::ArrowRight => state.speed = (state.speed + 1).min(SPEEDS.len() - 1),
        Key::ArrowUp | Key::ArrowDown => {
            let scene = state.run.simulation.scene();
            if let Some(floor) = scene.floor().filter(|floor| floor.arcade.is_some()) {
                let thousandths =
                    (floor.base.resistance * 1000.0).round() + if key == Key::ArrowUp { 2.0 } else { -2.0 };
                state.obey(Command::Set(
                    scene.with_value(&["floor"], "resistance", thousandths.clamp(0.0, 1000.0) / 1000.0).into(),
                ));
            }
        }
        _ => {}
    }
}

fn turn_page(state: &mut ViewerState, pages: usize) {
    let source = state.loading.as_ref().map_or(&state.run.source, |loading| &loading.source);
    let index = built_in::ALL.iter().position(|scene| source.name.as_os_str() == scene.name);
    state
        .obey(Command::Open(built_in::ALL[index.map_or(0, |index| (index + pages) % built_in::ALL.len())].name.into()));
}

pub fn press(key: Key, modifiers: Modifiers, is_repeat: bool, state: &mut ViewerState, panels: &mut Panels) {
    let (mode, has_chains) = (state.coloring.mode(), state.coloring.chain_force().is_some());
    match key {
        _ if state.is_building && build::press(key, modifiers, state) => {}
        Key::Z if modifiers.command => state.obey(if modifiers.shift { Command::Redo } else { Command::Undo }),
        Key::Y if modifiers.command => state.obey(Command::Redo),
        Key::N if modifiers.command => state.obey(Command::New { is_table: modifiers.shift }),
        Key::O if modifiers.command => panels.dialog = Dialog::open(state),
        Key::S if modifiers.command => panels.dialog = Some(Dialog::save(state, "toml")),
        Key::R if modifiers.command && !is_repeat => panels.record(state),
        Key::Q if modifiers.command && !IS_BROWSER => state.obey(Command::Quit),
        _ if modifiers.command || modifiers.alt => {}
        _ if is_repeat => repeat(key, modifiers, state),
        Key::E => state.toggle_building(),
        Key::K if !state.is_building => state.obey(Command::StartHere { builds: false }),
        Key::Space => state.is_paused = !state.is_paused,
        Key::R => state.obey(if modifiers.shift { Command::Reload } else { Command::Restart }),
        Key::F => (state.view.framed, state.view.follows) = (Some(state.run.scene.bounds()), false),
        Key::V => (state.view.framed, state.view.follows) = (Some(state.run.scene.view()), false),
        Key::C => {
            let next = ColorMode::ALL.iter().position(|other| *other == mode).map_or(0, |index| index + 1);
            state.obey(Command::Color(ColorMode::ALL[next % ColorMode::ALL.len()], has_chains));
        }
        Key::N => state.obey(Command::Color(mode, !has_chains)),
        Key::T => state.instruments.press_stopwatch(state.run.simulation.time()),
        Key::B => state.is_projected = !state.is_projected,
        Key::P => state.shows_plots = !state.shows_plots,
        Key::M => state.compares = !state.compares,
        Key::L => state.view.follows = !state.view.follows,
        Key::S => state.wants_screenshot = true,
        Key::H => panels.are_hidden = !panels.are_hidden,
        Key::PageDown => turn_page(state, 1),
        Key::PageUp => turn_page(state, built_in::ALL.len() - 1),
        Key::Escape if state.pointer.gesture().is_some() => state.pointer.let_go(),
        Key::Escape if state.notice.is_some() => state.notice = None,
        Key::Escape => state.run.selected.clear(),
        _ => match DIGITS.iter().position(|digit| *digit == key) {
            Some(index) if state.pointer.gesture().is_none() => state.pointer.tool = TOOLS[index].0,
            _ => repeat(key, modifiers, state),
        },
    }
}
