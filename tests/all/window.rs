//! The real window, under Xvfb, driven by xdotool.
#![cfg(target_os = "linux")]

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use trundle::{Backend, glam::DVec2};

use crate::{
    common::{finish, folder_with, program},
    pictures::Picture,
};

/// Ends its process when the test ends, however it ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Desktop {
    viewer: Process,
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
}

/// Only a bound on a hang: nothing here is timed.
fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "never saw {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// It keeps its screen in the folder.
fn start_display(folder: &std::path::Path) -> (Process, String) {
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset", "-fbdir"]).arg(folder);
    let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
    let mut number = String::new();
    BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
    (server, format!(":{}", number.trim()))
}

#[test]
fn the_game_example_plays_until_it_scores() {
    let folder = folder_with("");
    let (_server, display) = start_display(folder.path());
    let mut game = Process(
        crate::examples::example("game")
            .arg("3")
            .env("DISPLAY", &display)
            .env_remove("WAYLAND_DISPLAY")
            .spawn()
            .unwrap(),
    );
    assert!(wait_for("a score of 3", || game.0.try_wait().unwrap()).success());
}

impl Desktop {
    fn open(scene: &str, arguments: &str) -> Self {
        let folder = folder_with(scene);
        let (server, display) = start_display(folder.path());
        let mut viewer = program(arguments);
        viewer.current_dir(&folder).env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1").stderr(Stdio::null());
        let desktop = Self { viewer: Process(viewer.spawn().unwrap()), _server: server, display, folder };
        desktop.wait_for_title(" ball");
        // With no window manager, nothing else gives it the keyboard.
        desktop.xdotool("search --name Trundle windowfocus --sync");
        desktop
    }

    fn xdotool(&self, arguments: &str) -> String {
        finish(Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display)).output
    }

    fn wait_for_title(&self, part: &str) -> String {
        wait_for(part, || {
            Some(self.xdotool("search --name Trundle getwindowname")).filter(|title| title.contains(part))
        })
    }

    /// Xvfb keeps its screen in an XWD file, which ends with the pixels as BGRX.
    fn picture(&self) -> Picture {
        let bytes = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = bytes[bytes.len() - 1280 * 720 * 4..].chunks(4).map(|bgrx| [bgrx[2], bgrx[1], bgrx[0]]);
        Picture { width: 1280, pixels: pixels.collect() }
    }

    /// Waits until the ball whose colour is one channel has a centre and an area that pass the test.
    fn wait_for_ball(&self, what: &str, channel: usize, test: impl Fn(DVec2, f64) -> bool) -> (DVec2, f64) {
        let is_ball =
            |pixel: [u8; 3]| (0..3).all(|other| other == channel || pixel[channel] / 2 > pixel[other].max(30));
        wait_for(what, || {
            let (center, area) = self.picture().find(is_ball);
            (area > 500 && test(center, area as f64)).then_some((center, area as f64))
        })
    }

    fn quit(mut self) {
        self.xdotool("key q");
        assert!(wait_for("it quit", || self.viewer.0.try_wait().unwrap()).success());
    }
}

const RED: usize = 0;
const BLUE: usize = 2;

/// With no gravity, a ball that has moved stays moved, however late the test looks.
const TWO_BALLS: &str = "
    world = { min = [0, 0], max = [16, 9], gravity = [0, 0] }
    material = { default = { color = '#ff0000', restitution = 0 }, blue.color = '#0000ff' }
    ball = [{ position = [5, 3], radius = 0.8 }, { position = [12, 7], radius = 0.8, velocity = [0, -3], material = 'blue' }]";

fn the_window_shows_and_obeys(backend: Backend) {
    let name = format!("{backend:?}").to_lowercase();
    let desktop = Desktop::open(TWO_BALLS, &format!("view scene.toml --paused --backend {name}"));
    let (blue, _) = desktop.wait_for_ball("the blue ball", BLUE, |_, _| true);
    let (red, area) = desktop.wait_for_ball("the red ball", RED, |_, _| true);

    desktop.xdotool("key period");
    desktop.wait_for_title("step 1\n");
    desktop.xdotool("key space");
    desktop.wait_for_ball("the blue ball move down", BLUE, |center, _| center.y > blue.y + 100.0);
    assert!(desktop.wait_for_title("x real time").contains(&name));
    desktop.wait_for_ball("the red ball lie still", RED, |center, _| center.distance(red) < 1.0);

    desktop.xdotool(&format!("mousemove {:.0} {:.0} click 1", red.x, red.y));
    desktop.wait_for_ball("the clicked ball move up", RED, |center, _| center.y < red.y - 100.0);

    desktop.xdotool("key space key r");
    desktop.wait_for_title("step 0\n");
    desktop.wait_for_ball("the reset", RED, |center, _| center.distance(red) < 1.0);

    desktop.xdotool("click 4");
    desktop.wait_for_ball("the zoom to the cursor", RED, |center, zoomed| {
        center.distance(red) < 2.0 && zoomed > 1.5 * area
    });
    desktop.xdotool("mousedown 1 mousemove_relative 90 40 mouseup 1");
    desktop.wait_for_ball("the pan", RED, |center, _| center.distance(red + DVec2::new(90.0, 40.0)) < 2.0);
    desktop.quit();
}

on_every_backend!(the_window_shows_and_obeys);

#[test]
fn the_default_scene_opens_close_enough_to_see_the_markings() {
    let desktop = Desktop::open("", "");
    desktop.wait_for_title("Trundle: avalanche");
    let is_band = |pixel: [u8; 3]| pixel.iter().all(|&level| level > 190);
    wait_for("the balls' pale bands", || (desktop.picture().find(is_band).1 > 5000).then_some(()));
    desktop.quit();
}

#[test]
fn keys_change_the_resistance_and_a_click_sends_the_ball_away() {
    let desktop = Desktop::open("", "view kick --backend gpu --set ball.0.velocity=[0,0] --set floor.resistance=0.002");
    let (red, _) = desktop.wait_for_ball("the ball", RED, |_, _| true);
    desktop.wait_for_title("resistance 0.002");
    desktop.xdotool("key Down key Down");
    desktop.wait_for_title("resistance 0.000");
    desktop.xdotool("key --repeat 450 --delay 1 Up");
    desktop.wait_for_title("resistance 0.900");
    // At the old resistance it would stop within a frame, some 20 pixels on.
    desktop.xdotool(&format!("mousemove {:.0} {:.0} click 1", red.x - 20.0, red.y));
    desktop.wait_for_ball("the ball run on", RED, |center, _| center.x > red.x + 120.0);
    desktop.quit();
}
