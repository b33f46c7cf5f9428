//! `trundle render`

use std::path::PathBuf;

use glam::{DVec2, UVec2};
use serde_json::json;
use trundle::internal::{Gpu, OpenBackend, StagedFile, brief, device, extension, limits};
use trundle::{Camera, Coloring, ErrorKind, Image, Result, Scene, Simulation};

use super::flags::{self, BackendFlags, ColorFlags, Duration, End, SceneEdits};
use super::progress::{Progress, catch_interrupts, keep_work};
use super::{outputs::check_spared, report::Report};
use crate::bad_input;
use crate::film::{self, Film};
use crate::painter::{self, Frame, Painter, legend, theme};

/// Every device that wgpu's default limits admit can draw this.
const LONGEST_SIDE: u32 = 8192;
const MOST_FRAMES: f64 = 1e6;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene's name, a .toml file, or a checkpoint
    scene: String,
    #[command(flatten)]
    duration: Duration,
    /// A picture of the end as .png, or a film up to it as .gif or, with ffmpeg, .mp4
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: UVec2,
    /// What to show: world, or two corners as X0,Y0,X1,Y1 [default: the scene's view]
    #[arg(long, value_name = "REGION", value_parser = framing, allow_hyphen_values = true)]
    view: Option<Framing>,
    #[command(flatten)]
    colors: ColorFlags,
    /// Leave out the legend
    #[arg(long)]
    no_legend: bool,
    /// A film's frames a second
    #[arg(long, value_name = "N", default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..=240))]
    fps: u32,
    /// Simulated seconds in a second of film
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = flags::positive, allow_negative_numbers = true)]
    speed: f64,
    #[command(flatten)]
    edits: SceneEdits,
    #[command(flatten)]
    backend: BackendFlags,
}

#[derive(Clone, Copy)]
enum Framing {
    World,
    Region([DVec2; 2]),
}

fn size(text: &str) -> std::result::Result<UVec2, String> {
    let sides = Vec::from_iter(text.split(['x', 'X', '×']).map(|side| side.trim().parse().unwrap_or(0)));
    match sides[..] {
        [width @ 1..=LONGEST_SIDE, height @ 1..=LONGEST_SIDE] => Ok(UVec2::new(width, height)),
        _ => Err(format!("expected a width and a height from 1 to {LONGEST_SIDE}, such as 1280x720")),
    }
}

fn framing(text: &str) -> std::result::Result<Framing, String> {
    let numbers = Vec::from_iter(text.split(',').map(|number| number.trim().parse().unwrap_or(f64::NAN)));
    match numbers[..] {
        _ if text == "world" => Ok(Framing::World),
        [left, low, right, high]
            if numbers.iter().all(|it| it.abs() <= limits::MAGNITUDE) && (right - left).min(high - low) > 1e-9 =>
        {
            Ok(Framing::Region([DVec2::new(left, low), DVec2::new(right, high)]))
        }
        _ => Err("expected `world`, or the lower left corner and the upper right one, such as 0,0,4,3".into()),
    }
}

enum Output {
    Png(PathBuf, Option<Image>),
    Film(Film),
}

impl Output {
    fn create(&Arguments { ref out, size, fps, .. }: &Arguments) -> Result<Self> {
        match extension(out).as_str() {
            // A path that cannot be written is refused before the run.
            "png" => StagedFile::create(out).map(|_| Self::Png(out.clone(), None)),
            kind if film::EXTENSIONS.contains(&kind) => Film::create(out, size, fps).map(Self::Film),
            _ => Err(bad_input(format!(
                "{}: the extension picks the format, and must be .png, .gif or .mp4",
                out.display()
            ))),
        }
    }

    fn add(&mut self, image: Image) -> Result<()> {
        match self {
            Self::Png(_, last) => *last = Some(image),
            Self::Film(film) => film.add(&image)?,
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Png(path, last) => last.map_or(Ok(()), |image| image.save_png(path)),
            Self::Film(film) => film.finish(),
        }
    }
}

struct Photographer {
    painter: Painter,
    /// Lays out the legend, if there is to be one.
    context: Option<egui::Context>,
    coloring: Coloring,
    camera: Camera,
}

impl Photographer {
    fn new(gpu: &Gpu, arguments: &Arguments, scene: &Scene) -> Result<Self> {
        let camera = match arguments.view {
            None => painter::framing(scene.view(), arguments.size),
            Some(Framing::World) => painter::framing(scene.bounds(), arguments.size),
            Some(Framing::Region([min, max])) => Camera::fitting(min, max, arguments.size),
        };
        Ok(Self {
            painter: Painter::new(gpu, wgpu::TextureFormat::Rgba8UnormSrgb)?,
            context: (!arguments.no_legend).then(theme::context),
            coloring: arguments.colors.coloring()?,
            camera,
        })
    }

    fn shoot(&mut self, simulation: &mut Simulation) -> Result<Image> {
        let (camera, size) = (self.camera, self.camera.size);
        let balls = Some(self.painter.balls(simulation, &mut self.coloring, true)?);
        let pixels_per_point = (size.y as f32 / 720.0).max(0.8);
        let mut frame = Frame { size, pixels_per_point, shapes: Vec::new(), corner: UVec2::ZERO, camera, balls };
        let whole =
            egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size.x as f32, size.y as f32) / pixels_per_point);
        // egui measures in one pass what it places in the next.
        for context in [&self.context; 2].into_iter().flatten() {
            let mut input = egui::RawInput { screen_rect: Some(whole), ..Default::default() };
            input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
            let mut output = context.run_ui(input, |ui| legend(ui, whole, &self.coloring, simulation));
            frame.shapes = self.painter.shapes(context, &mut output)?;
        }
        self.painter.capture(&frame, [UVec2::ZERO, size], simulation)
    }
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    let scene = arguments.edits.overrides.load(&arguments.scene, arguments.edits.balls)?;
    if !arguments.duration.is_given() {
        return Err(bad_input("say when to take the picture, or end the film, with --time T or --steps N"));
    }
    catch_interrupts();
    check_spared(&scene, "out", &arguments.out)?;
    let mut output = Output::create(arguments)?;
    let choice = arguments.backend.choice();
    let gpu = Gpu::open(&choice.pick(&device::headless_instance()?, None)?)?;
    flags::note_if_software(&gpu);
    arguments.backend.start_threads()?;
    let mut photographer = Photographer::new(&gpu, arguments, &scene)?;
    let opened = OpenBackend::choose_beside(
        &gpu,
        arguments.backend.backend.unwrap_or_default(),
        &choice,
        scene.expected_balls(),
    );
    let mut simulation = flags::start(&scene, &opened)?;

    let (start, every) = (simulation.time(), arguments.speed / f64::from(arguments.fps));
    let end = arguments.duration.end(&simulation)?.unwrap_or(End::at_step(0));
    let is_film = !matches!(output, Output::Png(..));
    let frames_before = |time: f64| if is_film { ((time - start) / every - 1e-9).ceil() } else { 0.0 };
    let before_last = frames_before(end.time);
    if frames_before(end.guess(&simulation).0) >= MOST_FRAMES {
        return Err(bad_input(format!(
            "that is more than the limit of {MOST_FRAMES} frames; raise --speed, or lower --fps"
        )));
    }
    let mut progress = Progress::new(arguments.scene.clone(), &simulation, &opened, end);
    let mut frames = 0;
    if before_last > 0.0 {
        keep_work();
    }
    let mut film = || -> Result<()> {
        for time in (0..before_last as u32).map(|frame| start + f64::from(frame) * every).chain([end.time]) {
            progress.drive(&mut simulation, time)?;
            output.add(photographer.shoot(&mut simulation)?).map(|()| frames += 1)?;
            if simulation.steps() == end.step {
                break;
            }
        }
        Ok(())
    };
    let (ran, end) = (film(), simulation.time());
    // A film that is stopped or fails is kept as far as it has got.
    if frames > 0 && !ran.as_ref().is_err_and(|error| error.kind() == ErrorKind::Write) {
        output.finish()?;
    }
    ran?;
    let (out, [width, height]) = (arguments.out.to_string_lossy(), arguments.size.to_array());
    let what = if frames == 1 { "a picture at".into() } else { format!("{frames} frames up to") };
    let json = json!({ "out": out, "width": width, "height": height, "frames": frames, "time": end, "backend": simulation.backend().name() });
    Ok(Report::new(format!("{out}: {what} {} s, {width}×{height}\n", brief(end)), json))
}
