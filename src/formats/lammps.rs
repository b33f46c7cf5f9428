//! Reads LAMMPS's text dumps, and what its data files have in common with them.

use glam::DVec3;

use super::columns::{Header, plain_number};
use super::input::error_at;
use super::particles::{Frames, Particle, Particles, Units};
use crate::{Result, base::memory};

pub const TILTED: &str = "the box is tilted, and Trundle's is a rectangle";

/// Each line that is not blank, with its number, its words and its comment.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str, &str)> + Clone {
    let split = text.split(if text.contains('\n') { '\n' } else { '\r' }).zip(1..).map(|(line, number)| {
        let (words, comment) = line.split_once('#').unwrap_or((line, ""));
        (number, words.trim(), comment.trim())
    });
    split.filter(|(_, words, _)| !words.is_empty())
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

pub fn is_dump(text: &str) -> bool {
    lines(text).next().is_some_and(|(_, words, _)| words.starts_with("ITEM:"))
}

pub fn particle(header: &Header, source: &str, line: usize, cells: &[&str]) -> Result<Particle> {
    let mut particle = Particle { line, ..Particle::default() };
    header.fill(&mut particle, cells, &mut plain_number).map_err(|cause| error_at(source, line, cause))?;
    Ok(particle)
}

/// The units of one of LAMMPS's styles. Those of `lj` are no units at all, and so serve as the scene's.
pub fn units(style: &str) -> std::result::Result<Option<Units>, String> {
    match style {
        "lj" => Ok(None),
        "si" => Ok(Some(Units { length: 1.0, mass: 1.0, time: 1.0 })),
        "cgs" => Ok(Some(Units { length: 1e-2, mass: 1e-3, time: 1.0 })),
        "micro" => Ok(Some(Units { length: 1e-6, mass: 1e-15, time: 1e-6 })),
        _ => Err(format!("the file has `units {style}`; only si, cgs, micro and lj can be read")),
    }
}

/// The box's corners, from the three lines of numbers after `ITEM: BOX BOUNDS` and the word that follows that.
fn corners(form: &str, numbers: &[f64]) -> std::result::Result<[DVec3; 2], &'static str> {
    let width = match form {
        "xy" => 3,
        "abc" => 4,
        _ => 2,
    };
    if numbers.len() != 3 * width {
        return Err("a line of numbers for each of the three axes must follow");
    }
    let column = |at: usize| DVec3::from_array([0, 1, 2].map(|axis| numbers[axis * width + at]));
    match width {
        // Each line is one edge of the box, and one coordinate of its origin.
        4 if (0..3).all(|axis| column(axis) * DVec3::AXES[axis] == column(axis)) => {
            Ok([column(3), column(3) + column(0) + column(1) + column(2)])
        }
        3 if column(2) == DVec3::ZERO => Ok([column(0), column(1)]),
        2 => Ok([column(0), column(1)]),
        _ => Err(TILTED),
    }
}

pub fn read_dump(text: &str, source: &str, frame: Option<u64>) -> Result<Particles> {
    let (mut rest, mut frames, mut count, mut bounds) = (lines(text), Frames::new(frame), None, None);
    let (mut open_frame, mut file_units, mut period) = (None, None, DVec3::ZERO);
    while let Some((line, item, _)) = rest.next() {
        let wrong = |cause: &str| error_at(source, line, cause);
        open_frame = open_frame.or(Some(line));
        match words(item).as_slice() {
            ["ITEM:", "NUMBER", "OF", "ATOMS"] => {
                count = rest.next().and_then(|(_, text, _)| text.parse::<usize>().ok())
            }
            ["ITEM:", "UNITS"] => {
                file_units = units(rest.next().map_or("", |(_, style, _)| style)).map_err(|cause| wrong(&cause))?
            }
            ["ITEM:", "BOX", "BOUNDS", form @ ..] => {
                let numbers = rest.by_ref().take(3).flat_map(|(_, text, _)| text.split_whitespace().map(plain_number));
                let numbers: Vec<f64> = numbers.collect::<std::result::Result<_, _>>().unwrap_or_default();
                let [low, high] = *bounds.insert(corners(form.first().unwrap_or(&""), &numbers).map_err(wrong)?);
                let are_periodic = form.last_chunk().map_or([false; 3], |edges: &[&str; 3]| edges.map(|it| it == "pp"));
                period = DVec3::select(are_periodic.into(), high - low, DVec3::ZERO);
            }
            ["ITEM:", "ENTRIES", ..] => {
                return Err(wrong("this is a `dump local`, of pairs or bonds and not of atoms"));
            }
            ["ITEM:", "ATOMS", names @ ..] => {
                let count =
                    count.take().ok_or_else(|| wrong("no `ITEM: NUMBER OF ATOMS` with a number comes before this"))?;
                let rows = rest.clone().take(count);
                let found = rest.by_ref().take(count).take_while(|(_, text, _)| !text.starts_with("ITEM:")).count();
                if found < count {
                    return Err(wrong(&format!("this frame has {found} of its {count} atoms; the file is cut short")));
                }
                memory::check_room(count as u64, memory::BYTES_PER_BALL)?;
                frames.offer((line, period, Header::new(names.iter().copied(), bounds), rows));
                open_frame = None;
            }
            ["ITEM:", ..] => _ = rest.next(),
            _ => return Err(wrong("expected an `ITEM:`; the frame before has more atoms than it says")),
        }
    }
    if let Some(line) = open_frame {
        return Err(error_at(source, line, "this frame has no `ITEM: ATOMS`; the file is cut short"));
    }
    let (frame_count, (line, period, header, rows)) = (frames.count, frames.finish(source)?);
    header.check().map_err(|cause| error_at(source, line, format!("{cause}, so add it to `dump custom`")))?;
    let list = rows.map(|(line, text, _)| particle(&header, source, line, &words(text))).collect::<Result<_>>()?;
    Ok(Particles {
        list,
        ignored: header.ignored(),
        frames: frame_count,
        units: file_units,
        period,
        ..Particles::default()
    })
}
