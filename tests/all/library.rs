//! What a host does to a simulation while it runs, and what it hears back.

use std::f64::consts::PI;

use trundle::{Backend, Ball, BallState, ErrorKind, Event, Material, Scene, Simulation, Wall, glam::DVec2};

use crate::common::{G, Table, ball_at, balls_at, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_scene_may_start_empty,
    a_lighter_or_faster_newcomer_still_bounces_right,
    a_pile_stays_put_when_a_newcomer_stiffens_it,
    thousands_of_balls_are_edited_at_once,
    a_part_takes_its_body_along,
    walls_come_move_and_go,
    gravity_tilt_and_materials_change_live,
    events_tell_of_impacts_sensors_and_losses,
    latest_follows_a_ball,
    latest_moves_evenly_when_frames_end_between_steps,
    a_ball_on_a_floor_can_be_stopped,
    a_place_is_refused_as_in_a_scene,
    balls_of_growing_and_shrinking_radii_meet_and_resume,
    the_hash_tells_materials_fixedness_and_ids_apart,
    eased_overlaps_store_no_energy,
    pixel_units_give_the_same_motion,
    frames_and_questions_change_no_bit,
    a_refusal_changes_nothing,
);

const SPACE: &str = "world = { min = [0, 0], max = [10, 10], gravity = [0, 0] }";

fn a_scene_may_start_empty(backend: Backend) {
    let mut simulation = Simulation::with_backend(&Scene::new([0.0, 0.0], [4.0, 3.0]).unwrap(), backend).unwrap();
    simulation.advance(0.01).unwrap();
    assert_eq!(simulation.add(Ball::new([1.0, 0.21], 0.01)).unwrap(), 0);
    let (fall, flight) = ((0.4 / G).sqrt(), 0.05);
    let ball = ball_at(&mut simulation, 0.01 + fall + flight);
    assert_near!((ball.velocity.y + G * flight) / (G * fall), 0.5, 0.01, "restitution");
}

fn a_lighter_or_faster_newcomer_still_bounces_right(backend: Backend) {
    for (radius, mass, speed) in [(0.1, 1e-3, 1.0), (0.1, 1.0, 300.0), (0.004, 1e-4, 1.0), (0.9, 500.0, 5.0)] {
        let mut simulation =
            start(backend, &format!("{SPACE}\nball = [{{ position = [1, 1], radius = 0.1, mass = 1 }}]"));
        simulation.advance(0.001).unwrap();
        let pair = [-1.0, 1.0]
            .map(|side| Ball::new([5.0 + side * 1.01 * radius, 5.0], radius).mass(mass).velocity([-side * speed, 0.0]));
        assert_eq!(simulation.add_all(pair).unwrap(), 1..3);
        let balls = balls_at(&mut simulation, 0.001 + 0.5 * radius / speed);
        assert_near!(balls[2].velocity.x / speed, 0.5, 0.01, "{mass} kg at {speed} m/s");
    }
}

fn a_pile_stays_put_when_a_newcomer_stiffens_it(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [3, 1], edges = ['open', 'wall'] }
                 solver.expected_balls = 2000
                 material.default.rolling_friction = 0.2
                 wall = [{ points = [[0.1, 0], [0.1, 1]] }, { points = [[0.5, 0], [0.5, 1]] }]
                 fill = [{ count = 120, radius = [0.018, 0.02], min = [0.1, 0], max = [0.5, 0.6] }]";
    let mut simulation = start(backend, scene);
    let (before, stiffness) = (balls_at(&mut simulation, 3.0), simulation.stiffness());
    simulation.add(Ball::new([2.0, 0.5], 0.02).velocity([60.0, 0.0])).unwrap();
    assert!(simulation.stiffness() > 20.0 * stiffness);
    for sample in 1..=10 {
        let after = balls_at(&mut simulation, 3.0 + 0.02 * f64::from(sample));
        let moved = before.iter().zip(&after).map(|(a, b)| a.position.distance(b.position)).fold(0.0, f64::max);
        assert!(moved < 0.005, "a ball has moved by {moved} m");
    }
}

fn thousands_of_balls_are_edited_at_once(backend: Backend) {
    let mut simulation = start(backend, &format!("{SPACE}\nsolver = {{ stiffness = 100, steps_per_contact = 6 }}"));
    let site = |id: u32| DVec2::new(f64::from(id % 80), f64::from(id / 80)) * 0.1 + 1.0;
    for batch in 0..4 {
        let balls = (1000 * batch..1000 * batch + 1000).map(|id| Ball::new(site(id), 0.01).mass(0.5));
        assert_eq!(simulation.add_all(balls).unwrap().start, 1000 * batch);
        simulation.step(1).unwrap();
    }
    for id in (0..4000).rev() {
        match id % 5 {
            0 => simulation.remove(id),
            1 => simulation.place(id, site(id) + 0.04),
            2 => simulation
                .set_motion(id, [0.0, 0.01], 3.0)
                .and_then(|()| simulation.kick(id, DVec2::X * 0.01, DVec2::ZERO)),
            3 => simulation.set_force(id, [0.01, 0.0]),
            _ => simulation.set_color(id, Some([1, 2, 3])),
        }
        .unwrap();
    }
    simulation.kick(0, DVec2::X, DVec2::ZERO).unwrap();
    let time = simulation.time();
    let state = state_at(&mut simulation, time + 1.0);
    assert_eq!((state.balls().len(), state.removed()), (3200, 800));
    for ball in state.balls() {
        let (moved, velocity, spin) = match ball.id % 5 {
            1 => ([0.04, 0.04], [0.0, 0.0], 0.0),
            2 => ([0.02, 0.01], [0.02, 0.01], 3.0),
            3 => ([0.01, 0.0], [0.02, 0.0], 0.0),
            _ => ([0.0, 0.0], [0.0, 0.0], 0.0),
        };
        assert!(ball.position.distance(site(ball.id) + DVec2::from(moved)) < 5e-4, "{ball:?}");
        assert!(ball.velocity.distance(velocity.into()) < 1e-6 && ball.spin == spin && ball.mass == 0.5, "{ball:?}");
    }
}

fn a_part_takes_its_body_along(backend: Backend) {
    let body = |x| {
        format!(
            "{{ position = [{x}, 5], parts = [{{ radius = 0.1, mass = 1 }}, {{ at = [1, 0], radius = 0.1, mass = 1 }}] }}"
        )
    };
    let mut simulation =
        start(backend, &format!("{SPACE}\nsolver.stiffness = 1000\nbody = [{}, {}, {}]", body(1), body(4), body(7)));
    simulation.remove(1).unwrap();
    simulation.place(3, [3.0, 2.0]).unwrap();
    simulation.set_motion(2, [0.0, 0.0], 2.0).unwrap();
    simulation.set_force(5, [4.0, 0.0]).unwrap();
    let state = state_at(&mut simulation, 0.5);
    let bodies = Vec::from_iter(state.bodies());
    assert_eq!(Vec::from_iter(state.balls().map(|ball| ball.body)), [1, 1, 2, 2].map(Some));
    assert!(
        bodies[0].center_of_mass.distance(DVec2::new(2.5, 2.5)) < 1e-5 && (bodies[0].angle - 1.0).abs() < 1e-5,
        "{bodies:?}"
    );
    assert!(bodies[1].velocity.distance(DVec2::X) < 1e-5 && bodies[1].spin == 0.0, "{bodies:?}");
}

fn walls_come_move_and_go(backend: Backend) {
    let scene = "world = { min = [-2, -2], max = [2, 2], edges = 'open' }
                 material.default.restitution = 0.05
                 solver.stiffness = 1e6
                 ball = [{ position = [0, 0.1], radius = 0.1, mass = 1 }]";
    let mut simulation = start(backend, scene);
    simulation.add_wall("lift", Wall::line([[-1.0, 0.0], [1.0, 0.0]])).unwrap();
    assert_near!(ball_at(&mut simulation, 0.1).position.y, 0.1, 1e-4, "at rest");
    simulation.move_wall("lift", [0.0, 0.06], 0.0, 0.2).unwrap();
    assert_near!(ball_at(&mut simulation, 0.2).position.y, 0.13, 1e-4, "half way");
    assert_near!(ball_at(&mut simulation, 0.5).position.y, 0.16, 1e-4, "at the top");
    simulation.remove_wall("lift").unwrap();
    assert_near!(ball_at(&mut simulation, 0.6).velocity.y, -0.1 * G, 1e-3, "falling");
    assert!(simulation.snapshot().unwrap().contacts().is_empty());
}

fn gravity_tilt_and_materials_change_live(backend: Backend) {
    let mut simulation =
        start(backend, &format!("{SPACE}\nball = [{{ position = [0.11, 5], radius = 0.1, velocity = [-1, 0] }}]"));
    simulation.set_material("default", Material::new().restitution(0.9).friction(0.0)).unwrap();
    assert_near!(ball_at(&mut simulation, 0.05).velocity.x, 0.9, 0.01, "restitution");
    simulation.set_gravity([0.0, 2.0]).unwrap();
    assert_near!(ball_at(&mut simulation, 0.1).velocity.y, 0.1, 1e-3, "gravity");

    let scene = format!(
        "{SPACE}\nfloor = {{}}\nmaterial.default.rolling_friction = 0\nball = [{{ position = [5, 5], radius = 0.1 }}]"
    );
    let mut simulation = start(backend, &scene);
    simulation.advance(0.02).unwrap();
    simulation.set_tilt([10.0, 0.0]).unwrap();
    let expected = -0.1 * G * (PI / 18.0).sin() / 1.4;
    assert_near!(ball_at(&mut simulation, 0.12).velocity.x, expected, -0.005 * expected, "tilt");
}

fn events_tell_of_impacts_sensors_and_losses(backend: Backend) {
    let scene = format!(
        "{SPACE}\nmaterial.default.restitution = 1\nsolver = {{ stiffness = 1e6, steps_per_contact = 20 }}
         ball = [{{ position = [3, 5], radius = 0.1, mass = 1 }}, {{ position = [2, 5], radius = 0.1, mass = 1, velocity = [4, 0] }},
                 {{ position = [0.11, 1], radius = 0.1, velocity = [-0.5, 0] }}, {{ position = [1, 8], radius = 0.1, velocity = [0, 1] }}]
         wall = [{{ name = 'end', points = [[4.7, 4], [4.7, 6]] }}]
         sink = [{{ min = [0, 8.65], max = [2, 9] }}]
         sensor = [{{ name = 'line', line = [[3.4, 4], [3.4, 6]] }}, {{ name = 'box', min = [3.6, 4], max = [3.8, 6] }}]"
    );
    let mut simulation = start(backend, &scene);
    simulation.listen(1.0).unwrap();
    simulation.pick([2.05, 5.05]).unwrap();
    simulation.pick([2.5, 5.0]).unwrap();
    assert_eq!(state_at(&mut simulation, 0.7).ball_at([1.0, 8.0]), None);
    let told = simulation.events().unwrap().into_iter().map(|event| match event {
        Event::Picked { ball, .. } => format!("picked {ball:?}"),
        Event::Impact { time, ball, other, point, speed, .. } => {
            format!("{time:.2}: {ball} and {other} at {point:.2}, {speed:.1}")
        }
        Event::WallImpact { time, ball, wall, point, speed, .. } => {
            format!("{time:.2}: {ball} and {wall:?} at {point:.2}, {speed:.1}")
        }
        Event::Crossed { time, ball, sensor, forward, .. } => format!("{time:.2}: {ball} over {sensor}, {forward}"),
        Event::Entered { time, ball, sensor, .. } => format!("{time:.2}: {ball} into {sensor}"),
        Event::Left { time, ball, sensor, .. } => format!("{time:.2}: {ball} out of {sensor}"),
        Event::Gone { time, ball, .. } => format!("{time:.2}: {ball} gone"),
        other => format!("{other:?}"),
    });
    let expected = [
        "picked Some(1)",
        "picked None",
        "0.20: 0 and 1 at [2.90, 5.00], 4.0",
        "0.30: 0 over line, true",
        "0.35: 0 into box",
        "0.40: 0 out of box",
        "0.60: 0 and Some(\"end\") at [4.70, 5.00], 4.0",
        "0.65: 3 gone",
    ];
    assert_eq!(Vec::from_iter(told), expected);
    assert_eq!(simulation.events().unwrap(), []);
}

fn latest_follows_a_ball(backend: Backend) {
    let mut simulation = start(
        backend,
        &format!("{SPACE}\nsolver.stiffness = 100\nfill = [{{ count = 300, radius = 0.05, speed = 1 }}]"),
    );
    // A snapshot waits, so all that was sent for has then arrived.
    let mut frame = |removes: bool| -> (Option<BallState>, Option<BallState>) {
        simulation.latest(123);
        if removes {
            simulation.remove(123).unwrap();
        }
        simulation.step(5).unwrap();
        (simulation.snapshot().unwrap().ball(123), simulation.latest(123))
    };
    for removes in [false, false, true] {
        let (expected, found) = frame(removes);
        assert_eq!((found, found.is_none()), (expected, removes));
    }
}

fn latest_moves_evenly_when_frames_end_between_steps(backend: Backend) {
    let ball = "ball = [{ position = [1, 5], radius = 0.1, velocity = [3, 0], spin = 2 }]";
    let mut simulation = start(backend, &format!("{SPACE}\nsolver = {{ stiffness = 10, time_step = 0.0125 }}\n{ball}"));
    simulation.latest(0);
    for _ in 0..8 {
        simulation.advance(1.0 / 60.0).unwrap();
        let time = simulation.snapshot().unwrap().time();
        let seen = simulation.latest(0).unwrap();
        assert_near!(seen.position.x, 1.0 + 3.0 * time, 1e-6, "the position");
        assert_near!(seen.angle, 2.0 * time, 1e-6, "the angle");
    }
}

fn a_ball_on_a_floor_can_be_stopped(backend: Backend) {
    let ball = "ball = [{ position = [1, 5], radius = 0.05, velocity = [3, 0], spin = [0, 60, 5] }]";
    let mut simulation =
        start(backend, &format!("{SPACE}\nfloor.material = 'cloth'\nsolver.expected_balls = 2000\n{ball}"));
    simulation.step(10).unwrap();
    let before = simulation.snapshot().unwrap().ball(0).unwrap();
    simulation.set_motion(0, [0.0, 0.0], 0.0).unwrap();
    let after = ball_at(&mut simulation, 0.5);
    assert_eq!((after.position, after.velocity, after.spin_xy), (before.position, DVec2::ZERO, DVec2::ZERO));
}

fn a_place_is_refused_as_in_a_scene(backend: Backend) {
    let scene = format!(
        "{SPACE}\nsolver.expected_balls = 2000
         ball = [{{ position = [1, 1], radius = 0.05 }}, {{ position = [2, 1], radius = 0.3 }}]
         body = [{{ position = [3, 3], spin = 15.707963, parts = [{{ radius = 0.05 }}, {{ at = [1, 0], radius = 0.3 }}] }}]
         wall = [{{ circle = {{ center = [5, 5], radius = 0.2 }} }}]"
    );
    let mut simulation = start(backend, &scene);
    let added = simulation.add(Ball::new([8.0, 8.0], 0.25)).unwrap();
    // By now the body has made a quarter turn, so its large ball lies above its small one.
    simulation.advance(0.1).unwrap();
    for (id, position, words) in [
        (1, [5.0, 5.0], "smaller than the ball"),
        (added, [5.0, 5.1], "smaller than the ball"),
        (3, [5.0, 5.0], "smaller than the ball"),
        (2, [5.0, 4.0], "ball 3 where it lies inside a circle"),
        (2, [5.0, 9.5], "ball 3 where it lies outside the world"),
    ] {
        let error = simulation.place(id, position).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    for (id, position) in [(0, [5.0, 5.0]), (2, [4.0, 5.0]), (2, [9.5, 2.0])] {
        simulation.place(id, position).unwrap();
    }
}

fn balls_of_growing_and_shrinking_radii_meet_and_resume(backend: Backend) {
    let mut whole = start(backend, "world = { min = [0, 0], max = [40, 4], gravity = [0, 0] }\nsolver.stiffness = 1e4");
    for at in 0..60 {
        // Each pair overlaps by a thousandth, which grids that were laid out for smaller balls would miss.
        let radius = 0.1 * if at % 2 == 0 { 1.02_f64 } else { 0.99 }.powi(at);
        let ball = |side: f64| Ball::new([1.0 + 0.65 * f64::from(at), 2.0 + side * 0.999 * radius], radius).mass(1.0);
        whole.add_all([ball(-1.0), ball(1.0)]).unwrap();
        whole.step(1).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    whole.save(folder.path().join("a")).unwrap();
    let resumed = Simulation::with_backend(&Scene::from_path(folder.path().join("a")).unwrap(), backend).unwrap();
    let [a, b] = [whole, resumed].map(|mut simulation| state_at(&mut simulation, 0.1));
    assert_eq!(a.state_hash(), b.state_hash());
    assert!(a.balls().all(|ball| ball.velocity.y * (ball.position.y - 2.0) > 0.0));
}

fn the_hash_tells_materials_fixedness_and_ids_apart(backend: Backend) {
    let with = |more: &str, keys: &str| {
        start(backend, &format!("{SPACE}\n{more}\nball = [{{ position = [1, 1], radius = 0.1{keys} }}]"))
    };
    let mut has_used_an_id = with("", "");
    let id = has_used_an_id.add(Ball::new([2.0, 2.0], 0.1)).unwrap();
    has_used_an_id.remove(id).unwrap();
    let all = [
        with("", ""),
        with("", ", fixed = true"),
        with("material.glass = {}", ", material = 'glass'"),
        with("material.glass.friction = 0.1", ", material = 'glass'"),
        has_used_an_id,
    ];
    let hashes = std::collections::BTreeSet::from(all.map(|mut it| it.snapshot().unwrap().state_hash()));
    assert_eq!(hashes.len(), 5);
}

fn eased_overlaps_store_no_energy(backend: Backend) {
    let ball = |x: f64| format!("{{ position = [{x}, 1], radius = 0.1 }}");
    let scene = format!("{SPACE}\nball = [{0}, {0}, {0}, {1}]", ball(1.0), ball(0.02));
    let folder = folder_with(&scene);
    let arguments = format!("run scene.toml --time 0 --series s.csv --every 1 --json --backend {}", name_of(backend));
    assert_eq!(trundle_in(folder.path(), &arguments).expect(0).json()["energy"]["elastic"], 0.0);
    assert_eq!(Table::read(&folder.path().join("s.csv")).column("elastic"), [0.0]);

    // While they part, the springs hold only what gives them their force.
    let mut simulation = start(backend, &scene);
    simulation.step(300).unwrap();
    let (state, stiffness) = (simulation.snapshot().unwrap(), simulation.stiffness());
    let of_whole_overlaps: f64 = state.contacts().iter().map(|it| 0.5 * stiffness * it.overlap.powi(2)).sum();
    assert!(state.measure().elastic_energy < 1e-3 * of_whole_overlaps, "{:?}", state.measure());
}

fn pixel_units_give_the_same_motion(backend: Backend) {
    for more in ["", "floor = { tilt_degrees = 20 }"] {
        let [meters, pixels] = [1.0, 100.0].map(|unit: f64| {
            let scene = format!(
                "{more}\nworld = {{ min = [0, 0], max = {}, units_per_meter = {unit}, air_density = 20 }}
                 material.default.density = 500
                 ball = [{{ position = {}, radius = {}, velocity = {} }}]",
                DVec2::splat(unit),
                DVec2::new(0.5, 0.1) * unit,
                0.05 * unit,
                DVec2::X * unit
            );
            ball_at(&mut start(backend, &scene), 0.3)
        });
        assert!(meters.position.distance(pixels.position / 100.0) < 1e-4, "{meters:?} {pixels:?}");
        assert_near!(pixels.mass, meters.mass, 1e-12, "mass");
    }
}

fn frames_and_questions_change_no_bit(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [2, 2] }
                 solver.expected_balls = 2000
                 wall = [{ points = [[0.5, 0.5], [1.5, 0.5]], spin = 4 }]
                 emitter = [{ min = [0.2, 1], max = [1.8, 1.4], rate = 1500, radius = 0.015, velocity = [0, -2] }]
                 sink = [{ min = [0, 0], max = [0.5, 0.1] }]";
    let [plain, busy] = [1, 7].map(|frames| {
        let mut simulation = start(backend, scene);
        for round in 0..6 {
            for _ in 0..frames {
                simulation.step(280 / frames).unwrap();
                if frames > 1 {
                    simulation.latest(5);
                    simulation.pick([1.0, 1.0]).unwrap();
                }
            }
            let id = simulation.add(Ball::new([0.3 + 0.2 * f64::from(round), 1.8], 0.015)).unwrap();
            simulation.kick(id, DVec2::new(0.01, -0.02), DVec2::ZERO).unwrap();
            simulation.remove(id - 1).unwrap();
        }
        simulation.step(1).unwrap();
        let end = simulation.snapshot().unwrap();
        assert!(end.balls().len() > 300, "{}", end.balls().len());
        end.state_hash()
    });
    assert_eq!(plain, busy);
}

fn a_refusal_changes_nothing(backend: Backend) {
    let scene = format!(
        "{SPACE}\nsolver = {{ stiffness = 1e4, time_step = 1e-3 }}\nwall = [{{ name = 'shelf', points = [[1, 1], [3, 1]] }}]
         ball = [{{ position = [5, 5], radius = 0.1, velocity = [1, 0] }}]"
    );
    let mut simulation = start(backend, &scene);
    let good = || Ball::new([7.0, 7.0], 0.1);
    let refusals = [
        (simulation.add_all([good(), Ball::new([11.0, 1.0], 0.1)]).err(), "outside the world"),
        (simulation.add(Ball::new([2.0, 1.0], 0.1)).err(), "on a wall"),
        (simulation.add(Ball::new([2.0, 2.0], f64::NAN)).err(), "`radius` must be a finite number"),
        (simulation.add(Ball::new([2.0, 2.0], 1e-5)).err(), "1000 times the smallest"),
        (simulation.add(good().mass(1e-4)).err(), "largest stable step"),
        (simulation.add(good().material("stel")).err(), "stel"),
        (simulation.remove(1).err(), "no ball has the id 1"),
        (simulation.place(0, [5.0, -1.0]).err(), "outside the world"),
        (simulation.place(0, [2.0, 1.0]).err(), "on a wall"),
        (simulation.set_motion(0, [f64::INFINITY, 0.0], 0.0).err(), "finite"),
        (simulation.add_wall("shelf", Wall::circle([1.0, 1.0], 1.0)).err(), "already"),
        (simulation.add_wall("dot", Wall::line([[1.0, 1.0]])).err(), "two different points"),
        (simulation.move_wall("shelv", [1.0, 1.0], 0.0, 1.0).err(), "the nearest is \"shelf\""),
        (simulation.move_wall("shelf", [f64::NAN, 1.0], 0.0, 1.0).err(), "finite"),
        (simulation.set_tilt([1.0, 0.0]).err(), "only a floor"),
        (simulation.set_material("default", Material::new().restitution(2.0)).err(), "from 0 to 1"),
    ];
    for (error, words) in refusals {
        assert!(
            error.as_ref().is_some_and(|it| it.kind() == ErrorKind::Input && it.to_string().contains(words)),
            "{words}: {error:?}"
        );
    }
    assert_eq!(state_at(&mut simulation, 0.1).state_hash(), state_at(&mut start(backend, &scene), 0.1).state_hash());
    assert_eq!(simulation.add(good()).unwrap(), 1);
}

#[test]
fn pegs_that_come_first_do_not_settle_the_step() {
    let balls = [Ball::new([1.0, 1.0], 0.3).fixed(), Ball::new([2.0, 2.0], 0.05)];
    let [first, last] = [[0, 1], [1, 0]].map(|order| {
        let mut simulation = start(Backend::Cpu, "world = { min = [0, 0], max = [4, 3] }");
        order.into_iter().for_each(|index| _ = simulation.add(balls[index].clone()).unwrap());
        simulation.stiffness()
    });
    // The radius is rounded to a quantum, which follows the largest ball so far.
    assert_near!(first, last, 1e-6 * last, "the stiffness");
}

#[test]
fn a_wall_moves_the_same_from_any_time_within_a_step() {
    let [whole, more] = [10.0, 10.4].map(|steps| {
        let mut simulation = start(Backend::Cpu, &format!("{SPACE}\nball = [{{ position = [5, 5.1], radius = 0.1 }}]"));
        simulation.add_wall("bat", Wall::line([[4.0, 5.0], [6.0, 5.0]])).unwrap();
        simulation.advance(steps * simulation.time_step()).unwrap();
        simulation.move_wall("bat", [5.0, 5.1], 0.0, 0.1).unwrap();
        simulation.step(500).unwrap();
        simulation.snapshot().unwrap().state_hash()
    });
    assert_eq!(whole, more);
}
