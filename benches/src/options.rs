//! The command line.

use std::{
    num::{NonZeroU64, NonZeroUsize},
    path::{Path, PathBuf},
};

use clap::{Parser, ValueEnum};

use crate::{compile::PACKAGE_FOLDER, engines::Engine, scene::Scene};

/// Times Trundle beside Box2D, Rapier and LAMMPS, and against itself at other sizes
#[derive(Parser)]
pub struct Options {
    /// What to run; `scaling` is all but `side-by-side`
    #[arg(long, value_delimiter = ',', default_value = "side-by-side,scaling")]
    pub parts: Vec<PartChoice>,
    /// The scenes to run side by side
    #[arg(long, value_delimiter = ',', default_value = "pile,gas,mix")]
    pub scenes: Vec<Scene>,
    /// The engines; `cpu-sleep` and `cpu-game` are for `side-by-side` alone
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "cpu,cpu-sleep,cpu-game,gpu,box2d,box2d-sleep,rapier,rapier-sleep,lammps,lammps-granular"
    )]
    pub engines: Vec<Engine>,
    /// Threads, or MPI ranks, for every engine [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Runs of each entry, one in each round
    #[arg(long, value_name = "N", default_value = "3")]
    pub repeats: NonZeroUsize,
    /// Stop repeating an entry once its runs have taken this long in all
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub budget: Option<f64>,
    /// In place of each scene's own count, such as 2000 or 2k
    #[arg(long, value_name = "N", value_parser = ball_count)]
    pub balls: Option<usize>,
    /// In place of each scene's own simulated time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<f64>,
    /// The ball counts for `counts`
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = ball_count, default_value = "100k,400k,1M,4M")]
    pub counts: Vec<usize>,
    /// In place of the 200 steps of `counts` and the 20,000 of `sizes`
    #[arg(long, value_name = "N")]
    pub steps: Option<NonZeroU64>,
    /// The `trundle` program to time [default: build it]
    #[arg(long, value_name = "PATH")]
    pub trundle: Option<PathBuf>,
    /// Where the report goes [default: benches/target/report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run nothing, and write the report from an earlier results.json
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PartChoice {
    SideBySide,
    Scaling,
    Counts,
    Threads,
    Sizes,
    Bodies,
    Rest,
}

impl Options {
    pub fn threads(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn out_folder(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| Path::new(PACKAGE_FOLDER).join("target/report"))
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value.is_finite() && value > 0.0).ok_or("expected seconds above 0")
}

fn ball_count(text: &str) -> Result<usize, &'static str> {
    let with_suffix = |(suffix, factor)| Some((text.strip_suffix(suffix)?, factor));
    let (digits, factor) = [('k', 1e3), ('M', 1e6)].into_iter().find_map(with_suffix).unwrap_or((text, 1.0));
    let count = digits.parse().ok().map(|number: f64| (number * factor).round());
    let count = count.filter(|count| count.is_finite() && *count >= 1.0);
    count.map(|count| count as usize).ok_or("expected a count such as 2000, 100k or 1.5M")
}
