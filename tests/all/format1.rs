//! The files in `tests/format1/` are as format 1 left them, and must never be written again.

use trundle::{Backend, Scene, Simulation, Snapshot, glam::DVec2};

use crate::common::state_at;

on_every_backend!(a_side_view_of_format_1_opens_whole, a_floor_of_format_1_opens_whole, a_belt_of_format_1_opens_whole);

/// A scene, and its checkpoint of 0.25 s, each run on to 0.5 s.
fn both(name: &str, backend: Backend) -> [Snapshot; 2] {
    [("toml", 0.0), ("trundle", 0.25)].map(|(extension, start)| {
        let scene =
            Scene::from_path(format!("{}/tests/format1/{name}.{extension}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut simulation = Simulation::with_backend(&scene, backend).unwrap();
        assert_eq!(simulation.time(), start);
        state_at(&mut simulation, 0.5)
    })
}

fn a_side_view_of_format_1_opens_whole(backend: Backend) {
    for end in both("side", backend) {
        assert_eq!((end.balls().len(), end.emitted(), end.bodies().len()), (14 + 8, 8, 1));
        let [thrown, resting, peg, imported] = [0, 1, 2, 5].map(|id| end.ball(id).unwrap());
        // Its force bears half of its weight.
        assert_near!(thrown.position.distance(DVec2::new(125.0, 550.0 - 250.0 * 0.25)), 0.0, 0.02, "the throw");
        assert_near!(thrown.angle, 1.5, 1e-4, "its angle");
        assert_eq!((end.material_name(&thrown), thrown.mass), ("glass, thick", 4.0));
        assert_near!(resting.position.y, 10.0 - 5.0 * 1000.0 / 2e5, 1e-4, "the overlap under its weight");
        assert_eq!([peg.position, imported.position], [DVec2::new(400.0, 100.0), DVec2::new(501.0, 302.0)]);
        let body = end.bodies().next().unwrap();
        assert_near!(body.velocity.distance(DVec2::new(50.0, -400.0)), 0.0, 0.01, "the body");
        assert_near!(body.moment_of_inertia, 4.0 * (100.0 + 0.5 * 64.0), 1e-9, "its moment of inertia");
        assert_eq!(["line", "box"].map(|name| end.sensor(name).unwrap().0), [1, 1]);
        assert!(end.wall_load("paddle").is_some() && end.wall_load("peg").is_some());
    }
}

fn a_floor_of_format_1_opens_whole(backend: Backend) {
    for end in both("floor", backend) {
        assert_eq!((end.balls().len(), end.bodies().len()), (6, 2));
        for (ball, rolling_friction) in end.balls().zip([0.014, 0.09]) {
            assert_near!(ball.velocity.x, 2.0 - rolling_friction * 10.0 / 1.4 * 0.5, 1e-3, "rolling");
            assert_near!(ball.spin_xy.y * 0.1, ball.velocity.x, 1e-4, "its spin");
        }
    }
    for end in both("arcade", backend) {
        assert_near!(end.ball(0).unwrap().velocity.x, 2.0 * 0.9f64.powi(10), 1e-5, "ten frames");
    }
}

fn a_belt_of_format_1_opens_whole(backend: Backend) {
    for end in both("belt", backend) {
        assert_eq!((end.balls().len(), end.bodies().len()), (5, 1));
        // The belt brings the ball to 2/7 of its own speed. Once it has stopped, friction takes μg a second off that.
        assert_near!(end.ball(0).unwrap().velocity.x, 2.0 * 2.0 / 7.0 - 0.3 * 10.0 * 0.1, 0.005, "the ball");
    }
}
