//! What users of other engines have met. More of it is in `walls.rs`, `determinism.rs`, `checkpoints.rs`,
//! `many_balls.rs` and `compare.rs`.

use trundle::{Backend, Ball, Wall, glam::DVec2};

use crate::common::{G, ball_at, balls_at, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_bullet_bounces_off_a_wall,
    a_heavy_ball_does_not_push_a_light_one_through_the_ground,
    a_giant_among_grains_misses_no_contact_and_takes_no_more_memory,
    balls_far_apart_take_no_more_memory,
    overlapping_balls_part_without_exploding,
    large_balls_part_however_short_the_step,
    a_heap_at_one_point_parts_without_exploding,
    what_is_put_on_a_ball_does_not_shoot_it_off,
    a_wall_cut_finer_than_a_ball_carries_it_once,
    an_angle_stays_true_after_many_turns,
);

fn a_bullet_bounces_off_a_wall(backend: Backend) {
    for (first_speed, impulse) in [(100.0, 0.0), (0.0, 100.0)] {
        let scene = format!(
            "world = {{ min = [-9, -9], max = [9, 9], gravity = [0, 0], edges = 'open' }}
             wall = [{{ points = [[0.3, -1], [0.3, 1]] }}]
             ball = [{{ position = [0, 0], radius = 0.005, mass = 1, velocity = [{first_speed}, 0] }}]"
        );
        let mut simulation = start(backend, &scene);
        simulation.advance(0.001).unwrap();
        simulation.kick(0, impulse * DVec2::X, DVec2::ZERO).unwrap();
        assert_near!(ball_at(&mut simulation, 0.006).velocity.x, -50.0, 1.0, "from {first_speed} m/s");
    }
}

fn a_heavy_ball_does_not_push_a_light_one_through_the_ground(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [1, 1] }
                 ball = [{ position = [0.5, 0.1], radius = 0.1, mass = 0.001 }, { position = [0.5, 0.3], radius = 0.1, mass = 1 }]";
    let end = state_at(&mut start(backend, scene), 0.6);
    for (ball, height) in end.balls().zip([0.1, 0.3]) {
        assert!(ball.velocity.length() < 1e-3 && (0.99 * height..height).contains(&ball.position.y), "{ball:?}");
    }
    assert_near!(end.measure().wall_force.y, 1.001 * G, 0.01 * G, "the weight");
}

fn a_giant_among_grains_misses_no_contact_and_takes_no_more_memory(backend: Backend) {
    let grains = "fill = [{ count = 4000, radius = 0.01, pattern = 'hex', min = [3, 3], max = [7, 7] }]";
    let setting = format!("world = {{ min = [0, 0], max = [10, 10], gravity = [0, 0] }}\n{grains}");
    let bytes = |scene: &str| {
        let arguments = format!("run scene.toml --steps 2 --backend {} --json", name_of(backend));
        trundle_in(folder_with(scene).path(), &arguments).expect(0).json()["bytes"].as_f64().unwrap()
    };
    let among_equals = bytes(&setting);
    for ratio in [20.0f64, 100.0] {
        // A ring of grains that just overlap the giant, and each other not at all.
        let count = (3.0 * ratio) as u32;
        let way = |index: u32| DVec2::from_angle(f64::from(index) / f64::from(count) * std::f64::consts::TAU);
        let ring = (0..count).map(|index| {
            format!(", {{ position = {}, radius = 0.01 }}", DVec2::new(5.0, 3.2) + 0.01 * (ratio + 0.999) * way(index))
        });
        let scene = format!(
            "{setting}\nball = [{{ position = [5, 3.2], radius = {} }}{}]",
            0.01 * ratio,
            String::from_iter(ring)
        );
        let mut simulation = start(backend, &scene);
        simulation.step(1).unwrap();
        // The physics page gives a pair's stiffness, here as a multiple of that between two grains.
        let stiffness = simulation.stiffness() * 2.0 / (1.0 + 0.5 * (ratio + 1.0) / ratio.powi(3));
        let (end, change) = (simulation.snapshot().unwrap(), stiffness * 1e-5 * simulation.time_step());
        for (ball, index) in end.balls().skip(1).zip(0..count) {
            assert_near!(
                ball.mass * ball.velocity.dot(way(index)),
                change,
                0.01 * change,
                "grain {index} at {ratio} to 1"
            );
        }
        assert!(bytes(&scene) < 3.0 * among_equals);
    }
}

fn balls_far_apart_take_no_more_memory(backend: Backend) {
    let [near, far] = [1.0, 1e4].map(|apart| {
        let scene = format!(
            "world = {{ min = [0, 0], max = [{0}, {0}] }}
             ball = [{{ position = [0.1, 0.1], radius = 0.01 }}, {{ position = [{1}, {1}], radius = 0.01 }}]",
            apart + 1.0,
            apart
        );
        let arguments = format!("run scene.toml --steps 10 --backend {} --json", name_of(backend));
        trundle_in(folder_with(scene).path(), &arguments).expect(0).json()["bytes"].as_f64().unwrap()
    });
    assert!(far < 1.1 * near + 1e4, "{far} bytes, and {near} when they are near");
}

fn overlapping_balls_part_without_exploding(backend: Backend) {
    for solver in ["", "solver.stiffness = 1e6", "solver = { creep = false, steps_per_contact = 6 }"] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [19, 19], gravity = [0, 0] }}
             {solver}
             ball = [{{ position = [1, 0.02], radius = 0.1 }}, {{ position = [4, 4], radius = 0.1 }}, {{ position = [4, 4], radius = 0.1 }},
                     {{ position = [9, 9], radius = 0.1 }}, {{ position = [9.05, 9.05], radius = 0.2 }}]"
        );
        let mut simulation = start(backend, &scene);
        assert!(simulation.warnings()[0].ends_with("1 and 2, 3 and 4") && simulation.warnings()[1].ends_with(": 0"));
        let end = state_at(&mut simulation, 0.7);
        // Ten radii a second. Their springs would give them hundreds.
        assert!(
            end.contacts().is_empty() && end.balls().all(|ball| ball.velocity.length() < 1.0),
            "{solver}: {:?}",
            Vec::from_iter(end.balls())
        );
    }
}

fn large_balls_part_however_short_the_step(backend: Backend) {
    // The parting speed is a quarter of the top one, and takes 1e-8 m off an overlap of 0.7 in a step.
    let scene = "world = { min = [0, 0], max = [4, 4], gravity = [0, 0] }
                 solver = { stiffness = 1e15, time_step = 1e-8, max_speed = 4 }
                 ball = [{ position = [2, 2], radius = 0.5 }, { position = [2.3, 2], radius = 0.5 }]";
    let balls = balls_at(&mut start(backend, scene), 2e-5);
    // They leave as a ball does a bat, at 1 + e times the least speed that `f32` can hold.
    let expected = 1.5 * 0.7 / f64::from(1 << 22) / 1e-8;
    assert_near!(balls[1].velocity.x - balls[0].velocity.x, expected, 0.15 * expected, "the speed of parting");
}

#[test]
fn a_loaded_spring_of_the_users_own_is_named_with_its_speed() {
    let scene = "world = { min = [0, 0], max = [4, 4], gravity = [0, 0] }
                 solver.stiffness = 5e5
                 ball = [{ position = [2, 2], radius = 0.05, mass = 1 }, { position = [2.08, 2], radius = 0.05, mass = 1 }]";
    assert!(start(Backend::Reference, scene).warnings()[1].contains("worth 20.00 m/s"));
}

fn a_heap_at_one_point_parts_without_exploding(backend: Backend) {
    let heap = ["{ position = [20, 20], radius = 0.1 }"; 12].join(", ");
    let scene = format!("world = {{ min = [0, 0], max = [40, 40], gravity = [0, 0] }}\nball = [{heap}]");
    let end = state_at(&mut start(backend, &scene), 1.0);
    // In a row, each leaves the next at five to ten radii a second.
    assert!(
        end.contacts().is_empty() && end.balls().all(|ball| ball.velocity.length() < 6.0),
        "{:?}",
        Vec::from_iter(end.balls())
    );
}

fn what_is_put_on_a_ball_does_not_shoot_it_off(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [19, 19], gravity = [0, 0] }
                 ball = [{ position = [4, 4], radius = 0.1 }, { position = [9, 9], radius = 0.1 }, { position = [14, 14], radius = 0.1 }]";
    let mut simulation = start(backend, scene);
    simulation.add_all([Ball::new([4.0, 4.01], 0.1), Ball::new([1.0, 1.0], 0.1)]).unwrap();
    simulation.place(4, [9.03, 9.0]).unwrap();
    simulation.add_wall("cut", Wall::line([[13.0, 13.98], [15.0, 13.98]])).unwrap();
    let balls = balls_at(&mut simulation, 0.7);
    assert!(balls.iter().all(|ball| (0.1..1.0).contains(&ball.velocity.length())), "{balls:?}");
}

fn a_wall_cut_finer_than_a_ball_carries_it_once(backend: Backend) {
    // Some 250 segments touch it, and all 1,000 are near.
    let points = Vec::from_iter((0..=1000).map(|at| format!("[{}, 0]", 2e-4 * f64::from(at) - 0.1)));
    let scene = format!(
        "world = {{ min = [-2, -2], max = [2, 2] }}
         solver = {{ stiffness = 3e3, steps_per_contact = 10 }}
         wall = [{{ points = [{}] }}]
         ball = [{{ position = [0.05001, 0.1], radius = 0.1, mass = 1 }}]",
        points.join(", ")
    );
    assert_near!(ball_at(&mut start(backend, &scene), 0.8).position.y, 0.1 - G / 3e3, 1e-5, "height");
}

/// A GPU's sine is poor at large angles.
fn an_angle_stays_true_after_many_turns(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [9, 9], gravity = [0, 0] }
                 solver = { stiffness = 1, time_step = 0.0009765625 }
                 body = [{ position = [4, 4], spin = 512, parts = [{ at = [-1, 0], radius = 0.5 }, { at = [1, 0], radius = 0.5 }] }]";
    let tip = balls_at(&mut start(backend, scene), 4.0)[1];
    assert_near!((tip.position - 4.0).distance(DVec2::from_angle(2048.0)), 0.0, 1e-3, "after 2,048 radians");
}
