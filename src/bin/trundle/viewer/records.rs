//! What the plots show, as one table over time.

use std::{collections::BTreeMap, path::Path};

use trundle::{Result, internal::CsvFile};

/// Beyond this many rows, every other one is dropped.
const MOST_ROWS: usize = 20_000;
/// The most points in one line of a plot.
const MOST_POINTS: usize = 600;

#[derive(Clone, Copy)]
pub enum Column {
    Kinetic,
    Rotational,
    Potential,
    Elastic,
    Total,
    Speed,
    RimSpeed,
    RmsError,
    MaxError,
}

const HEADER: &str = "time kinetic rotational potential elastic total speed spin_radius error_rms error_max";

/// Values are in SI units, and errors in radii.
#[derive(Default)]
pub struct Records {
    /// The rows are keyed by the bits of their times, which sort as the times do.
    rows: BTreeMap<u64, [Option<f64>; Column::MaxError as usize + 1]>,
}

impl Records {
    /// Fills the columns from the `first` on.
    pub fn note(&mut self, time: f64, first: Column, values: &[f64]) {
        let row = self.rows.entry(time.abs().to_bits()).or_default();
        row[first as usize..].iter_mut().zip(values).for_each(|(cell, value)| *cell = Some(*value));
        if self.rows.len() > MOST_ROWS {
            let mut keeps = false;
            self.rows.retain(|_, _| {
                keeps = !keeps;
                keeps
            });
        }
    }

    pub fn forget(&mut self, columns: [Column; 2]) {
        self.rows.retain(|_, row| {
            columns.into_iter().for_each(|column| row[column as usize] = None);
            row.iter().any(Option::is_some)
        });
    }

    pub fn first_time(&self) -> f64 {
        self.rows.keys().next().map_or(0.0, |&time| f64::from_bits(time))
    }

    pub fn line(&self, column: Column) -> Vec<[f64; 2]> {
        let all = Vec::from_iter(
            self.rows.iter().filter_map(|(&time, row)| Some([f64::from_bits(time), row[column as usize]?])),
        );
        let stride = all.len() / MOST_POINTS + 1;
        all.iter().step_by(stride).chain(all.last()).copied().collect()
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut rows = self.rows.iter().map(|(&time, row)| [&[Some(f64::from_bits(time))], &row[..]].concat());
        let mut file = CsvFile::create(path)?;
        file.write(|writer| {
            writer.write_record(HEADER.split(' ')).and_then(|()| rows.try_for_each(|row| writer.serialize(row)))
        })?;
        file.finish()
    }
}
