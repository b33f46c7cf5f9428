//! Sinks and sensors miss no ball and count none twice, however thin they are and however the ball comes and goes.

use trundle::{Backend, Ball, Event, Simulation, glam::DVec2};

use crate::common::{start, state_at};

on_every_backend!(
    a_thin_sink_takes_every_fast_ball,
    a_ball_that_passes_beside_a_sink_stays,
    lines_that_share_an_end_count_a_ball_once,
    a_line_on_a_periodic_edge_counts_each_lap,
    a_thin_region_is_entered_and_left,
    entries_and_exits_pair_up,
    a_ball_that_is_put_on_another_is_heard_of,
);

/// At 30 m/s a ball then goes 30 mm in a step.
const COARSE: &str = "solver = { stiffness = 10, time_step = 1e-3 }";

/// A slanted row of twenty, so that each reaches a height at another point of a step.
fn volley(velocity: DVec2) -> String {
    let ball = |at: u32| {
        let position = DVec2::new(0.1 + 0.09 * f64::from(at), 1.5 + 0.0017 * f64::from(at));
        format!("{{ position = {position}, radius = 0.01, velocity = {velocity} }}, ")
    };
    format!("ball = [{}]", String::from_iter((0..20).map(ball)))
}

fn a_thin_sink_takes_every_fast_ball(backend: Backend) {
    let body = "body = [{ position = [1, 1.8], velocity = [0, -30], parts = [{ radius = 0.01 }, { at = [0.02, 0], radius = 0.01 }] }]";
    // Across a periodic world at a slant; and hard by an open edge, which the same step crosses.
    for (edges, velocity, height) in
        [("'wall'", [0.0, -30.0], 1.0), ("'periodic'", [170.0, -30.0], 1.0), ("'open'", [0.0, -30.0], 0.001)]
    {
        let scene = format!(
            "world = {{ min = [0, 0], max = [2, 2], gravity = [0, 0], edges = {edges} }}\n{COARSE}\n{}\n{body}
             sink = [{{ min = [0, {height}], max = [2, {}] }}]",
            volley(velocity.into()),
            height + 0.002
        );
        let end = state_at(&mut start(backend, &scene), 0.062);
        assert_eq!((end.removed(), end.escaped(), end.balls().len()), (22, 0, 0), "{scene}");
    }
}

fn a_ball_that_passes_beside_a_sink_stays(backend: Backend) {
    // Both steps span the sink's bounds. The first cuts its corner, and the second passes a millimetre from that.
    for (height, removed) in [(1.009, 1), (1.011, 0)] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [2, 2], gravity = [0, 0] }}\n{COARSE}
             ball = [{{ position = [0.985, {}], radius = 0.01, velocity = [30, 30] }}]
             sink = [{{ min = [1, 0.9], max = [1.1, 1.01] }}]",
            height - 0.015
        );
        assert_eq!(state_at(&mut start(backend, &scene), 0.005).removed(), removed, "{height}");
    }
}

fn lines_that_share_an_end_count_a_ball_once(backend: Backend) {
    for (joint, velocity) in
        [([1.0, 1.0], [0.0, -3.0]), ([0.3, 0.7], [0.0, -3.0]), ([1.0, 1.0], [2.0, -2.0]), ([1.25, 1.5], [-1.0, -4.0])]
    {
        let (joint, velocity) = (DVec2::from(joint), DVec2::from(velocity));
        let scene = format!(
            "world = {{ min = [0, 0], max = [2, 2], gravity = [0, 0] }}\n{COARSE}
             ball = [{{ position = {}, radius = 0.01, velocity = {velocity} }}]
             sensor = [{{ name = 'a', line = [[0.1, 1], {joint}] }}, {{ name = 'b', line = [{joint}, [1.9, 1]] }}]",
            joint - 0.0625 * velocity
        );
        let mut simulation = start(backend, &scene);
        let end = state_at(&mut simulation, 0.1);
        assert_eq!(end.sensor("a").unwrap().0 + end.sensor("b").unwrap().0, 1, "{scene}");
        simulation.set_motion(0, -velocity, 0.0).unwrap();
        let end = state_at(&mut simulation, 0.2);
        assert_eq!(end.sensor("a").unwrap().0 + end.sensor("b").unwrap().0, 0, "and back, in {scene}");
    }
}

fn a_line_on_a_periodic_edge_counts_each_lap(backend: Backend) {
    // Steps of a sixteenth of the world land the first ball right on the edges, and the second runs along one.
    let scene = "world = { min = [0, 0], max = [1, 1], gravity = [0, 0], edges = 'periodic' }
                 solver = { stiffness = 1e-3, time_step = 0.015625 }
                 ball = [{ position = [0.5, 0.25], radius = 0.001, mass = 1, velocity = [4, 0] },
                         { position = [0, 0.53125], radius = 0.001, mass = 1, velocity = [0, -4] }]
                 sensor = [{ name = 'low up', line = [[0, 0], [0, 1]] }, { name = 'low down', line = [[0, 1], [0, 0]] },
                           { name = 'high up', line = [[1, 0], [1, 1]] }, { name = 'high down', line = [[1, 1], [1, 0]] },
                           { name = 'across', line = [[0, 0.75], [1, 0.75]] }]";
    let end = state_at(&mut start(backend, scene), 0.75);
    let counts = ["low up", "low down", "high up", "high down", "across"].map(|name| end.sensor(name).unwrap().0);
    assert_eq!(counts, [3, -3, 3, -3, 3]);
}

/// All that has happened so far, in short.
fn heard(simulation: &mut Simulation) -> Vec<String> {
    simulation.snapshot().unwrap();
    let told = simulation.events().unwrap().into_iter().map(|event| match event {
        Event::Entered { ball, sensor, .. } => format!("{ball} into {sensor}"),
        Event::Left { ball, sensor, .. } => format!("{ball} out of {sensor}"),
        Event::Gone { ball, .. } => format!("{ball} gone"),
        Event::Impact { ball, other, speed, .. } => format!("{ball} on {other} at {speed}"),
        Event::WallImpact { ball, speed, .. } => format!("{ball} on a wall at {speed}"),
        other => format!("{other:?}"),
    });
    told.collect()
}

fn a_thin_region_is_entered_and_left(backend: Backend) {
    let scene = format!(
        "world = {{ min = [0, 0], max = [2, 2], gravity = [0, 0] }}\n{COARSE}\n{}
         sensor = [{{ name = 'slit', min = [0, 1], max = [2, 1.002] }}]",
        volley(DVec2::new(0.0, -30.0))
    );
    let mut simulation = start(backend, &scene);
    simulation.listen(f64::INFINITY).unwrap();
    simulation.advance(0.03).unwrap();
    let told = heard(&mut simulation);
    for id in 0..20 {
        let own = Vec::from_iter(told.iter().filter(|it| it.starts_with(&format!("{id} "))));
        assert_eq!(own, [&format!("{id} into slit"), &format!("{id} out of slit")]);
    }
}

fn entries_and_exits_pair_up(backend: Backend) {
    let scene = format!(
        "world = {{ min = [0, 0], max = [4, 2], gravity = [0, 0] }}\n{COARSE}
         ball = [{{ position = [0.5, 1], radius = 0.05 }}, {{ position = [0.5, 0.5], radius = 0.05, fixed = true }}]
         body = [{{ position = [3.5, 1], parts = [{{ radius = 0.05 }}, {{ at = [0.2, 0], radius = 0.05 }}] }}]
         sensor = [{{ name = 'a', min = [0, 0], max = [1, 2] }}, {{ name = 'b', min = [2, 0], max = [3, 2] }}]
         sink = [{{ min = [2, 0], max = [3, 0.2] }}]
         emitter = [{{ min = [2.2, 0.3], max = [2.4, 0.4], rate = 1, radius = 0.05, velocity = [0, -2], from = 0.1, until = 0.2 }}]"
    );
    let mut simulation = start(backend, &scene);
    let mut expect = |call: &dyn Fn(&mut Simulation) -> trundle::Result<()>, told: &[&str]| {
        call(&mut simulation).unwrap();
        assert_eq!(heard(&mut simulation), told);
    };
    expect(&|it| it.listen(f64::INFINITY), &["0 into a"]);
    expect(&|it| it.listen(1.0), &[]);
    expect(&|it| it.add(Ball::new([2.5, 1.5], 0.05)).map(drop), &["4 into b"]);
    expect(&|it| it.place(4, [2.6, 1.5]), &[]);
    expect(&|it| it.place(4, [0.5, 1.5]), &["4 into a", "4 out of b"]);
    expect(&|it| it.place(2, [0.9, 0.2]), &["2 into a"]);
    expect(&|it| it.place(3, [2.5, 1.0]), &["2 out of a", "2 into b", "3 into b"]);
    expect(&|it| it.remove(3).and(it.remove(1)).and(it.remove(0)), &["0 out of a", "2 out of b", "3 out of b"]);
    expect(&|it| it.add(Ball::new([0.2, 0.2], 0.05)).and_then(|id| it.remove(id)), &["5 into a", "5 out of a"]);
    expect(&|it| it.advance(0.4), &["6 into b", "6 out of b", "6 gone"]);
}

fn a_ball_that_is_put_on_another_is_heard_of(backend: Backend) {
    for (least_speed, told) in [
        (0.0, &["0 on 1 at 0", "2 on a wall at 0"][..]),
        (5.0, &["0 on 1 at 0", "2 on a wall at 0"]),
        (f64::INFINITY, &[]),
    ] {
        let scene =
            "world = { min = [0, 0], max = [2, 2], gravity = [0, 0] }\nball = [{ position = [1, 1], radius = 0.1 }]";
        let mut simulation = start(backend, scene);
        simulation.listen(least_speed).unwrap();
        simulation.add_all([Ball::new([1.1, 1.0], 0.1).velocity([0.1, 0.0]), Ball::new([0.5, 0.08], 0.1)]).unwrap();
        simulation.step(20).unwrap();
        assert_eq!(heard(&mut simulation), told);
    }
}
