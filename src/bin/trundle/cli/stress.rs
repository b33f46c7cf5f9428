//! `trundle stress`

use serde_json::{Value, json};
use trundle::internal::{OpenBackend, brief};
use trundle::{Backend, Error, ErrorKind, Result, Scene};

use super::flags::{self, BackendFlags, Duration, End, Overrides};
use super::report::Report;
use super::summary::{Summary, summarise};
use super::{progress::Progress, timings};
use crate::bad_input;
use crate::verdicts::{STRESS_STEPS, backend_text};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene's name, a .toml file, or a checkpoint
    #[arg(default_value = "pile")]
    scene: String,
    /// The numbers of balls to try, such as 100k,1M [default: the scene's own]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = flags::ball_count)]
    balls: Vec<usize>,
    #[command(flatten)]
    duration: Duration,
    /// Also time the drawing of the whole world at 1280x720; implies --backend gpu
    #[arg(long)]
    draw: bool,
    /// Also measure how fast the GPU copies memory, and the share of that which the run reaches; implies --backend gpu
    #[arg(long)]
    bandwidth: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    backend: BackendFlags,
}

pub fn execute(arguments: &Arguments) -> Result<Report> {
    let counts =
        if arguments.balls.is_empty() { vec![None] } else { arguments.balls.iter().copied().map(Some).collect() };
    let scenes = counts.into_iter().map(|balls| arguments.overrides.load(&arguments.scene, balls));
    let scenes = scenes.collect::<Result<Vec<Scene>>>()?;
    let most = scenes.iter().map(Scene::expected_balls).max().unwrap_or_default();
    let needs_gpu = arguments.draw || arguments.bandwidth;
    let backend = &arguments.backend;
    if needs_gpu && backend.named().is_some_and(|backend| backend != Backend::Gpu) {
        return Err(bad_input("--draw and --bandwidth measure the gpu backend only"));
    }
    let mut opened = backend.open(if needs_gpu { Backend::Gpu } else { Backend::Auto }, most)?;
    let bandwidth = opened.gpu().filter(|_| arguments.bandwidth).map(timings::copy_bandwidth).transpose()?;

    let (mut text, mut rows, mut failure) = (String::new(), Vec::new(), None);
    for scene in &scenes {
        // Once it has drawn, llvmpipe's timestamps no longer wait for the work, so each count gets a new device.
        if arguments.draw && !rows.is_empty() {
            opened = OpenBackend::choose(Backend::Gpu, &backend.choice(), most)?;
        }
        let row = match measure(arguments, scene, &opened, bandwidth, rows.is_empty()) {
            Ok(row) => row,
            Err(error) if rows.is_empty() => return Err(error),
            // The counts that did run are still worth showing.
            Err(error) => Report {
                json: json!({ "balls": scene.ball_count(), "sound": false, "error": error.to_string() }),
                ..Report::of_failure(error)
            },
        };
        text += &row.text;
        rows.push(row.json);
        failure = row.failure;
        if failure.is_some() {
            break;
        }
    }
    Ok(Report { text, json: rows.into(), failure })
}

fn measure(
    arguments: &Arguments,
    scene: &Scene,
    opened: &OpenBackend,
    bandwidth: Option<f64>,
    with_heading: bool,
) -> Result<Report> {
    let mut simulation = flags::start(scene, opened)?;
    let end = arguments.duration.end(&simulation)?;
    let end = end.unwrap_or(End::at_step(simulation.steps() + STRESS_STEPS));
    simulation.start_timer()?;
    let mut progress = Progress::new(format!("{} balls", scene.ball_count()), &simulation, opened, end);
    progress.finish(&mut simulation)?;
    let seconds = progress.stepping.as_secs_f64();
    let snapshot = simulation.snapshot()?;
    let Summary { totals, ball_steps_per_second, realtime_factor, report } =
        summarise(&simulation, &snapshot, &progress);
    let flaw = snapshot.flaw();

    let (balls, steps) = (snapshot.balls().len().max(1) as f64, (snapshot.steps() - progress.start.0).max(1) as f64);
    let costs = simulation.costs();
    let stages = if costs.stages.is_empty() { vec![("step", Some(seconds))] } else { costs.stages };
    let mut json = report.json;
    json["sound"] = flaw.is_none().into();
    json["stages"] = stages.iter().map(|&(name, seconds)| (name, seconds)).collect::<Value>();
    json["rebuilds"] = costs.rebuilds.into();
    json["halts"] = costs.halts.into();
    let share = bandwidth.zip(costs.traffic).map(|(bandwidth, bytes)| bytes as f64 / seconds.max(1e-9) / bandwidth);
    json["copy_bandwidth"] = bandwidth.into();
    json["share_of_bandwidth"] = share.into();
    let frame =
        opened.gpu().filter(|_| arguments.draw).map(|gpu| timings::frame_seconds(gpu, &mut simulation)).transpose()?;
    json["draw_seconds"] = frame.into();

    let per_step =
        stages.iter().filter_map(|&(name, seconds)| Some(format!("{name} {}", brief(1e3 * seconds? / steps))));
    let per_step = per_step.reduce(|all, next| format!("{all}, {next}")).unwrap_or("no timestamps".into());
    let cost = |key: &str, digits: usize| json[key].as_f64().map(|value| format!("{value:.digits$}"));
    let columns = [
        ("    balls", Some(scene.ball_count().to_string())),
        ("  steps", Some(snapshot.steps().to_string())),
        ("ball-steps/s", Some(brief(ball_steps_per_second))),
        (" real time", Some(format!("{}×", brief(realtime_factor)))),
        ("bytes/ball", cost("bytes_per_ball", 0)),
        ("pairs/ball", Some(format!("{:.2}", totals.contacts as f64 / balls))),
        ("dispatches/step", cost("dispatches_per_step", 2)),
        ("traffic/ball-step", cost("traffic_per_ball_step", 0)),
        ("of copy rate", share.map(|share| format!("{:.1}%", 100.0 * share))),
        (
            "frame in steps",
            frame.filter(|_| snapshot.steps() > 0).map(|frame| format!("{:.1}", frame * steps / seconds)),
        ),
        ("sound", Some(if flaw.is_none() { "yes" } else { "NO" }.into())),
        ("ms a step", Some(per_step)),
    ];
    let (headings, cells): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .filter_map(|(heading, cell)| Some((heading, format!("{:>1$}", cell?, heading.len()))))
        .unzip();
    let mut text = String::new();
    if with_heading {
        let backend = backend_text(simulation.backend(), simulation.adapter());
        let copies = bandwidth.map_or(String::new(), |rate| format!(", which copies at {} GB/s", brief(rate / 1e9)));
        text = format!("{} on {backend}{copies}\n{}\n", arguments.scene, headings.join("  "));
    }
    text += &(cells.join("  ") + "\n");
    let failure = flaw.map(|flaw| Error::new(ErrorKind::Simulation, format!("the state is not sound: {flaw}")));
    if let Some(failure) = &failure {
        json["error"] = failure.to_string().into();
    }
    Ok(Report { text, json, failure })
}
