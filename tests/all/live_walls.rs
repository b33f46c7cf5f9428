//! Walls that a program adds, moves and removes while the balls move.

use trundle::{Backend, Ball, Scene, Simulation, Wall, glam::DVec2};

use crate::common::{ball_at, folder_with, start, state_at};

on_every_backend!(
    a_paddle_that_is_moved_in_each_frame_strikes_at_its_speed,
    a_conveyor_keeps_running_when_it_is_moved,
    many_calls_between_two_steps_all_take_effect,
);

fn a_paddle_that_is_moved_in_each_frame_strikes_at_its_speed(backend: Backend) {
    // With a step or two in a frame, and with thousands; and faster than the scene's own stiffness allows for.
    for (solver, speed, frames) in [
        ("solver = { stiffness = 100, time_step = 0.0125 }", 0.5, &[1.0 / 60.0][..]),
        ("solver = { stiffness = 100, time_step = 0.0125 }", 0.5, &[0.007, 0.021, 0.016]),
        ("", 2.0, &[1.0 / 60.0]),
        ("", 150.0, &[1.0 / 240.0]),
    ] {
        let scene = |wall: &str| {
            format!(
                "world = {{ min = [0, 0], max = [20, 2], gravity = [0, 0] }}\n{solver}
                 ball = [{{ position = [1.25, 1], radius = 0.1, mass = 1 }}]
                 wall = [{{ name = 'paddle', points = [[1, 0.5], [1, 1.5]], {wall} }}]"
            )
        };
        let mut simulation = start(backend, &scene(""));
        for &frame in frames.iter().cycle() {
            let reached = speed * (simulation.time() + frame);
            simulation.move_wall("paddle", [1.0 + reached, 1.0], 0.0, frame).unwrap();
            simulation.advance(frame).unwrap();
            if reached > 0.45 {
                break;
            }
        }
        let found = simulation.snapshot().unwrap().ball(0).unwrap().velocity.x;
        assert_near!(found / speed, 1.5, 0.015, "at {speed} m/s in frames of {frames:?}");
    }
}

fn a_conveyor_keeps_running_when_it_is_moved(backend: Backend) {
    for (times, seconds, belt_speed) in
        [("", 0.02, 1.0), ("", 0.0, 1.0), (", start = 0.1", 0.02, 1.0), (", stop = 0.1", 0.2, 0.0)]
    {
        let scene = format!(
            "world = {{ min = [0, 0], max = [9, 2] }}\nsolver.expected_balls = 500\nmaterial.default.rolling_friction = 0
             wall = [{{ name = 'belt', points = [[0, 1], [8, 1]], surface_speed = 1{times} }}]
             ball = [{{ position = [2, 1.1], radius = 0.1 }}]"
        );
        let (mut simulation, folder) = (start(backend, &scene), folder_with(""));
        let path = folder.path().join("a.trundle");
        simulation.move_wall("belt", [4.001, 1.0], 0.0, seconds).unwrap();
        simulation.advance(0.05).unwrap();
        simulation.save(&path).unwrap();
        let resumed = Simulation::with_backend(&Scene::from_path(&path).unwrap(), backend).unwrap();
        for mut simulation in [simulation, resumed] {
            let ball = ball_at(&mut simulation, 0.5);
            assert_near!(ball.velocity.x + 0.1 * ball.spin, belt_speed, 0.005, "its lowest point, with{times}");
        }
    }
}

fn many_calls_between_two_steps_all_take_effect(backend: Backend) {
    let mut simulation = start(backend, "world = { min = [0, 0], max = [10, 3] }\nsolver.expected_balls = 2000");
    simulation.add_all((0..9).map(|at| Ball::new([f64::from(at) + 0.5, 2.5], 0.1).mass(1.0))).unwrap();
    let shelf = |at: u32, height: f64| Wall::line([[f64::from(at) + 0.1, height], [f64::from(at) + 0.9, height]]);
    (0..9).for_each(|at| simulation.add_wall(&format!("shelf {at}"), shelf(at, 1.0)).unwrap());
    for round in 0..2 {
        let at = 4 * round;
        simulation.remove_wall(&format!("shelf {at}")).unwrap();
        assert!(simulation.move_wall(&format!("shelf {at}"), [1.0, 1.0], 0.0, 0.0).is_err());
        simulation.move_wall(&format!("shelf {}", at + 1), [f64::from(at) + 1.5, 0.9], 0.0, 0.1).unwrap();
        simulation.remove_wall(&format!("shelf {}", at + 2)).unwrap();
        simulation.add_wall(&format!("shelf {}", at + 2), shelf(at + 2, 1.5)).unwrap();
        simulation.move_wall(&format!("shelf {}", at + 3), [f64::from(at) + 3.5, 0.7], 0.0, 0.0).unwrap();
        simulation.step(1).unwrap();
        // Only a live wall's motion changes now.
        simulation.move_wall(&format!("shelf {}", at + 1), [f64::from(at) + 1.5, 0.5], 0.0, 0.2).unwrap();
        simulation.step(1).unwrap();
    }
    let end = state_at(&mut simulation, 4.0);
    for (ball, height) in end.balls().zip([0.0, 0.5, 1.5, 0.7, 0.0, 0.5, 1.5, 0.7, 1.0]) {
        assert_near!(ball.position.y, height + 0.1, 0.005, "ball {}", ball.id);
        let load =
            end.wall_load(&format!("shelf {}", ball.id)).map(|(force, _)| force.distance(DVec2::new(0.0, -9.81)));
        assert!(if height > 0.0 { load < Some(0.05) && load.is_some() } else { load.is_none() }, "{load:?}");
    }
}
