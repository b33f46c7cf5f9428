//! The viewer in its window: when a frame is made, and how.

use std::time::{Duration, Instant};

use trundle::Result;
use trundle::internal::{AdapterChoice, OpenBackend, device};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop};

use super::state::{Command, ViewerState};
use super::{Plan, input::Input, screen::Screen, ui::Panels};
use crate::painter::{Frame, Painter};

/// How often a scene's file is looked at, and a scene that is loading.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

pub struct FrameLoop {
    pub state: ViewerState,
    panels: Panels,
    painter: Painter,
    input: Input,
    pub screen: Screen,
    title: String,
    is_hidden: bool,
    /// Where nothing waits for the monitor, frames would otherwise come as fast as they can.
    shortest_frame: Duration,
    last_frame: Instant,
    next_frame: Option<Instant>,
    next_look: Instant,
}

impl FrameLoop {
    pub fn open(event_loop: &ActiveEventLoop, plan: Plan) -> Result<Self> {
        let screen = Screen::open(event_loop, &plan.adapter)?;
        (plan.on_open)(&screen.gpu);
        Self::of(ViewerState::open(plan, &screen.gpu)?, screen)
    }

    fn of(state: ViewerState, screen: Screen) -> Result<Self> {
        let millihertz = screen.window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        let painter = Painter::new(&screen.gpu, screen.format())?;
        painter.compile_all()?;
        screen.window.set_visible(true);
        let now = Instant::now();
        Ok(Self {
            state,
            panels: Panels::new(screen.adapters.clone()),
            painter,
            input: Input::new(&screen.window, screen.gpu.device.limits().max_texture_dimension_2d),
            screen,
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
        let Self { mut state, screen, painter, input, .. } = self;
        state.let_go_of_gpu();
        // Two GL displays at once would share one context's state.
        drop((painter, input, screen));
        let (screen, refusal) = match Screen::open(event_loop, &choice) {
            Ok(screen) => (screen, None),
            Err(error) => (Screen::open(event_loop, &state.adapter)?, Some(error)),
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
        if self.input.note(&self.screen.window, event) {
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
            self.screen.window.request_redraw();
        }
        self.next_frame.into_iter().chain(self.state.awaits_changes().then_some(self.next_look)).min()
    }

    fn frame(&mut self) -> Result<()> {
        let size = self.screen.size();
        (self.last_frame, self.next_frame) = (Instant::now(), None);
        if size.min_element() == 0 || self.is_hidden {
            self.state.run.pacing.rest();
            return Ok(());
        }
        let (input, state, mut stepped) = (self.input.take(&self.screen.window), &mut self.state, Ok(()));
        let had_dialog = self.panels.dialog.is_some();
        let mut output = self.input.context.run_ui(input, |ui| stepped = self.panels.show(ui, state));
        let shapes = self.painter.shapes(&self.input.context, &mut output)?;
        self.input.obey(&self.screen.window, output.platform_output);
        stepped?;

        let tops =
            |state: &ViewerState| (state.coloring.scale(&state.run.simulation).range, state.coloring.chain_force());
        let (in_legend, is_still) =
            (tops(state), state.is_still() && !state.run.simulation.awaits_shaders().unwrap_or(false));
        let balls = state.run.attempt(|run| self.painter.balls(&mut run.simulation, &mut state.coloring, is_still))?;
        let (corner, camera, pixels_per_point) = (state.view.corner, state.view.camera, output.pixels_per_point);
        let frame = Frame { size, pixels_per_point, shapes, corner, camera, balls };
        let was_shown =
            self.screen.present(size, |target| self.painter.paint(target, &frame, &mut state.run.simulation))?;
        let takes_screenshot = std::mem::take(&mut state.wants_screenshot);
        if takes_screenshot {
            let saved =
                self.painter.capture(&frame, &mut state.run.simulation).and_then(|image| state.save_screenshot(&image));
            state.report(saved);
        }
        // The dialog that began the film is still in this frame.
        if state.recording.as_ref().is_some_and(|it| it.wants_frame()) && !had_dialog {
            let image = self.painter.capture(&frame, &mut state.run.simulation);
            state.record(image);
        }

        let is_outdated = takes_screenshot
            || state.loading.as_ref().is_some_and(|it| it.since > self.last_frame)
            || in_legend != tops(state)
            || !was_shown
            || self.input.has_backlog();
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |it| it.repaint_delay);
        let title = state.title();
        self.want_frame(if is_still && !is_outdated { delay } else { Duration::ZERO });
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }
}
