//! Changing what a ball is, and the zones round it, while it moves.

use trundle::{Backend, Ball, Emitter, Event, Field, Scene, Sensor, Simulation, glam::DVec2};

use crate::common::{G, start, state_at};

on_every_backend!(
    a_ball_takes_a_new_radius_mass_and_material,
    a_ball_that_grows_eases_its_neighbours_away,
    a_ball_can_be_fixed_and_freed,
    backspin_brings_a_ball_back,
    zones_come_and_go,
);

const BOX: &str = "world = { min = [0, 0], max = [4, 3] }\nsolver.preset = 'game'\nmaterial.default.restitution = 0.1";

/// One of the scene's balls, and one that is added.
fn two_balls(backend: Backend, more: &str) -> Simulation {
    let mut simulation =
        start(backend, &format!("{BOX}\nball = [{{ position = [1, 0.1], radius = 0.1, mass = 2 }}]\n{more}"));
    simulation.add(Ball::new([3.0, 0.1], 0.1).mass(2.0)).unwrap();
    simulation
}

fn a_ball_takes_a_new_radius_mass_and_material(backend: Backend) {
    let mut simulation = two_balls(backend, "material.lead = {}");
    simulation.advance(0.1).unwrap();
    for id in 0..2 {
        simulation
            .set_radius(id, 0.0625)
            .and(simulation.set_mass(id, 8.0))
            .and(simulation.set_ball_material(id, "lead"))
            .unwrap();
    }
    let state = state_at(&mut simulation, 0.6);
    for ball in state.balls() {
        assert_eq!((ball.radius, ball.mass, state.material_name(&ball)), (0.0625, 8.0, "lead"));
        assert_near!(ball.position.y, 0.0625, 2e-3, "its height");
    }
    assert_near!(state.measure().wall_force.y / (16.0 * G), 1.0, 0.01, "their weight");
    for outcome in [simulation.set_radius(0, -1.0), simulation.set_mass(5, 1.0), simulation.set_ball_material(0, "led")]
    {
        assert!(outcome.is_err());
    }
}

fn a_ball_that_grows_eases_its_neighbours_away(backend: Backend) {
    let mut simulation = start(backend, &format!("{BOX}\nfill = [{{ count = 60, radius = 0.1, pattern = 'hex' }}]"));
    simulation.advance(0.2).unwrap();
    simulation.set_radius(29, 0.18).unwrap();
    let fastest = (1..40)
        .map(|frame| state_at(&mut simulation, 0.2 + 0.02 * f64::from(frame)).measure().rms_speed)
        .fold(0.0, f64::max);
    assert!(fastest < 0.3, "{fastest}");
    assert!(simulation.snapshot().unwrap().measure().max_overlap < 0.05);
}

fn a_ball_can_be_fixed_and_freed(backend: Backend) {
    let (mut simulation, folder) = (two_balls(backend, ""), tempfile::tempdir().unwrap());
    for id in 0..2 {
        simulation.place(id, [1.0 + f64::from(id), 2.0]).and(simulation.set_fixed(id, true)).unwrap();
        simulation.set_tag(id, Some(u64::MAX - u64::from(id))).unwrap();
    }
    assert!(state_at(&mut simulation, 0.2).balls().all(|ball| ball.fixed && ball.position.y == 2.0));
    simulation.save(folder.path().join("fixed")).unwrap();
    let mut simulation =
        Simulation::with_backend(&Scene::from_path(folder.path().join("fixed")).unwrap(), backend).unwrap();
    assert_eq!(simulation.tag(1), Some(u64::MAX - 1));
    (0..2).for_each(|id| simulation.set_fixed(id, false).unwrap());
    for ball in state_at(&mut simulation, 0.4).balls() {
        assert_eq!(ball.mass, 2.0);
        assert_near!(ball.velocity.y, -0.2 * G, 0.02, "its fall");
    }
    simulation.remove(1).unwrap();
    assert_eq!(simulation.tag(1), None);
}

/// Once it rolls, a sphere has 5/7 of its speed and 2/7 of its rim's.
fn backspin_brings_a_ball_back(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 3] }
         solver.preset = 'game'
         material.default.rolling_friction = 0
         floor = {}
         ball = [{ position = [2, 1], radius = 0.1, velocity = [0.5, 0] }]";
    let mut simulation = start(backend, scene);
    simulation.set_spin(0, [0.0, -30.0, 0.0]).unwrap();
    let velocity = state_at(&mut simulation, 0.4).ball(0).unwrap().velocity;
    assert_near!(velocity.distance(DVec2::X * (5.0 * 0.5 - 2.0 * 3.0) / 7.0), 0.0, 2e-3, "{velocity}");
    assert!(two_balls(backend, "").set_spin(0, [1.0, 0.0, 0.0]).is_err());
}

fn zones_come_and_go(backend: Backend) {
    let mut simulation = two_balls(backend, "sensor = [{ name = 'old', line = [[0, 2.9], [1, 2.9]] }]");
    simulation.listen(f64::INFINITY).and(simulation.advance(0.1)).unwrap();
    simulation.add_sensor("left", Sensor::region([0.0, 0.0], [2.0, 1.0])).unwrap();
    assert!(matches!(simulation.events().unwrap()[..], [Event::Entered { ball: 0, .. }]));
    simulation.add_sensor("gate", Sensor::line([2.0, 0.2], [4.0, 0.2])).unwrap();
    simulation.add_field("fan", Field::acceleration([0.0, G + 10.0]).within([2.0, 0.0], [4.0, 3.0])).unwrap();
    assert_near!(state_at(&mut simulation, 0.3).ball(1).unwrap().velocity.y, 2.0, 0.1, "in the field");
    simulation.remove_field("fan").and(simulation.remove_sensor("old")).unwrap();
    simulation.add_emitter("tap", Emitter::new([0.2, 2.0], [1.8, 2.8], 50.0, 0.1)).unwrap();
    let state = state_at(&mut simulation, 0.5);
    assert_near!(state.ball(1).unwrap().velocity.y, 2.0 - 0.2 * G, 0.1, "without it");
    assert_eq!((state.sensor("gate").unwrap().0, state.sensor("old")), (-1, None));
    simulation.remove_emitter("tap").unwrap();
    assert_eq!(state_at(&mut simulation, 0.7).emitted(), state.emitted());
    assert!((8..=10).contains(&state.emitted()), "{}", state.emitted());
    assert!(
        simulation.remove_field("fan").is_err()
            && simulation.add_sensor("gate", Sensor::line([0.0, 1.0], [1.0, 1.0])).is_err()
    );
}
