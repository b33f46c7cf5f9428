//! The viewer on a desktop: the event loop, and what it opens.

mod frames;
mod input;
mod recovery;
mod services;
mod window;

use frames::FrameLoop;
pub use recovery::SpareCopy;
pub use services::{Job, about, browse, share};
use trundle::{Result, internal::Gpu};
pub use window::Target;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::{application::ApplicationHandler, event::WindowEvent, window::WindowId};

use super::{Plan, screen::no_display};

/// How far the run had come when the window was closed, and the mean seconds of its frames.
#[derive(Default)]
pub struct Outcome {
    pub time: f64,
    pub mean_frame: Option<f64>,
}

/// A connection to the desktop.
pub struct Display(EventLoop<()>);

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

    /// Runs until the window is closed. `on_open` hears of the GPU, once the window is up.
    pub fn show(self, plan: Plan, on_open: fn(&Gpu)) -> Result<Outcome> {
        let mut app = App { plan: Some(plan), on_open, show: None, outcome: Ok(Outcome::default()) };
        self.0.set_control_flow(ControlFlow::Wait);
        self.0.run_app(&mut app).map_err(no_display)?;
        app.outcome
    }
}

struct App {
    plan: Option<Plan>,
    on_open: fn(&Gpu),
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
                let (run, [seconds, frames]) = (&show.state.run, show.state.run.pacing.totals);
                let outcome =
                    Outcome { time: run.simulation.time(), mean_frame: (frames > 0.0).then(|| seconds / frames) };
                self.outcome = run.failure.clone().map_or(Ok(outcome), Err);
            }
            Err(error) => self.outcome = Err(error),
        }
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(plan) = self.plan.take() {
            self.carry_on(event_loop, FrameLoop::open(event_loop, plan, self.on_open));
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        if let Some(mut show) = self.show.take_if(|show| show.window.id() == window) {
            let handled = show.handle(&event).and_then(|()| show.on_wanted_adapter(event_loop));
            self.carry_on(event_loop, handled);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let wake = self.show.as_mut().and_then(FrameLoop::tend);
        event_loop.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
