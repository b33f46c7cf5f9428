//! What the renderer draws, on a host's own device with the least limits that will do.

use std::f64::consts::{PI, TAU};

use trundle::{
    Backend, Ball, Camera, ColorMode, Coloring, Instance, Renderer, Scene, Simulation,
    glam::{DQuat, DVec2, DVec3, UVec2},
    wgpu,
};

use crate::common::start;

/// An RGB image.
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn of_png(path: &std::path::Path) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        Self { width, pixels: bytes.as_chunks().0.into() }
    }

    /// The mean place of the pixels of some kind, from the top left, and their number.
    pub fn find(&self, is_wanted: impl Fn([u8; 3]) -> bool) -> (DVec2, usize) {
        let wanted = self.pixels.iter().enumerate().filter(|(_, pixel)| is_wanted(**pixel));
        let places: Vec<DVec2> =
            wanted.map(|(at, _)| DVec2::new((at % self.width) as f64, (at / self.width) as f64) + 0.5).collect();
        (places.iter().sum::<DVec2>() / places.len() as f64, places.len())
    }
}

const SIDE: u32 = 256;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Host {
    fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: Simulation::required_limits(1_000_000), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    fn start(&self, backend: Backend, toml: &str) -> Simulation {
        match backend {
            Backend::Gpu => Simulation::on_device(&Scene::from_toml(toml).unwrap(), &self.device, &self.queue).unwrap(),
            _ => start(backend, toml),
        }
    }

    /// Draws on pure green, showing `half` metres to each side of `center`.
    fn draw(&self, simulation: &mut Simulation, center: DVec2, half: f64) -> Picture {
        // A snapshot waits for the steps.
        simulation.snapshot().unwrap();
        let camera = Camera::fitting(center - half, center + half, UVec2::splat(SIDE));
        self.picture(|pass| {
            Renderer::new(&self.device, &self.queue, FORMAT).unwrap().draw(simulation, &camera, pass).unwrap()
        })
    }

    fn picture(&self, draw: impl FnOnce(&mut wgpu::RenderPass)) -> Picture {
        self.picture_with(1, None, draw)
    }

    fn texture(&self, format: wgpu::TextureFormat, sample_count: u32, usage: wgpu::TextureUsages) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
            view_formats: &[],
        })
    }

    fn picture_with(
        &self,
        samples: u32,
        depth: Option<wgpu::TextureFormat>,
        draw: impl FnOnce(&mut wgpu::RenderPass),
    ) -> Picture {
        let texture = self.texture(FORMAT, 1, wgpu::TextureUsages::COPY_SRC);
        let attachment =
            |format| self.texture(format, samples, wgpu::TextureUsages::empty()).create_view(&Default::default());
        let (resolved, sampled, depth) =
            (texture.create_view(&Default::default()), attachment(FORMAT), depth.map(attachment));
        let target = wgpu::RenderPassColorAttachment {
            view: if samples > 1 { &sampled } else { &resolved },
            depth_slice: None,
            resolve_target: (samples > 1).then_some(&resolved),
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::GREEN), store: wgpu::StoreOp::Store },
        };
        // With the nearest depth everywhere, a depth test would hide all that is drawn.
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            depth_stencil_attachment: depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        draw(&mut pass);
        drop(pass);

        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * SIDE * SIDE),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let pixels = buffer.get_mapped_range(..).unwrap().chunks(4).map(|rgba| [rgba[0], rgba[1], rgba[2]]).collect();
        Picture { width: SIDE as usize, pixels }
    }
}

on_every_backend!(
    the_marking_turns_as_the_ball_rolls,
    a_ball_is_sharp_and_smooth_far_from_the_origin,
    half_a_roll_shows_the_other_side,
    surfaces_can_be_told_apart,
    added_balls_and_moving_walls_are_drawn_where_they_are,
    a_host_draws_the_instances_with_its_own_shader,
    balls_smaller_than_a_pixel_do_not_shimmer,
    a_sifted_crowd_looks_as_quads_do
);

fn the_marking_turns_as_the_ball_rolls(backend: Backend) {
    let host = Host::new();
    for speed in [1.0, -0.7] {
        let scene = format!(
            "world = {{ min = [-9, 0], max = [9, 3] }}
             material.default = {{ rolling_friction = 0, color = '#ff4040' }}
             ball = [{{ position = [0, 0.5], radius = 0.5, velocity = [{speed}, 0], spin = {} }}]",
            -speed / 0.5
        );
        let mut simulation = host.start(backend, &scene);
        for _ in 0..6 {
            let distance = speed * simulation.time();
            let picture = host.draw(&mut simulation, DVec2::new(distance, 0.5), 0.55);
            let (spot, area) = picture.find(|pixel| pixel.iter().all(|&level| level < 70));
            assert!(area > 500, "the spot has {area} pixels");
            // Rolling to the right is clockwise, and a picture's y points down.
            let turned = (spot - f64::from(SIDE / 2)).to_angle();
            assert_near!((turned - distance / 0.5 + PI).rem_euclid(TAU), PI, 1f64.to_radians(), "after {distance} m");
            simulation.advance(0.45).unwrap();
        }
    }
}

fn half_a_roll_shows_the_other_side(backend: Backend) {
    let host = Host::new();
    for direction in [DVec2::X, DVec2::Y, DVec2::ONE.normalize()] {
        let scene = format!(
            "world = {{ min = [-9, -9], max = [9, 9] }}
             floor = {{ model = 'arcade', resistance = 1, material = 'lawn' }}
             material = {{ default.color = '#ff0000', lawn.color = '#00ff00' }}
             ball = [{{ position = [0, 0], radius = 0.5, velocity = {direction} }}]"
        );
        let mut simulation = host.start(backend, &scene);
        let mut look = |turns: f64| {
            simulation.advance(turns * PI - simulation.time()).unwrap();
            let picture = host.draw(&mut simulation, direction * turns * PI, 0.55);
            let red = picture.find(|[red, green, _]| red / 2 > green.max(40));
            let pale = picture.find(|[red, green, blue]| blue > 80 && red.abs_diff(green) < 20);
            (picture, red, pale)
        };
        let is_spot = |pixel: [u8; 3]| pixel.iter().all(|&level| level < 70);
        let (top, (_, red), (_, pale)) = look(0.0);
        assert!(red > 2 * pale && top.find(is_spot).1 > 500, "the top is red with a pale band and a spot");

        // The spot, which starts at (0.58, 0, 0.815), rolls forwards over the top.
        let (early, ..) = look(0.04);
        let spot = DQuat::from_axis_angle(direction.perp().extend(0.0), 0.04 * TAU) * DVec3::new(0.58, 0.0, 0.815);
        let expected = 128.0 + 128.0 / 1.1 * DVec2::new(spot.x, -spot.y);
        assert_near!(early.find(is_spot).0.distance(expected), 0.0, 2.5, "the spot, rolling along {direction}");

        let (bottom, (_, red), (_, pale)) = look(0.5);
        assert!(pale > 2 * red && red > 5000, "the underside is pale with a red band: {pale}, {red}");
        assert_eq!(bottom.find(is_spot).1, 0);
        // Turned over about a diagonal, the band runs up the picture and not across.
        let is_red_at = |x: usize, y: usize| bottom.pixels[y * 256 + x][1] < 60;
        assert_eq!(
            (is_red_at(200, 128), is_red_at(128, 200)),
            (direction.min_element() == 0.0, direction.min_element() > 0.0)
        );
        assert_near!(look(1.0).0.find(is_spot).0.distance(top.find(is_spot).0), 0.0, 0.5, "a whole roll");
    }
}

fn surfaces_can_be_told_apart(backend: Backend) {
    let host = Host::new();
    let mut simulation = host.start(backend, include_str!("../../scenes/surfaces.toml"));
    let picture = host.draw(&mut simulation, DVec2::new(6.0, 3.0), 3.0);
    let lanes =
        [0, 1, 2, 3, 4, 5].map(|lane| DVec3::from(picture.pixels[(21 + lane * 256 / 6) * 256 + 128].map(f64::from)));
    for (index, lane) in lanes.iter().enumerate() {
        assert!(lanes[..index].iter().all(|other| other.distance(*lane) > 50.0), "{lanes:?}");
    }
}

fn a_ball_is_sharp_and_smooth_far_from_the_origin(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [10000, 10000] }
                 material.default.color = '#ff0000'
                 wall = [{ points = [[0, 8999.985], [10000, 8999.985]], material = 'blue' }]
                 material.blue.color = '#0000ff'
                 ball = [{ position = [9000.003, 9000.001], radius = 0.01 }]";
    let host = Host::new();
    let picture = host.draw(&mut host.start(backend, scene), DVec2::splat(9000.0), 0.02);
    let (center, area) = picture.find(|[red, green, _]| red > 0 && green < 250);
    assert_near!(center.distance(DVec2::new(128.0 + 19.2, 128.0 - 6.4)), 0.0, 0.3, "the ball's centre, in pixels");
    assert_near!(area as f64, PI * 64.0 * 64.0, 300.0, "the ball's area");
    let (_, blended) = picture.find(|[red, green, blue]| red > 30 && green > 100 && blue < 30);
    assert!(blended > 150, "only {blended} pixels of the rim blend with the background");
    assert_near!(picture.find(|[red, _, blue]| red == 0 && blue > 200).0.y, 128.0 + 96.0, 0.3, "the wall's row");
}

#[test]
fn a_million_balls_step_within_the_default_limits() {
    let host = Host::new();
    // With room below, so that none lands.
    let pile = include_str!("../../scenes/pile.toml").replace("min = [0, 0]", "min = [0, -1]");
    let scene = Scene::from_toml(&pile.replace("[255,", "[5100,").replace("50000", "1000000\nmin = [0, 0]")).unwrap();
    let mut simulation = Simulation::on_device(&scene, &host.device, &host.queue).unwrap();
    simulation.step(3).unwrap();
    let (end, speed) = (simulation.snapshot().unwrap(), 9.81 * simulation.time());
    assert_eq!(end.balls().filter(|ball| (ball.velocity.y / speed + 1.0).abs() < 1e-5).count(), 1_000_000);
}

fn balls_smaller_than_a_pixel_do_not_shimmer(backend: Backend) {
    let host = Host::new();
    let start = |balls: &str| {
        let world = "world = { min = [-200, -200], max = [200, 200], gravity = [0, 0] }";
        host.start(backend, &format!("{world}\nmaterial.default.color = '#ff0000'\n{balls}"))
    };
    // A pixel is a metre. How much of the green each one has lost, in linear light.
    let covers = |simulation: &mut Simulation, shift: f64| -> Vec<f64> {
        let pixels = host.draw(simulation, DVec2::new(shift, 0.6 * shift), 0.5 * f64::from(SIDE)).pixels;
        pixels.iter().map(|pixel| 1.0 - ((f64::from(pixel[1]) / 255.0 + 0.055) / 1.055).powf(2.4)).collect()
    };

    let mut lone = start("ball = [{ position = [0, 0], radius = 0.2 }]");
    let mut crowd = start("fill = [{ count = 100000, radius = [0.09, 0.11], min = [-40, -40], max = [40, 40] }]");
    let (alone, among) = (covers(&mut lone, 0.0).iter().sum::<f64>(), covers(&mut crowd, 0.0));
    assert!(alone > PI * 0.2 * 0.2, "it is drawn");
    for shift in [0.13, 0.37, 0.5, 0.81] {
        assert_near!(
            covers(&mut lone, shift).iter().sum(),
            alone,
            0.03 * alone,
            "a lone ball, moved by {shift} pixels"
        );
        let shifted = covers(&mut crowd, shift);
        let inside = (96..160).flat_map(|y| (96..160).map(move |x| y * SIDE as usize + x));
        let mean_square = inside.map(|at| (shifted[at] / among[at] - 1.0).powi(2)).sum::<f64>() / 4096.0;
        assert_near!(mean_square.sqrt(), 0.0, 0.03, "the flicker of an even crowd, moved by {shift} pixels");
    }
}

/// From 32,768 balls on, they go through the compute pass. With fewer, each is a quad.
fn a_sifted_crowd_looks_as_quads_do(backend: Backend) {
    let (host, depth) = (Host::new(), Some(wgpu::TextureFormat::Depth32Float));
    let renderer = Renderer::for_pass(&host.device, &host.queue, FORMAT, 1, depth).unwrap();
    let pictures = |crowd: u32| {
        let mut simulation = host.start(
            backend,
            &format!(
                "world = {{ min = [-200, -200], max = [2000, 200], gravity = [0, 0] }}
                 material = {{ red.color = '#ff0000', blue.color = '#2040ff' }}
                 ball = [{{ position = [-70, 20], radius = 12, angle = 1, velocity = [3, 0] }}, {{ position = [3, -9], radius = 5 }}]
                 fill = [{{ count = 150, radius = [0.2, 1.6], min = [0, 0], max = [70, 60], material = 'red', speed = 3 }},
                         {{ count = 900, radius = 0.3, min = [-30, -40], max = [-10, -20], material = 'blue' }},
                         {{ count = {crowd}, radius = 0.5, min = [1000, -200] }}]"
            ),
        );
        let half = f64::from(SIDE / 2);
        [ColorMode::Material, ColorMode::Speed].map(|mode| {
            let mut coloring = Coloring::new(mode);
            coloring.hold(Some(4.0)).unwrap();
            let prepared = renderer.prepare_still(&mut simulation, &mut coloring).unwrap();
            // Where unlike balls share a pixel, the order of the quads would show; these lie too far apart for that.
            // Two views share the pass, side by side. A pixel is a metre in one, and half of that in the other.
            host.picture_with(1, depth, |pass| {
                for (left, reach) in [(0.0, 0.5 * half), (half, 0.25 * half)] {
                    let camera = Camera::fitting(DVec2::splat(-reach), DVec2::splat(reach), UVec2::splat(SIDE / 2));
                    pass.set_viewport(left as f32, 64.0, half as f32, half as f32, 0.0, 1.0);
                    renderer.draw_prepared(&mut simulation, &prepared, &camera, pass).unwrap();
                }
            })
        })
    };
    for (quads, sifted) in pictures(31_700).iter().zip(pictures(31_800)) {
        assert!(quads.find(|pixel| pixel != [0, 255, 0]).1 > 2000);
        let channels = quads.pixels.as_flattened().iter().zip(sifted.pixels.as_flattened());
        // Blending rounds to 8 bits after each quad, and a pixel has up to 9 specks.
        assert_near!(channels.map(|(a, b)| a.abs_diff(*b)).max().unwrap().into(), 0.0, 5.0, "levels of colour");
    }
}

fn added_balls_and_moving_walls_are_drawn_where_they_are(backend: Backend) {
    let scene = "world = { min = [-9, -9], max = [9, 9], gravity = [0, 0] }
                 solver.stiffness = 100
                 material.red.color = '#ff0000'
                 wall = [{ points = [[-0.5, 0], [0.5, 0]], velocity = [0, -1], material = 'red' },
                         { points = [[-0.5, 0.9], [0.5, 0.9]], until = 0.1, material = 'red' }]";
    let host = Host::new();
    let mut simulation = host.start(backend, scene);
    let ids = simulation.add_all([-0.5, 0.5].map(|x| Ball::new([x, 0.5], 0.1).color([0, 0, 255]))).unwrap();
    simulation.advance(0.5).unwrap();
    simulation.remove(ids.start).unwrap();
    let picture = host.draw(&mut simulation, DVec2::ZERO, 1.0);
    let (ball, _) = picture.find(|[red, green, blue]| blue > 100 && red < 60 && green < 60);
    let (wall, _) = picture.find(|[red, _, blue]| red > 150 && blue < 30);
    assert!(
        ball.distance(DVec2::new(192.0, 64.0)) < 3.0 && wall.distance(DVec2::new(128.0, 192.0)) < 3.0,
        "{ball} {wall}"
    );
}

fn a_host_draws_the_instances_with_its_own_shader(backend: Backend) {
    const SHADER: &str = "
        struct Point { @builtin(position) clip: vec4f, @location(0) color: vec4f }
        @vertex fn vertex(@location(0) position: vec2f, @location(2) radius: f32, @location(5) id: u32) -> Point {
            return Point(vec4(position / 128.0 - 1.0, 0.0, f32(radius > 0.0)), vec4(f32(id), 0.0, 1.0 - f32(id), 1.0));
        }
        @fragment fn fragment(point: Point) -> @location(0) vec4f { return point.color; }";
    let scene = "world = { min = [1000, 0], max = [1256, 256] }
                 ball = [{ position = [1010.5, 200.5], radius = 3 }, { position = [1100.5, 20.5], radius = 3 }]";
    let host = Host::new();
    let module = host.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    let pipeline = host.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(Instance::LAYOUT)],
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::PointList, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let renderer =
        Renderer::for_pass(&host.device, &host.queue, FORMAT, 4, Some(wgpu::TextureFormat::Depth32Float)).unwrap();
    let picture = host.picture(|pass| {
        pass.set_pipeline(&pipeline);
        for (buffer, count) in renderer.instances(&mut host.start(backend, scene)).unwrap() {
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..1, 0..count);
        }
    });
    assert_eq!(picture.find(|pixel| pixel == [0, 0, 255]), (DVec2::new(10.5, 55.5), 1));
    assert_eq!(picture.find(|pixel| pixel == [255, 0, 0]), (DVec2::new(100.5, 235.5), 1));
}

#[test]
fn a_pass_with_many_samples_and_a_depth_buffer_shows_the_ball_whole() {
    let host = Host::new();
    let scene =
        "world = { min = [-9, -9], max = [9, 9], gravity = [0, 0] }\nball = [{ position = [0.25, 0], radius = 0.5 }]";
    let (mut simulation, depth) = (host.start(Backend::Gpu, scene), Some(wgpu::TextureFormat::Depth32Float));
    let renderer = Renderer::for_pass(&host.device, &host.queue, FORMAT, 4, depth).unwrap();
    let camera = Camera::fitting(DVec2::NEG_ONE, DVec2::ONE, UVec2::splat(SIDE));
    let picture = host.picture_with(4, depth, |pass| renderer.draw(&mut simulation, &camera, pass).unwrap());
    // A metre is 128 pixels, and the rim is blended over about one.
    let (center, pixels) = picture.find(|pixel| pixel != [0, 255, 0]);
    assert_near!(center.distance(DVec2::new(160.0, 128.0)), 0.0, 0.1, "the centre");
    assert_near!((pixels as f64 / PI).sqrt(), 64.0, 1.0, "the radius");
}
