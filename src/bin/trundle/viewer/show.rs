//! One frame of the viewer, in a window or in a page.

use std::time::Duration;

use glam::UVec2;
use trundle::Result;
use web_time::Instant;

use super::{backlog::Backlog, screen::Screen, state::ViewerState, ui::Panels};
use crate::painter::{Frame, Painter, theme};

/// All that goes when the GPU does. The viewer's state does not.
pub struct Show {
    pub context: egui::Context,
    pub backlog: Backlog,
    panels: Panels,
    painter: Painter,
    pub screen: Screen,
}

impl Show {
    pub fn new(screen: Screen) -> Result<Self> {
        let painter = Painter::new(&screen.gpu, screen.format())?;
        painter.compile_all()?;
        let panels = Panels::new(screen.adapters.clone());
        Ok(Self { context: theme::context(), backlog: Backlog::default(), panels, painter, screen })
    }

    /// `size` is in pixels. Returns what egui wants of the system, and how soon the next frame is due.
    pub fn frame(
        &mut self,
        state: &mut ViewerState,
        input: egui::RawInput,
        size: UVec2,
    ) -> Result<(egui::PlatformOutput, Duration)> {
        let (began, had_dialog, mut stepped) = (Instant::now(), self.panels.dialog.is_some(), Ok(()));
        let mut output = self.context.run_ui(input, |ui| stepped = self.panels.show(ui, state));
        let shapes = self.painter.shapes(&self.context, &mut output)?;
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
            let saved = self
                .painter
                .capture(&frame, state.view.pictured, &mut state.run.simulation)
                .and_then(|image| state.save_screenshot(&image));
            state.report(saved);
        }
        // The dialog that began the film is still in this frame.
        if state.recording.as_ref().is_some_and(|it| it.wants_frame()) && !had_dialog {
            let image = self.painter.capture(&frame, state.view.pictured, &mut state.run.simulation);
            state.record(image);
        }

        let has_new_load = state.loading.as_ref().is_some_and(|it| it.since >= began);
        let is_outdated =
            takes_screenshot || has_new_load || in_legend != tops(state) || !was_shown || !self.backlog.is_empty();
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |it| it.repaint_delay);
        Ok((output.platform_output, if is_still && !is_outdated { delay } else { Duration::ZERO }))
    }
}
