//! A few balls in situations with known answers, at the automatic stiffness and step.

use std::f64::consts::{PI, TAU};

use trundle::{Backend, Simulation, glam::DVec2};

use crate::common::{G, INERTIAS, ball_at, balls_at, start};

on_every_backend!(
    rolling_turns_by_distance_over_radius,
    #[ignore = "slow on a software adapter"]
    released_on_a_slope,
    thrown_along_the_ground,
    rolling_friction_stops_a_ball,
    #[ignore = "slow on a software adapter"]
    rests_on_a_gentle_slope_and_rolls_on_a_steeper,
    head_on_impact_of_two_balls,
    #[ignore = "slow on a software adapter"]
    head_on_impact_on_a_wall,
    glancing_impact,
    spin_after_a_bounce_ignores_where_in_a_step_it_began,
    #[ignore = "slow"]
    elastic_ball_keeps_its_height,
    only_the_last_of_five_leaves,
    swings_in_a_bowl,
    #[ignore = "slow"]
    falls_through_air,
    free_flight_changes_nothing,
    kick_off_centre_gives_spin,
);

/// One ball on level ground.
fn on_the_ground(backend: Backend, radius: f64, material: &str, motion: &str) -> Simulation {
    start(
        backend,
        &format!(
            "world = {{ min = [-50, 0], max = [50, 5] }}
             material.default = {{ {material} }}
             ball = [{{ position = [0, {radius}], radius = {radius}, {motion} }}]"
        ),
    )
}

/// One ball at rest on a slope that falls to the right, and the direction downhill.
fn on_a_slope(backend: Backend, radius: f64, degrees: f64, material: &str) -> (Simulation, DVec2) {
    let downhill = DVec2::from_angle(-degrees.to_radians());
    let (top, foot, center) = (-4.0 * radius * downhill, 3.0 * downhill, radius * downhill.perp());
    let scene = format!(
        "world = {{ min = [-3, {}], max = [4, 3], edges = 'open' }}
         material.default = {{ {material} }}
         wall = [{{ points = [{top}, {foot}] }}]
         ball = [{{ position = {center}, radius = {radius} }}]",
        foot.y - 0.1
    );
    (start(backend, &scene), downhill)
}

fn rolling_turns_by_distance_over_radius(backend: Backend) {
    for (radius, speed) in [(0.05, 1.0), (0.3, -2.0), (0.01, 0.1)] {
        let motion = format!("velocity = [{speed}, 0], spin = {}", -speed / radius);
        let mut simulation = on_the_ground(backend, radius, "rolling_friction = 0.005", &motion);
        let (mut turned, mut last) = (0.0, ball_at(&mut simulation, 0.0));
        for sample in 1..=10 {
            let ball = ball_at(&mut simulation, 0.08 * f64::from(sample));
            turned += (ball.angle - last.angle + PI).rem_euclid(TAU) - PI;
            last = ball;
        }
        let expected = -last.position.x * 360.0 / (PI * 2.0 * radius);
        assert!(expected.abs() > 270.0);
        assert_near!(turned.to_degrees(), expected, 0.005 * expected.abs(), "radius {radius}");
    }
}

fn released_on_a_slope(backend: Backend) {
    for (name, inertia) in INERTIAS {
        for (radius, degrees, friction) in [(0.05, 10.0f64, 0.5), (0.2, 30.0, 0.4), (0.1, 50.0, 0.2)] {
            let material = format!("inertia = '{name}', friction = {friction}, rolling_friction = 0");
            let (mut simulation, downhill) = on_a_slope(backend, radius, degrees, &material);
            let (sin, cos) = degrees.to_radians().sin_cos();
            let rolls = sin / cos <= friction * (1.0 + inertia) / inertia;
            let expected = if rolls { G * sin / (1.0 + inertia) } else { G * (sin - friction * cos) };
            let ball = ball_at(&mut simulation, 0.3);
            assert_near!(ball.velocity.dot(downhill) / 0.3, expected, 0.005 * expected, "{name} at {degrees}°");
            assert_near!(2.0 * ball.position.dot(downhill) / 0.09, expected, 0.005 * expected, "{name} at {degrees}°");
        }
    }
}

fn thrown_along_the_ground(backend: Backend) {
    let (radius, friction) = (0.1, 0.6);
    for (name, inertia) in INERTIAS {
        // The last has backspin enough to come back.
        for (speed, forward_spin) in [(2.0, 0.0), (1.0, 25.0), (1.0, -30.0f64)] {
            let material = format!("inertia = '{name}', friction = {friction}, rolling_friction = 0");
            let motion = format!("velocity = [{speed}, 0], spin = {}", -forward_spin);
            let mut simulation = on_the_ground(backend, radius, &material, &motion);
            let sliding_time = inertia * (speed - radius * forward_spin).abs() / ((1.0 + inertia) * friction * G);
            let ball = ball_at(&mut simulation, sliding_time + 0.1);
            let expected = (speed + inertia * radius * forward_spin) / (1.0 + inertia);
            assert_eq!(expected < 0.0, forward_spin < 0.0);
            assert_near!(ball.velocity.x, expected, 0.005 * speed, "{name}, spin {forward_spin}");
            assert_near!(-ball.spin * radius, expected, 0.005 * speed, "{name}, spin {forward_spin}");
        }
    }
}

fn rolling_friction_stops_a_ball(backend: Backend) {
    for ((name, inertia), radius, speed, rolling) in
        [(INERTIAS[0], 0.05, 1.0, 0.1), (INERTIAS[3], 0.2, 1.5, 0.2), (INERTIAS[1], 0.1, 0.3, 0.01)]
    {
        let material = format!("inertia = '{name}', rolling_friction = {rolling}");
        let motion = format!("velocity = [{speed}, 0], spin = {}", -speed / radius);
        let mut simulation = on_the_ground(backend, radius, &material, &motion);
        let time = (1.0 + inertia) * speed / (rolling * G);
        let stopped = ball_at(&mut simulation, time + 0.5);
        assert_near!(stopped.position.x, 0.5 * speed * time, 0.005 * speed * time, "{name}");
        let later = ball_at(&mut simulation, time + 1.5);
        assert_near!(later.position.x, stopped.position.x, 1e-4 * radius, "{name} stays stopped");
        assert!(later.velocity.length() < 1e-4 * speed, "{later:?}");
    }
}

fn rests_on_a_gentle_slope_and_rolls_on_a_steeper(backend: Backend) {
    for (radius, (name, inertia)) in [(0.05, INERTIAS[0]), (0.4, INERTIAS[3])] {
        let material = format!("friction = 0.5, rolling_friction = 0.1, inertia = '{name}'");
        let (mut simulation, _) = on_a_slope(backend, radius, 3.0, &material);
        let settled = ball_at(&mut simulation, 1.0).position;
        assert_near!(ball_at(&mut simulation, 11.0).position.distance(settled), 0.0, 0.001 * radius, "{name}'s drift");

        let (mut simulation, downhill) = on_a_slope(backend, radius, 8.0, &material);
        let (sin, cos) = 8f64.to_radians().sin_cos();
        let expected = G * (sin - 0.1 * cos) / (1.0 + inertia);
        let [early, late] = [0.5, 1.5].map(|time| ball_at(&mut simulation, time).velocity.dot(downhill));
        assert_near!(late - early, expected, 0.01 * expected, "{name} at 8°");
    }
}

/// Each restitution with each speed, and a gap that varies where in a step the contact begins.
fn impacts() -> impl Iterator<Item = (f64, f64, f64)> {
    let cases = [0.1, 0.3, 0.5, 0.8, 1.0].into_iter().flat_map(|e| [0.001, 0.7, 30.0].map(|speed| (e, speed)));
    cases.zip(1..).map(|((e, speed), index)| (e, speed, speed * 1e-5 * f64::from(index).sqrt()))
}

/// Steps until well after an impact that begins within 40 µs.
fn after_impact(simulation: &mut Simulation) -> Vec<trundle::BallState> {
    balls_at(simulation, 4e-5 + 400.0 * simulation.time_step())
}

fn head_on_impact_of_two_balls(backend: Backend) {
    for (small, large) in [(0.05, 0.05), (0.02, 0.05), (0.01, 0.1)] {
        for (e, speed, gap) in impacts() {
            let along = DVec2::from_angle(0.4);
            let scene = format!(
                "world = {{ min = [-5, -5], max = [5, 5], gravity = [0, 0] }}
                 material.default = {{ restitution = {e}, friction = 0, rolling_friction = 0 }}
                 ball = [{{ position = [0, 0], radius = {small}, velocity = {} }}, {{ position = {}, radius = {large} }}]",
                speed * along,
                (small + large + gap) * along,
            );
            let balls = after_impact(&mut start(backend, &scene));
            let context = format!("radii {small} and {large} at {speed} m/s");
            assert_near!((balls[1].velocity - balls[0].velocity).dot(along) / speed, e, 0.01, "{context}");
            let momentum = balls[0].mass * balls[0].velocity + balls[1].mass * balls[1].velocity;
            assert_near!((momentum / (balls[0].mass * speed)).distance(along), 0.0, 1e-5, "momentum, {context}");
        }
    }
}

fn head_on_impact_on_a_wall(backend: Backend) {
    for radius in [0.01, 0.5] {
        for (e, speed, gap) in impacts() {
            let scene = format!(
                "world = {{ min = [-5, 0], max = [5, 5], gravity = [0, 0] }}
                 material.default = {{ restitution = {e}, friction = 0, rolling_friction = 0 }}
                 ball = [{{ position = [0, {}], radius = {radius}, velocity = [0, -{speed}] }}]",
                radius + gap
            );
            let ball = after_impact(&mut start(backend, &scene))[0];
            assert_near!(ball.velocity.y / speed, e, 0.01, "radius {radius} at {speed} m/s");
        }
    }
}

fn glancing_impact(backend: Backend) {
    for (degrees, friction, e) in [(60.0f64, 0.1, 0.5), (75.0, 0.3, 0.9), (80.0, 0.5, 0.2), (45.0, 0.05, 1.0)] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let scene = format!(
            "world = {{ min = [-5, 0], max = [5, 5], gravity = [0, 0] }}
             material.default = {{ restitution = {e}, friction = {friction}, rolling_friction = 0 }}
             ball = [{{ position = [0, 0.050005], radius = 0.05, velocity = [{}, {}] }}]",
            3.0 * sin,
            -3.0 * cos
        );
        let ball = after_impact(&mut start(backend, &scene))[0];
        assert!(ball.velocity.x + 0.05 * ball.spin > 0.0, "it slips throughout");
        assert_near!(ball.velocity.x / (3.0 * sin), 1.0 - friction * (1.0 + e) * cos / sin, 0.01, "{degrees}°");
    }
}

fn spin_after_a_bounce_ignores_where_in_a_step_it_began(backend: Backend) {
    let speed_after = |gap_in_steps: f64| {
        let scene = format!(
            "world = {{ min = [0, 0], max = [2, 2], gravity = [0, 0] }}
             solver = {{ stiffness = 5e4, tangential_ratio = 0.3, time_step = 1e-5 }}
             material.default = {{ restitution = 0.5062766, rolling_friction = 0.05 }}
             ball = [{{ position = [1, {}], radius = 0.05, velocity = [1, -1], spin = 5 }}]",
            0.05 + gap_in_steps * 1e-5
        );
        ball_at(&mut start(backend, &scene), 0.03).velocity.x
    };
    for gap in [0.02, 0.5, 0.98] {
        // LAMMPS (6 Jan 2022) gives this for the same law at a tenth of the step.
        assert_near!(speed_after(gap), 0.454856, 0.002, "{gap} of a step away");
    }
}

fn elastic_ball_keeps_its_height(backend: Backend) {
    for (radius, height) in [(0.5, 0.4), (0.05, 0.1)] {
        let scene = format!(
            "world = {{ min = [-5, 0], max = [5, 5] }}
             material.default = {{ restitution = 1, friction = 0, rolling_friction = 0 }}
             ball = [{{ position = [0, {}], radius = {radius} }}]",
            radius + height
        );
        let mut simulation = start(backend, &scene);
        let period = 2.0 * (2.0 * height / G).sqrt();
        // Of two moments a quarter of a bounce apart, the ball is in the air at one at least.
        let samples = [102.0, 102.25].map(|bounces| ball_at(&mut simulation, bounces * period));
        let ball = samples.into_iter().find(|ball| ball.position.y > radius).unwrap();
        let peak = ball.position.y - radius + ball.velocity.y.powi(2) / (2.0 * G);
        assert_near!(peak, height, 0.01 * height, "radius {radius}");
    }
}

fn only_the_last_of_five_leaves(backend: Backend) {
    for (radius, speed) in [(0.05, 1.0), (0.5, 20.0), (0.02, 0.1)] {
        let ball = |index: u32| {
            let (x, speed) = (2.1 * radius * f64::from(index), if index == 0 { speed } else { 0.0 });
            format!("[[ball]]\nposition = [{x}, 0]\nradius = {radius}\nvelocity = [{speed}, 0]\n")
        };
        let scene = format!(
            "world = {{ min = [-9, -9], max = [9, 9], gravity = [0, 0] }}
             material.default = {{ restitution = 1, friction = 0, rolling_friction = 0 }}\n{}",
            (0..5).map(ball).collect::<String>()
        );
        for ball in balls_at(&mut start(backend, &scene), 2.0 * radius / speed) {
            assert_near!(ball.velocity.x, if ball.id == 4 { speed } else { 0.0 }, 0.01 * speed, "ball {}", ball.id);
        }
    }
}

fn swings_in_a_bowl(backend: Backend) {
    for ((name, inertia), (bowl, radius)) in
        INERTIAS.into_iter().zip([(1.0, 0.1), (0.5, 0.25), (0.3, 0.02), (2.0, 0.3)])
    {
        let scene = format!(
            "world = {{ min = [-{bowl}, -{bowl}], max = [{bowl}, {bowl}], edges = 'open' }}
             material.default = {{ inertia = '{name}', rolling_friction = 0 }}
             wall = [{{ circle = {{ center = [0, 0], radius = {bowl} }} }}]
             ball = [{{ position = {}, radius = {radius} }}]",
            (bowl - radius) * DVec2::from_angle(0.08 - 0.5 * PI)
        );
        let mut simulation = start(backend, &scene);
        let period = TAU * ((1.0 + inertia) * (bowl - radius) / G).sqrt();
        // It passes the bottom for the third time after a period and a quarter.
        let ball = ball_at(&mut simulation, 1.25 * period);
        assert!(ball.velocity.x < -0.07 * (bowl - radius) * TAU / period, "{ball:?}");
        assert_near!(period - ball.position.x / ball.velocity.x / 1.25, period, 0.01 * period, "{name}");
    }
}

fn falls_through_air(backend: Backend) {
    for (radius, mass, air, drag) in [(0.02, 0.0027, 1.2, 0.47), (0.3, 0.2, 1.2, 0.5), (0.1, 5.0, 1000.0, 1.0f64)] {
        let scene = format!(
            "world = {{ min = [-1, -4], max = [1, 1], air_density = {air} }}
             material.default.drag_coefficient = {drag}
             ball = [{{ position = [0, 0], radius = {radius}, mass = {mass} }}]"
        );
        let mut simulation = start(backend, &scene);
        let terminal = (2.0 * mass * G / (air * drag * PI * radius * radius)).sqrt();
        for time in [0.1, 0.4, 0.8] {
            let expected = terminal * (G * time / terminal).tanh();
            assert_near!(
                -ball_at(&mut simulation, time).velocity.y,
                expected,
                0.005 * expected,
                "{mass} kg at {time} s"
            );
        }
    }
}

fn free_flight_changes_nothing(backend: Backend) {
    for (velocity, spin) in [(DVec2::new(0.1, -0.7), 3.3), (DVec2::new(-250.3, 1e-7), -0.001)] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [1, 1.3], edges = 'periodic', gravity = [0, 0] }}
             ball = [{{ position = [0.5, 0.5], radius = 0.05, velocity = {velocity}, spin = {spin} }}]"
        );
        let mut simulation = start(backend, &scene);
        simulation.step(100_000).unwrap();
        let (ball, time) = (simulation.snapshot().unwrap().ball(0).unwrap(), simulation.time());
        assert_eq!((ball.velocity.as_vec2(), ball.spin as f32), (velocity.as_vec2(), spin as f32));
        let expected = (0.5 + velocity * time).rem_euclid(DVec2::new(1.0, 1.3));
        assert_near!(ball.position.distance(expected), 0.0, 3e-7 * velocity.length() * time, "position");
        assert_near!(ball.angle, (spin * time + PI).rem_euclid(TAU) - PI, 1e-8 + 3e-7 * (spin * time).abs(), "angle");
    }
}

fn kick_off_centre_gives_spin(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [9, 9], gravity = [0, 0] }
                 ball = [{ position = [1, 1], radius = 0.1 }, { position = [4, 4], radius = 0.2, mass = 2 }]";
    let mut simulation = start(backend, scene);
    simulation.advance(0.01).unwrap();
    simulation.kick(1, DVec2::new(3.0, 0.0), DVec2::new(0.0, 0.1)).unwrap();
    let balls = balls_at(&mut simulation, 0.11);
    assert_eq!(balls[0].velocity, DVec2::ZERO);
    assert_near!(balls[1].velocity.x, 1.5, 1e-6, "speed");
    assert_near!(balls[1].spin, -0.1 * 3.0 / (0.4 * 2.0 * 0.04), 1e-5, "spin");
    assert_near!(balls[1].position.x, 4.15, 1.5 * simulation.time_step(), "position");
    assert!(simulation.kick(2, DVec2::X, DVec2::ZERO).is_err());
    assert!(simulation.kick(0, DVec2::NAN, DVec2::ZERO).is_err());
    assert!(simulation.advance(-1.0).is_err() && simulation.advance(f64::NAN).is_err());
}
