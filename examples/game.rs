//! Pinball, in its own window and on its own wgpu device. Z and X, the arrow keys or the mouse's buttons work the flippers. Knock down
//! all the targets for two more balls; while several are in play, everything counts as many times. With a number as its argument, it
//! ends at that score.

use std::time::{Duration, Instant};
use std::{collections::BTreeSet, error::Error, sync::Arc};

use trundle::{Ball, Body, Camera, Event, Joint, Material, Part, Renderer, Scene, Simulation, Wall, glam::UVec2, wgpu};
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::{MouseButton, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::{KeyCode, PhysicalKey},
    window::{Window, WindowId},
};

type Outcome<T> = Result<T, Box<dyn Error>>;

const BALLS_A_GAME: u32 = 3;
const TARGETS: [[f64; 2]; 6] = [[0.05, 0.45], [0.04, 0.38], [0.435, 0.66], [0.44, 0.6], [0.445, 0.54], [0.245, 1.0]];
/// A ball that has been this slow for a second is nudged, unless a flipper holds it.
const STUCK_SPEED: f64 = 0.005;

/// The table and the rules. Nothing here waits for the GPU in an ordinary frame.
struct Pinball {
    simulation: Simulation,
    in_play: BTreeSet<u32>,
    targets: BTreeSet<u32>,
    /// How many balls are waiting for the lane, and when the next may go.
    waiting: u32,
    next_launch: f64,
    last_moved: f64,
    launched: u32,
    lives: u32,
    score: u32,
    best: u32,
}

impl Pinball {
    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> trundle::Result<Self> {
        let mut scene = Scene::built_in("pinball", Some(0))?;
        scene.set("sink=[{ min = [0, 0], max = [0.52, 0.04] }]")?;
        scene.set_material("target", Material::new().color([90, 220, 140]))?;
        scene.add_wall("left sling", Wall::line([[0.06, 0.31], [0.115, 0.215]]).material("rubber").kick(0.7))?;
        scene.add_wall("right sling", Wall::line([[0.425, 0.31], [0.37, 0.215]]).material("rubber").kick(0.7))?;
        let vane = Part::bar([[-0.035, 0.0], [0.035, 0.0]], 0.004).mass(0.02);
        scene.add_body("spinner", Body::new([0.245, 0.58], [vane]).material("bat"))?;
        scene.add_joint("axle", Joint::pin("spinner", [0.245, 0.58]).motor(0.0, 1e-4))?;
        let mut simulation = Simulation::on_device(&scene, device, queue)?;
        simulation.listen(0.1)?;
        let (in_play, targets) = Default::default();
        Ok(Self {
            simulation,
            in_play,
            targets,
            waiting: 1,
            next_launch: 0.5,
            last_moved: 0.0,
            launched: 0,
            lives: BALLS_A_GAME,
            score: 0,
            best: 0,
        })
    }

    fn flip(&mut self, side: &str, is_up: bool) -> trundle::Result<()> {
        let up = if side == "left" { 25.0 } else { -25.0 };
        self.simulation.set_motor(side, if is_up { up } else { -up }, 0.4)
    }

    fn play(&mut self, seconds: f64) -> trundle::Result<()> {
        let now = self.simulation.time();
        if self.waiting > 0 && now >= self.next_launch {
            // No two launches are quite alike.
            let speed = 2.0 + (0.618 * f64::from(self.launched)).fract();
            self.in_play.insert(self.simulation.add(Ball::new([0.503, 0.1], 0.0135).velocity([0.0, speed]))?);
            (self.waiting, self.launched, self.next_launch, self.last_moved) =
                (self.waiting - 1, self.launched + 1, now + 0.8, now);
        }
        let frame = self.simulation.frame()?;
        // A target comes back only where no ball is.
        if self.targets.is_empty() && TARGETS.iter().all(|&at| frame.balls_near(at, 0.1).is_empty()) {
            self.targets
                .extend(self.simulation.add_all(TARGETS.map(|at| Ball::new(at, 0.0135).material("target").fixed()))?);
        }
        let balls = Vec::from_iter(self.in_play.iter().filter_map(|&id| frame.ball(id)));
        if balls.iter().any(|ball| ball.velocity.length() > STUCK_SPEED || ball.position.y < 0.2) {
            self.last_moved = now;
        } else if let Some(ball) = balls.first().filter(|_| now > self.last_moved + 1.0) {
            self.simulation.set_motion(ball.id, [0.1, 0.2], 0.0)?;
        }
        // A slow GPU slows the balls down, and not the flippers' keys.
        self.simulation.advance_within(seconds, Duration::from_millis(10))?;
        self.simulation.events()?.into_iter().try_for_each(|event| self.hear(event))
    }

    fn hear(&mut self, event: Event) -> trundle::Result<()> {
        let mut points = 0;
        match event {
            Event::Impact { ball, other, .. } => {
                if let Some(target) = self.targets.take(&ball).or_else(|| self.targets.take(&other)) {
                    self.simulation.remove(target)?;
                    (points, self.waiting) =
                        if self.targets.is_empty() { (1000, self.waiting + 2) } else { (100, self.waiting) };
                }
            }
            Event::WallImpact { wall: Some(name), .. } if name.contains("bumper") || &*name == "spinner" => points = 25,
            Event::WallImpact { wall: Some(name), .. } if name.contains("sling") || &*name == "arch" => points = 5,
            Event::Gone { ball, .. } if self.in_play.remove(&ball) && self.in_play.is_empty() && self.waiting == 0 => {
                (self.lives, self.waiting, self.next_launch) = (self.lives - 1, 1, self.simulation.time() + 1.0);
                if self.lives == 0 {
                    (self.lives, self.score) = (BALLS_A_GAME, 0);
                }
            }
            _ => {}
        }
        self.score += points * self.in_play.len() as u32;
        self.best = self.best.max(self.score);
        Ok(())
    }
}

struct Game {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pinball: Pinball,
    renderer: Renderer,
    last_frame: Instant,
}

impl Game {
    fn open(event_loop: &ActiveEventLoop) -> Outcome<Self> {
        let window = Arc::new(
            event_loop.create_window(Window::default_attributes().with_inner_size(LogicalSize::new(420, 840)))?,
        );
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let required_limits = Simulation::required_limits(10_000).using_resolution(adapter.limits());
        let (device, queue) = pollster::block_on(
            adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }),
        )?;
        let configuration = surface.get_default_config(&adapter, 1, 1).ok_or("the GPU cannot draw to the window")?;
        surface.configure(&device, &configuration);

        let (pinball, renderer) =
            (Pinball::new(&device, &queue)?, Renderer::new(&device, &queue, configuration.format)?);
        Ok(Self { window, surface, configuration, device, queue, pinball, renderer, last_frame: Instant::now() })
    }

    fn camera(&self) -> Camera {
        let [min, max] = self.pinball.simulation.scene().bounds();
        Camera::fitting(min, max, UVec2::new(self.configuration.width, self.configuration.height))
    }

    fn handle(&mut self, event: WindowEvent) -> Outcome<()> {
        match event {
            WindowEvent::KeyboardInput { event, .. } => match event.physical_key {
                PhysicalKey::Code(KeyCode::KeyZ | KeyCode::ArrowLeft) => {
                    self.pinball.flip("left", event.state.is_pressed())?
                }
                PhysicalKey::Code(KeyCode::KeyX | KeyCode::ArrowRight) => {
                    self.pinball.flip("right", event.state.is_pressed())?
                }
                _ => {}
            },
            WindowEvent::MouseInput { state, button, .. } => {
                self.pinball.flip(if button == MouseButton::Left { "left" } else { "right" }, state.is_pressed())?
            }
            WindowEvent::RedrawRequested => {
                let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
                self.pinball.play(seconds.min(0.05))?;
                let Pinball { score, lives, best, .. } = self.pinball;
                self.window.set_title(&format!("{score} points, {lives} balls left, best {best}"));
                self.draw()?;
                self.window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn draw(&mut self) -> Outcome<()> {
        let size = self.window.inner_size();
        let frame = match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(frame)
                if size == (frame.texture.width(), frame.texture.height()).into() =>
            {
                frame
            }
            unusable => {
                drop(unusable);
                (self.configuration.width, self.configuration.height) = (size.width.max(1), size.height.max(1));
                self.surface.configure(&self.device, &self.configuration);
                return Ok(());
            }
        };
        let target = wgpu::RenderPassColorAttachment {
            view: &frame.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
        };
        let (mut encoder, camera) = (self.device.create_command_encoder(&Default::default()), self.camera());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        self.renderer.draw(&mut self.pinball.simulation, &camera, &mut pass)?;
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        Ok(())
    }
}

struct App {
    game: Option<Game>,
    goal: u32,
    outcome: Outcome<()>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.outcome = Game::open(event_loop).map(|game| self.game = Some(game));
        if self.outcome.is_err() {
            event_loop.exit();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(game) = &mut self.game else { return };
        let is_closing = event == WindowEvent::CloseRequested;
        self.outcome = game.handle(event);
        if is_closing || game.pinball.best >= self.goal || self.outcome.is_err() {
            println!("score {}", game.pinball.best);
            self.game = None;
            event_loop.exit();
        }
    }
}

fn main() -> Outcome<()> {
    let goal = std::env::args().nth(1).map_or(Ok(u32::MAX), |goal| goal.parse())?;
    let mut app = App { game: None, goal, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}
