//! The viewer in its window: when a frame is made.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::UVec2;
use trundle::Result;
use trundle::internal::{AdapterChoice, Gpu, OpenBackend, device};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

use super::{input::Input, window};
use crate::viewer::state::{Command, ViewerState};
use crate::viewer::{Plan, screen::Screen, show::Show};

/// How often a scene's file is looked at, and a scene that is loading.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

pub struct FrameLoop {
    pub state: ViewerState,
    input: Input,
    show: Show,
    pub window: Arc<Window>,
    title: String,
    is_hidden: bool,
    /// Where nothing waits for the monitor, frames would otherwise come as fast as they can.
    shortest_frame: Duration,
    last_frame: Instant,
    next_frame: Option<Instant>,
    next_look: Instant,
}

impl FrameLoop {
    pub fn open(event_loop: &ActiveEventLoop, plan: Plan, on_open: fn(&Gpu)) -> Result<Self> {
        let screen = window::open(event_loop, &plan.adapter)?;
        on_open(&screen.gpu);
        Self::of(ViewerState::open(plan, &screen.gpu)?, screen)
    }

    fn of(state: ViewerState, screen: Screen) -> Result<Self> {
        let (window, show) = (screen.target.window.clone(), Show::new(screen)?);
        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        window.set_visible(true);
        let now = Instant::now();
        Ok(Self {
            state,
            input: Input::new(&show),
            show,
            window,
            title: String::new(),
            is_hidden: false,
            shortest_frame: Duration::from_secs_f64(900.0 / f64::from(millihertz.unwrap_or(0).max(60_000))),
            last_frame: now,
            next_frame: Some(now),
            next_look: now,
        })
    }

    /// If another adapter has been picked, goes on in a new window on that.
    pub fn on_wanted_adapter(mut self, event_loop: &ActiveEventLoop) -> Result<Self> {
        let Some(info) = self.state.wanted_adapter.take() else { return Ok(self) };
        let choice = AdapterChoice { text: Some(device::describe(&info)), require_hardware: false };
        if let Err(error) = self.state.run.move_to(&OpenBackend::Cpu) {
            self.state.report(Err(error));
            return Ok(self);
        }
        let Self { mut state, show, input, window, .. } = self;
        state.let_go_of_gpu();
        // Two GL displays at once would share one context's state.
        drop((input, show, window));
        let (screen, refusal) = match window::open(event_loop, &choice) {
            Ok(screen) => (screen, None),
            Err(error) => (window::open(event_loop, &state.adapter)?, Some(error)),
        };
        let moved = state.take_gpu(&screen.gpu, refusal.is_none().then_some(choice));
        state.report(refusal.map_or(moved, Err));
        Self::of(state, screen)
    }

    pub fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.frame(),
            WindowEvent::CloseRequested => self.state.obey(Command::Quit),
            WindowEvent::Destroyed => self.state.is_closing = true,
            WindowEvent::Occluded(is_hidden) => self.is_hidden = *is_hidden,
            WindowEvent::DroppedFile(path) => self.state.obey(Command::Open(path.clone())),
            _ => {}
        }
        if self.input.note(&self.window, event) {
            self.want_frame(Duration::ZERO);
        }
        Ok(())
    }

    fn want_frame(&mut self, after: Duration) {
        let time = Instant::now().checked_add(after).map(|time| time.max(self.last_frame + self.shortest_frame));
        self.next_frame = time.into_iter().chain(self.next_frame).min();
    }

    /// Does what is due, and returns when something next will be.
    pub fn tend(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if now >= self.next_look {
            self.next_look = now + if self.state.loading.is_some() { LOOK_AGAIN / 5 } else { LOOK_AGAIN };
            if self.state.check_for_changes() {
                self.want_frame(Duration::ZERO);
            }
        }
        if self.next_frame.take_if(|time| *time <= Instant::now()).is_some() {
            self.window.request_redraw();
        }
        let state = &self.state;
        let must_look = state.loading.is_some() || state.run.source.built_in().is_none() || state.has_unsaved_work();
        self.next_frame.into_iter().chain(must_look.then_some(self.next_look)).min()
    }

    fn title(&self) -> String {
        let (state, balls) = (&self.state, self.state.run.balls());
        let (name, mark) = (state.run.source.short_name(), if state.has_unsaved_work() { "*" } else { "" });
        let (plural, backend) = (if balls == 1 { "" } else { "s" }, state.run.simulation.backend().name());
        format!("Trundle: {name}{mark}, {balls} ball{plural}, {backend}, {}", state.pace())
    }

    fn frame(&mut self) -> Result<()> {
        let size = self.window.inner_size();
        let size = UVec2::new(size.width, size.height).min(UVec2::splat(self.show.screen.longest_side()));
        (self.last_frame, self.next_frame) = (Instant::now(), None);
        if size.min_element() == 0 || self.is_hidden {
            self.state.run.pacing.rest();
            return Ok(());
        }
        let input = self.input.take(&mut self.show);
        let (output, delay) = self.show.frame(&mut self.state, input, size)?;
        self.input.obey(&self.window, output);
        self.want_frame(delay);
        let title = self.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }
}
