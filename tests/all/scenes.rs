//! Fills, ids and the built-in scenes.

use trundle::{Backend, BallState, Scene, Simulation};

use crate::common::{balls_at, start, state_at, trundle};

fn assert_apart(balls: &[BallState], period: f64) {
    for (index, a) in balls.iter().enumerate() {
        for b in &balls[..index] {
            let offset = (a.position - b.position).abs();
            let distance = offset.min((period - offset).abs()).length();
            assert!(distance >= (a.radius + b.radius) * (1.0 - 1e-9), "{a:?} overlaps {b:?}");
        }
    }
}

#[test]
fn fills_overlap_nothing() {
    for pattern in ["grid", "hex", "random"] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [4, 4], edges = 'periodic' }}
             wall = [{{ points = [[0, 2], [4, 2]] }}]
             fill = [{{ count = 30, radius = 0.1, min = [1, 0], max = [3, 3], pattern = '{pattern}' }},
                     {{ count = 800, radius = [0.02, 0.05], speed = 2, pattern = '{pattern}' }}]
             ball = [{{ position = [0.1, 0.1], radius = 0.5 }}]"
        );
        let balls = balls_at(&mut start(Backend::Reference, &scene), 0.0);
        assert_eq!(balls.len(), 831);
        assert_apart(&balls, 4.0);
        assert!(balls.iter().all(|ball| (ball.position.y - 2.0).abs() >= ball.radius * (1.0 - 1e-6)));
        assert_eq!(balls[0].radius, 0.5, "a [[ball]] is numbered before a fill, wherever it stands");
        assert!(balls[1..31].iter().all(|ball| (ball.position.x - 2.0).abs() <= 0.9 + 1e-9));
        assert!(
            balls[31..]
                .iter()
                .all(|ball| (ball.velocity.length() - 2.0).abs() < 1e-12 && (0.02..=0.05).contains(&ball.radius))
        );
    }
}

#[test]
fn the_count_that_an_error_offers_does_fit() {
    for pattern in ["grid", "hex", "random"] {
        let start = |count: usize| {
            let scene = format!(
                "world = {{ min = [0, 0], max = [2, 1] }}
                 wall = [{{ circle = {{ center = [1, 0.5], radius = 0.3 }} }}]
                 fill = [{{ count = {count}, radius = [0.03, 0.05], pattern = '{pattern}' }}]"
            );
            Simulation::with_backend(&Scene::from_toml(&scene).unwrap(), Backend::Reference)
        };
        let message = start(5000).err().unwrap().to_string();
        let offered: usize = message.split("only ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(offered > 100 && start(offered).is_ok() && start(offered + 1).is_err(), "{message}");
    }
}

#[test]
fn every_built_in_scene_takes_any_count() {
    for entry in trundle("scenes --json").json().as_array().unwrap() {
        let name = entry["name"].as_str().unwrap();
        let printed = trundle(&format!("scenes {name}")).expect(0).output;
        assert_eq!(entry["balls"], Scene::from_toml(&printed).unwrap().ball_count());
        let counts = [0, 1, 2, 3, 5, 17, 99, 240, 330, 600, 700, 979, 1001, 1501, 2345, 9999, 30_001];
        for count in counts.into_iter().chain([entry["balls"].as_u64().unwrap() as usize]) {
            let simulation = Simulation::with_backend(&Scene::built_in(name, Some(count)).unwrap(), Backend::Reference);
            let mut simulation = simulation.unwrap_or_else(|error| panic!("{name} with {count}: {error}"));
            assert_eq!(simulation.warnings(), [""; 0], "{name} with {count}");
            assert_eq!(state_at(&mut simulation, 0.0).balls().len(), count, "{name}");
        }
    }
}

#[test]
fn pile_stands_on_its_grid() {
    for (count, columns) in [(None, 250), (Some(100_000), 500)] {
        let mut simulation =
            Simulation::with_backend(&Scene::built_in("pile", count).unwrap(), Backend::Reference).unwrap();
        for ball in balls_at(&mut simulation, 0.0) {
            let site = 1.02 * (trundle::glam::uvec2(ball.id % columns, ball.id / columns).as_dvec2() + 0.5);
            assert!((ball.position - site).abs().max_element() <= 0.51 - ball.radius + 1e-9, "{ball:?}");
        }
    }
}
