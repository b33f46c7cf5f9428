//! What must hold in any scene, tried on random ones. The seed is fixed, and a failure prints its scene.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};
use trundle::{Backend, Measurements, glam::DVec2};

use crate::common::{BACKENDS, folder_with, name_of, start, trundle_in};

/// A seed, and how many cases to draw from it.
pub type Cases = (u64, u32);
const QUICK: Cases = (0, 3);

pub fn for_all<S: Strategy>((seed, cases): Cases, strategy: S, test: impl Fn(S::Value)) {
    // Each try is a whole simulation, so a failure is shrunk only a little.
    let (rng_seed, max_shrink_iters) = (RngSeed::Fixed(seed), 12);
    let mut runner =
        TestRunner::new(Config { cases, rng_seed, max_shrink_iters, failure_persistence: None, ..Config::default() });
    let passes = |case| {
        test(case);
        Ok(())
    };
    runner.run(&strategy, passes).unwrap_or_else(|failure| panic!("{failure}"));
}

prop_compose! {
    pub fn material()(
        density in 300.0..3000.0, restitution in 0.2..0.95, friction in 0.0..1.0, rolling in 0.0..0.2,
        inertia in select(&["sphere", "disc", "shell", "hoop"][..]),
    ) -> String {
        format!("{{ density = {density}, restitution = {restitution}, friction = {friction}, rolling_friction = {rolling}, inertia = '{inertia}' }}")
    }
}

prop_compose! {
    /// Balls of two materials and some bodies, for a square of 2 m. The world's corners are still to be given.
    fn balls()(
        small in 0.03..0.045f64, ratio in 1.2..3.0, arm in 0.02..0.1, speed in 1.0..8.0, seed in any::<u32>(),
        one in material(), other in material(),
    ) -> String {
        let (large, place) = (small * ratio, format!("speed = {speed}, pattern = 'random', min = [0, 0], max = [2, 2]"));
        format!(
            "world.seed = {seed}
             solver.expected_balls = 600
             material = {{ default = {one}, other = {other} }}
             fill = [{{ count = 6, {place}, parts = [{{ radius = 0.05 }}, {{ at = [{arm}, 0], radius = 0.04 }}] }},
                     {{ count = 8, {place}, radius = {large}, material = 'other' }},
                     {{ count = 90, {place}, radius = [{small}, 0.05] }}]"
        )
    }
}

const SQUARE: &str = "world.min = [0, 0]\nworld.max = [2, 2]";
const FENCE: &str = "{ points = [[0, 0], [2, 0], [2, 2], [0, 2]], closed = true }";

/// Of any direction.
pub fn vector(longest: f64) -> impl Strategy<Value = DVec2> {
    (0.0..longest, 0.0..6.3).prop_map(|(length, angle)| length * DVec2::from_angle(angle))
}

/// A bent wall with some `drive`, and a circle.
fn walls(drive: impl Strategy<Value = &'static str>) -> impl Strategy<Value = String> {
    let points = prop::array::uniform4([0.5..1.5, 0.5..1.5].prop_map(DVec2::from));
    (points, drive).prop_map(|([a, b, c, center], drive)| {
        format!("{{ points = [{a}, {b}, {c}], {drive} }}, {{ circle = {{ center = {center}, radius = 0.15 }} }}")
    })
}

fn floor() -> impl Strategy<Value = &'static str> {
    select(&["", "", "floor.material = 'wood'"][..])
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

fn energy_of_motion(it: &Measurements) -> f64 {
    it.kinetic_energy + it.rotational_energy + it.elastic_energy
}

/// What the energy has gained between each two samples, as a share of what was in motion.
fn gains(samples: &[Measurements]) -> impl Iterator<Item = f64> {
    let total = |it: &Measurements| energy_of_motion(it) + it.potential_energy;
    samples.array_windows().map(move |[before, after]| (total(after) - total(before)) / energy_of_motion(before))
}

fn agree_in_lockstep(backend: Backend, cases: Cases) {
    let (edges, drive) =
        (select(&["'wall'", "['periodic', 'wall']", "'open'"][..]), select(&["", "spin = 1", "surface_speed = 2"][..]));
    for_all(cases, (balls(), vector(20.0), edges, floor(), walls(drive)), |(balls, gravity, edges, floor, walls)| {
        let world = format!("{SQUARE}\nworld.gravity = {gravity}\nworld.edges = {edges}\nworld.air_density = 5");
        let folder = folder_with(format!("{world}\n{balls}\n{floor}\nwall = [{walls}]"));
        let json = trundle_in(
            folder.path(),
            &format!("compare scene.toml --steps 1500 --backend {} --json", name_of(backend)),
        )
        .json();
        assert!(json["agree"] == true && json["contacts_checked"].as_u64() > Some(0), "{json:#}");
    });
}

fn keep_momentum(backend: Backend, cases: Cases) {
    for_all(cases, balls(), |balls| {
        let samples =
            follow(backend, &format!("{SQUARE}\nworld.gravity = [0, 0]\nworld.edges = 'periodic'\n{balls}"), 2000);
        let scale = samples[0].mass * samples[0].rms_speed;
        samples
            .iter()
            .for_each(|it| assert_near!(it.momentum.distance(samples[0].momentum), 0.0, 1e-5 * scale, "momentum"));
    });
}

fn gain_no_energy(backend: Backend, cases: Cases) {
    for_all(cases, (balls(), vector(20.0), floor(), walls(Just(""))), |(balls, gravity, floor, walls)| {
        let scene = format!("{SQUARE}\nworld.gravity = {gravity}\n{balls}\n{floor}\nwall = [{walls}]");
        // The physics page allows a bounce 2.7% of its speed.
        gains(&follow(backend, &scene, 3000)).for_each(|gain| assert!(gain <= 0.055, "{gain} of the energy"));
    });
}

/// With fine steps, the errors of single bounces no longer hide a law that makes or loses energy. They must be fine for
/// the heaviest balls too: in mid-bounce, the energy that is read is off by up to π/2N of that bounce's.
fn balance_energy(backend: Backend, cases: Cases) {
    let elastic =
        |pair: &str| format!("{{ materials = [{pair}], restitution = 1, friction = 0, rolling_friction = 0 }}");
    let pairs = ["'default', 'default'", "'default', 'other'", "'other', 'other'"].map(elastic).join(", ");
    for_all(cases, (balls(), vector(20.0), walls(Just(""))), |(balls, gravity, walls)| {
        let fine = format!(
            "{SQUARE}\nworld.gravity = {gravity}\nsolver.steps_per_contact = 80\nsolver.creep = false\n{balls}"
        );
        // A wall that names a material meets the balls by the same table.
        let smooth_walls = format!("{FENCE}, {walls}").replace("{ points", "{ material = 'other', points");
        let smooth_walls = smooth_walls.replace("{ circle", "{ material = 'other', circle");
        let scenes =
            [format!("{fine}\nwall = [{walls}]"), format!("{fine}\nwall = [{smooth_walls}]\npair = [{pairs}]")];
        for (scene, most_lost) in scenes.iter().zip([f64::INFINITY, 0.002]) {
            gains(&follow(backend, scene, 9000))
                .for_each(|gain| assert!((-most_lost..0.002).contains(&gain), "{gain} in\n{scene}"));
        }
    });
}

fn stay_in_the_box(backend: Backend, cases: Cases) {
    let throws = prop::array::uniform10((0..110u32, vector(300.0)));
    for_all(cases, (balls(), vector(20.0), walls(Just("spin = 3")), throws), |(balls, gravity, walls, throws)| {
        let world =
            format!("world.min = [-1, -1]\nworld.max = [3, 3]\nworld.edges = 'open'\nworld.gravity = {gravity}");
        let mut simulation = start(backend, &format!("{world}\n{balls}\nwall = [{FENCE}, {walls}]"));
        for (id, velocity) in throws {
            simulation.set_motion(id, velocity, 0.0).unwrap();
            simulation.step(200).unwrap();
        }
        let end = simulation.snapshot().unwrap();
        assert_eq!(end.balls().filter(|ball| (ball.position - 1.0).abs().max_element() < 1.0).count(), 110);
    });
}

pub fn all_hold(cases: Cases) {
    for backend in BACKENDS {
        [keep_momentum, gain_no_energy, balance_energy, stay_in_the_box]
            .into_iter()
            .for_each(|holds| holds(backend, cases));
        if backend != Backend::Reference {
            agree_in_lockstep(backend, cases);
        }
    }
}

fn momentum_is_kept(backend: Backend) {
    keep_momentum(backend, QUICK);
}

fn energy_never_grows(backend: Backend) {
    gain_no_energy(backend, QUICK);
}

fn no_ball_leaves_a_closed_box(backend: Backend) {
    stay_in_the_box(backend, QUICK);
}

fn smooth_elastic_balls_keep_their_energy_and_others_gain_none(backend: Backend) {
    balance_energy(backend, QUICK);
}

prop_compose! {
    /// From 2 to 128 balls, on a floor or none, with a wall, zones, bodies or none of those.
    fn small_scene()(
        doublings in 1.0..7.0f64, radius in 0.02..0.05f64, share in 0.4..1.0, spacing in 4.0..7.0, speed in 0.2..4.0,
        seed in any::<u32>(), material in material(), has_bodies in prop::bool::weighted(0.3), furniture in 0..3usize,
        floor in select(&["", "", "", "floor.material = 'cloth'", "floor = { material = 'ice', tilt_degrees = 8 }", "floor.model = 'arcade'"][..]),
        edges in select(&["'wall'", "'periodic', gravity = [0, 0]", "['periodic', 'wall']", "['open', 'wall']"][..]),
        solver in select(&["", "expected_balls = 500", "expected_balls = 2000", "expected_balls = 2000"][..]),
        drive in select(&["", "spin = 2", "surface_speed = 1"][..]),
    ) -> String {
        let (count, smallest) = (doublings.exp2().round(), share * radius);
        let side = radius * (count.sqrt() * spacing + 10.0);
        let [low, high] = [[0.3, 0.4], [0.7, 0.5]].map(|share| side * DVec2::from(share));
        let wall = format!("wall = [{{ points = [{low}, {high}], {drive} }}]");
        let zones = format!("sensor = [{{ line = [{low}, {high}] }}]\nsink = [{{ min = [0, 0], max = {} }}]", 0.3 * low);
        let bodies = format!("{{ count = 2, speed = 1, parts = [{{ radius = {radius} }}, {{ at = [{radius}, 0], radius = {radius} }}] }},");
        format!(
            "world = {{ min = [0, 0], max = [{side}, {side}], seed = {seed}, edges = {edges} }}
             solver = {{ {solver} }}\nmaterial.default = {material}\n{floor}\n{}
             fill = [{} {{ count = {count}, radius = [{smallest}, {radius}], speed = {speed}, pattern = 'random' }}]",
            ["", &wall, &zones][furniture],
            if has_bodies { &bodies } else { "" },
        )
    }
}

/// Few balls part from the reference's in leaps, which a check that is made for many can take for a fault.
pub fn compare_gives_no_false_alarm(backend: Backend, cases: Cases) {
    for_all(cases, small_scene(), |scene| {
        let arguments = format!("compare scene.toml --steps 5000 --backend {} --json", name_of(backend));
        let json = trundle_in(folder_with(&scene).path(), &arguments).json();
        let checks = json["checks"].as_array().unwrap_or_else(|| panic!("{json}"));
        assert!(checks.iter().all(|check| check["pass"] == true), "{json:#}");
    });
}

#[test]
fn compare_agrees_on_small_random_scenes() {
    compare_gives_no_false_alarm(Backend::Cpu, (0, 60));
}

on_every_backend!(
    momentum_is_kept,
    energy_never_grows,
    #[ignore = "slow on a software adapter"]
    smooth_elastic_balls_keep_their_energy_and_others_gain_none,
    no_ball_leaves_a_closed_box
);

#[test]
fn the_backends_agree_in_lockstep() {
    [Backend::Cpu, Backend::Gpu].into_iter().for_each(|backend| agree_in_lockstep(backend, QUICK));
}
