//! What must hold in any scene, tried on random ones. A failure prints its scene.

use std::ops::Range;

use rand_pcg::{Pcg64, rand_core::Rng};
use trundle::{Backend, Measurements, glam::DVec2};

use crate::common::{BACKENDS, folder_with, name_of, start, trundle_in};

const SEEDS: Range<u64> = 0..3;

struct Dice(Pcg64);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(Pcg64::new(seed.into(), 7))
    }

    fn roll(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / f64::from(u32::MAX)
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.next_u32() as usize % choices.len()]
    }

    fn material(&mut self) -> String {
        let [density, restitution, friction, rolling] =
            [(300.0, 3000.0), (0.2, 0.95), (0.0, 1.0), (0.0, 0.2)].map(|(low, high)| self.roll(low, high));
        let inertia = self.pick(&["sphere", "disc", "shell", "hoop"]);
        format!(
            "{{ density = {density}, restitution = {restitution}, friction = {friction}, rolling_friction = {rolling}, inertia = '{inertia}' }}"
        )
    }

    /// Balls of two materials and some bodies, in a square of 2 m. `world` has that table's other keys.
    fn scene(&mut self, world: &str, more: &str) -> String {
        let (small, speed, seed) = (self.roll(0.03, 0.045), self.roll(1.0, 8.0), self.0.next_u32());
        let (large, arm, [one, other]) =
            (small * self.roll(1.2, 3.0), self.roll(0.02, 0.1), [self.material(), self.material()]);
        format!(
            "world = {{ min = [0, 0], max = [2, 2], seed = {seed}, {world} }}
             solver.expected_balls = 600
             material = {{ default = {one}, other = {other} }}
             {more}
             fill = [{{ count = 6, speed = {speed}, pattern = 'random', parts = [{{ radius = 0.05 }}, {{ at = [{arm}, 0], radius = 0.04 }}] }},
                     {{ count = 8, radius = {large}, speed = {speed}, pattern = 'random', material = 'other' }},
                     {{ count = 90, radius = [{small}, 0.05], speed = {speed}, pattern = 'random' }}]"
        )
    }

    fn walls(&mut self, drive: &str) -> String {
        let mut point = || DVec2::new(self.roll(0.5, 1.5), self.roll(0.5, 1.5));
        let [a, b, c, center] = [point(), point(), point(), point()];
        format!(
            "wall = [{{ points = [{a}, {b}, {c}], {drive} }}, {{ circle = {{ center = {center}, radius = 0.15 }} }}]"
        )
    }

    fn gravity(&mut self) -> String {
        format!("gravity = {}", self.roll(0.0, 20.0) * DVec2::from_angle(self.roll(0.0, 6.3)))
    }

    fn floor(&mut self) -> &'static str {
        self.pick(&["", "", "floor.material = 'wood'"])
    }
}

/// The totals at the start and at even times over some steps.
fn follow(backend: Backend, scene: &str, steps: u64) -> Vec<Measurements> {
    let mut simulation = start(backend, scene);
    let sample = |index| {
        simulation.step(if index == 0 { 0 } else { steps / 10 }).unwrap();
        simulation.snapshot().unwrap().measure()
    };
    let samples = Vec::from_iter((0..=10).map(sample));
    assert!(samples.iter().any(|it| it.contacts > 0), "nothing touched in\n{scene}");
    samples
}

fn agree_in_lockstep(backend: Backend, seed: u64) {
    let mut dice = Dice::new(seed);
    let (gravity, edges) = (dice.gravity(), dice.pick(&["'wall'", "['periodic', 'wall']", "'open'"]));
    let (floor, drive) = (dice.floor(), dice.pick(&["", "spin = 1", "surface_speed = 2"]));
    let more = format!("{floor}\n{}", dice.walls(drive));
    let scene = dice.scene(&format!("{gravity}, edges = {edges}, air_density = 5"), &more);
    println!("{scene}");
    let arguments = format!("compare scene.toml --steps 1500 --backend {} --json", name_of(backend));
    let json = trundle_in(folder_with(scene).path(), &arguments).json();
    assert!(json["agree"] == true && json["contacts_checked"].as_u64() > Some(0), "{json:#}");
}

fn keep_momentum(backend: Backend, seed: u64) {
    let scene = Dice::new(seed).scene("gravity = [0, 0], edges = 'periodic'", "");
    let samples = follow(backend, &scene, 2000);
    let scale = samples[0].mass * samples[0].rms_speed;
    samples.iter().for_each(|it| assert_near!(it.momentum.distance(samples[0].momentum), 0.0, 1e-5 * scale, "{scene}"));
}

fn gain_no_energy(backend: Backend, seed: u64) {
    let mut dice = Dice::new(seed);
    let (gravity, more) = (dice.gravity(), format!("{}\n{}", dice.floor(), dice.walls("")));
    let scene = dice.scene(&gravity, &more);
    let moving = |it: &Measurements| it.kinetic_energy + it.rotational_energy + it.elastic_energy;
    for [before, after] in follow(backend, &scene, 3000).array_windows() {
        // The physics page allows a bounce 2.7% of its speed.
        let gain = moving(after) - moving(before) + after.potential_energy - before.potential_energy;
        assert!(gain <= 0.055 * moving(before), "{gain} J from {before:?} in\n{scene}");
    }
}

fn stay_in_the_box(backend: Backend, seed: u64) {
    let mut dice = Dice::new(seed);
    let fence = "{ points = [[0, 0], [2, 0], [2, 2], [0, 2]], closed = true }";
    let (gravity, walls) = (dice.gravity(), dice.walls("spin = 3").replacen('[', &format!("[{fence}, "), 1));
    let scene = dice
        .scene(&format!("{gravity}, edges = 'open'"), &walls)
        .replace("min = [0, 0], max = [2, 2]", "min = [-1, -1], max = [3, 3]");
    let scene = scene.replace("pattern =", "min = [0, 0], max = [2, 2], pattern =");
    let mut simulation = start(backend, &scene);
    for _ in 0..10 {
        // Up to thirty times as fast as the stiffness allows for.
        let (id, velocity) =
            (dice.roll(0.0, 110.0) as u32, dice.roll(0.0, 300.0) * DVec2::from_angle(dice.roll(0.0, 6.3)));
        simulation.set_motion(id, velocity, 0.0).unwrap();
        simulation.step(200).unwrap();
    }
    let end = simulation.snapshot().unwrap();
    assert_eq!(end.balls().filter(|ball| (ball.position - 1.0).abs().max_element() < 1.0).count(), 110, "{scene}");
}

pub fn all_hold(seeds: Range<u64>) {
    for (seed, backend) in seeds.flat_map(|seed| BACKENDS.map(|backend| (seed, backend))) {
        [keep_momentum, gain_no_energy, stay_in_the_box].into_iter().for_each(|property| property(backend, seed));
        if backend != Backend::Reference {
            agree_in_lockstep(backend, seed);
        }
    }
}

fn momentum_is_kept(backend: Backend) {
    SEEDS.for_each(|seed| keep_momentum(backend, seed));
}

fn energy_never_grows(backend: Backend) {
    SEEDS.for_each(|seed| gain_no_energy(backend, seed));
}

fn no_ball_leaves_a_closed_box(backend: Backend) {
    SEEDS.for_each(|seed| stay_in_the_box(backend, seed));
}

on_every_backend!(momentum_is_kept, energy_never_grows, no_ball_leaves_a_closed_box);

#[test]
fn the_backends_agree_in_lockstep() {
    SEEDS
        .for_each(|seed| [Backend::Cpu, Backend::Gpu].into_iter().for_each(|backend| agree_in_lockstep(backend, seed)));
}
