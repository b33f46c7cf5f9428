//! Pins, rods, springs, motors, limits and bonds, against the formulas of mechanics.

use std::f64::consts::TAU;

use trundle::{Backend, Event, Simulation, Snapshot, glam::DVec2};

use crate::common::{G, start, state_at};

on_every_backend!(
    #[ignore = "slow"]
    a_bar_swings_about_its_end,
    #[ignore = "slow"]
    a_bar_keeps_its_energy_at_a_coarse_step,
    #[ignore = "slow on a software adapter"]
    pendulums_and_springs_have_their_periods,
    a_motor_speeds_up_as_its_torque_allows_and_stalls,
    limits_stop_a_pin,
    a_chain_hangs_as_a_catenary,
    a_rod_breaks_at_its_strength,
    a_bond_breaks_at_its_strength,
    a_bonded_beam_bends_as_a_beam,
    jointed_bodies_keep_their_momenta,
    a_joint_goes_with_its_ball,
);

const WORLD: &str = "world = { min = [-2, -2], max = [2, 2] }";
const WEIGHTLESS: &str = "world = { min = [-2, -2], max = [2, 2], gravity = [0, 0] }";

/// The time between the first two moments at which something goes up through zero.
fn period(simulation: &mut Simulation, about: f64, value: impl Fn(&Snapshot) -> f64) -> f64 {
    let (interval, mut rises) = (about / 40.0, Vec::new());
    let mut last = value(&simulation.snapshot().unwrap());
    while rises.len() < 2 {
        assert!(simulation.time() < 3.0 * about, "it does not swing");
        let now = value(&state_at(simulation, simulation.time() + interval));
        rises.extend((last < 0.0 && now >= 0.0).then(|| simulation.time() - interval * now / (now - last)));
        last = now;
    }
    rises[1] - rises[0]
}

fn pinned_bar(length: f64, angle: f64) -> String {
    format!(
        "{WORLD}
         body = [{{ name = 'bar', position = [0, 0], angle = {angle}, parts = [{{ points = [[0, 0], [0, -{length}]], radius = 0.02 }}] }}]
         joint = [{{ kind = 'pin', between = ['bar'], at = [0, 0] }}]"
    )
}

fn a_bar_swings_about_its_end(backend: Backend) {
    let (mut simulation, expected) = (start(backend, &pinned_bar(0.3, 0.05)), TAU * (2.0 * 0.3 / (3.0 * G)).sqrt());
    let found = period(&mut simulation, expected, |it| it.body("bar").unwrap().angle);
    assert_near!(found / expected, 1.0, 0.005, "the period");
}

/// The energy is counted from hanging at rest, for each kilogram.
pub fn a_bar_keeps_its_energy_over_100_swings(backend: Backend, solver: &str) {
    let (length, lean) = (0.3, 0.1);
    let energy = |angle: f64, spin: f64| 0.5 * G * length * (1.0 - angle.cos()) + (length * spin).powi(2) / 6.0;
    let time = 100.0 * TAU * (2.0 * length / (3.0 * G)).sqrt();
    let bar =
        state_at(&mut start(backend, &format!("{solver}\n{}", pinned_bar(length, lean))), time).body("bar").unwrap();
    assert_near!(energy(bar.angle, bar.spin) / energy(lean, 0.0), 1.0, 0.01, "the energy");
}

/// A joint's errors grow with the step, so a coarse one is the harder case. It is also one that a software adapter can finish.
fn a_bar_keeps_its_energy_at_a_coarse_step(backend: Backend) {
    a_bar_keeps_its_energy_over_100_swings(backend, "solver = { preset = 'game', time_step = 5e-4 }");
}

fn pendulums_and_springs_have_their_periods(backend: Backend) {
    let (length, radius, lean) = (0.2, 0.05, 0.05f64);
    let (x, y) = (length * lean.sin(), -length * lean.cos());
    let ball = format!("{WORLD}\nball = [{{ name = 'bob', position = [{x}, {y}], radius = {radius}, mass = 2 }}]");
    let cases = [
        ("kind = 'pin'", TAU * ((length * length + 0.4 * radius * radius) / (G * length)).sqrt()),
        ("kind = 'rod'", TAU * (length / G).sqrt()),
    ];
    for (kind, expected) in cases {
        let mut simulation = start(backend, &format!("{ball}\njoint = [{{ {kind}, between = ['bob'], at = [0, 0] }}]"));
        assert_near!(
            period(&mut simulation, expected, |it| it.ball(0).unwrap().position.x) / expected,
            1.0,
            0.005,
            "{kind}"
        );
    }
    let spring = format!("{ball}\njoint = [{{ kind = 'rod', between = ['bob'], at = [{x}, 1], stiffness = 500 }}]");
    let (mut simulation, expected) = (start(backend, &spring), TAU * (2.0f64 / 500.0).sqrt());
    let energy =
        |it: &Snapshot| it.measure().kinetic_energy + it.measure().potential_energy + it.measure().elastic_energy;
    let (before, sag) = (energy(&simulation.snapshot().unwrap()), 2.0 * G / 500.0);
    assert_near!(
        period(&mut simulation, expected, |it| it.ball(0).unwrap().position.y - y + sag) / expected,
        1.0,
        0.005,
        "spring"
    );
    assert_near!(energy(&simulation.snapshot().unwrap()), before, 0.01 * 500.0 * sag * sag, "the energy");
}

fn a_motor_speeds_up_as_its_torque_allows_and_stalls(backend: Backend) {
    let scene = |world: &str, torque: f64| {
        format!(
            "{world}
             body = [{{ name = 'arm', position = [0, 0], parts = [{{ points = [[0, 0], [0.6, 0]], radius = 0.05, mass = 3 }}] }}]
             joint = [{{ name = 'hub', kind = 'pin', between = ['arm'], at = [0, 0], motor = {{ spin = 2, max_torque = {torque} }} }}]"
        )
    };
    let (inertia, weight) = (3.0 * 0.6 * 0.6 / 3.0, 3.0 * G * 0.3);
    let mut simulation = start(backend, &scene(WEIGHTLESS, 5.0));
    assert_near!(
        state_at(&mut simulation, 0.1).body("arm").unwrap().spin / (0.1 * 5.0 / inertia),
        1.0,
        0.005,
        "speeding up"
    );
    let state = state_at(&mut simulation, 0.2);
    assert_near!(state.body("arm").unwrap().spin, 2.0, 0.01, "at its speed");
    assert_near!(state.joint("hub").unwrap().force / (3.0 * 2.0 * 2.0 * 0.3), 1.0, 0.02, "the pull on the pin");
    simulation.set_motor("hub", -1.0, 50.0).unwrap();
    assert_near!(state_at(&mut simulation, 0.25).body("arm").unwrap().spin, -1.0, 0.005, "after a new command");

    let spin = state_at(&mut start(backend, &scene(WORLD, 0.8 * weight)), 0.05).body("arm").unwrap().spin;
    assert_near!(spin / (-0.2 * weight / inertia * 0.05), 1.0, 0.005, "under a larger load");
}

fn limits_stop_a_pin(backend: Backend) {
    let scene = format!(
        "{WEIGHTLESS}
         body = [
             {{ name = 'a', position = [0, 0], hold = {{ vx = 0, vy = 0, spin = 0 }}, parts = [{{ points = [[-0.5, 0], [0, 0]], radius = 0.05 }}] }},
             {{ name = 'b', position = [0, 0], parts = [{{ points = [[0, 0], [0.3, 0]], radius = 0.05 }}] }},
         ]
         joint = [{{ name = 'knee', kind = 'pin', between = ['b', 'a'], at = [0, 0], limits = [-0.2, 0.5], motor = {{ spin = 8, max_torque = 20 }} }}]"
    );
    let mut simulation = start(backend, &scene);
    assert_near!(state_at(&mut simulation, 0.15).joint("knee").unwrap().angle, 0.5, 1e-3, "the upper limit");
    simulation.set_motor("knee", -8.0, 20.0).unwrap();
    let body = state_at(&mut simulation, 0.35).body("b").unwrap();
    assert_near!(body.angle, -0.2, 1e-3, "the lower limit");
    assert_near!(body.spin, 0.0, 1e-2, "at rest there");
}

/// It starts as a V, and thick air brings it to rest.
fn a_chain_hangs_as_a_catenary(backend: Backend) {
    let (links, length, span) = (50, 1.0f64, 0.8f64);
    let depth = 0.5 * (length * length - span * span).sqrt();
    let ball = |index: i32| {
        let share = f64::from(index) / f64::from(links);
        let [x, y] = [span * (share - 0.5), depth * ((2.0 * share - 1.0).abs() - 1.0)];
        format!("[[ball]]\nposition = [{x}, {y}]\nradius = 0.007\nfixed = {}\n", index % links == 0)
    };
    let rods = (0..links).map(|index| format!("[[joint]]\nkind = 'rod'\nbetween = [{index}, {}]\n", index + 1));
    let world = "world = { min = [-1, -1], max = [1, 1], air_density = 10000 }\nsolver.preset = 'game'\n";
    let state = state_at(
        &mut start(backend, &String::from_iter([world.into()].into_iter().chain((0..=links).map(ball)).chain(rods))),
        2.5,
    );

    // The catenary's parameter solves length = 2a·sinh(span/2a).
    let a = (0..200).fold(0.3, |a: f64, _| 0.5 * span / (0.5 * length / a).asinh());
    let sag = a * ((0.5 * span / a).cosh() - 1.0);
    for ball in state.balls() {
        assert_near!(ball.position.y, a * ((ball.position.x / a).cosh() - 1.0) - sag, 0.01 * sag, "ball {}", ball.id);
    }
    for joint in state.joints() {
        assert_near!(joint.ends[0].distance(joint.ends[1]) * f64::from(links) / length, 1.0, 0.01, "a link's length");
    }
}

fn breaks(simulation: &mut Simulation, time: f64) -> Vec<Event> {
    simulation.listen(f64::INFINITY).unwrap();
    state_at(simulation, time);
    simulation.events().unwrap()
}

fn a_rod_breaks_at_its_strength(backend: Backend) {
    for share in [0.95, 1.05] {
        let scene = format!(
            "{WORLD}
             ball = [{{ position = [0, 0], radius = 0.05, mass = {} }}]
             joint = [{{ name = 'cord', kind = 'rod', between = [0], at = [0, 1], strength = 50 }}]",
            share * 50.0 / G
        );
        let mut simulation = start(backend, &scene);
        let (events, state) = (breaks(&mut simulation, 0.1), simulation.snapshot().unwrap());
        if share < 1.0 {
            assert_eq!(events, []);
            assert_near!(state.joint("cord").unwrap().force, share * 50.0, 0.5, "its pull");
        } else {
            assert!(matches!(&events[..], [Event::Broke { joint: Some(name), .. }] if &**name == "cord"), "{events:?}");
            assert_near!(state.ball(0).unwrap().velocity.y, -0.1 * G, 0.01, "its fall");
        }
    }
}

fn a_bond_breaks_at_its_strength(backend: Backend) {
    for share in [0.95, 1.05] {
        let fill = "count = 2, radius = 0.05, pattern = 'hex', min = [0, 0], bond = { stiffness = 1e5, strength = 20 }";
        let mut simulation = start(backend, &format!("{WEIGHTLESS}\nfill = [{{ {fill} }}]"));
        [-1.0, 1.0]
            .into_iter()
            .zip(0..)
            .for_each(|(way, id)| simulation.set_force(id, [way * share * 20.0, 0.0]).unwrap());
        let events = breaks(&mut simulation, 0.05);
        let state = simulation.snapshot().unwrap();
        assert_eq!([events.len(), state.joints().count()], if share < 1.0 { [0, 1] } else { [1, 0] });
        if let Some(bond) = state.joints().next() {
            assert_near!(bond.ends[0].distance(bond.ends[1]), share * 20.0 / 1e5, 1e-6, "its stretch");
        }
    }
}

/// A row whose first ball is fixed, with a force across its last. Each bond shears, and bends with a stiffness of kR²/3.
fn a_bonded_beam_bends_as_a_beam(backend: Backend) {
    let (stiffness, radius, force) = (1e6, 0.05, 2.0);
    let fill =
        format!("count = 4, radius = {radius}, pattern = 'hex', min = [0, 0], bond = {{ stiffness = {stiffness} }}");
    let mut simulation = start(
        backend,
        &format!("{WEIGHTLESS}\nmaterial.default = {{ density = 10, friction = 0 }}\nfill = [{{ {fill} }}]"),
    );
    simulation.set_fixed(0, true).unwrap();
    simulation.set_force(3, [0.0, force]).unwrap();
    let of_bond = |lever: f64| force / stiffness * (1.0 + 3.0 * lever * lever);
    // It rings about its rest.
    let deflection = (0..200)
        .map(|it| state_at(&mut simulation, 0.0006 * f64::from(it)).ball(3).unwrap().position.y - radius)
        .sum::<f64>()
        / 200.0;
    assert_near!(deflection / (of_bond(1.0) + of_bond(3.0) + of_bond(5.0)), 1.0, 0.01, "its tip");
}

fn jointed_bodies_keep_their_momenta(backend: Backend) {
    let scene = "world = { min = [-3, -3], max = [3, 3], gravity = [0, 0] }
         solver.preset = 'game'
         ball = [{ name = 'bob', position = [1.2, 0.6], radius = 0.08, velocity = [-1, 0.5] }]
         body = [
             { name = 'a', position = [0, 0], spin = 6, velocity = [0.5, 0], parts = [{ points = [[-0.5, 0], [0, 0]], radius = 0.04 }] },
             { name = 'b', position = [0, 0], spin = -2, parts = [{ points = [[0, 0], [0.6, 0.2]], radius = 0.03 }, { at = [0.6, 0.2], radius = 0.07 }] },
         ]
         joint = [
             { kind = 'pin', between = ['a', 'b'], at = [0, 0], motor = { spin = 3, max_torque = 0.5 } },
             { kind = 'rod', between = ['b', 'bob'], at = [[0.6, 0.2], [1.2, 0.65]] },
         ]";
    let mut simulation = start(backend, scene);
    let [before, after] = [0.0, 1.5].map(|time| state_at(&mut simulation, time).measure());
    assert_near!(after.momentum.distance(before.momentum) / before.momentum.length(), 0.0, 1e-3, "the momentum");
    assert_near!(after.angular_momentum / before.angular_momentum, 1.0, 1e-3, "the angular momentum");
    let pin = simulation.snapshot().unwrap().joints().next().unwrap();
    assert_near!(pin.ends[0].distance(pin.ends[1]), 0.0, 1e-4, "the gap at the pin");
}

/// Newcomers take the places that the two have left.
fn a_joint_goes_with_its_ball(backend: Backend) {
    let scene = format!(
        "{WORLD}
         solver.preset = 'game'
         ball = [{{ position = [0, 1], radius = 0.05 }}, {{ position = [0, 0.5], radius = 0.05 }}]
         body = [{{ position = [1, 1], parts = [{{ radius = 0.05 }}, {{ at = [0.1, 0], radius = 0.05 }}] }}]
         joint = [{{ kind = 'rod', between = [0], at = [0, 1.5] }}, {{ kind = 'rod', between = [0, 1] }}]"
    );
    let mut simulation = start(backend, &scene);
    simulation.add(trundle::Ball::new([-1.0, -1.95], 0.05)).unwrap();
    assert_eq!(state_at(&mut simulation, 0.05).joints().count(), 2);
    [0, 2].into_iter().for_each(|id| simulation.remove(id).unwrap());
    assert_eq!(state_at(&mut simulation, 0.1).joints().count(), 0);
    let sites = (0..200).map(|site| DVec2::new(-1.9 + 0.15 * f64::from(site % 10), 0.15 * f64::from(site / 10) - 1.0));
    let ids = simulation.add_all(sites.map(|site| trundle::Ball::new(site, 0.05))).unwrap();
    let state = state_at(&mut simulation, 0.2);
    assert_eq!((state.joints().count(), state.bodies().count()), (0, 0));
    assert_near!(state.ball(1).unwrap().velocity.y, -0.15 * G, 0.03, "the ball that hung from it");
    ids.for_each(|id| assert_near!(state.ball(id).unwrap().velocity.y, -0.1 * G, 0.03, "newcomer {id}"));
}
