//! The same scene gives the same bits, however the steps are asked for.

use trundle::{Backend, Simulation, glam::DVec2};

use crate::common::start;
use crate::common::{finish, folder_with, program};

on_every_backend!(batching_changes_no_bit, frame_rate_changes_no_bit);

/// Mixed sizes, a periodic and an open edge, pegs and a ramp: every path through the stepper.
const BUSY: &str = "
    world = { min = [0, 0], max = [6, 8], edges = ['periodic', 'open'], gravity = [2, -9.81] }
    solver = { steps_per_contact = 6, stiffness = 3e5, creep = true }
    wall = [{ points = [[0, 1], [2, 0.5], [4.5, 0.5]] }, { circle = { center = [5.9, 1.5], radius = 0.3 } }]
    ball = [{ position = [3, 1], radius = 0.2, fixed = true }, { position = [1, 4], radius = 0.5 }]
    fill = [{ count = 500, radius = [0.06, 0.13], min = [0, 1], pattern = 'hex', speed = 3 }]";

fn batching_changes_no_bit(backend: Backend) {
    let clumps = "{ count = 40, parts = [{ radius = 0.08 }, { at = [0.1, 0], radius = 0.07 }], pattern = 'hex', min = [0, 1] }, { count = 400";
    let on_a_floor = format!("floor.material = 'ice'\n{}", BUSY.replace("{ count = 500", clumps));
    [BUSY, &on_a_floor].into_iter().for_each(|scene| check_batching(backend, scene));
}

fn check_batching(backend: Backend, scene: &str) {
    let run = |batches: &[u64], looks: bool| {
        let mut simulation = start(backend, scene);
        // Too hard for the lists, so the GPU halts and resumes with later kicks already sent.
        for (id, until) in [(7, 900), (8, 1000), (300, 1001), (0, 2500)] {
            let mut left = until - (simulation.time() / simulation.time_step()).round() as u64;
            for &batch in batches.iter().cycle() {
                let steps = batch.min(left);
                simulation.step(steps).unwrap();
                if looks {
                    simulation.snapshot().unwrap();
                }
                left -= steps;
                if left == 0 {
                    break;
                }
            }
            simulation.kick(id, DVec2::new(150.0, 200.0), DVec2::new(0.01, 0.0)).unwrap();
        }
        let end = simulation.snapshot().unwrap();
        assert!(end.steps() == 2500 && end.escaped() > 0 && end.measure().contacts > 50, "{:?}", end.measure());
        end.state_hash()
    };
    let whole = run(&[2500], false);
    assert_eq!(run(&[1, 7, 300, 2], false), whole);
    assert_eq!(run(&[13, 40], true), whole);
}

fn frame_rate_changes_no_bit(backend: Backend) {
    let hash = |mut simulation: Simulation| {
        simulation.step(1).unwrap();
        let end = simulation.snapshot().unwrap();
        (end.steps(), end.state_hash())
    };
    let run = |frames: &[f64], repeats: usize| {
        let mut simulation = start(backend, BUSY);
        for &frame in frames.repeat(repeats).iter() {
            simulation.advance(frame).unwrap();
            // Output between steps comes from a copy.
            simulation.snapshot().unwrap();
        }
        hash(simulation)
    };
    let whole = run(&[0.5], 1);
    assert_eq!(run(&[1.0 / 30.0], 15), whole);
    assert_eq!(run(&[1.0 / 144.0], 72), whole);
    assert_eq!(run(&[0.07, 1e-5, 0.02999], 5), whole);
    assert_ne!(hash(start(backend, &BUSY.replace("gravity", "seed = 1, gravity"))).1, hash(start(backend, BUSY)).1);
}

/// The other tests leave llvmpipe one thread, on which no race between workgroups can show.
#[test]
fn a_software_gpu_gives_the_same_bits_on_many_threads() {
    let busy = [include_str!("../scenes/busy.toml"), include_str!("../scenes/busy_floor.toml")].map(folder_with);
    let built_in = ["fountain --balls 1500", "clumps --balls 1500", "drum --balls 1500"].map(|name| (name, &busy[0]));
    for (scene, folder) in busy.iter().map(|folder| ("scene.toml", folder)).chain(built_in) {
        let [alone, together] = ["0", "4"].map(|threads| {
            let mut command =
                program(&format!("run {scene} --steps 400 --backend gpu --json --series s.csv --every 0.01"));
            let json = finish(command.current_dir(folder).env("LP_NUM_THREADS", threads)).expect(0).json();
            (json["state_hash"].clone(), std::fs::read_to_string(folder.path().join("s.csv")).unwrap())
        });
        assert_eq!(alone, together, "{scene}");
    }
}

#[test]
fn threads_instruction_sets_and_restarts_change_no_bit_on_the_cpu() {
    for scene in [include_str!("../scenes/busy.toml"), include_str!("../scenes/busy_floor.toml")] {
        let folder = folder_with(scene);
        let hash = |arguments: &str, simd: &str| {
            let mut command = program(&format!("run {arguments} --backend cpu --json"));
            let json = finish(command.current_dir(&folder).env("TRUNDLE_SIMD", simd)).expect(0).json();
            assert!(json["contacts"].as_u64().unwrap() > 100, "{json:#}");
            json["state_hash"].clone()
        };
        let plain = hash("scene.toml --steps 1500 --threads 1", "");
        assert_eq!(hash("scene.toml --steps 1500 --threads 5", ""), plain);
        let half = hash("scene.toml --steps 700 --threads 2 --checkpoint half", "baseline");
        assert_eq!(hash("scene.toml --steps 700 --threads 1", ""), half);
        assert_eq!(hash("./half --steps 1500 --threads 1", "baseline"), plain);
    }
}
