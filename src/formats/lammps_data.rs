//! Reads LAMMPS's data files of `atom_style sphere`.

use std::collections::HashMap;

use glam::DVec3;

use super::columns::{Header, plain_number};
use super::input::error_at;
use super::lammps::{TILTED, lines, particle, units, words};
use super::particles::{Particle, Particles};
use crate::{Error, Result, base::memory};

/// What only other atom styles have: its name in the header, its section, and such a style.
const FOREIGN: [(&str, &str, &str); 8] = [
    ("ellipsoids", "Ellipsoids", "ellipsoid"),
    ("lines", "Lines", "line"),
    ("triangles", "Triangles", "tri"),
    ("bodies", "Bodies", "body"),
    ("bonds", "Bonds", "bond"),
    ("angles", "Angles", "angle"),
    ("dihedrals", "Dihedrals", "molecular"),
    ("impropers", "Impropers", "molecular"),
];
const ONLY_SPHERES: &str = "only `atom_style sphere` can be read, whose rows are: id type diameter density x y z";

fn foreign(what: &str, style: &str) -> String {
    format!("the file has {what}, as with `atom_style {style}`; {ONLY_SPHERES}")
}

pub fn is_data(text: &str) -> bool {
    lines(text).take(50).any(|(_, line, _)| words(line).ends_with(&["xlo", "xhi"]) || line.ends_with(" avec"))
}

/// The rows under a heading. Those of the header have an empty one.
struct Section<'a, Rows> {
    line: usize,
    name: String,
    comment: &'a str,
    rows: Rows,
}

/// Each row is its line and its words.
fn sections(text: &str) -> Vec<Section<'_, impl Iterator<Item = (usize, Vec<&str>)> + Clone>> {
    let is_heading = |words: &str| words.starts_with(char::is_alphabetic);
    // The first line is a title.
    let mut rest = lines(text).filter(|&(line, ..)| line > 1);
    let (mut heading, mut sections) = (Some((1, "", "")), Vec::new());
    while let Some((line, name, comment)) = heading {
        let rows =
            rest.clone().take_while(move |(_, row, _)| !is_heading(row)).map(|(line, row, _)| (line, words(row)));
        sections.push(Section { line, name: words(name).join(" "), comment, rows });
        heading = rest.find(|(_, row, _)| is_heading(row));
    }
    sections
}

/// Returns the number of atoms, and the box's corners.
fn read_header<'a>(
    rows: impl Iterator<Item = (usize, Vec<&'a str>)>,
    source: &str,
) -> Result<(Option<usize>, [DVec3; 2])> {
    let (mut count, mut bounds) = (None, [DVec3::ZERO; 2]);
    for (line, cells) in rows {
        let number =
            |cell: &str| plain_number(cell).map_err(|cause| error_at(source, line, format!("{cell:?}, {cause}")));
        match cells[..] {
            [atoms, "atoms"] => count = atoms.parse().ok(),
            [low, high, name @ ("xlo" | "ylo" | "zlo"), _] => {
                let axis = usize::from(name.as_bytes()[0] - b'x');
                (bounds[0][axis], bounds[1][axis]) = (number(low)?, number(high)?);
            }
            // A general triclinic box, by its edges. Only their lengths matter, for the image flags.
            [x, y, z, name @ ("avec" | "bvec" | "cvec")] => {
                let (edge, axis) =
                    (DVec3::new(number(x)?, number(y)?, number(z)?), usize::from(name.as_bytes()[0] - b'a'));
                if edge * DVec3::AXES[axis] != edge {
                    return Err(error_at(source, line, TILTED));
                }
                bounds[1][axis] = edge[axis];
            }
            [ref tilts @ .., "xy", "xz", "yz"] if tilts.iter().any(|it| plain_number(it) != Ok(0.0)) => {
                return Err(error_at(source, line, TILTED));
            }
            [many, what] if many != "0" => {
                if let Some((.., style)) = FOREIGN.iter().find(|(name, ..)| *name == what) {
                    return Err(error_at(source, line, foreign(what, style)));
                }
            }
            _ => {}
        }
    }
    Ok((count, bounds))
}

pub fn read(text: &str, source: &str) -> Result<Particles> {
    let sections = sections(text);
    let named = |name| sections.iter().filter(move |section| section.name.eq_ignore_ascii_case(name));
    let rows_of = |name| named(name).flat_map(|section| section.rows.clone());
    let (count, bounds) = read_header(rows_of(""), source)?;

    let mut skipped_sections = Vec::new();
    let is_known = |name: &str| {
        ["", "Atoms", "Velocities", "Molecules", "Atom Type Labels"].iter().any(|it| it.eq_ignore_ascii_case(name))
    };
    // `write_data` names the section of a `fix property/atom` after the fix, and its columns in the comment.
    let of_fix = sections.iter().find(|section| words(section.comment).contains(&"mol"));
    let (molecules, molecule_columns) = of_fix.map_or(("Molecules", "mol"), |it| (&it.name, it.comment));
    for Section { line, name, .. } in sections.iter().filter(|it| !is_known(&it.name) && it.name != molecules) {
        if let Some((what, _, style)) = FOREIGN.iter().find(|(_, section, _)| section.eq_ignore_ascii_case(name)) {
            return Err(error_at(source, *line, foreign(what, style)));
        }
        skipped_sections.push(name.chars().take(40).collect());
    }
    for atoms in named("Atoms") {
        match (words(atoms.comment).first(), named("Masses").next()) {
            (Some(&("sphere" | "sphere/kk")), _) | (None, None) => {}
            (Some(style), _) => {
                return Err(error_at(source, atoms.line, format!("{ONLY_SPHERES}; this is `atom_style {style}`")));
            }
            // The rows of `atom_style full` have seven values too, and nothing else would tell them apart.
            (None, Some(masses)) => {
                let cause =
                    "`Masses` go with another atom style, such as `full`; if these are spheres, write `Atoms # sphere`";
                return Err(error_at(source, masses.line, cause));
            }
        }
    }

    let header = |names: &str| Header::new(names.split_whitespace(), Some(bounds));
    let [plain, with_images] = ["", " ix iy iz"].map(|more| header(&format!("id type diameter density x y z{more}")));
    let labels = rows_of("Atom Type Labels").filter_map(|(_, cells)| Some((*cells.get(1)?, cells[0])));
    let (labels, mut list): (HashMap<&str, &str>, _) = (labels.collect(), Vec::new());
    for (line, mut cells) in rows_of("Atoms") {
        let header = match cells.len() {
            7 => &plain,
            10 => &with_images,
            _ => return Err(error_at(source, line, ONLY_SPHERES)),
        };
        cells[1] = labels.get(cells[1]).copied().unwrap_or(cells[1]);
        memory::check_growth(list.len(), 1)?;
        list.push(particle(header, source, line, &cells)?);
    }
    let velocities = rows_of("Velocities").count();
    if count != Some(list.len()) || ![0, list.len()].contains(&velocities) {
        let said = count.map_or("does not say how many atoms there are".into(), |count| format!("says {count} atoms"));
        let found = format!("it has {} atoms and {velocities} velocities", list.len());
        return Err(Error::input(format!("{source}: its header {said}, and {found}")));
    }

    // The other sections each add to atoms, which they name by id.
    let mut add = |name, columns: &str, take: fn(&mut Particle, Particle)| {
        let (header, mut rows) = (header(columns), rows_of(name).peekable());
        let places = list.iter().enumerate().map(|(index, it)| (it.id, index));
        let mut places: HashMap<_, _> = if rows.peek().is_some() { places.collect() } else { HashMap::new() };
        rows.try_for_each(|(line, cells)| {
            let more = particle(&header, source, line, &cells)?;
            let unknown = || error_at(source, line, format!("no atom has this id, or it stands twice under `{name}`"));
            places.remove(&more.id).ok_or_else(unknown).map(|index| take(&mut list[index], more))
        })
    };
    add("Velocities", "id vx vy vz omegax omegay omegaz", |atom, more| {
        (atom.velocity, atom.spin) = (more.velocity, more.spin)
    })?;
    add(molecules, &format!("id {molecule_columns}"), |atom, more| atom.molecule = more.molecule)?;

    // `write_data` ends its title with the units.
    let title = text.split(['\n', '\r']).next().unwrap_or_default();
    let style = title.split_once("units = ").and_then(|(_, rest)| rest.split([' ', ',']).next());
    let units = style.map(units).transpose().map_err(|cause| error_at(source, 1, cause))?.flatten();
    let lacks_style = named("Atoms").any(|atoms| atoms.comment.is_empty());
    Ok(Particles { list, skipped_sections, lacks_style, frames: 1, units, ..Particles::default() })
}
