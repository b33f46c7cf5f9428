//! Rigid bodies in situations with known answers.

use std::f64::consts::{PI, TAU};

use trundle::{Backend, BodyState, Simulation, glam::DVec2};

use crate::common::{G, start, state_at};

on_every_backend!(
    mass_and_inertia_follow_from_the_parts,
    a_force_at_a_point_pushes_and_turns,
    a_kick_at_a_point_pushes_and_turns,
    #[ignore = "slow on a software adapter"]
    a_loaded_ball_rocks,
    #[ignore = "slow on a software adapter"]
    collisions_keep_momentum_and_angular_momentum,
    restitution_holds_at_the_end_of_an_arm,
    #[ignore = "slow on a software adapter"]
    a_body_slides_and_spins_to_a_stop_on_a_floor,
    a_body_pivots_about_the_part_that_grips,
    a_large_body_on_a_fine_patch_stays_whole,
    #[ignore = "slow"]
    a_fast_body_stays_whole_and_in_its_pen,
    a_body_leaves_or_wraps_whole,
);

const SPACE: &str = "world = { min = [-9, -9], max = [9, 9], gravity = [0, 0] }";
/// Overlapping balls, a point mass, and a ball that takes its mass from the density.
const LUMP: &str = "parts = [{ at = [0, 0], radius = 0.1, mass = 1 }, { at = [0.12, 0], radius = 0.15, mass = 2 },
                             { at = [0.3, 0.4], mass = 0.5 }, { at = [-0.1, 0.2], radius = 0.05 }]";
const DUMBBELL: &str =
    "parts = [{ at = [-0.3, 0], radius = 0.1, mass = 1 }, { at = [0.3, 0], radius = 0.1, mass = 1 }]";
const DUMBBELL_INERTIA: f64 = 2.0 * (0.09 + 0.4 * 0.01);

/// The mass, the centre of mass and the moment of inertia of [`LUMP`].
fn lump(inertia: f64) -> (f64, DVec2, f64) {
    let parts =
        [([0.0, 0.0], 0.1, 1.0), ([0.12, 0.0], 0.15, 2.0), ([0.3, 0.4], 0.0, 0.5), ([-0.1, 0.2], 0.05, PI / 6.0)];
    let mass: f64 = parts.iter().map(|part| part.2).sum();
    let center = parts.iter().map(|&(at, _, mass)| mass * DVec2::from(at)).sum::<DVec2>() / mass;
    (
        mass,
        center,
        parts
            .iter()
            .map(|&(at, radius, mass)| mass * (center.distance_squared(at.into()) + inertia * radius * radius))
            .sum(),
    )
}

fn body_at(simulation: &mut Simulation, time: f64) -> BodyState {
    state_at(simulation, time).bodies().next().unwrap()
}

fn mass_and_inertia_follow_from_the_parts(backend: Backend) {
    for (name, inertia) in [("sphere", 0.4), ("hoop", 1.0)] {
        let scene = format!(
            "{SPACE}\nmaterial.default.inertia = '{name}'
             body = [{{ position = [1, 2], angle = 0.7, {LUMP} }}]
             ball = [{{ position = [5, 5], radius = 0.1 }}]"
        );
        let mut simulation = start(backend, &scene);
        let (state, (mass, center, moment)) = (state_at(&mut simulation, 0.01), lump(inertia));
        let (body, placed) =
            (state.bodies().next().unwrap(), |at: DVec2| DVec2::new(1.0, 2.0) + DVec2::from_angle(0.7).rotate(at));
        assert_near!(body.mass, mass, 1e-12, "mass");
        assert_near!(body.moment_of_inertia, moment, 1e-12, "moment of inertia");
        assert_near!(body.center_of_mass.distance(placed(center)), 0.0, 1e-7, "centre of mass");
        assert_near!(state.ball(3).unwrap().position.distance(placed(DVec2::new(-0.1, 0.2))), 0.0, 1e-7, "a part");
        assert_eq!(state.balls().map(|ball| ball.body).collect::<Vec<_>>(), [None, Some(0), Some(0), Some(0)]);
        assert!(simulation.warnings().is_empty() && body.velocity == DVec2::ZERO, "its parts do not push each other");
    }
}

fn a_force_at_a_point_pushes_and_turns(backend: Backend) {
    let (mass, center, moment) = lump(0.4);
    let (at, force, facing) = (DVec2::new(0.3, -0.1), DVec2::new(1.0, 5.0), DVec2::from_angle(1.0));
    for frame in ["body", "world"] {
        let scene = format!(
            "{SPACE}\nbody = [{{ position = [0, 0], angle = 1, {LUMP}, forces = [{{ at = {at}, force = {force}, frame = '{frame}' }}] }}]"
        );
        let mut simulation = start(backend, &scene);
        let (arm, pushed) = (facing.rotate(at - center), if frame == "body" { facing.rotate(force) } else { force });
        let body = body_at(&mut simulation, 0.02);
        assert_near!((body.velocity / 0.02).distance(pushed / mass), 0.0, 0.005 * force.length() / mass, "{frame}: a");
        let alpha = arm.perp_dot(pushed) / moment;
        assert_near!(body.spin / 0.02, alpha, 0.005 * alpha.abs(), "{frame}: α");

        let state = state_at(&mut simulation, 0.6);
        let body = state.bodies().next().unwrap();
        for part in state.balls() {
            let expected = body.velocity + body.spin * (part.position - body.center_of_mass).perp();
            assert_near!(part.velocity.distance(expected), 0.0, 1e-5, "{frame}: a part's velocity");
        }
        // A force that turns with it keeps its torque; one that does not, does work as gravity would.
        let work = force.dot(DVec2::from_angle(body.angle).rotate(at - center) - arm);
        let expected = if frame == "body" { 0.6 * alpha } else { alpha.signum() * (2.0 * work / moment).sqrt() };
        assert_near!(body.spin, expected, 0.005 * expected.abs(), "{frame}: the spin later");
    }
}

fn a_kick_at_a_point_pushes_and_turns(backend: Backend) {
    let mut simulation = start(backend, &format!("{SPACE}\nbody = [{{ position = [0, 0], {DUMBBELL} }}]"));
    simulation.step(3).unwrap();
    simulation.kick(1, DVec2::new(0.0, 2.0), DVec2::new(0.05, 0.0)).unwrap();
    let state = simulation.snapshot().unwrap();
    let spin = 0.35 * 2.0 / DUMBBELL_INERTIA;
    assert_near!(state.bodies().next().unwrap().spin, spin, 1e-5, "spin");
    assert_near!(state.ball(0).unwrap().velocity.y, 1.0 - 0.3 * spin, 1e-5, "the other part");
}

fn a_loaded_ball_rocks(backend: Backend) {
    for (radius, at, load) in [(0.1, 0.06, 2.0), (0.4, 0.1, 0.5f64)] {
        let scene = format!(
            "world = {{ min = [-1, 0], max = [1, 1] }}
             material.default.rolling_friction = 0
             body = [{{ position = [0, {radius}], angle = 0.06, parts = [{{ radius = {radius}, mass = 1 }}, {{ at = [0, -{at}], mass = {load} }}] }}]"
        );
        let (mass, offset) = (1.0 + load, at * load / (1.0 + load));
        let moment = 0.4 * radius * radius + offset * offset + load * (at - offset).powi(2);
        let period = TAU * ((moment + mass * (radius - offset).powi(2)) / (mass * G * offset)).sqrt();
        let body = body_at(&mut start(backend, &scene), 1.25 * period);
        assert!(body.spin < -0.05 * TAU / period, "{body:?}");
        assert_near!(period - body.angle / body.spin / 1.25, period, 0.01 * period, "radius {radius}");
    }
}

fn collisions_keep_momentum_and_angular_momentum(backend: Backend) {
    for (e, friction) in [(0.5, 0.5), (0.9, 0.1), (0.2, 1.0)] {
        let scene = format!(
            "{SPACE}\nmaterial.default = {{ restitution = {e}, friction = {friction}, rolling_friction = 0.1 }}
             body = [{{ position = [-0.6, 1.1], velocity = [3, 0], spin = 4, {LUMP} }},
                     {{ position = [0.3, 1], angle = 1.2, velocity = [-1, 0.3], spin = -3, {DUMBBELL} }}]
             ball = [{{ position = [0.1, 0.4], radius = 0.12, mass = 1, velocity = [0, 2] }}]"
        );
        let mut simulation = start(backend, &scene);
        let [before, after] = [0.0, 0.6].map(|time| state_at(&mut simulation, time).measure());
        assert!(
            after.kinetic_energy + after.rotational_energy < 0.97 * (before.kinetic_energy + before.rotational_energy)
        );
        assert_near!(after.momentum.distance(before.momentum), 0.0, 0.001 * before.momentum.length(), "momentum");
        assert_near!(after.angular_momentum, before.angular_momentum, 0.001 * before.angular_momentum.abs(), "e = {e}");
    }
}

fn restitution_holds_at_the_end_of_an_arm(backend: Backend) {
    for e in [0.2, 0.5, 0.9] {
        let scene = format!(
            "{SPACE}\nmaterial.default = {{ restitution = {e}, friction = 0, rolling_friction = 0 }}
             body = [{{ position = [0, 0], {DUMBBELL} }}]
             ball = [{{ position = [0.3, -0.201], radius = 0.1, mass = 5, velocity = [0, 1] }}]"
        );
        let state = state_at(&mut start(backend, &scene), 0.02);
        assert_near!(state.ball(2).unwrap().velocity.y - state.ball(0).unwrap().velocity.y, e, 0.01, "e");
    }
}

fn a_body_slides_and_spins_to_a_stop_on_a_floor(backend: Backend) {
    let run = |floor: &str, motion: &str| {
        let scene = format!(
            "world = {{ min = [-9, -9], max = [9, 9] }}
             floor = {{ {floor} }}
             material = {{ default = {{ friction = 0.3, spin_friction = 0.05 }}, slick.friction = 0 }}
             body = [{{ position = [0, 0], {motion}, {DUMBBELL} }}]"
        );
        start(backend, &scene)
    };
    let time = 2.0 / (0.3 * G);
    let body = body_at(&mut run("", "velocity = [0, 2]"), 1.005 * time);
    assert_eq!((body.velocity, body.spin), (DVec2::ZERO, 0.0));
    assert_near!(body.center_of_mass.y, time, 0.005 * time, "the distance");

    let time = 5.0 * DUMBBELL_INERTIA / (2.0 * G * (0.3 * 0.3 + 0.05 * 0.1));
    let mut simulation = run("", "spin = 5");
    assert_near!(body_at(&mut simulation, 0.5 * time).spin, 2.5, 0.0125, "the spin");
    assert_eq!(body_at(&mut simulation, 1.005 * time).spin, 0.0);

    let ice_on_the_right = "patch = [{ points = [[0, -1], [1, -1], [1, 1], [0, 1]], material = 'slick' }]";
    let body = body_at(&mut run(ice_on_the_right, "velocity = [0, 2]"), 0.02);
    assert_near!(body.velocity.y, 2.0 - 0.5 * 0.3 * G * 0.02, 1e-4, "with one part on ice");
    assert_near!(
        body.spin,
        (0.3 * 0.3 - 2.0 * 0.05 * 0.1) * G * 0.02 / DUMBBELL_INERTIA,
        0.001,
        "with one part on ice"
    );

    assert_eq!(body_at(&mut run("tilt_degrees = 16", "angle = 1"), 0.3).velocity, DVec2::ZERO);
    let (sin, cos) = 25f64.to_radians().sin_cos();
    let expected = 0.3 * G * (sin - 0.3 * cos);
    assert_near!(
        -body_at(&mut run("tilt_degrees = 25", "angle = 1"), 0.3).velocity.y,
        expected,
        0.005 * expected,
        "downhill"
    );

    let body = body_at(&mut run("model = 'arcade'", "velocity = [2, 0], spin = 3"), 0.5);
    assert_near!(body.velocity.x / 2.0, 0.98f64.powi(30), 1e-4, "arcade speed");
    assert_near!(body.spin / 3.0, 0.98f64.powi(30), 1e-4, "arcade spin");
}

fn a_body_pivots_about_the_part_that_grips(backend: Backend) {
    let scene = format!(
        "world = {{ min = [-9, -9], max = [9, 9] }}
         material = {{ default = {{ friction = 0.7, spin_friction = 0 }}, slick.friction = 0.03 }}
         floor = {{ tilt_degrees = 15, patch = [{{ points = [[0, -1], [1, -1], [1, 1], [0, 1]], material = 'slick' }}] }}
         body = [{{ position = [0, 0], {DUMBBELL} }}]"
    );
    let state = state_at(&mut start(backend, &scene), 0.1);
    let (sin, cos) = 15f64.to_radians().sin_cos();
    let expected = -0.1 * 0.6 * G * (sin - 0.03 * cos) / (DUMBBELL_INERTIA + 2.0 * 0.09);
    assert_near!(state.bodies().next().unwrap().spin, expected, 0.01 * expected.abs(), "the spin");
    assert!(state.ball(0).unwrap().velocity.length() < 0.002, "{:?}", state.ball(0));
}

fn a_large_body_on_a_fine_patch_stays_whole(backend: Backend) {
    let ring = |count: u32, radius: f64| {
        (0..count).map(move |at| radius * DVec2::from_angle(TAU * f64::from(at) / f64::from(count)))
    };
    let scene = format!(
        "world = {{ min = [-9, -9], max = [9, 9] }}
         floor.patch = [{{ material = 'mud', points = [{}] }}]
         body = [{{ position = [0, 0], velocity = [1, 0], parts = [{}] }}]",
        ring(990, 5.0).map(|point| format!("{point},")).collect::<String>(),
        ring(1000, 2.0).map(|at| format!("{{ at = {at}, radius = 0.01 }},")).collect::<String>(),
    );
    let mut simulation = start(backend, &scene);
    simulation.step(5).unwrap();
    let slowed = 0.7 * G * simulation.time();
    for part in simulation.snapshot().unwrap().balls() {
        assert_near!(1.0 - part.velocity.x, slowed, 0.01 * slowed + 3e-7, "part {}", part.id);
    }
}

fn a_fast_body_stays_whole_and_in_its_pen(backend: Backend) {
    let scene = format!(
        "{SPACE}\nwall = [{{ points = [[-1, -1], [1, -1], [1, 1], [-1, 1]], closed = true }}]
         material.default.restitution = 0.9
         body = [{{ position = [0, 0], angle = 0.3, {DUMBBELL} }}]"
    );
    let mut simulation = start(backend, &scene);
    simulation.kick(0, DVec2::new(900.0, 400.0), DVec2::ZERO).unwrap();
    let energy = |totals: trundle::Measurements| totals.kinetic_energy + totals.rotational_energy;
    let first = energy(simulation.snapshot().unwrap().measure());
    let state = state_at(&mut simulation, 0.1);
    let [a, b] = [0, 1].map(|id| state.ball(id).unwrap().position);
    assert!(a.abs().max(b.abs()).max_element() < 1.0 && energy(state.measure()) < 0.5 * first, "{a} {b}");
    assert_near!(a.distance(b), 0.6, 1e-6, "its length");
}

fn a_body_leaves_or_wraps_whole(backend: Backend) {
    let scene = format!(
        "world = {{ min = [0, 0], max = [2, 3], edges = ['periodic', 'open'], gravity = [0, 0] }}
         body = [{{ position = [1, 2.5], angle = 1.5707963, velocity = [0, 1], {DUMBBELL} }},
                 {{ position = [1.9, 1], velocity = [3, 0], spin = 2, {DUMBBELL} }}]"
    );
    let mut simulation = start(backend, &scene);
    assert_eq!(state_at(&mut simulation, 0.19).escaped(), 0);
    let state = state_at(&mut simulation, 1.0);
    assert_eq!((state.escaped(), state.bodies().map(|body| body.number).collect()), (2, vec![1]));
    let expected = DVec2::new(0.9, 1.0) + 0.3 * DVec2::from_angle(2.0);
    assert_near!(state.ball(3).unwrap().position.distance(expected), 0.0, 1e-5, "a part that has wrapped");
}
