//! The files that `trundle run` writes, and when.

use std::path::{Path, PathBuf};

use super::{flags, progress::Progress};
use crate::{
    Error, Result, Scene, Simulation, Snapshot,
    export::{BallFile, CsvFile, SeriesFile, write_contacts},
    formats::staged_file::StagedFile,
};

/// More frames than this is a slip of the finger, and would fill the disk.
const MOST_FRAMES: f64 = 1e9;

#[derive(clap::Args, Default)]
#[command(group = clap::ArgGroup::new("frames").args(["record", "series"]).multiple(true))]
pub struct Files {
    /// Write the final state: .csv, or LAMMPS's .dump or .data
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the state at time 0 and every DT after it: .csv or .dump
    #[arg(long, value_name = "FILE", requires = "every")]
    record: Option<PathBuf>,
    /// Write energies, forces on walls and sensors at time 0 and every DT after it: .csv
    #[arg(long, value_name = "FILE", requires = "every")]
    series: Option<PathBuf>,
    /// Simulated seconds between the frames of --record and the rows of --series
    #[arg(long, value_name = "DT", requires = "frames", value_parser = flags::seconds, allow_negative_numbers = true)]
    every: Option<f64>,
    /// Write the final contacts, with their points and forces: .csv
    #[arg(long, value_name = "FILE")]
    contacts: Option<PathBuf>,
    /// Write a file to go on from, at the end and on Ctrl-C
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Also write the checkpoint anew every DT simulated seconds
    #[arg(long, value_name = "DT", requires = "checkpoint", value_parser = flags::seconds, allow_negative_numbers = true)]
    checkpoint_every: Option<f64>,
}

pub struct Outputs<'a> {
    files: &'a Files,
    out: Option<BallFile>,
    record: Option<BallFile>,
    series: Option<SeriesFile>,
    contacts: Option<CsvFile>,
}

/// The multiples of an interval between two times.
fn times(
    flag: &str,
    every: Option<f64>,
    [start, end]: [f64; 2],
) -> Result<std::iter::Peekable<impl Iterator<Item = f64> + use<>>> {
    if let Some(every) = every.filter(|&every| every == 0.0 || end / every > MOST_FRAMES) {
        return Err(Error::input(format!("{flag} {every} gives more than the limit of {MOST_FRAMES:e} frames")));
    }
    let times = every.into_iter().flat_map(move |every| {
        // To 14 digits, so that the third tenth of a second reads 0.3.
        let time = move |frame: u64| format!("{:.13e}", frame as f64 * every).parse().unwrap_or(end).clamp(start, end);
        ((start / every - 1e-9).ceil() as u64..=(end / every + 1e-9) as u64).map(time)
    });
    Ok(times.peekable())
}

/// Through links and `..`, also for a file that is not there yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}

impl<'a> Outputs<'a> {
    pub fn create(files: &'a Files, scene: &Scene) -> Result<Self> {
        let Files { out, record, series, contacts, checkpoint, .. } = files;
        let flags =
            [("out", out), ("record", record), ("series", series), ("contacts", contacts), ("checkpoint", checkpoint)];
        let given = Vec::from_iter(flags.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))));
        for (index, (second, path)) in given.iter().enumerate() {
            let is_same = |(_, other): &&(_, &PathBuf)| resolved(other) == resolved(path);
            if let Some((first, _)) = given[..index].iter().find(is_same) {
                return Err(Error::input(format!("--{first} and --{second} both name {}", path.display())));
            }
        }
        if let Some(path) = checkpoint {
            let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            if ["toml", "csv", "dump", "data"].contains(&extension.as_str()) {
                return Err(Error::input(format!(
                    "{}: a checkpoint is no .{extension} file; end its name in .trundle",
                    path.display()
                )));
            }
            StagedFile::create(path)?;
        }
        Ok(Self {
            out: out.as_deref().map(|path| BallFile::create(path, false)).transpose()?,
            record: record.as_deref().map(|path| BallFile::create(path, true)).transpose()?,
            series: series
                .as_deref()
                .map(|path| CsvFile::create(path).map(|file| SeriesFile::new(file, scene)))
                .transpose()?,
            contacts: contacts.as_deref().map(CsvFile::create).transpose()?,
            files,
        })
    }

    /// Runs up to a time, and writes what is due on the way.
    pub fn follow(&mut self, simulation: &mut Simulation, progress: &mut Progress, end: f64) -> Result<()> {
        let span = [simulation.time(), end];
        let mut frames = times("--every", self.files.every, span)?;
        let mut saves = times("--checkpoint-every", self.files.checkpoint_every, span)?;
        // A frame within rounding of the start is written again.
        let kept_until = span[0] * (1.0 - 1e-12);
        self.record.iter_mut().try_for_each(|file| file.begin(&simulation.model, kept_until))?;
        self.series.iter_mut().try_for_each(|file| file.begin(kept_until))?;
        while let Some(time) = frames.peek().into_iter().chain(saves.peek()).copied().reduce(f64::min) {
            progress.drive(simulation, time)?;
            if frames.next_if_eq(&time).is_some() {
                self.record.iter_mut().try_for_each(|file| file.add(&simulation.snapshot()?))?;
                self.series.iter_mut().try_for_each(|file| file.add(time, &simulation.read()?))?;
            }
            // The last one is written in any case.
            if saves.next_if_eq(&time).is_some_and(|time| time < end) {
                self.files.checkpoint.iter().try_for_each(|path| simulation.save(path))?;
            }
        }
        progress.drive(simulation, end)
    }

    /// After a failed write: keeps the whole frames beside any old files, and says where.
    pub fn salvage_frames(&self) -> String {
        let kept =
            self.record.iter().flat_map(BallFile::salvage).chain(self.series.iter().flat_map(SeriesFile::salvage));
        let names = kept.map(|path| path.display().to_string()).reduce(|first, second| format!("{first} and {second}"));
        names.map_or(String::new(), |names| format!("; the frames so far are in {names}"))
    }

    pub fn finish_frames(&mut self) -> Result<()> {
        self.record.take().map_or(Ok(()), BallFile::finish)?;
        self.series.take().map_or(Ok(()), SeriesFile::finish)
    }

    pub fn finish(self, end: &Snapshot) -> Result<()> {
        self.out.map_or(Ok(()), |mut file| {
            file.begin(&end.model, 0.0).and_then(|()| file.add(end)).and_then(|()| file.finish())
        })?;
        self.contacts.map_or(Ok(()), |file| write_contacts(file, end))
    }
}
