//! A scene running in a window.

use std::time::Instant;

use glam::{DVec2, UVec2};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop};

use super::{
    Plan,
    input::{Action, Input},
    pacing::Pacing,
    probe,
    screen::Screen,
};
use crate::{Camera, Renderer, Result, Scene, Simulation, physics::edit::Blast, scene::Region, stepper::Engine};

/// In pixels: where balls are smaller than this, a click kicks all that are this close.
const KICK_REACH: f64 = 6.0;

pub struct Show {
    name: String,
    scene: Scene,
    engine: Engine,
    simulation: Simulation,
    renderer: Renderer,
    screen: Screen,
    camera: Camera,
    /// What the camera keeps in view as the window is resized, until the user moves it.
    framed: Option<Region>,
    /// The camera's scale in the last frame.
    drawn_scale: f64,
    input: Input,
    pacing: Pacing,
    title: String,
    is_paused: bool,
    is_hidden: bool,
    pub is_closing: bool,
}

impl Show {
    pub fn open(event_loop: &ActiveEventLoop, plan: &Plan) -> Result<Self> {
        let screen = Screen::open(event_loop, &plan.adapter)?;
        let gpu = &screen.gpu;
        let mut scene = (plan.load)(None)?;
        let engine = Engine::choose_beside(gpu, plan.backend, &plan.adapter, scene.expected_balls());
        let start = |scene: &Scene| Simulation::start(scene, &engine);
        if plan.may_shrink {
            scene = probe::lively(plan.load, start)?;
        }
        let simulation = start(&scene)?;
        (plan.on_open)(gpu, simulation.warnings());
        screen.window.request_redraw();
        Ok(Self {
            name: plan.name.into(),
            renderer: Renderer::new(&gpu.device, &gpu.queue, screen.format())?,
            camera: Camera::fitting(scene.view.min, scene.view.max, UVec2::ONE),
            framed: Some(scene.view),
            drawn_scale: 0.0,
            input: Input::default(),
            pacing: Pacing::new(simulation.time_step()),
            title: String::new(),
            is_paused: plan.paused,
            is_hidden: false,
            is_closing: false,
            scene,
            engine,
            simulation,
            screen,
        })
    }

    pub fn time(&self) -> f64 {
        self.simulation.time()
    }

    pub fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        match (event, self.input.read(event)) {
            (WindowEvent::RedrawRequested, _) => return self.frame(),
            (_, Some(action)) => self.act(action)?,
            (WindowEvent::Occluded(is_hidden), _) => self.is_hidden = *is_hidden,
            (WindowEvent::Resized(_), _) => {}
            _ => return Ok(()),
        }
        self.screen.window.request_redraw();
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Kick(pixel) => self.simulation.blast(self.kick_at(pixel))?,
            Action::Pan(pixels) => {
                self.camera.center += self.camera.to_scene(DVec2::ZERO) - self.camera.to_scene(pixels);
                self.framed = None;
            }
            Action::Zoom { at, factor } => {
                // From the world as a speck to one ball filling the window.
                let (space, side) = (&self.simulation.model.space, f64::from(self.camera.size.max_element()));
                let scale = self.camera.pixels_per_meter;
                let wanted = (scale * factor).min(side / space.smallest_radius).max(32.0 / space.size.max_element());
                self.camera.zoom(at.unwrap_or(0.5 * self.camera.size.as_dvec2()), wanted / scale);
                self.framed = None;
            }
            Action::TogglePause => self.is_paused = !self.is_paused,
            Action::Step => {
                self.is_paused = true;
                self.simulation.step(1)?;
            }
            Action::Reset => {
                self.simulation = Simulation::start(&self.scene, &self.engine)?;
                self.pacing.rest();
            }
            Action::ChangeResistance(thousandths) => {
                if let Some(floor) = self.scene.floor.as_ref().filter(|floor| floor.arcade.is_some()) {
                    let resistance =
                        ((floor.base.resistance * 1000.0).round() + f64::from(thousandths)).clamp(0.0, 1000.0) / 1000.0;
                    self.scene.set(&format!("floor.resistance={resistance}"))?;
                    self.simulation.take_setting(self.scene.with_setting(|_| Ok(()))?)?;
                }
            }
            Action::FitWorld => self.framed = Some(self.scene.world.region),
            Action::OpeningView => self.framed = Some(self.scene.view),
            Action::Quit => self.is_closing = true,
        }
        Ok(())
    }

    /// Straight up, to about a third of the window's height; on a floor, away from the click and across
    /// the window in a second. It is never faster than the stiffness allows for.
    fn kick_at(&self, pixel: DVec2) -> Blast {
        let model = &self.simulation.model;
        let height = f64::from(self.camera.size.y) / self.camera.pixels_per_meter / 3.0;
        let (up, speed) = match (-model.gravity).try_normalize() {
            _ if model.floor.is_some() => (DVec2::X, 5.0 * height),
            Some(up) => (up, (2.0 * model.gravity.length() * height).sqrt()),
            None => (DVec2::Y, height),
        };
        Blast {
            point: self.camera.to_scene(pixel) - model.space.origin,
            reach: (KICK_REACH / self.camera.pixels_per_meter - model.space.smallest_radius).max(0.0),
            velocity: up * speed.min(model.top_speed),
            outward: model.floor.is_some(),
        }
    }

    fn frame(&mut self) -> Result<()> {
        let size = self.screen.size();
        if size.min_element() == 0 || self.is_hidden {
            self.pacing.rest();
            return Ok(());
        }
        self.camera.size = size;
        if let Some(Region { min, max }) = self.framed {
            self.camera = Camera::fitting(min, max, size);
            self.camera.pixels_per_meter *= 0.96;
        }
        if std::mem::replace(&mut self.drawn_scale, self.camera.pixels_per_meter) != self.drawn_scale {
            self.pacing.forget_drawing_time();
        }
        if self.is_paused {
            self.pacing.rest();
        } else {
            self.simulation.advance(self.pacing.frame(Instant::now(), self.simulation.pending_steps()))?;
        }
        // Steps that were still on their way when this frame was drawn need one more.
        let is_behind = self.simulation.pending_steps() > 0;
        let was_shown =
            self.screen.present(size, |pass| self.renderer.draw(&mut self.simulation, &self.camera, pass))?;
        if !self.is_paused || is_behind || !was_shown {
            self.screen.window.request_redraw();
        }
        self.update_title();
        Ok(())
    }

    fn update_title(&mut self) {
        let backend = self.simulation.backend().name();
        let pace = match self.pacing.reading {
            _ if self.is_paused => {
                format!("paused at {:.4} s, step {}", self.time(), self.simulation.step_at(self.time()))
            }
            Some([factor, frame_rate]) => {
                let digits = if factor < 0.1 { 3 } else { 2 };
                format!("{factor:.digits$}x real time, {frame_rate:.0} frames/s, {:.0} s", self.time().floor())
            }
            None => "starting".into(),
        };
        let arcade = self.scene.floor.as_ref().filter(|floor| floor.arcade.is_some());
        let resistance = arcade.map_or(String::new(), |floor| format!("resistance {:.3}, ", floor.base.resistance));
        let balls = self.scene.ball_count();
        let plural = if balls == 1 { "" } else { "s" };
        let title = format!("Trundle: {}, {resistance}{balls} ball{plural}, {backend}, {pace}", self.name);
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
    }
}
