//! A real window, under Xvfb, driven by xdotool.

use std::{
    cell::Cell,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use trundle::{Backend, Scene, Simulation, Snapshot, glam::DVec2};

use crate::{
    common::{finish, folder_with, program},
    pictures::Picture,
};

pub const RED: usize = 0;
pub const BLUE: usize = 2;

/// Picks the pixels whose colour is one channel.
pub fn is_mostly(channel: usize) -> impl Fn([u8; 3]) -> bool {
    move |pixel| (0..3).all(|other| other == channel || pixel[channel] / 3 > pixel[other].max(25))
}

/// Ends its process when the test ends, however it ends.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Only a bound on a hang: nothing here is timed.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline =
        Instant::now() + Duration::from_secs(std::env::var("TRUNDLE_PATIENCE").map_or(120, |it| it.parse().unwrap()));
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "never saw {what}");
        std::thread::sleep(Duration::from_millis(60));
    }
}

/// It keeps its screen in the folder.
pub fn start_display(folder: &Path) -> (Process, String) {
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset", "-fbdir"]).arg(folder);
    let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
    let mut number = String::new();
    BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
    (server, format!(":{}", number.trim()))
}

fn start_viewer(folder: &Path, display: &str, arguments: &str, variables: &[(&str, &str)]) -> Process {
    let (mut viewer, log) = (program(arguments), File::create(folder.join("log")).unwrap());
    viewer.current_dir(folder).env("XDG_DATA_HOME", folder).env("DISPLAY", display).env("WINIT_X11_SCALE_FACTOR", "1");
    Process(viewer.envs(variables.iter().copied()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
}

pub struct Desktop {
    viewer: Process,
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
    saves: Cell<u32>,
}

impl Desktop {
    pub fn open(scene: &str, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let folder = folder_with(scene);
        let (server, display) = start_display(folder.path());
        let viewer = start_viewer(folder.path(), &display, arguments, variables);
        let desktop = Self { viewer, _server: server, display, folder, saves: Cell::new(0) };
        desktop.focus();
        desktop
    }

    pub fn crash_and_open(&mut self, arguments: &str) {
        self.viewer.0.kill().unwrap();
        self.viewer.0.wait().unwrap();
        self.viewer = start_viewer(self.folder.path(), &self.display, arguments, &[]);
        self.focus();
    }

    /// With no window manager, nothing else gives it the keyboard.
    pub fn focus(&self) {
        self.wait_for_title(" ball");
        self.xdotool("search --name Trundle windowfocus --sync");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// All that the viewer has printed.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        finish(Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display)).output
    }

    pub fn point_at(&self, pixel: DVec2) {
        self.xdotool(&format!("mousemove {:.0} {:.0}", pixel.x, pixel.y));
    }

    pub fn click(&self, pixel: DVec2) {
        self.point_at(pixel);
        self.xdotool("click 1");
    }

    pub fn drag(&self, button: u8, from: DVec2, to: DVec2) {
        self.point_at(from);
        self.xdotool(&format!("mousedown {button} mousemove {:.0} {:.0} mouseup {button}", to.x, to.y));
    }

    pub fn wait_for_title(&self, part: &str) -> String {
        wait_for(part, || {
            Some(self.xdotool("search --name Trundle getwindowname")).filter(|title| title.contains(part))
        })
    }

    /// Presses a key, types some text, and presses Enter.
    pub fn enter(&self, key: &str, text: &str) {
        self.xdotool(&format!("key {key} type {text}"));
        self.xdotool("key Return");
    }

    /// Through the dialog, and so after all earlier input.
    pub fn save(&self, name: &str) -> PathBuf {
        self.enter("ctrl+s", name);
        wait_for(name, || self.log().contains(&format!("Saved {name}")).then(|| self.path(name)))
    }

    pub fn state(&self) -> Snapshot {
        let path = self.save(&format!("{}.trundle", self.saves.replace(self.saves.get() + 1)));
        Simulation::with_backend(&Scene::from_path(path).unwrap(), Backend::Reference).unwrap().snapshot().unwrap()
    }

    /// Xvfb keeps its screen in an XWD file, which ends with the pixels as BGRX.
    pub fn picture(&self) -> Picture {
        let bytes = std::fs::read(self.path("Xvfb_screen0")).unwrap();
        let pixels = bytes[bytes.len() - 1280 * 720 * 4..].chunks(4).map(|bgrx| [bgrx[2], bgrx[1], bgrx[0]]);
        Picture { width: 1280, pixels: pixels.collect() }
    }

    /// Waits until the ball whose colour is one channel has a centre and an area that pass the test.
    pub fn wait_for_ball(&self, what: &str, channel: usize, test: impl Fn(DVec2, f64) -> bool) -> (DVec2, f64) {
        wait_for(what, || {
            let (center, area) = self.picture().find(is_mostly(channel));
            (area > 500 && test(center, area as f64)).then_some((center, area as f64))
        })
    }

    pub fn wait_for_exit(&mut self) {
        assert!(wait_for("it quit", || self.viewer.0.try_wait().unwrap()).success(), "{}", self.log());
    }

    /// Discards any unsaved work, and returns all that it printed.
    pub fn quit(mut self) -> String {
        self.xdotool("key ctrl+q key d");
        self.wait_for_exit();
        self.log()
    }
}
