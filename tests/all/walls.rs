//! Joints, corners, edges, and what meets what.

use trundle::{Backend, ErrorKind, glam::DVec2};

use crate::common::{G, ball_at, balls_at, start, state_at};

on_every_backend!(
    joints_make_no_bump,
    a_v_carries_a_ball_on_two_sides,
    a_ridge_pushes_once,
    fast_ball_never_passes_a_wall,
    open_edge_removes_and_counts,
    balls_collide_across_a_periodic_corner,
    ball_rolls_across_a_periodic_edge,
    wall_just_over_a_periodic_edge_is_felt,
    materials_meet_by_the_rules,
    motion_is_the_same_far_away_and_at_any_scale,
    runaway_ball_is_an_error,
    of_walls_that_coincide_the_last_counts,
    a_bullet_bounces_off_the_last_of_two_walls,
    a_period_need_only_hold_two_balls,
);

fn of_walls_that_coincide_the_last_counts(backend: Backend) {
    let slope = "[[0, 0.2], [3, 0.5]]";
    let wall = |name: &str, keys: &str| format!("{{ name = '{name}', {keys} }}");
    let (on_edge, on_slope, in_bowl) = ([1.0, 0.1], [1.0, 0.401], [1.5, 0.6]);
    let bowl = "circle = { center = [1.5, 1.5], radius = 1 }";
    for (position, first, last) in [
        (on_edge, "points = [[2, 2], [3, 2]]".into(), "points = [[0, 0], [3, 0]]"),
        (on_edge, "points = [[0, 0], [3, 0]]".into(), "points = [[1.7, 0], [0.3, 0]]"),
        // Walls that come and go are laid out after the others, whatever their order in the scene.
        (on_edge, "points = [[0, 0], [3, 0]], until = 9".into(), "points = [[0, 0], [3, 0]]"),
        (on_edge, "points = [[0, 0], [3, 0]]".into(), "points = [[0, 0], [3, 0]], until = 9"),
        (on_slope, format!("points = {slope}"), "points = [[0.7, 0.27], [1.3, 0.33]]"),
        (on_slope, "points = [[1.1, 0.31], [0.1, 0.21]]".into(), &format!("points = {slope}")),
        (in_bowl, bowl.into(), bowl),
    ] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [3, 3] }}\nmaterial.grippy.rolling_friction = 0.5
             ball = [{{ position = {position:?}, radius = 0.1, mass = 1 }}]\nwall = [{}, {}]",
            wall("first", &first),
            wall("last", &format!("{last}, material = 'grippy'"))
        );
        let end = state_at(&mut start(backend, &scene), 1.0);
        assert_near!(end.wall_load("last").unwrap().0.distance(DVec2::new(0.0, -G)), 0.0, 0.01, "{scene}");
        assert_eq!((end.wall_load("first").unwrap().0, end.contacts().len()), (DVec2::ZERO, 1), "{scene}");
    }
    let belt = "world = { min = [0, 0], max = [3, 3] }\nsolver.expected_balls = 500\nmaterial.default.rolling_friction = 0
                ball = [{ position = [1, 0.1], radius = 0.1 }]\nwall = [{ points = [[0, 0], [3, 0]], surface_speed = 0.7 }]";
    assert_near!(
        ball_at(&mut start(backend, belt), 0.5).velocity.x,
        0.7 * 2.0 / 7.0,
        0.002,
        "on a belt along the edge"
    );
}

fn a_bullet_bounces_off_the_last_of_two_walls(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [3, 3], gravity = [0, 0] }\nsolver = { stiffness = 10, time_step = 1e-3 }
                 material.springy.restitution = 0.9\nball = [{ position = [1, 0.7], radius = 0.01, velocity = [0, -300] }]
                 wall = [{ points = [[0.5, 0], [2, 0]], material = 'springy' }]";
    assert_near!(ball_at(&mut start(backend, scene), 0.005).velocity.y, 270.0, 1e-3, "the rebound");
}

fn a_period_need_only_hold_two_balls(backend: Backend) {
    // The second ball rattles between the first and its image. Equal masses swap their velocities at each hit.
    for (side, radii) in [(4.2, [1.0, 1.0]), (10.3, [4.5, 0.5]), (18.5, [4.5, 0.5])] {
        let gap = side - 2.0 * (radii[0] + radii[1]);
        let scene = format!(
            "world = {{ min = [0, 0], max = [{side}, {side}], edges = 'periodic', gravity = [0, 0] }}
             material.default.restitution = 1\nsolver = {{ stiffness = 1e4, steps_per_contact = 12 }}
             ball = [{{ position = [0.1, 0.1], radius = {}, mass = 1 }}, {{ position = [{}, 0.1], radius = {}, mass = 1, velocity = [{gap}, 0] }}]",
            radii[0],
            0.1 + 0.5 * side,
            radii[1]
        );
        let mut simulation = start(backend, &scene);
        for hits in 1..=3 {
            let balls = balls_at(&mut simulation, f64::from(hits));
            assert_near!(balls[1 - hits as usize % 2].velocity.x, gap, 0.02 * gap, "after {hits} hits in {scene}");
        }
    }
    let scene = "world = { min = [0, 0], max = [9.9, 50], edges = 'periodic', gravity = [0, 0] }\nball = [{ position = [1, 1], radius = 4.5 }]";
    let error = start(backend, scene).add(trundle::Ball::new([1.0, 20.0], 0.5)).unwrap_err().to_string();
    assert!(error.contains("must be 10 or more"), "{error}");
    let crowded = trundle::Scene::from_toml(&format!("{scene}\nfill = [{{ count = 1, radius = 0.5 }}]")).unwrap();
    assert!(
        trundle::Simulation::with_backend(&crowded, backend)
            .is_err_and(|it| it.to_string().contains("must be 10 or more"))
    );
}

fn joints_make_no_bump(backend: Backend) {
    let along = DVec2::from_angle(-0.2);
    let run = |segments: u32| {
        let points: Vec<String> =
            (0..=segments).map(|at| (along * (f64::from(at) / f64::from(segments) - 0.1)).to_string()).collect();
        let scene = format!(
            "world = {{ min = [-1, -1], max = [2, 1] }}
             wall = [{{ points = [{}] }}]
             ball = [{{ position = {}, radius = 0.05, velocity = {along} }}]",
            points.join(", "),
            0.05 * along.perp(),
        );
        ball_at(&mut start(backend, &scene), 0.6)
    };
    let (whole, cut) = (run(1), run(200));
    assert!(whole.position.x > 0.5);
    assert_near!(cut.position.distance(whole.position), 0.0, 1e-5, "position");
    assert_near!(cut.velocity.distance(whole.velocity), 0.0, 1e-4, "velocity");
    assert_near!(cut.spin, whole.spin, 1e-3, "spin");
}

const SOFT: &str = "world = { min = [-2, -2], max = [2, 2] }\nsolver.stiffness = 1e4\nmaterial.default.friction = 0";

fn a_v_carries_a_ball_on_two_sides(backend: Backend) {
    let scene = format!(
        "{SOFT}
         wall = [{{ points = [[-1, 1], [0, 0], [1, 1]] }}]
         ball = [{{ position = [0, 0.15], radius = 0.1, mass = 1 }}]"
    );
    let rest = state_at(&mut start(backend, &scene), 2.0);
    let overlap = G / (2f64.sqrt() * 1e4);
    assert_near!(rest.ball(0).unwrap().position.y, (0.1 - overlap) * 2f64.sqrt(), 1e-6, "height");
    assert_near!(rest.measure().wall_force.y, G, 1e-3, "force");
}

fn a_ridge_pushes_once(backend: Backend) {
    let scene = format!(
        "{SOFT}
         wall = [{{ points = [[-1, -1], [0, 0], [1, -1]] }}, {{ points = [[0, 0], [0, -1]] }}]
         ball = [{{ position = [0, 0.1], radius = 0.1, mass = 1 }}]"
    );
    assert_near!(ball_at(&mut start(backend, &scene), 0.5).position.y, 0.1 - G / 1e4, 1e-6, "height");
}

fn fast_ball_never_passes_a_wall(backend: Backend) {
    let pens = [
        "{ points = [[-0.3, -0.3], [0.3, -0.3], [0.3, 0.3], [-0.3, 0.3]], closed = true }",
        "{ circle = { center = [0, 0], radius = 0.3 } }",
    ];
    for pen in pens {
        // The second is aimed at a corner, and the third moves 100 radii in a step.
        for velocity in [DVec2::new(100.0, 0.0), DVec2::splat(100.0), DVec2::new(-5000.0, 3000.0)] {
            let scene = format!(
                "world = {{ min = [-9, -9], max = [9, 9], gravity = [0, 0], edges = 'open' }}
                 material.default = {{ restitution = 1, friction = 0, rolling_friction = 0 }}
                 # At a stiffness that is far too low for such speeds, only the swept test can stop the ball.
                 solver.stiffness = 1e4
                 wall = [{pen}]
                 ball = [{{ position = [0, 0], radius = 0.01, mass = 1 }}]"
            );
            let mut simulation = start(backend, &scene);
            simulation.kick(0, velocity, DVec2::ZERO).unwrap();
            let ball = ball_at(&mut simulation, 0.05);
            assert!(ball.position.abs().max_element() < 0.3, "{pen}: {ball:?}");
            assert_near!(ball.velocity.length(), velocity.length(), 0.01 * velocity.length(), "{pen} at {velocity}");
        }
    }
}

fn open_edge_removes_and_counts(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [2, 2], edges = ['open', 'wall'], gravity = [0, 0] }
                 ball = [{ position = [1, 0.5], radius = 0.1, velocity = [-2, 0] },
                         { position = [1, 1], radius = 0.1, velocity = [0, 1] },
                         { position = [1.5, 0.5], radius = 0.1, velocity = [0.5, 0] },
                         { position = [0.3, 1.5], radius = 0.1, fixed = true }]";
    let mut simulation = start(backend, scene);
    for (time, ids) in [(0.49, vec![0, 1, 2, 3]), (0.51, vec![1, 2, 3]), (1.5, vec![1, 3])] {
        let state = state_at(&mut simulation, time);
        assert_eq!(state.balls().map(|ball| ball.id).collect::<Vec<_>>(), ids);
        assert_eq!(state.escaped(), 4 - ids.len());
    }
}

fn balls_collide_across_a_periodic_corner(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [1, 0.7], edges = 'periodic', gravity = [0, 0] }
                 material.default.restitution = 1
                 ball = [{ position = [0.9, 0.6], radius = 0.05, velocity = [1, 1] },
                         { position = [0.02, 0.02], radius = 0.05 }]";
    let balls = balls_at(&mut start(backend, scene), 0.1);
    assert_near!(balls[0].velocity.length(), 0.0, 0.01, "the first stops");
    assert_near!(balls[1].velocity.distance(DVec2::ONE), 0.0, 0.01, "the second takes its velocity");
}

fn ball_rolls_across_a_periodic_edge(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [0.7, 1], edges = ['periodic', 'wall'] }
                 material.default.rolling_friction = 0.02
                 ball = [{ position = [0.35, 0.1], radius = 0.1, velocity = [2, 0], spin = -20 }]";
    let ball = ball_at(&mut start(backend, scene), 1.0);
    let slowing = 0.02 * G / 1.4;
    assert_near!(ball.position.x, (0.35 + 2.0 - 0.5 * slowing) % 0.7, 1e-3, "position");
    assert_near!(ball.velocity.y, 0.0, 1e-5, "no bump");
}

fn wall_just_over_a_periodic_edge_is_felt(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [1, 1], edges = 'periodic', gravity = [0, 0] }
                 wall = [{ points = [[0.051, 0.2], [0.051, 0.8]] }]
                 ball = [{ position = [0.99, 0.5], radius = 0.05, velocity = [1, 0] }]";
    assert_near!(ball_at(&mut start(backend, scene), 0.05).velocity.x, -0.5, 0.01, "the rebound");
}

fn materials_meet_by_the_rules(backend: Backend) {
    let pair = "pair = [{ materials = ['clay', 'steel'], restitution = 0.65 }]";
    let wall = |material: &str| format!("wall = [{{ points = [[1.1, -1], [1.1, 1]], {material} }}]\nball = [");
    let peg = "ball = [{ position = [1.2, 0], radius = 0.1, material = 'clay', fixed = true },";
    let cases = [
        ("the ball's own on a plain wall", wall(""), 0.8),
        ("the wall's on a named wall", wall("material = 'clay'"), 0.2),
        ("the geometric mean between balls", peg.into(), 0.4),
        ("a pair's on a wall", format!("{pair}\n{}", wall("material = 'clay'")), 0.65),
        ("a pair's between balls", format!("{pair}\n{peg}"), 0.65),
    ];
    for (rule, obstacle, expected) in cases {
        let scene = format!(
            "world = {{ min = [-2, -2], max = [2, 2], gravity = [0, 0] }}
             material = {{ steel.restitution = 0.8, clay.restitution = 0.2 }}
             {obstacle} {{ position = [0.99, 0], radius = 0.1, velocity = [1, 0], material = 'steel' }}]"
        );
        let ball = *balls_at(&mut start(backend, &scene), 0.05).last().unwrap();
        assert_near!(-ball.velocity.x, expected, 0.01, "{rule}");
    }
}

fn motion_is_the_same_far_away_and_at_any_scale(backend: Backend) {
    // With gravity scaled too, times stay the same.
    let run = |origin: DVec2, scale: f64, world: f64| {
        let at = |x: f64, y: f64| origin + scale * DVec2::new(x, y);
        let scene = format!(
            "world = {{ min = {}, max = {}, gravity = [0, {}] }}
             wall = [{{ points = [{}, {}] }}]
             ball = [{{ position = {}, radius = {radius} }}, {{ position = {}, radius = {radius} }}]",
            at(-world, 0.0),
            at(2.0, 2.0),
            -G * scale,
            at(0.0, 0.5),
            at(1.0, 0.0),
            at(0.2, 0.6),
            at(1.2, 0.1),
            radius = 0.1 * scale,
        );
        let balls = balls_at(&mut start(backend, &scene), 0.9);
        [0, 1].map(|index| (balls[index].position - origin) / scale)
    };
    let plain = run(DVec2::ZERO, 1.0, 1.0);
    assert!(plain[1].x > 1.25, "the first ball has struck the second: {plain:?}");
    for (origin, scale, world) in [(1e4, 1.0, 1.0), (0.0, 1e-3, 1.0), (0.0, 1e3, 1.0), (0.0, 1.0, 1e4)] {
        for (found, expected) in run(DVec2::splat(origin), scale, world).into_iter().zip(plain) {
            assert_near!(found.distance(expected), 0.0, 1e-4, "origin {origin}, scale {scale}, world {world}");
        }
    }
}

fn runaway_ball_is_an_error(backend: Backend) {
    let mut simulation = start(backend, "world = { min = [0, 0], max = [1, 1] }\nfill = [{ count = 3, radius = 0.1 }]");
    simulation.step(10).unwrap();
    simulation.kick(2, DVec2::splat(1e30), DVec2::ZERO).unwrap();
    for _ in 0..2 {
        let error = simulation.step(5).and_then(|()| simulation.snapshot()).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Simulation);
        assert!(error.to_string().contains("ball 2 ran away in step 11"), "{error}");
    }
}
