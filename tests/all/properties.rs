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

/// With fine steps, the errors of single bounces no longer hide a law that makes or loses energy.
fn balance_energy(backend: Backend, seed: u64) {
    let mut dice = Dice::new(seed);
    let (gravity, walls) = (dice.gravity(), dice.walls(""));
    let rough = dice.scene(&gravity, &format!("solver.steps_per_contact = 40\nsolver.creep = false\n{walls}"));
    let meeting =
        |pair: &str| format!("{{ materials = [{pair}], restitution = 1, friction = 0, rolling_friction = 0 }}");
    let pairs = ["'default', 'default'", "'default', 'other'", "'other', 'other'"].map(meeting).join(", ");
    let fence = "{ points = [[0, 0], [2, 0], [2, 2], [0, 2]], closed = true }, ";
    // A wall that names a material meets the balls by the same table.
    let smooth_walls = walls.replacen('[', &format!("[{fence}"), 1).replace("{ points", "{ material = 'other', points");
    let smooth = format!(
        "{}\npair = [{pairs}]",
        rough.replace(&walls, &smooth_walls.replace("{ circle", "{ material = 'other', circle"))
    );
    let moving = |it: &Measurements| it.kinetic_energy + it.rotational_energy + it.elastic_energy;
    for (scene, most_lost) in [(rough, f64::INFINITY), (smooth, 0.002)] {
        for [before, after] in follow(backend, &scene, 6000).array_windows() {
            let gain =
                (moving(after) - moving(before) + after.potential_energy - before.potential_energy) / moving(before);
            assert!((-most_lost..0.002).contains(&gain), "{gain} of the energy from {before:?} in\n{scene}");
        }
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
        [keep_momentum, gain_no_energy, balance_energy, stay_in_the_box]
            .into_iter()
            .for_each(|property| property(backend, seed));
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

fn smooth_elastic_balls_keep_their_energy_and_others_gain_none(backend: Backend) {
    SEEDS.for_each(|seed| balance_energy(backend, seed));
}

/// Few balls part from the reference's in leaps, which a check that is made for many can take for a fault.
pub fn compare_gives_no_false_alarm(backend: Backend, seeds: Range<u64>) {
    for seed in seeds {
        let mut dice = Dice::new(seed);
        let (count, radius) = (dice.roll(1.0, 7.0).exp2().round(), dice.roll(0.02, 0.05));
        let side = radius * (count.sqrt() * dice.roll(4.0, 7.0) + 10.0);
        let floor = dice.pick(&[
            "",
            "",
            "",
            "floor.material = 'cloth'",
            "floor = { material = 'ice', tilt_degrees = 8 }",
            "floor.model = 'arcade'",
        ]);
        let edges = dice.pick(&[
            "edges = 'wall'",
            "edges = 'periodic', gravity = [0, 0]",
            "edges = ['periodic', 'wall']",
            "edges = ['open', 'wall']",
        ]);
        let solver = dice.pick(&[
            "",
            "solver.expected_balls = 500",
            "solver.expected_balls = 2000",
            "solver.expected_balls = 2000",
        ]);
        let [low, high] = [[0.3, 0.4], [0.7, 0.5]].map(|share| side * DVec2::from(share));
        let drive = dice.pick(&["", "spin = 2", "surface_speed = 1"]);
        let (wall, zones) = (
            format!("wall = [{{ points = [{low}, {high}], {drive} }}]"),
            format!("sensor = [{{ line = [{low}, {high}] }}]\nsink = [{{ min = [0, 0], max = {} }}]", 0.3 * low),
        );
        let bodies = format!(
            "{{ count = 2, speed = 1, parts = [{{ radius = {radius} }}, {{ at = [{radius}, 0], radius = {radius} }}] }},"
        );
        let scene = format!(
            "{floor}\n{solver}\n{}\nworld = {{ min = [0, 0], max = [{side}, {side}], seed = {seed}, {edges} }}\nmaterial.default = {}
             fill = [{} {{ count = {count}, radius = [{}, {radius}], speed = {}, pattern = 'random' }}]",
            dice.pick(&["", &wall, &zones]),
            dice.material(),
            dice.pick(&["", "", &bodies]),
            radius * dice.roll(0.4, 1.0),
            dice.roll(0.2, 4.0)
        );
        let arguments = format!("compare scene.toml --steps 5000 --backend {} --json", name_of(backend));
        let json = trundle_in(folder_with(&scene).path(), &arguments).json();
        let checks = json["checks"].as_array().unwrap_or_else(|| panic!("{json}\n{scene}"));
        assert!(checks.iter().all(|check| check["pass"] == true), "{scene}\n{json:#}");
    }
}

#[test]
fn compare_agrees_on_small_random_scenes() {
    compare_gives_no_false_alarm(Backend::Cpu, 0..60);
}

on_every_backend!(
    momentum_is_kept,
    energy_never_grows,
    smooth_elastic_balls_keep_their_energy_and_others_gain_none,
    no_ball_leaves_a_closed_box
);

#[test]
fn the_backends_agree_in_lockstep() {
    SEEDS
        .for_each(|seed| [Backend::Cpu, Backend::Gpu].into_iter().for_each(|backend| agree_in_lockstep(backend, seed)));
}
