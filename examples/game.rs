//! A small game in its own window, on its own wgpu device, in pixels. Catch the rain with the mouse;
//! click to fire a heavy ball. With a number as its argument, it ends at that score.

use std::{error::Error, sync::Arc, time::Instant};

use trundle::{
    Ball, Camera, Event, Renderer, Scene, Simulation, Wall,
    glam::{DVec2, UVec2},
    wgpu,
};
use winit::{
    application::ApplicationHandler,
    event::{ElementState, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

type Outcome<T> = Result<T, Box<dyn Error>>;

const SIZE: DVec2 = DVec2::new(800.0, 600.0);
const SCENE: &str = "
    world = { min = [0, 0], max = [800, 600], units_per_meter = 100 }
    solver.preset = 'game'
    material.default = { restitution = 0.6, friction = 0.1, color = '#4aa3e0' }
    emitter = [{ min = [100, 540], max = [700, 590], rate = 40, radius = [6, 9] }]
    wall = [{ points = [[620, 160], [650, 20]] }, { points = [[780, 160], [750, 20]] }, { points = [[200, 400], [360, 400]], spin = -2 }]
    sensor = [{ name = 'bucket', line = [[640, 60], [760, 60]] }]
    sink = [{ min = [0, 0], max = [800, 15] }]";

struct Game {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    simulation: Simulation,
    renderer: Renderer,
    pointer: DVec2,
    last_frame: Instant,
    score: u32,
}

impl Game {
    fn open(event_loop: &ActiveEventLoop) -> Outcome<Self> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes())?);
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

        let mut simulation = Simulation::on_device(&Scene::from_toml(SCENE)?, &device, &queue)?;
        simulation.add_wall("paddle", Wall::line([[380.0, 280.0], [580.0, 220.0]]))?;
        simulation.listen(f64::INFINITY)?;
        let renderer = Renderer::new(&device, &queue, configuration.format)?;
        let (pointer, last_frame) = (DVec2::new(480.0, 250.0), Instant::now());
        Ok(Self { window, surface, configuration, device, queue, simulation, renderer, pointer, last_frame, score: 0 })
    }

    fn camera(&self) -> Camera {
        Camera::fitting(DVec2::ZERO, SIZE, UVec2::new(self.configuration.width, self.configuration.height))
    }

    fn handle(&mut self, event: WindowEvent) -> Outcome<()> {
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = self.camera().to_scene(DVec2::new(position.x, position.y))
            }
            WindowEvent::MouseInput { state: ElementState::Pressed, .. } => {
                let muzzle = DVec2::new(30.0, 60.0);
                let velocity = 1200.0 * (self.pointer - muzzle).normalize_or(DVec2::Y);
                self.simulation.add(Ball::new(muzzle, 14.0).velocity(velocity).color([240, 170, 50]))?;
            }
            WindowEvent::RedrawRequested => {
                self.play()?;
                self.draw()?;
                self.window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn play(&mut self) -> Outcome<()> {
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64().min(0.05);
        // A GPU that cannot keep up slows the game down, and builds no backlog.
        if self.simulation.pending_steps() as f64 * self.simulation.time_step() < 0.1 {
            self.simulation.move_wall("paddle", self.pointer.clamp(DVec2::ZERO, SIZE), 0.0, 0.1)?;
            self.simulation.advance(seconds)?;
        }
        for event in self.simulation.events()? {
            if let Event::Crossed { forward: true, .. } = event {
                self.score += 1;
                self.window.set_title(&format!("Score: {}", self.score));
            }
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
        self.renderer.draw(&mut self.simulation, &camera, &mut pass)?;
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
        if is_closing || game.score >= self.goal || self.outcome.is_err() {
            println!("score {}", game.score);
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
