//! The keyboard's shortcuts.

use egui::{Key, Modifiers};

use super::{
    gestures::ZOOM_PER_NOTCH,
    studio::{Command, SPEEDS, Studio},
    tools::TOOLS,
    ui::{Dialog, Panels},
};
use crate::{picture::COLOR_MODES, scene::built_in};

/// Those that no button shows.
pub const HELP: [(&str, &str); 9] = [
    ("Right drag", "Pan"),
    ("Wheel, + and -", "Zoom"),
    ("F, V", "Show the whole world, or the opening view"),
    ("Left, Right", "Slower, faster"),
    ("Page Up, Page Down", "The scene before, the next scene"),
    ("Up, Down", "The resistance of an arcade floor"),
    ("Esc", "Drop the gesture or the selection"),
    ("H", "Hide the panels"),
    (if cfg!(target_os = "macos") { "Cmd+Q" } else { "Ctrl+Q" }, "Quit"),
];

/// The name of a shortcut that takes Cmd on a Mac, and Ctrl elsewhere.
pub fn with_command(key: &str) -> String {
    format!("{}+{key}", if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" })
}

const DIGITS: [Key; 7] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7];

/// The keys that may be held down.
fn repeat(key: Key, studio: &mut Studio) {
    let space = studio.run.simulation.model.space;
    match key {
        Key::Period => studio.obey(Command::Step),
        Key::Plus | Key::Equals => studio.view.zoom(None, ZOOM_PER_NOTCH, &space),
        Key::Minus => studio.view.zoom(None, 1.0 / ZOOM_PER_NOTCH, &space),
        Key::ArrowLeft => studio.speed = studio.speed.saturating_sub(1),
        Key::ArrowRight => studio.speed = (studio.speed + 1).min(SPEEDS.len() - 1),
        Key::ArrowUp | Key::ArrowDown => {
            let scene = &studio.run.simulation.scene;
            if let Some(floor) = scene.floor.as_ref().filter(|floor| floor.arcade.is_some()) {
                let thousandths =
                    (floor.base.resistance * 1000.0).round() + if key == Key::ArrowUp { 2.0 } else { -2.0 };
                studio.obey(Command::Set(
                    scene.with_number(&["floor"], "resistance", thousandths.clamp(0.0, 1000.0) / 1000.0).into(),
                ));
            }
        }
        _ => {}
    }
}

fn turn_page(studio: &mut Studio, pages: usize) {
    let source = studio.loading.as_ref().map_or(&studio.run.source, |loading| &loading.source);
    let index = built_in::ALL.iter().position(|scene| source.name.as_os_str() == scene.name);
    studio
        .obey(Command::Open(built_in::ALL[index.map_or(0, |index| (index + pages) % built_in::ALL.len())].name.into()));
}

pub fn press(key: Key, modifiers: Modifiers, is_repeat: bool, studio: &mut Studio, panels: &mut Panels) {
    let (mode, has_chains) = (studio.coloring.mode(), studio.coloring.look().has_chains);
    match key {
        Key::O if modifiers.command => panels.dialog = Some(Dialog::open(studio)),
        Key::S if modifiers.command => panels.dialog = Some(Dialog::save(studio, "toml")),
        Key::Q if modifiers.command => studio.is_closing = true,
        _ if modifiers.command || modifiers.alt => {}
        _ if is_repeat => repeat(key, studio),
        Key::Space => studio.is_paused = !studio.is_paused,
        Key::R => studio.obey(if modifiers.shift { Command::Reload } else { Command::Restart }),
        Key::F => (studio.view.framed, studio.view.follows) = (Some(studio.run.scene.world.region), false),
        Key::V => (studio.view.framed, studio.view.follows) = (Some(studio.run.scene.view), false),
        Key::C => {
            let next = COLOR_MODES.iter().position(|other| *other == mode).map_or(0, |index| index + 1);
            studio.obey(Command::Color(COLOR_MODES[next % COLOR_MODES.len()], has_chains));
        }
        Key::N => studio.obey(Command::Color(mode, !has_chains)),
        Key::P => studio.shows_plots = !studio.shows_plots,
        Key::M => studio.compares = !studio.compares,
        Key::L => studio.view.follows = !studio.view.follows,
        Key::S => studio.wants_screenshot = true,
        Key::H => panels.are_hidden = !panels.are_hidden,
        Key::PageDown => turn_page(studio, 1),
        Key::PageUp => turn_page(studio, built_in::ALL.len() - 1),
        Key::Escape if studio.hand.gesture().is_some() => studio.hand.let_go(),
        Key::Escape if studio.notice.is_some() => studio.notice = None,
        Key::Escape => studio.run.select(None),
        _ => match DIGITS.iter().position(|digit| *digit == key) {
            Some(index) if studio.hand.gesture().is_none() => studio.hand.tool = TOOLS[index].0,
            _ => repeat(key, studio),
        },
    }
}
