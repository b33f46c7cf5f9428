//! What a game asks in each frame: all balls at once, casts, regions, and the contacts of chosen balls.

use trundle::{Backend, Event, Simulation, glam::DVec2};

use crate::common::start;

on_every_backend!(a_frame_shows_every_ball_at_its_own_time, chosen_balls_tell_when_they_touch_and_part);

const SPACE: &str = "world = { min = [-1, 0], max = [5, 3], gravity = [0, 0] }\nsolver.preset = 'game'";

fn a_frame_shows_every_ball_at_its_own_time(backend: Backend) {
    let scene = format!(
        "{SPACE}
         ball = [{{ position = [0, 1], radius = 0.2, velocity = [1, 0] }}, {{ position = [0, 2], radius = 0.2 }}, {{ position = [3, 1], radius = 0.2 }}]
         body = [{{ name = 'stick', position = [3, 2], spin = 2, parts = [{{ points = [[-0.3, 0], [0.3, 0]], radius = 0.2 }}] }}]"
    );
    let mut simulation = start(backend, &scene);
    simulation.remove(1).unwrap();
    for _ in 0..20 {
        let frame = simulation.frame().unwrap();
        assert_eq!(Vec::from_iter(frame.balls().map(|ball| ball.id)), [0, 2]);
        assert_near!(frame.ball(0).unwrap().position.x, frame.time(), 1e-6, "the ball");
        assert_near!(frame.body("stick").unwrap().angle, 2.0 * frame.time(), 1e-6, "the body");
        simulation.advance(0.0137).unwrap();
    }
    simulation.wait().unwrap();
    assert_eq!(simulation.frame().unwrap().time(), simulation.time());
}

#[test]
fn casts_stop_where_geometry_says() {
    let scene = format!(
        "{SPACE}
         ball = [{{ position = [0, 1], radius = 0.1 }}, {{ position = [2, 1.3], radius = 0.4 }}]
         wall = [{{ name = 'ramp', points = [[3, 0], [4, 1]] }}, {{ name = 'drum', circle = {{ center = [4, 2], radius = 0.5 }} }}]
         body = [{{ name = 'bar', position = [0, 2.5], parts = [{{ points = [[0, 0], [1, 0]], radius = 0.1 }}] }}]"
    );
    let frame = start(Backend::Cpu, &scene).frame().unwrap();
    let slant = 0.5f64.sqrt();
    let cases = [
        // From inside one ball, on to the side of another: a triangle of 3, 4 and 5.
        ([0.0, 1.0], [5.0, 1.0], 0.1, Some(1), None, 1.6, [-0.8, -0.6]),
        ([0.0, 0.5], [5.0, 0.5], 0.0, None, Some("ramp"), 3.5, [-slant, slant]),
        ([0.0, 0.5], [5.0, 0.5], 0.2, None, Some("ramp"), 3.5 - 0.2 / slant, [-slant, slant]),
        ([3.0, 2.0], [5.0, 2.0], 0.1, None, Some("drum"), 0.4, [-1.0, 0.0]),
        ([4.0, 2.0], [4.0, 9.0], 0.1, None, Some("drum"), 0.4, [0.0, -1.0]),
        ([0.5, 1.0], [0.5, 3.0], 0.1, None, Some("bar"), 1.3, [0.0, -1.0]),
        ([3.0, 2.5], [0.0, 2.5], 0.0, None, Some("bar"), 1.9, [1.0, 0.0]),
        ([0.0, 0.5], [-1e300, 0.5], 0.0, None, None, 1.0, [1.0, 0.0]),
    ];
    for (from, to, radius, ball, wall, distance, normal) in cases {
        let hit = frame.cast_ball(from, to, radius).unwrap();
        assert_eq!((hit.ball, hit.wall.as_deref()), (ball, wall));
        assert_near!(hit.distance, distance, 1e-6, "{hit:?}");
        assert_near!(hit.normal.distance(normal.into()), 0.0, 1e-6, "{hit:?}");
    }
    assert_eq!(frame.cast_ray([0.0, 1.0], [1.5, 1.0]), None);
    assert_eq!(frame.cast_ray([0.0, 1.0], [f64::NAN, 1.0]), None);
    assert_eq!(frame.cast_where([0.0, 1.3], [9.0, 1.3], 0.0, |id| id != 1).unwrap().point, DVec2::new(5.0, 1.3));
}

#[test]
fn casts_and_regions_find_what_trying_every_ball_finds() {
    let fills = "fill = [{ count = 4, radius = 0.4, pattern = 'random' }, { count = 900, radius = [0.01, 0.03], pattern = 'random' }]";
    let frame = start(Backend::Cpu, &format!("{SPACE}\n{fills}").replace("gravity", "edges = 'open', gravity"))
        .frame()
        .unwrap();
    let point = |turn: u32| DVec2::new(2.0, 1.5) + DVec2::from_angle(turn.into()) * f64::from(turn % 41) * 0.1;
    for turn in 0..400 {
        let (from, to, radius) = (point(turn), point(7 * turn + 3), f64::from(turn % 4) * 0.02);
        let way = (to - from).normalize();
        let reached = frame.balls().filter(|ball| ball.position.distance(from) > ball.radius).filter_map(|ball| {
            let (along, aside) = ((ball.position - from).dot(way), way.perp_dot(ball.position - from));
            let distance = along - ((ball.radius + radius).powi(2) - aside * aside).sqrt();
            (along > 0.0 && distance < from.distance(to)).then_some(distance.max(0.0))
        });
        let [found, expected] = [frame.cast_ball(from, to, radius).map(|hit| hit.distance), reached.reduce(f64::min)];
        assert_near!(found.unwrap_or(-1.0), expected.unwrap_or(-1.0), 1e-9, "cast {turn}");

        let near = Vec::from_iter(frame.balls().filter(|ball| ball.position.distance(from) <= ball.radius + 0.3));
        assert_eq!(frame.balls_near(from, 0.3), near);
        let (min, max) = (from.min(to), from.max(to));
        let inside =
            Vec::from_iter(frame.balls().filter(|it| it.position.distance(it.position.clamp(min, max)) <= it.radius));
        assert_eq!(frame.balls_in(min, max), inside);
    }
}

fn play(simulation: &mut Simulation, frames: u32) -> Vec<Event> {
    (0..frames).for_each(|_| simulation.advance(1.0 / 60.0).and_then(|()| simulation.wait()).unwrap());
    simulation.events().unwrap()
}

fn chosen_balls_tell_when_they_touch_and_part(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 3], gravity = [0, 0] }
         solver.preset = 'game'
         material = { default.restitution = 0.5, glass = {} }
         wall = [{ name = 'shelf', points = [[2, 0.5], [4, 0.5]] }]
         ball = [
             { position = [1, 1], radius = 0.1, mass = 1, velocity = [2, 0] }, { position = [1.25, 1], radius = 0.1, mass = 3 },
             { position = [1, 2], radius = 0.1, velocity = [2, 0] }, { position = [1.25, 2], radius = 0.1 },
             { position = [3, 0.6], radius = 0.1, mass = 1, force = [0, -10], material = 'glass' },
         ]";
    let mut simulation = start(backend, scene);
    simulation.listen_to(1).unwrap();
    let events = play(&mut simulation, 6);
    let [
        Event::Touched { time, ball: 0, other: Some(1), normal, impulse, .. },
        Event::Parted { ball: 0, other: Some(1), .. },
    ] = events[..]
    else {
        panic!("{events:?}");
    };
    assert_near!(time, 0.025, 0.001, "the time");
    assert_near!(normal.distance(-DVec2::X), 0.0, 1e-4, "the normal");
    assert_near!(impulse, 1.5 * 2.0 * 0.75, 1e-4, "the impulse");

    // A ball that lies on a wall parts only when it is lifted, or goes.
    simulation.listen_to_material("glass").unwrap();
    simulation.place(4, [3.0, 0.601]).unwrap();
    let is_shelf = |event: &Event| matches!(event, Event::Touched { wall: Some(name), .. } if &**name == "shelf");
    assert!(play(&mut simulation, 12).last().is_some_and(is_shelf));
    assert_eq!(play(&mut simulation, 3), []);
    simulation.remove(4).unwrap();
    assert!(matches!(play(&mut simulation, 1)[..], [Event::Parted { ball: 4, other: None, .. }]));
}
