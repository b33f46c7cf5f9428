//! Piles and gases with known answers.

use std::f64::consts::PI;

use trundle::Backend;

use crate::common::{G, start, state_at};

on_every_backend!(
    #[ignore = "slow on a software adapter"]
    pile_comes_to_rest,
    #[ignore = "slow on a software adapter"]
    smooth_gas_cools_by_haffs_law,
    any_count_is_stepped_to_the_last_ball,
    large_light_ball_among_many_comes_to_rest,
    far_small_balls_do_not_crowd_a_huge_one
);

fn pile_comes_to_rest(backend: Backend) {
    pile_of_columns_comes_to_rest(backend, 12);
}

/// The `pile` scene at its full depth.
pub fn pile_of_columns_comes_to_rest(backend: Backend, columns: u32) {
    let (count, width) = (200 * columns, 1.02 * f64::from(columns));
    let scene = include_str!("../../scenes/pile.toml")
        .replace("[255,", &format!("[{width},"))
        .replace("50000", &count.to_string());
    let mut simulation = start(backend, &scene);
    let top = state_at(&mut simulation, 0.0).balls().map(|ball| ball.position.y).fold(0.0, f64::max);
    assert_near!(top, 199.5 * 1.02, 0.11, "the top row");

    let halfway = state_at(&mut simulation, 15.0).measure();
    assert!(halfway.rms_speed < 0.1, "{halfway:?}");
    let end = state_at(&mut simulation, 30.0);
    let totals = end.measure();
    println!("rms speed {} at 15 s; at 30 s {totals:?}", halfway.rms_speed);
    assert!(totals.rms_speed < 0.005 && totals.mean_overlap < 0.012, "{totals:?}");
    assert_near!(totals.wall_force.y, totals.mass * G, 0.01 * totals.mass * G, "the weight on the walls");
    let inside =
        end.balls().filter(|ball| (0.0..width).contains(&ball.position.x) && (0.0..204.0).contains(&ball.position.y));
    assert_eq!(inside.count(), count as usize);
}

fn smooth_gas_cools_by_haffs_law(backend: Backend) {
    let (count, diameter, speed) = (3000.0, 1.0, 1.0);
    for (fraction, e) in [(0.2, 0.9f64), (0.1, 0.95)] {
        let side = (count * PI * diameter * diameter / 4.0 / fraction).sqrt();
        let scene = format!(
            "world = {{ min = [0, 0], max = [{side}, {side}], edges = 'periodic', gravity = [0, 0] }}
             material.default = {{ restitution = {e}, friction = 0, rolling_friction = 0 }}
             fill = [{{ count = {count}, radius = 0.5, pattern = 'random', speed = {speed} }}]"
        );
        let mut simulation = start(backend, &scene);
        // The law is for a Maxwellian spread of speeds, which some three collisions a ball bring about.
        let start = 2.0 * diameter / (3.0 * fraction * speed);
        // Temperatures are per unit of mass.
        let mut temperature = |time: f64| state_at(&mut simulation, start + time).measure().rms_speed.powi(2) / 2.0;
        let first = temperature(0.0);
        let crowding = (1.0 - 7.0 * fraction / 16.0) / (1.0 - fraction).powi(2);
        let collision_rate = 8.0 * fraction * crowding * first.sqrt() / (PI.sqrt() * diameter);
        for collisions in [3.0, 6.0] {
            let expected = first / (1.0 + (1.0 - e * e) * collisions / 4.0).powi(2);
            let found = temperature(collisions / collision_rate);

            assert_near!(found, expected, 0.05 * expected, "φ = {fraction}, e = {e}, after {collisions} collisions");
        }
    }
}

fn any_count_is_stepped_to_the_last_ball(backend: Backend) {
    for count in [0, 1, 63, 65, 1025] {
        let scene = format!(
            "world = {{ min = [0, -1], max = [9, 9] }}
             fill = [{{ count = {count}, radius = 0.1, min = [0, 0] }}]"
        );
        let end = state_at(&mut start(backend, &scene), 0.02);
        assert_eq!(end.balls().len(), count);
        end.balls().for_each(|ball| assert_near!(ball.velocity.y, -0.02 * G, 1e-6, "ball {} of {count}", ball.id));
    }
}

fn large_light_ball_among_many_comes_to_rest(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [0.6, 0.7] }
                 ball = [{ position = [0.3, 0.2], radius = 0.15, mass = 0.004 }]
                 fill = [{ count = 700, radius = [0.009, 0.01], pattern = 'hex' }]";
    let end = state_at(&mut start(backend, scene), 1.5);
    assert!(end.ball(0).unwrap().velocity.length() < 0.01, "{:?}", end.ball(0));
}

fn far_small_balls_do_not_crowd_a_huge_one(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [12, 12], gravity = [0, 0] }
                 ball = [{ position = [10, 10], radius = 1 }, { position = [8.9995, 10], radius = 0.001 }]
                 fill = [{ count = 100, radius = 0.001, max = [1, 1] }]";
    let mut simulation = start(backend, scene);
    simulation.step(2).unwrap();
    assert!(simulation.snapshot().unwrap().ball(1).unwrap().velocity.x < 0.0, "the contact is found");
}
