//! Balls at rest fall asleep, keep their weight on the walls, and wake when their forces would change.

use std::{f64::consts::PI, sync::LazyLock};

use trundle::{Backend, Scene, Simulation, Snapshot, Wall, glam::DVec2};

use crate::common::{G, ball_at, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_pile_falls_asleep_with_its_weight_on_the_walls,
    a_kicked_sleeper_moves_and_the_pile_sleeps_again,
    sleepers_sink_into_the_place_of_a_removed_ball,
    sleepers_fall_when_their_floor_is_removed,
    a_slow_wall_lifts_sleepers,
    a_slow_belt_carries_a_sleeper,
    sleepers_take_on_new_gravity,
    a_slight_tilt_sets_a_sleeper_rolling,
    a_load_that_grows_slowly_reaches_the_floor,
    a_slow_ball_coasts_on,
    a_light_blow_is_not_lost_on_a_sleeper,
    a_slight_force_goes_on_pushing,
    #[ignore = "slow on a software adapter"]
    a_sleeper_falls_when_a_sink_takes_its_support,
    a_sleeping_ball_on_a_table_is_struck_as_one_that_is_awake,
    batching_and_restarts_change_no_bit_of_a_waking_pile,
);

/// A pile on a floor of its own, with room below that.
const BIN: &str = "
    world = { min = [0, -1], max = [1.2, 2] }
    solver.expected_balls = 2000
    material.default = { restitution = 0.2, rolling_friction = 0.1 }
    wall = [{ name = 'floor', points = [[0, 0], [1.2, 0]] }]
    fill = [{ count = 100, radius = [0.04, 0.05], min = [0, 0] }]";
/// Long enough for such a pile to come to rest, and to fall asleep.
const SETTLING: f64 = 5.0;

fn assert_asleep_with_its_weight(state: &Snapshot, gravity: f64) {
    let totals = state.measure();
    assert_eq!((state.asleep(), totals.rms_speed), (state.balls().len(), 0.0));
    assert_near!(totals.wall_force.y / (totals.mass * gravity), 1.0, 0.01, "the share of its weight on the walls");
}

fn sleeping_pile(backend: Backend) -> (Simulation, Snapshot) {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
        let (folder, mut simulation) = (tempfile::tempdir().unwrap(), start(Backend::Cpu, BIN));
        simulation.advance(SETTLING).unwrap();
        simulation.save(folder.path().join("pile")).unwrap();
        folder
    });
    let mut simulation =
        Simulation::with_backend(&Scene::from_path(FOLDER.path().join("pile")).unwrap(), backend).unwrap();
    let state = state_at(&mut simulation, SETTLING + 0.05);
    assert_asleep_with_its_weight(&state, G);
    (simulation, state)
}

fn after(simulation: &mut Simulation, seconds: f64) -> Snapshot {
    simulation.advance(seconds).unwrap();
    simulation.snapshot().unwrap()
}

fn a_pile_falls_asleep_with_its_weight_on_the_walls(backend: Backend) {
    let dumbbells = "count = 25, parts = [{ radius = 0.05 }, { at = [0.08, 0], radius = 0.04 }], pattern = 'hex'";
    for filling in [
        "count = 60, radius = [0.04, 0.05]",
        "count = 30, radius = [0.03, 0.09], pattern = 'random', max = [1.2, 1]",
        dumbbells,
    ] {
        let mut simulation = start(backend, &BIN.replace("count = 100, radius = [0.04, 0.05]", filling));
        let asleep = state_at(&mut simulation, SETTLING);
        assert_asleep_with_its_weight(&asleep, G);
        assert!(after(&mut simulation, 0.5).balls().eq(asleep.balls()), "{filling}");
    }
}

fn a_kicked_sleeper_moves_and_the_pile_sleeps_again(backend: Backend) {
    let (mut simulation, before) = sleeping_pile(backend);
    let top = before.balls().max_by(|a, b| a.position.y.total_cmp(&b.position.y)).unwrap();
    simulation.kick(top.id, DVec2::Y * 2.0 * top.mass, DVec2::ZERO).unwrap();
    let risen = after(&mut simulation, 2.0 / G).ball(top.id).unwrap().position.y - top.position.y;
    assert_near!(risen, 2.0 * 2.0 / (2.0 * G), 0.01, "the height of its flight");
    assert_asleep_with_its_weight(&after(&mut simulation, SETTLING), G);
}

fn sleepers_sink_into_the_place_of_a_removed_ball(backend: Backend) {
    let (mut simulation, before) = sleeping_pile(backend);
    before.balls().filter(|ball| ball.position.y < 0.2).for_each(|ball| simulation.remove(ball.id).unwrap());
    let end = after(&mut simulation, SETTLING);
    assert_asleep_with_its_weight(&end, G);
    assert!(end.balls().any(|ball| ball.position.y < 0.05));
}

fn sleepers_fall_when_their_floor_is_removed(backend: Backend) {
    let (mut simulation, before) = sleeping_pile(backend);
    simulation.remove_wall("floor").unwrap();
    let falling = after(&mut simulation, 0.3);
    assert_eq!(falling.asleep(), 0);
    // The side walls rub off a little of it.
    let speed = -falling.measure().momentum.y / before.measure().mass;
    assert!((0.8 * G * 0.3..1.001 * G * 0.3).contains(&speed), "{speed}");
}

fn a_slow_wall_lifts_sleepers(backend: Backend) {
    let (mut simulation, before) = sleeping_pile(backend);
    simulation.add_wall("lift", Wall::line([[0.0, -0.001], [1.2, -0.001]])).unwrap();
    simulation.move_wall("lift", [0.6, 0.019], 0.0, 2.0).unwrap();
    let risen = after(&mut simulation, 2.5).measure().center_of_mass.y - before.measure().center_of_mass.y;
    assert_near!(risen, 0.019, 0.003, "the rise of the pile");
}

fn a_slow_belt_carries_a_sleeper(backend: Backend) {
    // It is far slower than a ball that counts as calm.
    let mut simulation = start(
        backend,
        "world = { min = [0, -1], max = [2, 1] }
         solver.preset = 'game'
         material.default = { restitution = 0.1, rolling_friction = 0.2 }
         wall = [{ points = [[0, 0], [2, 0]], surface_speed = 2e-4, start = 3 }]
         ball = [{ position = [1, 0.1], radius = 0.1 }]",
    );
    assert_eq!(state_at(&mut simulation, 2.95).asleep(), 1);
    assert_near!(ball_at(&mut simulation, 6.0).position.x - 1.0, 3.0 * 2e-4, 3e-5, "how far it is carried");
}

fn sleepers_take_on_new_gravity(backend: Backend) {
    let (mut simulation, _) = sleeping_pile(backend);
    simulation.set_gravity([0.0, -1.5 * G]).unwrap();
    assert_asleep_with_its_weight(&after(&mut simulation, SETTLING), 1.5 * G);
}

const LONE_BALL: &str = "
    world = { min = [0, 0], max = [2, 1] }
    solver.preset = 'game'
    material.default = { restitution = 0.1, friction = 0, rolling_friction = 0 }
    ball = [{ position = [1, 0.1], radius = 0.1 }]";

fn a_slight_tilt_sets_a_sleeper_rolling(backend: Backend) {
    // This is less than would wake it by force.
    let (mut simulation, pull) = (start(backend, LONE_BALL), G * (0.1 * PI / 180.0).sin());
    assert_eq!(state_at(&mut simulation, 1.0).asleep(), 1);
    simulation.set_gravity([pull, -G]).unwrap();
    assert_near!(ball_at(&mut simulation, 3.0).velocity.x, 2.0 * pull, 0.01 * pull, "its speed");
}

fn a_load_that_grows_slowly_reaches_the_floor(backend: Backend) {
    let (mut simulation, before) = sleeping_pile(backend);
    let (weight, top) =
        (before.measure().mass * G, before.balls().map(|ball| ball.position.y + ball.radius).fold(0.0, f64::max));
    simulation.add_wall("lid", Wall::line([[0.0, top], [1.2, top]])).unwrap();
    simulation.move_wall("lid", [0.6, top - 0.008], 0.0, 4.0).unwrap();
    let mut pressing = 0.0;
    for _ in 0..8 {
        // The lid's push is among the walls' forces, so these add up to the weight only if the floor has felt it.
        let state = after(&mut simulation, 0.5);
        assert_near!(state.measure().wall_force.y / weight, 1.0, 0.01, "the walls' force over the weight");
        pressing = state.wall_load("lid").unwrap().0.y.max(pressing);
    }
    assert!(pressing > 0.03 * weight, "{pressing}");
}

fn a_slow_ball_coasts_on(backend: Backend) {
    let mut simulation = start(backend, &LONE_BALL.replace("radius", "velocity = [0.002, 0], radius"));
    assert_near!(ball_at(&mut simulation, 3.0).velocity.x, 0.002, 1e-8, "its speed");
}

fn a_light_blow_is_not_lost_on_a_sleeper(backend: Backend) {
    let body = "body = [{ position = [2, 1], parts = [{ at = [0.2, 0], radius = 0.15 }, { radius = 0.2 }] }]";
    for target in ["", body] {
        let large = if target.is_empty() { ", { position = [2, 1], radius = 0.2 }" } else { "" };
        let scene = format!(
            "world = {{ min = [0, 0], max = [4, 2] }}
             solver.expected_balls = 100
             floor = {{ model = 'arcade', resistance = 1, stop_speed = 0 }}
             ball = [{{ position = [1.75, 1], radius = 0.02, velocity = [0.1, 0] }}{large}]\n{target}"
        );
        let mut simulation = start(backend, &scene);
        let [before, after] = [0.28, 0.8].map(|time| state_at(&mut simulation, time));
        assert_eq!(before.asleep(), before.balls().len() - 1);
        assert_near!(after.measure().momentum.x / before.measure().momentum.x, 1.0, 1e-4, "the momentum");
    }
}

fn a_slight_force_goes_on_pushing(backend: Backend) {
    let mut simulation = start(backend, &LONE_BALL.replace("radius", "mass = 1, force = [0.002, 0], radius"));
    assert_near!(ball_at(&mut simulation, 2.0).velocity.x, 0.004, 1e-6, "its speed");
}

/// The fixed balls put a border between the CPU stepper's tiles between the two. The lower wakes and goes in one step.
fn a_sleeper_falls_when_a_sink_takes_its_support(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [2, 30] }
         solver.stiffness = 1e5
         solver.sleep = true
         material.default = { restitution = 0.1, rolling_friction = 0.2 }
         wall = [{ points = [[0, 15], [2, 15]], until = 0.5 }]
         ball = [{ position = [1, 15.05], radius = 0.05 }, { position = [1, 15.15], radius = 0.05 }]
         fill = [{ count = 1023, radius = 0.05, fixed = true, max = [2, 14] }, { count = 1023, radius = 0.05, fixed = true, min = [0, 16] }]";
    let (mut simulation, folder) = (start(backend, scene), tempfile::tempdir().unwrap());
    let resting = state_at(&mut simulation, 0.49);
    assert_eq!(resting.asleep(), 2);
    simulation.save(folder.path().join("rest")).unwrap();
    let mut scene = Scene::from_path(folder.path().join("rest")).unwrap();
    // The change wakes them, so the wall stays until they sleep again.
    scene.set("wall.0.until=1").unwrap();
    scene
        .set(&format!("sink=[{{ min = [0, 14.99], max = [2, {}] }}]", resting.ball(0).unwrap().position.y - 2e-8))
        .unwrap();
    let mut simulation = Simulation::with_backend(&scene, backend).unwrap();
    assert_eq!(state_at(&mut simulation, 0.99).asleep(), 2);
    assert_eq!(state_at(&mut simulation, 1.3).removed(), 2);
}

fn a_sleeping_ball_on_a_table_is_struck_as_one_that_is_awake(backend: Backend) {
    let [asleep, awake] = [true, false].map(|sleep| {
        let balls = "[{ position = [0.5, 0.5], radius = 0.03 }, { position = [0.7, 0.52], radius = 0.03 }]";
        let world = "world = { min = [0, 0], max = [2, 1] }\nfloor = {}";
        let mut simulation =
            start(backend, &format!("{world}\nsolver = {{ preset = 'game', sleep = {sleep} }}\nball = {balls}"));
        assert_eq!(state_at(&mut simulation, 0.5).asleep(), if sleep { 2 } else { 0 });
        simulation.set_motion(0, [2.0, 0.0], 0.0).unwrap();
        state_at(&mut simulation, 0.8).ball(1).unwrap()
    });
    assert!(awake.velocity.length() > 0.3 && asleep.velocity.distance(awake.velocity) < 1e-5, "{asleep:?} {awake:?}");
}

fn batching_and_restarts_change_no_bit_of_a_waking_pile(backend: Backend) {
    let folder = tempfile::tempdir().unwrap();
    let run = |frames: u32, restarts: bool| {
        let (mut simulation, _) = sleeping_pile(backend);
        simulation.add(trundle::Ball::new([0.3, 1.2], 0.045)).unwrap();
        let mut counts = std::collections::BTreeSet::new();
        for frame in 1..=frames {
            counts.insert(state_at(&mut simulation, SETTLING + 3.0 * f64::from(frame) / f64::from(frames)).asleep());
            if restarts {
                simulation.save(folder.path().join("run")).unwrap();
                simulation =
                    Simulation::with_backend(&Scene::from_path(folder.path().join("run")).unwrap(), backend).unwrap();
            }
        }
        assert!(frames < 20 || counts.len() > 2, "{counts:?}");
        simulation.snapshot().unwrap().state_hash()
    };
    assert_eq!([run(96, false), run(4, true)], [run(1, false); 2]);
}

/// A stream falls on one end of a long, shallow bed.
const BED: &str = "
    world = { min = [0, 0], max = [12, 1] }
    material.default = { restitution = 0.2, rolling_friction = 0.1 }
    fill = [{ count = 2000, radius = [0.013, 0.017] }]
    emitter = [{ min = [0.4, 0.5], max = [0.6, 0.6], rate = 60, radius = [0.013, 0.017], from = 2 }]";

#[test]
fn the_part_that_rests_sleeps_while_the_rest_flows() {
    // Now and then a tremor runs through the whole bed.
    let mut simulation = start(Backend::Cpu, BED);
    let calm_times = Vec::from_iter((12..32).map(|quarters| 0.25 * f64::from(quarters)).filter(|&time| {
        let state = state_at(&mut simulation, time);
        assert!(state.measure().rms_speed > 0.01);
        state.asleep() > 1400
    }));
    assert!(calm_times.len() >= 10, "{calm_times:?}");

    let (folder, time) = (folder_with(BED), calm_times[0]);
    let run = |arguments: &str| trundle_in(folder.path(), &format!("run {arguments} --json")).expect(0).json();
    let flowing = run(&format!("scene.toml --time {time} --backend cpu --threads 1 --checkpoint flowing"));
    // Other threads make other tiles, and so skip other balls.
    assert_eq!(
        run(&format!("scene.toml --time {time} --backend cpu --threads 7"))["state_hash"],
        flowing["state_hash"]
    );

    for backend in [Backend::Cpu, Backend::Gpu].map(name_of) {
        let more = run(&format!("./flowing --time {} --backend {backend}", time + 0.02));
        let number = |json: &serde_json::Value, key: &str| json[key].as_f64().unwrap();
        let ball_steps = number(&more, "ball_steps_per_second") * number(&more, "wall_seconds");
        let awake = ball_steps / (number(&more, "steps") - number(&flowing, "steps"));
        assert!(awake < 1000.0, "{awake} balls a step were counted on {backend}");
        trundle_in(folder.path(), &format!("compare ./flowing --time {} --backend {backend}", time + 0.2)).expect(0);
    }
}

#[test]
fn sleep_is_off_under_research_with_a_stiffness_and_on_request() {
    let cases = [
        ("", 1),
        ("sleep = false", 0),
        ("preset = 'research'", 0),
        ("stiffness = 1e6", 0),
        ("stiffness = 1e6, sleep = true", 1),
    ];
    for (solver, asleep) in cases {
        let scene = LONE_BALL.replace("solver.preset = 'game'", &format!("solver = {{ {solver} }}"));
        assert_eq!(state_at(&mut start(Backend::Cpu, &scene), 2.0).asleep(), asleep, "{solver}");
    }
}

#[test]
fn a_checkpoint_that_turns_sleep_off_wakes_its_sleepers() {
    let folder = folder_with(BIN);
    let asleep = |arguments: &str| {
        trundle_in(folder.path(), &format!("run {arguments} --backend cpu --json")).expect(0).json()["asleep"].clone()
    };
    assert_eq!(asleep("scene.toml --time 5 --checkpoint rest"), 100);
    assert_eq!(asleep("./rest --time 6 --set solver.sleep=false"), 0);
}
