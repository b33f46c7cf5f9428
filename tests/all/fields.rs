//! Fields, pairs that do not collide, and bumpers.

use std::f64::consts::{PI, TAU};

use trundle::{Backend, Ball, Scene, Wall, glam::DVec2};

use crate::common::{G, ball_at, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_field_acts_only_within_its_region,
    a_ball_orbits_a_center_of_pull,
    a_pull_gathers_balls_that_keep_their_overlap,
    wind_carries_balls_and_bodies_along,
    ghosts_pass_through_balls_and_walls_of_other_materials,
    a_bumper_adds_its_kick_to_the_rebound,
    a_bumper_throws_off_what_lies_on_it,
    a_bumper_kicks_a_ball_that_the_swept_test_stops,
);

const WEIGHTLESS: &str = "world = { min = [-5, -5], max = [5, 5], gravity = [0, 0] }";
const DUMBBELL: &str = "parts = [{ at = [-0.1, 0], radius = 0.1 }, { at = [0.1, 0], radius = 0.1 }]";

fn a_field_acts_only_within_its_region(backend: Backend) {
    let mut simulation = start(
        backend,
        &format!(
            "{WEIGHTLESS}
             solver.preset = 'game'
             field = [{{ min = [0, -5], max = [1, 5], acceleration = [0, 3] }}, {{ min = [0.5, -5], max = [1, 5], acceleration = [0, -1] }}]
             ball = [{{ position = [-0.5, -3], radius = 0.1, velocity = [2, 0] }}, {{ position = [-3, 3], radius = 0.1 }}]
             body = [{{ position = [-0.5, 0], velocity = [2, 0], {DUMBBELL} }}]"
        ),
    );
    let end = state_at(&mut simulation, 1.0);
    // Each is in the first field for 0.5 s, and in the second for 0.25 s. An edge is met to within a step.
    let (gain, within) = (3.0 * 0.5 - 0.25, 4.0 * simulation.time_step());
    let body = end.bodies().next().unwrap();
    assert_near!(end.ball(0).unwrap().velocity.distance(DVec2::new(2.0, gain)), 0.0, within, "the ball");
    assert_near!(body.velocity.distance(DVec2::new(2.0, gain)), 0.0, within, "the body");
    assert_eq!((body.spin, end.ball(1).unwrap().velocity), (0.0, DVec2::ZERO));
}

fn a_ball_orbits_a_center_of_pull(backend: Backend) {
    let (radius, speed) = (0.5, 2.0);
    let scene = format!(
        "world = {{ min = [999, -1], max = [1001, 1], gravity = [0, 0] }}
         solver.preset = 'game'
         field = [{{ center = [1000, 0], pull = {} }}]
         ball = [{{ position = [1000.5, 0], radius = 0.05, velocity = [0, {speed}] }}]",
        speed * speed / radius
    );
    let ball = ball_at(&mut start(backend, &scene), 0.75 * TAU * radius / speed);
    assert_near!(ball.position.distance(DVec2::new(1000.0, -radius)), 0.0, 1e-3, "after three quarters of a turn");
}

fn a_pull_gathers_balls_that_keep_their_overlap(backend: Backend) {
    let scene = "world = { min = [-1, -1], max = [1, 1], gravity = [0, 0] }
                 solver.expected_balls = 2000
                 field = [{ center = [0, 0], pull = 20 }]
                 fill = [{ count = 150, radius = [0.04, 0.05], pattern = 'random' }]";
    let mut simulation = start(backend, scene);
    let end = state_at(&mut simulation, 3.0);
    // A disc that is packed to 0.7 or more has this radius at most.
    let radius = (end.balls().map(|ball| ball.radius.powi(2)).sum::<f64>() / 0.7).sqrt();
    assert!(end.balls().all(|ball| ball.position.length() < radius + 0.05));
    assert!((0.002..0.012).contains(&end.measure().mean_overlap), "{:?}", end.measure());
    assert_eq!(simulation.warnings(), [""; 0]);
}

fn wind_carries_balls_and_bodies_along(backend: Backend) {
    let scene = format!(
        "world = {{ min = [-5, -5], max = [5, 5], gravity = [0, 0], air_density = 1.2 }}
         solver.preset = 'game'
         material.default.density = 10
         field = [{{ wind = [0, 4] }}]
         ball = [{{ position = [-3, -4], radius = 0.1 }}]
         body = [{{ position = [0, -4], {DUMBBELL} }}]"
    );
    let end = state_at(&mut start(backend, &scene), 1.0);
    // The airspeed u obeys du/dt = -b·u².
    let b = 0.5 * 1.2 * 0.47 * PI * 0.01 / end.ball(0).unwrap().mass;
    for ball in end.balls() {
        assert_near!(ball.velocity.y, 4.0 - 4.0 / (1.0 + b * 4.0), 2e-3, "ball {}", ball.id);
    }
}

fn ghosts_pass_through_balls_and_walls_of_other_materials(backend: Backend) {
    let scene = format!(
        "world = {{ min = [0, 0], max = [3, 2] }}
         solver.preset = 'game'
         material = {{ default.restitution = 0.1, ghost = {{}}, mesh = {{}} }}
         pair = [{{ materials = ['ghost', 'default'], collide = false }}, {{ materials = ['mesh', 'ghost'], collide = false }}]
         wall = [{{ points = [[0, 1], [3, 1]], material = 'mesh' }}]
         ball = [{{ position = [0.5, 1.1], radius = 0.1 }}, {{ position = [0.5, 1.5], radius = 0.1, material = 'ghost' }},
                 {{ position = [0.5, 1.8], radius = 0.1, material = 'ghost' }}, {{ position = [1, 1], radius = 0.1, material = 'ghost' }}]
         body = [{{ position = [2, 1.5], material = 'ghost', {DUMBBELL} }}]"
    );
    let mut simulation = start(backend, &scene);
    let passing = state_at(&mut simulation, 0.28);
    assert_near!(passing.ball(1).unwrap().velocity.y, -G * 0.28, 1e-3, "its free fall");
    assert_eq!(passing.measure().contacts, 0);
    // Ghosts still meet each other, and the world's edges.
    for (ball, height) in state_at(&mut simulation, 1.5).balls().zip([1.1, 0.1, 0.3, 0.1, 0.1, 0.1]) {
        assert_near!(ball.position.y, height, 0.01, "ball {}", ball.id);
    }
}

fn a_bumper_adds_its_kick_to_the_rebound(backend: Backend) {
    for (restitution, speed, kick) in [(0.5, 3.0, 2.0), (1.0, 1.0, 0.5), (0.0, 2.0, 1.0), (0.8, 0.05, 4.0)] {
        let scene = format!(
            "{WEIGHTLESS}
             material.default.restitution = {restitution}
             wall = [{{ circle = {{ center = [-2, -0.5], radius = 0.5 }}, kick = {kick} }}]
             ball = [{{ position = [-2, 0.1001], radius = 0.1, velocity = [0, -{speed}] }}, {{ position = [0, 0.1001], radius = 0.1, velocity = [0, -{speed}] }}]
             body = [{{ position = [2, 0.2001], angle = {}, velocity = [0, -{speed}], {DUMBBELL} }}]",
            0.5 * PI
        );
        let mut simulation = start(backend, &scene);
        simulation.add_wall("flat", Wall::line([[-1.0, 0.0], [3.0, 0.0]]).kick(kick)).unwrap();
        for ball in state_at(&mut simulation, 0.03).balls() {
            assert_near!(
                ball.velocity.y,
                restitution * speed + kick,
                0.012 * speed + 1e-3 * kick,
                "ball {} in {scene}",
                ball.id
            );
        }
    }
}

fn a_bumper_throws_off_what_lies_on_it(backend: Backend) {
    let scene = "world = { min = [0, -1], max = [1, 2] }
                 material.default.restitution = 0
                 wall = [{ points = [[0, 0], [1, 0]], kick = 3 }]";
    let mut simulation = start(backend, scene);
    simulation.add(Ball::new([0.5, 0.1], 0.1)).unwrap();
    assert_near!(
        ball_at(&mut simulation, 3.0 / G).position.y - 0.1,
        9.0 / (2.0 * G),
        0.005,
        "the height of its flight"
    );
}

fn a_bumper_kicks_a_ball_that_the_swept_test_stops(backend: Backend) {
    let scene = format!(
        "{WEIGHTLESS}
         solver = {{ stiffness = 100, time_step = 0.01 }}
         wall = [{{ points = [[-1, 0], [1, 0]], kick = 2 }}]
         ball = [{{ position = [0, 0.2], radius = 0.1, velocity = [0, -30] }}]"
    );
    assert_near!(ball_at(&mut start(backend, &scene), 0.05).velocity.y, 0.5 * 30.0 + 2.0, 1e-4, "its rebound");
}

#[test]
fn compare_agrees_and_a_checkpoint_changes_no_bit() {
    let folder = folder_with(include_str!("../scenes/busy_fields.toml"));
    let run = |arguments: &str| trundle_in(folder.path(), &format!("{arguments} --json")).expect(0).json();
    for backend in [Backend::Cpu, Backend::Gpu].map(name_of) {
        run(&format!("compare scene.toml --time 1 --backend {backend}"));
        run(&format!("run scene.toml --time 0.4 --backend {backend} --checkpoint half"));
        let [whole, resumed] =
            ["scene.toml", "./half"].map(|it| run(&format!("run {it} --time 0.8 --backend {backend}")));
        assert_eq!(whole["state_hash"], resumed["state_hash"]);
    }
    let [few, many] = [1, 7].map(|threads| {
        run(&format!("run scene.toml --time 0.3 --backend cpu --threads {threads} --set fill.sand.count=3000 --set fill.sand.radius=0.012"))
    });
    assert_eq!(few["state_hash"], many["state_hash"]);
}

#[test]
fn a_bad_field_or_kick_is_refused_with_its_line() {
    let cases = [
        ("field = [{ min = [0, 0], max = [1, 1] }]", "needs an `acceleration`"),
        ("field = [{ pull = 3 }]", "center"),
        ("field = [{ center = [0, 0] }]", "pull"),
        ("field = [{ center = [9, 0], pull = 1 }]", "outside the world"),
        ("field = [{ min = [6, 6], acceleration = [0, 1] }]", "outside the world"),
        ("field = [{ wind = [1, 0] }]", "air_density"),
        ("wall = [{ points = [[0, 0], [1, 0]], kick = -1 }]", "kick"),
        ("pair = [{ materials = ['default', 'default'], collide = 'no' }]", "collide"),
    ];
    for (entry, words) in cases {
        let error = Scene::from_toml(&format!("{WEIGHTLESS}\n{entry}")).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("line 2"), "{error}");
    }
}
