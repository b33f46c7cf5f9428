//! The plot: a panel of bars for each scene, and one of speed against the number of balls.

use anyhow::Result;
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{
    backends, scenes,
    text::{count, label, number, scene_title},
};
use crate::{
    engines::Engine,
    plan::Part,
    results::{Entry, Machine, Results, Run, Spread},
};

type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const PANEL_SIZE: (u32, u32) = (600, 340);
const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(228, 228, 228);

/// None if there is nothing to draw.
pub fn draw(results: &Results) -> Result<Option<String>> {
    let (scenes, mut lines) = (scenes(results), backends(results, Part::Counts));
    lines.retain(|entries| entries.iter().any(|entry| entry.median(Run::ball_steps).is_some()));
    let panels = scenes.len() + usize::from(!lines.is_empty());
    if panels == 0 {
        return Ok(None);
    }
    let (rows, columns) = (panels.div_ceil(2), panels.min(2));
    let mut svg = String::new();
    {
        let size = (PANEL_SIZE.0 * columns as u32, PANEL_SIZE.1 * rows as u32);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        for (index, panel) in page.split_evenly((rows, columns)).iter().take(panels).enumerate() {
            match scenes.get(index) {
                Some(entries) => draw_bars(panel, entries, &results.machine)?,
                None => draw_lines(panel, &lines, &results.machine)?,
            }
        }
        page.present()?;
    }
    Ok(Some(svg))
}

fn draw_bars(panel: &Panel, entries: &[&Entry], machine: &Machine) -> Result<()> {
    let cost = |entry: &Entry| entry.spread(Run::seconds_per_simulated_second);
    let longest = entries.iter().filter_map(|entry| cost(entry)).map(|cost| cost.max).reduce(f64::max).unwrap_or(1.0);
    let mut chart = ChartBuilder::on(panel)
        .caption(scene_title(&entries[0].task), (FONT, 20))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(205)
        .build_cartesian_2d(0.0..1.18 * longest, 0.0..entries.len() as f64)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .disable_y_axis()
        .x_labels(6)
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, 15))
        .x_desc("Seconds per simulated second (shorter is faster)")
        .draw()?;
    let aligned = |side| TextStyle::from((FONT, 15)).pos(Pos::new(side, VPos::Center));
    for (row, entry) in entries.iter().rev().enumerate() {
        let middle = row as f64 + 0.5;
        let (x, y) = chart.backend_coord(&(0.0, middle));
        let (left, top) = panel.get_base_pixel();
        panel.draw_text(label(entry.task.engine, machine), &aligned(HPos::Right), (x - left - 8, y - top))?;
        let (end, note) = match cost(entry) {
            Some(Spread { min, median, max }) => {
                let corners = [(0.0, middle - 0.34), (median, middle + 0.34)];
                chart.draw_series([Rectangle::new(corners, colour(entry.task.engine).filled())])?;
                chart.draw_series([PathElement::new([(min, middle), (max, middle)], BLACK)])?;
                (max, number(median))
            }
            None => (0.0, if entry.error.is_some() { "failed" } else { "not run" }.into()),
        };
        chart.draw_series([EmptyElement::at((end, middle)) + Text::new(note, (6, 0), aligned(HPos::Left))])?;
    }
    Ok(())
}

fn draw_lines(panel: &Panel, lines: &[Vec<&Entry>], machine: &Machine) -> Result<()> {
    let point = |entry: &&Entry| Some((entry.task.balls as f64, entry.spread(|run| Some(run.ball_steps()? / 1e6))?));
    let all = || lines.iter().flatten().filter_map(point);
    let mut counts: Vec<f64> = all().map(|(balls, _)| balls).collect();
    counts.sort_by(f64::total_cmp);
    counts.dedup();
    let (Some(&fewest), Some(&most)) = (counts.first(), counts.last()) else { return Ok(()) };
    let fastest = all().map(|(_, rate)| rate.max).fold(0.0, f64::max);
    let mut chart = ChartBuilder::on(panel)
        .caption("A crowded pile: speed against the number of balls", (FONT, 20))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(64)
        // The room at the top is for the legend.
        .build_cartesian_2d((fewest / 1.4..most * 1.4).log_scale().with_key_points(counts), 0.0..1.45 * fastest)?;
    chart
        .configure_mesh()
        .y_labels(6)
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, 15))
        .x_label_formatter(&|&balls| count(balls.round() as u64))
        .x_desc("Balls")
        .y_desc("Million ball-steps a second")
        .draw()?;
    for entries in lines {
        let engine = entries[0].task.engine;
        let (points, colour) = (|| entries.iter().filter_map(point), colour(engine));
        let medians = points().map(|(balls, rate)| (balls, rate.median));
        chart
            .draw_series(LineSeries::new(medians, colour.filled().stroke_width(2)).point_size(4))?
            .label(label(engine, machine))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(3)));
        chart.draw_series(points().map(|(x, rate)| PathElement::new([(x, rate.min), (x, rate.max)], BLACK)))?;
    }
    let position = SeriesLabelPosition::UpperRight;
    Ok(chart.configure_series_labels().position(position).label_font((FONT, 15)).background_style(WHITE).draw()?)
}

fn colour(engine: Engine) -> RGBColor {
    match engine {
        Engine::Cpu | Engine::CpuSleep | Engine::CpuGame => RGBColor(0, 114, 178),
        Engine::Gpu => RGBColor(230, 159, 0),
        Engine::Reference => RGBColor(0, 158, 115),
        _ => RGBColor(165, 165, 165),
    }
}
