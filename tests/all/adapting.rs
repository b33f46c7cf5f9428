//! The stiffness and the step follow what a run needs, with no `[solver]` table.

use std::f64::consts::PI;

use trundle::{Backend, Ball, Scene, Simulation, Snapshot, Wall, glam::DVec2};

use crate::common::*;

on_every_backend!(
    #[ignore = "slow on a software adapter"]
    a_shallow_pile_holds_its_overlap,
    #[ignore = "slow on a software adapter"]
    sizes_of_ten_to_one_hold_their_overlap,
    #[ignore = "slow on a software adapter"]
    a_growing_load_raises_the_stiffness_and_a_shrinking_one_lowers_it,
    a_cut_sends_a_ball_along_the_line_of_centres,
    a_ball_that_is_kicked_hard_bounces,
    a_fast_wall_presses_no_ball_through_another,
    #[ignore = "slow"]
    the_step_comes_back_after_a_visitor,
    #[ignore = "slow"]
    a_pile_makes_room_for_a_large_ball,
    a_heavy_point_mass_costs_no_steps,
    each_pair_rings_at_the_same_frequency,
    an_imported_packing_keeps_its_pressure,
    a_squeezed_box_gets_a_warning_and_no_crawl,
    a_piston_presses_no_ball_into_a_wall,
    a_slow_press_feeds_no_runaway,
    a_very_short_step_gets_a_warning,
    #[ignore = "slow on a software adapter"]
    changes_of_the_law_change_no_bit,
    the_arcade_rule_keeps_its_frames_when_the_step_changes,
);

const SPACE: &str = "world = { min = [0, 0], max = [10, 10], gravity = [0, 0] }";
/// 2,000 balls, 20 deep.
const SHALLOW_PILE: &str =
    "world = { min = [0, 0], max = [20.4, 9] }\nfill = [{ count = 2000, radius = [0.09, 0.1], max = [20.4, 4.2] }]";

/// The balls are at rest within some time, at no more than 1.2 times the overlap, and no centre lies inside another ball.
pub fn comes_to_rest(backend: Backend, scene: &str, time: f64, overlap: f64) -> Snapshot {
    let mut simulation = start(backend, scene);
    simulation.advance(time).unwrap();
    // Between two steps, a ball that shakes from one step to the next would seem to be at rest.
    simulation.step(1).unwrap();
    let end = simulation.snapshot().unwrap();
    let (totals, top) = (end.measure(), end.balls().map(|ball| ball.position.y).fold(0.0, f64::max));
    assert!(totals.rms_speed < 0.005 * (2.0 * G * top).sqrt(), "{totals:?} in\n{scene}");
    assert!(totals.mean_overlap <= 1.2 * overlap, "{totals:?} in\n{scene}");
    for contact in end.contacts() {
        let radius = |id: u32| end.ball(id).unwrap().radius;
        assert!(
            contact.overlap < radius(contact.ball).min(radius(contact.other.unwrap_or(contact.ball))),
            "{contact:?}"
        );
    }
    end
}

fn a_shallow_pile_holds_its_overlap(backend: Backend) {
    for (solver, overlap) in [("", 0.01), ("solver.overlap = 0.03", 0.03)] {
        let found = comes_to_rest(backend, &format!("{solver}\n{SHALLOW_PILE}"), 4.0, overlap).measure().mean_overlap;
        assert!(found > 0.7 * overlap, "{found} is stiffer, and so slower, than was asked for");
    }
}

fn sizes_of_ten_to_one_hold_their_overlap(backend: Backend) {
    sizes_hold_their_overlap(backend, 10.0);
}

/// Two boulders fall on a bed of sand.
pub fn sizes_hold_their_overlap(backend: Backend, ratio: f64) {
    let (large, width) = (0.05 * ratio, 0.25 * ratio + 2.0);
    let scene = format!(
        "world = {{ min = [0, 0], max = [{width}, 10] }}
         ball = [{{ position = [{large}, 6.5], radius = {large} }}, {{ position = [{}, 7], radius = {large} }}]
         fill = [{{ count = 2000, radius = [0.05, 0.055], pattern = 'hex' }}]",
        width - 1.2 * large
    );
    comes_to_rest(backend, &scene, 7.0, 0.01);
}

/// Lead lies on cork that is a thousand times as light.
pub fn masses_hold_their_overlap(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [51, 6] }\nmaterial.lead.density = 1e6
                 fill = [{ count = 1000, radius = [0.09, 0.1], max = [51, 0.82] },
                         { count = 1000, radius = [0.09, 0.1], min = [0, 0.82], material = 'lead' }]";
    comes_to_rest(backend, scene, 5.0, 0.01);
}

/// No side wall takes any of its weight.
pub fn a_pile_1000_deep_holds_its_overlap(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [0.816, 205], edges = ['periodic', 'wall'] }
                 fill = [{ count = 4000, radius = [0.08, 0.1] }]";
    comes_to_rest(backend, scene, 20.0, 0.01);
}

fn a_growing_load_raises_the_stiffness_and_a_shrinking_one_lowers_it(backend: Backend) {
    let mut simulation = start(backend, SHALLOW_PILE);
    let mut settle = |gravity: f64, time: f64| {
        simulation.set_gravity([0.0, -gravity]).unwrap();
        let overlap = state_at(&mut simulation, time).measure().mean_overlap;
        assert!((0.007..=0.012).contains(&overlap), "{overlap} under a gravity of {gravity}");
    };
    settle(G, 3.0);
    settle(4.0 * G, 4.5);
    settle(G, 7.5);
}

fn a_cut_sends_a_ball_along_the_line_of_centres(backend: Backend) {
    const ANGLES: [f64; 3] = [30.0, 45.0, 60.0];
    for (preset, limit) in [("balanced", 0.3), ("game", 2.0)] {
        for (radius, restitution, speed) in [(0.0286, 0.95, 0.1), (0.1, 0.5, 2.0), (0.01, 1.0, 30.0)] {
            for is_kicked in [false, true] {
                let balls = ANGLES.into_iter().zip([1.0, 2.0, 3.0]).map(|(angle, y)| {
                    let struck = DVec2::new(5.0, y);
                    let cue = struck - 2.0 * radius * DVec2::from_angle(angle.to_radians()) - 0.1 * radius * DVec2::X;
                    let velocity = if is_kicked { 0.0 } else { speed };
                    format!(
                        "{{ position = {cue}, radius = {radius}, mass = 2, velocity = [{velocity}, 0] }},
                         {{ position = {struck}, radius = {radius}, mass = 2 }},"
                    )
                });
                let scene = format!(
                    "{SPACE}\nsolver.preset = '{preset}'\nball = [{}]
                     material.default = {{ restitution = {restitution}, friction = 0, rolling_friction = 0 }}",
                    String::from_iter(balls)
                );
                let mut simulation = start(backend, &scene);
                if is_kicked {
                    simulation.advance(0.0123).unwrap();
                    (0..3).for_each(|pair| simulation.kick(2 * pair, 2.0 * speed * DVec2::X, DVec2::ZERO).unwrap());
                }
                let time = simulation.time() + 0.3 * radius / speed;
                for (struck, angle) in balls_at(&mut simulation, time).iter().skip(1).step_by(2).zip(ANGLES) {
                    let found = struck.velocity.to_angle().to_degrees();
                    assert_near!(found, angle, limit, "{preset} at {speed} m/s, kicked: {is_kicked}");
                }
            }
        }
    }
}

fn a_ball_that_is_kicked_hard_bounces(backend: Backend) {
    let radius = 0.05;
    for (preset, radii_a_second) in [("balanced", 1e3), ("balanced", 1e5), ("game", 1e3), ("game", 1e5)] {
        let ball = |x: f64, y: f64, keys: &str| format!("{{ position = [{x}, {y}], radius = {radius}, {keys} }}");
        let balls = [
            ball(5.0, 1.0, "mass = 3"),
            ball(5.11, 1.0, "fixed = true"),
            ball(5.0, 2.0, "mass = 3"),
            ball(5.11, 2.0, "mass = 3"),
        ];
        let mut simulation =
            start(backend, &format!("{SPACE}\nsolver.preset = '{preset}'\nball = [{}]", balls.join(", ")));
        simulation.advance(0.0123).unwrap();
        let speed = radii_a_second * radius;
        simulation.kick(0, 3.0 * speed * DVec2::X, DVec2::ZERO).unwrap();
        simulation.set_motion(2, [speed, 0.0], 0.0).unwrap();
        let end = balls_at(&mut simulation, 0.0123 + 3.0 * radius / speed);
        // The default restitution is 0.5. The physics page gives how far a coarse bounce may miss it.
        for (id, share) in [(0, -0.5), (2, 0.25), (3, 0.75)] {
            assert_near!(end[id].velocity.x / speed, share, 0.07, "ball {id} at {speed} m/s under {preset}");
        }
    }
}

fn a_fast_wall_presses_no_ball_through_another(backend: Backend) {
    let row = String::from_iter(
        (0..4).map(|at| format!("{{ position = [{}, 5], radius = 0.1 }},", 1.2 + 0.21 * f64::from(at))),
    );
    let mut simulation = start(backend, &format!("{SPACE}\nsolver.preset = 'game'\nball = [{row}]"));
    simulation.add_wall("bat", Wall::line([[1.0, 4.0], [1.0, 6.0]])).unwrap();
    simulation.advance(0.1).unwrap();
    let at_rest = simulation.time_step();
    simulation.move_wall("bat", [1.5, 5.0], 0.0, 0.001).unwrap();
    let end = balls_at(&mut simulation, 0.101);
    assert!(end[0].position.x > 1.59 && end.is_sorted_by(|a, b| a.position.x + 0.19 < b.position.x), "{end:?}");
    (0..4).for_each(|id| simulation.set_motion(id, [0.0, 0.0], 0.0).unwrap());
    simulation.advance(1.0).unwrap();
    assert_near!(simulation.time_step() / at_rest, 1.0, 0.2, "the step, once the wall stands still");
}

fn the_step_comes_back_after_a_visitor(backend: Backend) {
    let mut simulation = start(backend, SHALLOW_PILE);
    simulation.advance(3.0).unwrap();
    let (before, high_up) = (simulation.time_step(), [10.0, 7.0]);
    let visitors = [(0.8, 0.0, 0.1), (0.018, 0.0, 0.1), (0.1, 1e6, 1e-6)];
    for (radius, speed, stay) in visitors {
        let id = simulation.add(Ball::new(high_up, radius).velocity([speed, 0.0])).unwrap();
        simulation.advance(stay).unwrap();
        simulation.remove(id).unwrap();
        simulation.advance(2.0).unwrap();
        assert_near!(simulation.time_step() / before, 1.0, 0.2, "after a ball of radius {radius} at {speed} m/s");
    }
    let end = simulation.snapshot().unwrap();
    assert!(end.balls().len() == 2000 && end.measure().rms_speed < 0.05, "{:?}", end.measure());
}

fn a_pile_makes_room_for_a_large_ball(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [10.2, 12] }\nfill = [{ count = 2000, radius = [0.09, 0.1] }]";
    let mut simulation = start(backend, scene);
    let top = balls_at(&mut simulation, 3.0).iter().map(|ball| ball.position.y).fold(0.0, f64::max);
    let large = simulation.add(Ball::new([5.1, 0.5 * top], 1.2)).unwrap();
    for sample in 1..=160 {
        let balls = balls_at(&mut simulation, 3.0 + 0.05 * f64::from(sample));
        let mut shares = Vec::from_iter(balls.iter().map(|ball| ball.velocity.length() / (2.0 * G * top).sqrt()));
        shares.sort_by(|a, b| b.total_cmp(a));
        // When a chain of forces buckles, it shoots a ball or two for a moment.
        assert!(shares[0] < 0.5 && shares[5] < 0.25, "{:?} of a fall's speed in sample {sample}", &shares[..6]);
    }
    let contacts = simulation.snapshot().unwrap().contacts();
    let deepest = contacts.iter().filter(|it| it.other == Some(large)).map(|it| it.overlap).fold(0.0, f64::max);
    assert!(deepest < 0.09, "a ball is still {deepest} m deep in the large one");
}

fn a_heavy_point_mass_costs_no_steps(backend: Backend) {
    let [plain, loaded] = ["", ", { at = [0, 0], mass = 1000 }"].map(|more| {
        let parts = format!("{{ at = [-0.2, 0], radius = 0.05, mass = 1 }}, {{ at = [0.2, 0], radius = 0.05, mass = 1 }}{more}");
        let scene = format!("world = {{ min = [0, 0], max = [2, 1] }}\nbody = [{{ position = [1, 0.1], angle = 0.1, parts = [{parts}] }}]");
        let end = state_at(&mut start(backend, &scene), 1.0);
        end.balls().for_each(|ball| assert_near!(ball.position.y, 0.05, 0.002, "it lies on the ground"));
        end.steps() as f64
    });
    assert_near!(loaded / plain, 1.0, 0.5, "the steps");
}

/// So a ball sinks as far under its own weight whatever its mass, and the lightest has the stiffness that is reported.
fn each_pair_rings_at_the_same_frequency(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 2] }\nsolver.preset = 'game'
                 ball = [{ position = [1, 0.1], radius = 0.1, mass = 2 }, { position = [3, 0.5], radius = 0.5, mass = 600 }]";
    let mut simulation = start(backend, scene);
    let balls = balls_at(&mut simulation, 2.0);
    // The reported stiffness is for two such balls, whose reduced mass is 1 kg. Creep doubles the overlap.
    let expected = 2.0 * G * 1.0 / simulation.stiffness();
    balls.iter().for_each(|ball| assert_near!(ball.radius - ball.position.y, expected, 0.01 * expected, "{ball:?}"));
}

/// A hexagonal lattice of 30 by 30 balls with a radius of about 0.1 m, pressed by some share into a box.
fn packing(squeeze: f64) -> (String, String) {
    let (pitch, rise) = (0.2 * (1.0 - squeeze), 0.2 * (1.0 - squeeze) * (PI / 3.0).sin());
    let rows = (0..900).map(|at| {
        let (row, column) = (f64::from(at / 30), f64::from(at % 30) + 0.5 * f64::from(at / 30 % 2));
        format!("{},{},{}\n", pitch * column, pitch * 0.5 + rise * row, 0.1 - 1e-4 * f64::from(at * 7 % 5))
    });
    let size = DVec2::new(30.0 * pitch, 29.0 * rise + pitch);
    let world = format!("world = {{ min = [0, 0], max = {size}, edges = ['periodic', 'wall'], gravity = [0, 0] }}");
    (world, format!("x,y,radius\n{}", String::from_iter(rows)))
}

fn an_imported_packing_keeps_its_pressure(backend: Backend) {
    for squeeze in [0.005, 0.02] {
        let (world, rows) = packing(squeeze);
        let [usual, research] = ["", "solver.preset = 'research'"].map(|solver| {
            let folder = folder_with(format!("{world}\n{solver}\nimport = [{{ file = 'rows.csv' }}]"));
            std::fs::write(folder.path().join("rows.csv"), &rows).unwrap();
            let scene = Scene::from_path(folder.path().join("scene.toml")).unwrap();
            let end = state_at(&mut Simulation::with_backend(&scene, backend).unwrap(), 0.5);
            end.contacts().iter().filter(|it| it.other.is_none()).map(|it| it.normal_force).sum::<f64>()
        });
        assert!(research > 0.0);
        assert_near!(usual / research, 1.0, 0.03, "the force on the walls, squeezed by {squeeze}");
    }
}

fn a_squeezed_box_gets_a_warning_and_no_crawl(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [2, 2.5] }\nsolver.preset = 'game'
                 wall = [{ points = [[0, 2.1], [2, 2.1]], velocity = [0, -0.25], stop = 2 }]
                 fill = [{ count = 100, radius = 0.1, max = [2, 2] }]";
    let mut simulation = start(backend, scene);
    let first = simulation.time_step();
    let end = state_at(&mut simulation, 4.0);
    assert!(
        simulation.warnings().len() == 1 && simulation.warnings()[0].contains("too little room"),
        "{:?}",
        simulation.warnings()
    );
    assert!(simulation.time_step() > 0.1 * first && end.measure().rms_speed < 0.1, "{:?}", end.measure());
}

fn a_piston_presses_no_ball_into_a_wall(backend: Backend) {
    // Four rows lose a tenth of their height, which their five layers of contacts share.
    let scene = "world = { min = [0, 0], max = [0.2, 1] }
                 wall = [{ points = [[0, 0.8], [0.2, 0.8]], velocity = [0, -0.1], stop = 0.8 }]
                 fill = [{ count = 4, radius = 0.0999, max = [0.2, 0.8] }]
                 material.default = { friction = 0, rolling_friction = 0 }";
    let end = state_at(&mut start(backend, scene), 1.2);
    end.contacts().iter().for_each(|contact| assert!(contact.overlap < 0.025, "{contact:?}"));
    assert_near!(end.measure().wall_force.y, end.measure().mass * G, 0.05 * end.measure().mass * G, "the weight");
}

/// Balls shoot out from under it, at a speed that goes with the stiffness.
fn a_slow_press_feeds_no_runaway(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [10, 2] }
                 wall = [{ points = [[2, 0.5], [8, 0.5]], velocity = [0, -0.3], stop = 1.2 }]
                 fill = [{ count = 90, radius = 0.1, pattern = 'hex', max = [10, 0.45] }]";
    let mut simulation = start(backend, scene);
    let first = simulation.time_step();
    for frame in 1..=30 {
        simulation.advance(0.04).unwrap();
        assert!(simulation.time_step() > 0.1 * first, "{} after {first} in frame {frame}", simulation.time_step());
    }
}

fn a_very_short_step_gets_a_warning(backend: Backend) {
    let mut simulation = start(backend, &format!("{SPACE}\nball = [{{ position = [5, 5], radius = 0.1 }}]"));
    simulation.set_motion(0, [20.0, 0.0], 0.0).unwrap();
    assert!(simulation.warnings().is_empty());
    simulation.set_motion(0, [3e4, 0.0], 0.0).unwrap();
    simulation.set_motion(0, [6e4, 0.0], 0.0).unwrap();
    assert!(
        simulation.warnings().len() == 1 && simulation.warnings()[0].contains("30000 m/s"),
        "{:?}",
        simulation.warnings()
    );

    let scene =
        "world = { min = [0, 0], max = [2e-4, 2e-4] }\nsolver.overlap = 1e-6\nfill = [{ count = 2500, radius = 2e-6 }]";
    assert!(start(backend, scene).warnings()[0].contains("solver.overlap"));
}

fn changes_of_the_law_change_no_bit(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 5] }\nsolver.preset = 'game'
                 wall = [{ points = [[1, 3.5], [2, 3.5]], spin = 2, start = 0.4 }]
                 emitter = [{ min = [2.5, 4], max = [3.5, 4.5], rate = 60, radius = [0.04, 0.08], velocity = [0, -2] }]
                 fill = [{ count = 10, parts = [{ radius = 0.08 }, { at = [0.1, 0], radius = 0.07 }], max = [4, 1] },
                         { count = 200, radius = [0.05, 0.1], max = [4, 3] }]";
    let folder = folder_with("");
    let run = |frames: u32, waits: bool, restarts: bool| {
        let (mut simulation, mut steps) = (start(backend, scene), Vec::new());
        for (round, impulse) in [(1, 400.0), (2, 0.0), (3, 30.0), (4, 0.0)] {
            for frame in 1..=frames {
                let time = 0.25 * (f64::from(round - 1) + f64::from(frame) / f64::from(frames));
                simulation.advance(time - simulation.time()).unwrap();
                if waits {
                    simulation.snapshot().unwrap();
                }
                if restarts {
                    simulation.save(folder.path().join("a")).unwrap();
                    simulation =
                        Simulation::with_backend(&Scene::from_path(folder.path().join("a")).unwrap(), backend).unwrap();
                }
            }
            simulation.kick(100 + round, DVec2::new(0.3, 1.0) * impulse, DVec2::ZERO).unwrap();
            steps.push((simulation.steps(), simulation.time_step()));
        }
        simulation.step(1).unwrap();
        assert!(steps[0].1 < 0.2 * steps[3].1, "the step has shortened and lengthened again: {steps:?}");
        (steps, simulation.snapshot().unwrap().state_hash())
    };
    let whole = run(1, false, false);
    assert_eq!(run(32, false, false), whole);
    assert_eq!(run(8, true, false), whole);
    assert_eq!(run(2, false, true), whole);
}

fn the_arcade_rule_keeps_its_frames_when_the_step_changes(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [40, 4] }\nsolver.preset = 'game'
                 floor = { model = 'arcade', resistance = 0.8, frame_rate = 10, stop_speed = 1e-4 }
                 ball = [{ position = [1, 2], radius = 1, mass = 1 }]";
    let mut simulation = start(backend, scene);
    simulation.advance(0.1).unwrap();
    simulation.kick(0, 60.0 * DVec2::X, DVec2::ZERO).unwrap();
    let fast = simulation.time_step();
    // The distances of the frames make a geometric series.
    let expected = 1.0 + 60.0 * 0.1 * (1.0 - 0.8f64.powi(20)) / (1.0 - 0.8);
    assert_near!(ball_at(&mut simulation, 2.1).position.x, expected, 1e-4, "the distance");
    assert!(simulation.time_step() > 2.0 * fast);
}
