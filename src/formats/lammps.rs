//! Reads LAMMPS's text dumps, and its data files of `atom_style sphere`.

use std::collections::HashMap;

use glam::DVec3;

use super::{
    columns::{Header, plain_number},
    input::error_at,
    particles::{Frames, Particle, Particles},
};
use crate::{Error, Result, memory};

/// Each line that is not blank, with its number, its words and its comment.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str, &str)> + Clone {
    let split = text.split(if text.contains('\n') { '\n' } else { '\r' }).zip(1..).map(|(line, number)| {
        let (words, comment) = line.split_once('#').unwrap_or((line, ""));
        (number, words.trim(), comment.trim())
    });
    split.filter(|(_, words, _)| !words.is_empty())
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

pub fn is_dump(text: &str) -> bool {
    lines(text).next().is_some_and(|(_, words, _)| words.starts_with("ITEM:"))
}

pub fn is_data(text: &str) -> bool {
    lines(text).take(50).any(|(_, line, _)| words(line).ends_with(&["xlo", "xhi"]))
}

fn particle(header: &Header, source: &str, (line, text): (usize, &str), particle: Particle) -> Result<Particle> {
    let mut particle = Particle { line, ..particle };
    header.fill(&mut particle, &words(text), &mut plain_number).map_err(|cause| error_at(source, line, cause))?;
    Ok(particle)
}

pub fn read_dump(text: &str, source: &str, frame: Option<u64>) -> Result<Particles> {
    let (mut rest, mut frames, mut count, mut bounds) = (lines(text), Frames::new(frame), None, None);
    let mut open_frame = None;
    while let Some((line, item, _)) = rest.next() {
        let wrong = |cause: &str| error_at(source, line, cause);
        open_frame = open_frame.or(Some(line));
        match words(item).as_slice() {
            ["ITEM:", "NUMBER", "OF", "ATOMS"] => {
                count = rest.next().and_then(|(_, text, _)| text.parse::<usize>().ok())
            }
            ["ITEM:", "BOX", "BOUNDS", "xy" | "abc", ..] => {
                return Err(wrong("the box is tilted, and Trundle's is a rectangle"));
            }
            ["ITEM:", "BOX", "BOUNDS", ..] => {
                let sides = rest.by_ref().take(3).flat_map(|(_, text, _)| text.split_whitespace().map(plain_number));
                let sides: Vec<f64> = sides.collect::<std::result::Result<_, _>>().unwrap_or_default();
                let [x, far_x, y, far_y, z, far_z] =
                    sides.try_into().map_err(|_| wrong("three lines of two numbers must follow"))?;
                bounds = Some([DVec3::new(x, y, z), DVec3::new(far_x, far_y, far_z)]);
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
                frames.offer((line, Header::new(names.iter().copied(), bounds), rows));
                open_frame = None;
            }
            ["ITEM:", ..] => _ = rest.next(),
            _ => return Err(wrong("expected an `ITEM:`; the frame before has more atoms than it says")),
        }
    }
    if let Some(line) = open_frame {
        return Err(error_at(source, line, "this frame has no `ITEM: ATOMS`; the file is cut short"));
    }
    let (frame_count, (line, header, rows)) = (frames.count, frames.finish(source)?);
    header.check().map_err(|cause| error_at(source, line, format!("{cause}, so add it to `dump custom`")))?;
    let list = rows.map(|(line, text, _)| particle(&header, source, (line, text), Particle::default()));
    Ok(Particles { list: list.collect::<Result<_>>()?, ignored: header.ignored(), frames: frame_count })
}

pub fn read_data(text: &str, source: &str) -> Result<Particles> {
    let header = |names: &str| Header::new(names.split(' '), None);
    let [plain, with_images] = ["", " ix iy iz"].map(|more| header(&format!("id type diameter density x y z{more}")));
    let velocities = header("id vx vy vz omegax omegay omegaz");
    let (mut section, mut count, mut list, mut moves) = ("", None, Vec::new(), Vec::new());
    // The first line is a title.
    for (line, text, comment) in lines(text).filter(|&(line, ..)| line > 1) {
        let (cells, wrong) = (words(text), |cause: &str| Err(error_at(source, line, cause)));
        memory::check_growth(list.len(), usize::from(section == "Atoms"))?;
        let not_spheres = "only `atom_style sphere` can be read, whose rows are: id type diameter density x y z";
        match section {
            _ if text.starts_with(char::is_alphabetic) => {
                section = text;
                if text == "Atoms" && words(comment).first().is_some_and(|&style| style != "sphere") {
                    return wrong(not_spheres);
                }
            }
            "" if cells.last() == Some(&"atoms") => count = cells[0].parse::<usize>().ok(),
            "" if cells.ends_with(&["xy", "xz", "yz"])
                && cells.iter().take(3).any(|it| plain_number(it) != Ok(0.0)) =>
            {
                return wrong("the box is tilted, and Trundle's is a rectangle");
            }
            "Atoms" if ![7, 10].contains(&cells.len()) => return wrong(not_spheres),
            "Atoms" => list.push(particle(
                if cells.len() == 7 { &plain } else { &with_images },
                source,
                (line, text),
                Particle::default(),
            )?),
            "Velocities" => moves.push(particle(&velocities, source, (line, text), Particle::default())?),
            _ => {}
        }
    }
    if count != Some(list.len()) || ![0, list.len()].contains(&moves.len()) {
        let said = count.map_or("does not say how many atoms there are".into(), |count| format!("says {count} atoms"));
        let found = format!("it has {} atoms and {} velocities", list.len(), moves.len());
        return Err(Error::input(format!("{source}: its header {said}, and {found}")));
    }
    let mut places: HashMap<Option<u64>, usize> = list.iter().enumerate().map(|(index, it)| (it.id, index)).collect();
    for Particle { line, id, velocity, spin, .. } in moves {
        let index = places
            .remove(&id)
            .ok_or_else(|| error_at(source, line, "no atom has this id, or it has two velocities"))?;
        (list[index].velocity, list[index].spin) = (velocity, spin);
    }
    Ok(Particles { list, ignored: Vec::new(), frames: 1 })
}
