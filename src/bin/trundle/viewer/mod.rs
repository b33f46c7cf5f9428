//! The desktop viewer: the event loop, and what it opens.

mod frames;
mod gestures;
mod input;
mod instruments;
mod loading;
mod pacing;
mod probe;
mod quantities;
mod recording;
mod records;
mod recovery;
mod reference_run;
mod run;
mod screen;
mod selection;
mod state;
mod stopwatch;
mod timeline;
mod tools;
mod ui;
mod view;
mod workshop;

use frames::FrameLoop;
pub use loading::Source;
use run::Outcome;
use trundle::internal::{AdapterChoice, Gpu};
use trundle::{Backend, Coloring, Error, ErrorKind, Result};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::{application::ApplicationHandler, event::WindowEvent, window::WindowId};

/// What to show, and how.
pub struct Plan {
    pub source: Source,
    /// Whether to use fewer balls on a machine that cannot keep them all lively.
    pub may_shrink: bool,
    pub backend: Backend,
    pub adapter: AdapterChoice,
    pub paused: bool,
    pub has_timeline: bool,
    pub coloring: Coloring,
    /// Hears of the GPU, once the window is up.
    pub on_open: fn(&Gpu),
    /// Hears each notice that the window shows.
    pub tell: fn(&str),
}

/// A connection to the desktop.
pub struct Display(EventLoop<()>);

fn no_display(cause: impl std::fmt::Display) -> Error {
    // winit's errors begin with a place in its own source.
    let cause = cause.to_string();
    let cause = cause.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, rest)| rest);
    Error::new(ErrorKind::NoDevice, format!("there is no usable display: {cause}"))
}

impl Display {
    pub fn open() -> Result<Self> {
        // A missing keyboard library is a panic inside winit, and not worth showing as one.
        let hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| ()));
        let opened = std::panic::catch_unwind(EventLoop::new);
        std::panic::set_hook(hook);
        let opened = opened.map_err(|panic| {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let advice = "a window library may be missing (Debian: libxkbcommon-x11-0)";
            no_display(format!("{}; {advice}", said.unwrap_or("winit has failed")))
        })?;
        opened.map(Self).map_err(no_display)
    }

    /// Runs until the window is closed.
    pub fn show(self, plan: Plan) -> Result<Outcome> {
        let mut app = App { plan: Some(plan), show: None, outcome: Ok(Outcome::default()) };
        self.0.set_control_flow(ControlFlow::Wait);
        self.0.run_app(&mut app).map_err(no_display)?;
        app.outcome
    }
}

struct App {
    plan: Option<Plan>,
    show: Option<FrameLoop>,
    outcome: Result<Outcome>,
}

impl App {
    fn carry_on(&mut self, event_loop: &ActiveEventLoop, show: Result<FrameLoop>) {
        match show {
            Ok(show) if !show.state.is_closing => return self.show = Some(show),
            // The surface goes here, while the display is still connected.
            Ok(mut show) => {
                show.state.end_recording();
                self.outcome = show.state.run.outcome();
            }
            Err(error) => self.outcome = Err(error),
        }
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(plan) = self.plan.take() {
            self.carry_on(event_loop, FrameLoop::open(event_loop, plan));
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        if let Some(mut show) = self.show.take_if(|show| show.screen.window.id() == window) {
            let handled = show.handle(&event).and_then(|()| show.on_wanted_adapter(event_loop));
            self.carry_on(event_loop, handled);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let wake = self.show.as_mut().and_then(FrameLoop::tend);
        event_loop.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
