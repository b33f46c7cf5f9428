//! Every test that uses Trundle from outside, in one binary so that it is linked once.
//! Expected values come from formulas or from LAMMPS. A test that needs a GPU fails without one.

#[macro_use]
mod common;

mod adapting;
mod asynchronous;
mod bad_scenes;
mod bars;
mod bodies;
mod checkpoints;
mod commands;
mod compare;
#[cfg(target_os = "linux")]
mod desktop;
mod determinism;
mod discs;
mod examples;
mod faults;
mod fields;
mod files;
mod floor;
mod flows;
mod formats;
mod frames;
mod friction;
mod game_calls;
mod hertz;
mod imports;
mod joints;
mod lammps;
mod layers;
mod lessons;
mod library;
mod library_output;
mod live_walls;
#[cfg(target_os = "linux")]
mod lost_work;
mod machines;
mod many_balls;
mod moving_walls;
mod pictures;
mod properties;
mod random_runs;
mod render;
mod scenes;
mod setters;
mod side_view;
mod sleep;
mod sleeping_flows;
mod slow;
mod solver;
mod stress;
mod symptoms;
mod timeline;
mod walls;
#[cfg(target_os = "linux")]
mod window;
mod workshop;
mod zones;
