//! Reads balls from CSV, as programs and spreadsheets save it.

use csv::{ReaderBuilder, StringRecord};

use super::{
    columns::{Column, Header, plain_number},
    input::error_at,
    particles::{Frames, Particle, Particles},
};
use crate::{Error, Result};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header may stand under a title.
const MOST_TITLE_ROWS: usize = 50;

/// Each row that is not blank, with its line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader =
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    // The reader's own count leaves out blank lines, and takes no carriage return for an end of line.
    let (mut line, mut counted) = (1, 0);
    let numbered = reader.into_records().map_while(std::result::Result::ok).map(move |row| {
        let bytes = text.as_bytes();
        let start = row.position().map_or(counted, |position| position.byte() as usize);
        let start = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += (counted..start)
            .filter(|&at| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')))
            .count();
        counted = start;
        (line, row)
    });
    numbered.filter(|(_, row)| row.iter().any(|cell| !cell.trim().is_empty()))
}

pub fn read(text: &str, source: &str, frame: Option<u64>, units_per_meter: f64) -> Result<Particles> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        rows(text, delimiter).take(MOST_TITLE_ROWS).map(move |(line, row)| (line, delimiter, Header::new(&row, None)))
    });
    let Some((header_line, delimiter, mut header)) =
        candidates.min_by_key(|(line, _, header)| (header.lacks().len(), *line))
    else {
        return Err(Error::input(format!("{source}: the file is empty")));
    };
    header.check().map_err(|cause| error_at(source, header_line, cause))?;

    header.density_length = units_per_meter;
    let time = header.columns.iter().position(|&column| column == Column::Time);
    let (mut frames, mut current, mut last_time, mut decimal_mark) = (Frames::new(frame), Vec::new(), None, None);
    for (line, row) in rows(text, delimiter).filter(|&(line, _)| line > header_line) {
        if let Some(cell) = time.and_then(|at| row.get(at)).map(str::trim) {
            let wrong = |cause: String| error_at(source, line, format!("`time` is {cell:?}, {cause}"));
            let time = number(cell, delimiter, &mut decimal_mark).map_err(wrong)?;
            match last_time.replace(time) {
                Some(last) if time < last => {
                    return Err(wrong("which is before the last row's; frames must be in order".into()));
                }
                Some(last) if time > last => frames.offer(std::mem::take(&mut current)),
                _ => {}
            }
        }
        current.push((line, row));
    }
    frames.offer(current);

    let (mut list, frame_count) = (Vec::new(), frames.count);
    for (line, row) in frames.finish(source)? {
        let mut particle = Particle { line, ..Particle::default() };
        let mut number = |cell: &str| number(cell, delimiter, &mut decimal_mark);
        header
            .fill(&mut particle, &Vec::from_iter(&row), &mut number)
            .map_err(|cause| error_at(source, line, cause))?;
        list.push(particle);
    }
    Ok(Particles { list, ignored: header.ignored(), frames: frame_count })
}

/// A file has one decimal mark. With two, one would separate thousands, and nothing says which.
fn number(cell: &str, delimiter: u8, decimal_mark: &mut Option<char>) -> std::result::Result<f64, String> {
    let Some(mark) = cell.chars().find(|letter| ['.', ','].contains(letter)) else { return plain_number(cell) };
    if mark == ',' && delimiter == b',' {
        return Err("and in a file of commas that could be a decimal or thousands; write it with a point".into());
    }
    if *decimal_mark.get_or_insert(mark) != mark {
        return Err("and other numbers have another decimal mark; use one, and none for thousands".into());
    }
    plain_number(&cell.replace(',', "."))
}
