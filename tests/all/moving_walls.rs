//! Walls that move, come and go, and the forces on them.

use std::f64::consts::TAU;

use trundle::{Backend, glam::DVec2};

use crate::common::{G, Table, ball_at, balls_at, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_moving_wall_bats_a_ball,
    a_paddle_strikes_with_the_speed_of_its_point,
    a_conveyor_brings_a_ball_to_its_share_of_the_speed,
    a_ball_rides_up_a_drum_to_the_angle_of_its_rolling_friction,
    a_shaken_plate_throws_a_ball_only_beyond_one_g,
    a_gate_is_there_only_for_its_time,
    no_ball_passes_through_a_fast_piston,
    a_crushed_ball_stays_in_the_box,
    a_wall_that_stands_still_holds_a_crushed_ball_whatever_its_times,
    a_crushed_body_stays_in_the_box,
    a_wall_slides_on_over_a_periodic_edge,
    the_walls_of_a_resting_pile_carry_its_weight,
    a_named_wall_feels_force_and_torque,
);

const SPACE: &str = "world = { min = [-5, -5], max = [5, 5], gravity = [0, 0] }";
const ROOM: &str = "world = { min = [-5, -5], max = [5, 5] }";

fn a_moving_wall_bats_a_ball(backend: Backend) {
    for (restitution, speed, is_body) in [(0.5, 2.0, false), (0.9, 0.3, false), (0.5, 2.0, true)] {
        let thing = if is_body {
            "body = [{ position = [0, 0], parts = [{ radius = 0.1 }] }]"
        } else {
            "ball = [{ position = [0, 0], radius = 0.1 }]"
        };
        let scene = format!(
            "{SPACE}\n{thing}\nmaterial.default.restitution = {restitution}
             wall = [{{ points = [[-0.11, -1], [-0.11, 1]], velocity = [{speed}, 0] }}]"
        );
        let ball = ball_at(&mut start(backend, &scene), 0.06);
        assert_near!(ball.velocity.x / speed - 1.0, restitution, 0.01, "at {speed} m/s");
    }
}

fn a_paddle_strikes_with_the_speed_of_its_point(backend: Backend) {
    for arm in [0.5, 2.0] {
        let scene = format!(
            "{SPACE}\nmaterial.default = {{ restitution = 0.8, friction = 0, rolling_friction = 0 }}
             ball = [{{ position = [{arm}, 0.101], radius = 0.1 }}]
             wall = [{{ points = [[0, 0], [3, 0]], pivot = [0, 0], spin = 1.5 }}]"
        );
        let ball = ball_at(&mut start(backend, &scene), 0.05);
        assert_near!(ball.velocity.length() / (1.5 * arm), 1.8, 0.01, "at {arm} m");
    }
}

/// Seen from the belt, it is thrown with no spin.
fn a_conveyor_brings_a_ball_to_its_share_of_the_speed(backend: Backend) {
    for (points, speed) in [("[[-4, 0], [4, 0]]", 1.0), ("[[4, 0], [0.01, 0], [-4, 0]]", -1.0)] {
        let scene = format!(
            "{ROOM}\nmaterial.default.rolling_friction = 0
             ball = [{{ position = [0, 0.1], radius = 0.1 }}]
             wall = [{{ points = {points}, surface_speed = 1 }}]"
        );
        let ball = ball_at(&mut start(backend, &scene), 0.2);
        assert_near!(ball.velocity.x, speed * 0.4 / 1.4, 0.005, "velocity");
        assert_near!(ball.spin * 0.1, speed / 1.4, 0.005, "spin");
    }
}

/// It rolls on the spot, where the slope just overcomes its rolling friction.
fn a_ball_rides_up_a_drum_to_the_angle_of_its_rolling_friction(backend: Backend) {
    let (angle, spin) = (0.2f64.atan(), 2.0);
    let position = 0.9 * DVec2::new(angle.sin(), -angle.cos());
    let scene = format!(
        "{ROOM}\nmaterial.default = {{ friction = 0.8, rolling_friction = 0.2 }}
         ball = [{{ position = {position}, radius = 0.1, spin = {} }}]
         wall = [{{ name = 'drum', circle = {{ center = [0, 0], radius = 1 }}, spin = {spin} }}]",
        spin / 0.1
    );
    let state = state_at(&mut start(backend, &scene), 0.5);
    let ball = state.ball(0).unwrap();
    assert_near!(ball.position.distance(position), 0.0, 0.005 * angle, "drift");
    let torque = -ball.mass * G * position.x;
    assert_near!(state.wall_load("drum").unwrap().1, torque, 0.01 * -torque, "the torque that the drum works against");
}

fn a_shaken_plate_throws_a_ball_only_beyond_one_g(backend: Backend) {
    for (peak, is_thrown) in [(0.9, false), (1.2, true)] {
        let pace = TAU * 4.0;
        let amplitude = peak * G / (pace * pace);
        let scene = format!(
            "{ROOM}\nmaterial.default.restitution = 0.1
             ball = [{{ position = [0, 0.1], radius = 0.1, velocity = [0, {}] }}]
             wall = [{{ points = [[-1, 0], [1, 0]], shake = {{ amplitude = [0, {amplitude}], frequency = 4 }} }}]",
            amplitude * pace
        );
        let mut simulation = start(backend, &scene);
        let mut gap = |time: f64| ball_at(&mut simulation, time).position.y - 0.1 - amplitude * (pace * time).sin();
        let widest = (1..25).map(|sample| gap(0.01 * f64::from(sample))).fold(f64::MIN, f64::max);
        assert_eq!(widest > 0.01 * amplitude, is_thrown, "{widest} m at {peak} g");
    }
}

fn a_gate_is_there_only_for_its_time(backend: Backend) {
    let scene = format!(
        "{ROOM}\nmaterial.default.restitution = 0.1
         ball = [{{ position = [0, 0.1], radius = 0.1 }}, {{ position = [2, 0.1], radius = 0.1 }}]
         wall = [{{ points = [[-1, 0], [1, 0]], until = 0.2 }}, {{ points = [[1.5, -0.1], [3, -0.1]], from = 0.35 }},
                 {{ points = [[1.5, -0.9], [3, -0.9]], from = 0.35 }}]"
    );
    let balls = balls_at(&mut start(backend, &scene), 0.6);
    assert_near!(0.1 - balls[0].position.y, 0.5 * G * 0.4 * 0.4, 0.004, "the fall since the gate opened");
    assert_near!(
        balls[1].position.y,
        -0.8,
        0.002,
        "it passes the first gate before that closes, and lands on the second"
    );
}

fn no_ball_passes_through_a_fast_piston(backend: Backend) {
    // Far too soft to stop a ball, so the swept test must.
    let scene = "world = { min = [0, 0], max = [40, 1], gravity = [0, 0], edges = ['open', 'wall'] }
                 solver.stiffness = 20
                 fill = [{ count = 60, radius = 0.02, min = [0.5, 0], max = [2, 1] },
                         { count = 5, parts = [{ radius = 0.02 }, { at = [0.03, 0], radius = 0.02 }], min = [2, 0], max = [3, 1] }]
                 wall = [{ points = [[0.1, -1], [0.1, 2]], velocity = [50, 0] }]";
    let balls = balls_at(&mut start(backend, scene), 0.2);
    assert_eq!(balls.len(), 70);
    assert!(balls.iter().all(|ball| ball.position.x > 10.1), "{balls:?}");
}

fn a_crushed_ball_stays_in_the_box(backend: Backend) {
    for speed in [3.0, 300.0] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [1, 1], gravity = [0, 0] }}
             solver.stiffness = 100
             fill = [{{ count = 10, radius = 0.03, min = [0.3, 0] }}]
             wall = [{{ points = [[0.1, -1], [0.1, 2]], velocity = [{speed}, 0], until = {} }}]",
            1.5 / speed
        );
        let balls = balls_at(&mut start(backend, &scene), 0.6);
        assert!(balls.iter().all(|ball| (ball.position - 0.5).abs().max_element() < 0.5), "{balls:?}");
    }
}

fn a_wall_that_stands_still_holds_a_crushed_ball_whatever_its_times(backend: Backend) {
    let shelf = "points = [[0, 0.3], [1, 0.3]]";
    let drum = "circle = { center = [0.5, 0.6], radius = 0.3 }, spin = 1, start = 0.01";
    for wall in [&format!("{shelf}, until = 100"), &format!("{shelf}, surface_speed = 0.1, surface_start = 0.01"), drum]
    {
        for thing in [
            "ball = [{ position = [0.5, 0.32], radius = 0.02 }]",
            "body = [{ position = [0.49, 0.325], parts = [{ radius = 0.02 }, { at = [0.02, 0], radius = 0.02 }] }]",
        ] {
            let scene = format!(
                "world = {{ min = [0, 0], max = [1, 1] }}
                 solver.expected_balls = 2000
                 wall = [{{ {wall} }}, {{ points = [[0, 0.5], [1, 0.5]], velocity = [0, -1], stop = 0.3 }}]
                 {thing}"
            );
            let balls = balls_at(&mut start(backend, &scene), 0.5);
            assert!(balls.iter().all(|ball| ball.position.y > 0.3), "{scene}\n{balls:?}");
        }
    }
}

fn a_crushed_body_stays_in_the_box(backend: Backend) {
    let parts = "parts = [{ at = [0, -0.02], radius = 0.02 }, { at = [0, 0.02], radius = 0.02 }]";
    let (one, many) = (
        format!("body = [{{ position = [0.5, 0.05], {parts} }}]"),
        format!("fill = [{{ count = 20, max = [1, 0.2], {parts} }}]"),
    );
    for (bodies, speed) in [(&one, 0.3), (&many, 2.0), (&many, 50.0)] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [1, 1] }}\nsolver.expected_balls = 2000\n{bodies}
             wall = [{{ points = [[0, 0.2], [1, 0.2]], velocity = [0, -{speed}] }}]"
        );
        let mut simulation = start(backend, &scene);
        for sample in 1..=12 {
            let state = state_at(&mut simulation, f64::from(sample) * 0.025 / speed);
            assert!(state.balls().all(|ball| (ball.position - 0.5).abs().max_element() < 0.5), "{scene}");
            // No more than if every ball were pressed in to its centre from both sides, and let go.
            let (totals, stored) =
                (state.measure(), simulation.stiffness() * 0.02_f64.powi(2) * state.balls().len() as f64);
            assert!(
                totals.kinetic_energy + totals.rotational_energy < stored,
                "{totals:?} against {stored} J in {scene}"
            );
        }
    }
}

fn a_wall_slides_on_over_a_periodic_edge(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [1, 1], gravity = [0, 0], edges = 'periodic' }
                 material.default.restitution = 0.01
                 solver = { stiffness = 1e4 }
                 ball = [{ position = [0.55, 0.5], radius = 0.05, mass = 1, velocity = [2, 0], force = [-5, 0] }]
                 wall = [{ points = [[0.5, 0.3], [0.5, 0.7]], velocity = [2, 0] }]";
    let ball = ball_at(&mut start(backend, scene), 1.6);
    assert_near!(ball.position.x, 0.75 - 5.0 / 1e4, 1e-4, "pushed three times round the world");
}

fn the_walls_of_a_resting_pile_carry_its_weight(backend: Backend) {
    let folder = folder_with(
        "world = { min = [0, 0], max = [1, 2] }
         solver.expected_balls = 2000
         material.default.rolling_friction = 0.1
         wall = [{ name = '=bin', points = [[0.1, 2], [0.1, 0.3], [0.5, 0.1], [0.9, 0.3], [0.9, 2]] }]
         fill = [{ count = 200, radius = [0.02, 0.025], min = [0.1, 0.3], max = [0.9, 1] }]
         sensor = [{ name = 'all', min = [0, 0], max = [1, 2] }]",
    );
    let arguments = format!(
        "run scene.toml --time 3 --series s.csv --every 1 --out end.csv --contacts c.csv --backend {}",
        name_of(backend)
    );
    trundle_in(folder.path(), &arguments).expect(0);
    let [series, balls, contacts] = ["s.csv", "end.csv", "c.csv"].map(|name| Table::read(&folder.path().join(name)));
    assert_eq!(series.column("time"), [0.0, 1.0, 2.0, 3.0]);
    let (masses, last) = (balls.column("mass"), |name: &str| series.column(name)[3]);
    let weight = G * masses.iter().sum::<f64>();
    let moment = |of: &str| masses.iter().zip(balls.column(of)).map(|(mass, value)| G * mass * value).sum::<f64>();
    assert_near!(last("'=bin.force_y"), -weight, 0.01 * weight, "force");
    assert_near!(last("force_on_walls_x"), 0.0, 0.01 * weight, "sideways force");
    assert_near!(last("'=bin.torque"), 0.5 * weight - moment("x"), 0.001 * weight, "torque about the bin's centre");
    assert_near!(last("potential"), moment("y"), 1e-5 * moment("y"), "potential energy");
    assert_near!(last("all.mass") * G, weight, 1e-6 * weight, "the sensor's mass");
    assert_eq!((last("all.count"), last("balls")), (200.0, 200.0));

    let columns = ["normal_x", "normal_y", "normal_force", "tangential_force"].map(|name| contacts.column(name));
    let on_walls = contacts.texts("wall").into_iter().enumerate().filter(|(_, wall)| *wall == "'=bin");
    let lift: f64 =
        on_walls.map(|(row, _)| columns[1][row] * columns[2][row] + columns[0][row] * columns[3][row]).sum();
    assert_near!(lift, weight, 0.01 * weight, "the contacts' forces");
}

fn a_named_wall_feels_force_and_torque(backend: Backend) {
    let scene = format!(
        "{ROOM}\nball = [{{ position = [0.7, 0.1], radius = 0.1, mass = 2 }}, {{ position = [-3, -4.9], radius = 0.1, mass = 2 }}]
         wall = [{{ name = 'shelf', points = [[-1, 0], [0.9, 0], [1, 0]] }}]"
    );
    let state = state_at(&mut start(backend, &scene), 0.2);
    let (force, torque) = state.wall_load("shelf").unwrap();
    assert_near!(force.y, -2.0 * G, 0.02 * G, "force");
    assert_near!(torque, -0.7 * 2.0 * G, 0.014 * G, "torque");
    let contacts = state.contacts();
    assert_eq!(
        Vec::from_iter(contacts.iter().map(|it| (it.ball, it.wall.as_deref()))),
        [(0, Some("shelf")), (1, None)]
    );
    assert_near!(contacts[0].point.distance(DVec2::new(0.7, 0.0)), 0.0, 1e-6, "point");
}
