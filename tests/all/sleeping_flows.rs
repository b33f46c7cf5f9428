//! Sleep changes neither slopes nor flows. Each case rests until its balls sleep, and is then set going again.

use trundle::{Backend, Simulation, Snapshot, glam::DVec2};

use crate::common::{start, state_at};

/// The mean of some `measure` over seeds, with sleep and without. The `scene` has slept at some time if `sleep` allows it.
fn with_and_without(scene: &str, seeds: u32, bedtime: f64, measure: impl Fn(&mut Simulation) -> f64) -> [f64; 2] {
    [true, false].map(|sleep| {
        let run = |seed| {
            let mut simulation = start(Backend::Cpu, &format!("world.seed = {seed}\nsolver.sleep = {sleep}\n{scene}"));
            let resting = state_at(&mut simulation, bedtime);
            (resting.asleep() as f64 / resting.balls().len() as f64, measure(&mut simulation))
        };
        let (shares, values): (Vec<_>, Vec<_>) = (1..=seeds).map(run).unzip();
        let [asleep, mean] = [&shares, &values].map(|all| all.iter().sum::<f64>() / f64::from(seeds));
        println!("with {asleep:.2} asleep: {mean:.3}, from {values:.2?}");
        assert!(if sleep { asleep > 0.7 } else { asleep == 0.0 });
        mean
    })
}

fn mean_position(state: &Snapshot, fold: impl Fn(DVec2) -> DVec2) -> DVec2 {
    state.balls().map(|ball| fold(ball.position)).sum::<DVec2>() / state.balls().len() as f64
}

pub fn a_heap_has_the_same_slope() {
    let pour = |from| {
        format!(
            "{{ min = [-0.1, 0.7], max = [0.1, 0.8], rate = 150, radius = [0.016, 0.024], from = {from}, until = {} }}",
            from + 2
        )
    };
    let scene = format!(
        "world.min = [-3, 0]\nworld.max = [3, 1]
         solver.expected_balls = 2000
         material.default = {{ friction = 0.6, restitution = 0.2, rolling_friction = 0.3 }}
         emitter = [{}, {}]",
        pour(0),
        pour(5)
    );
    // A triangle's centre of mass is at a third of its height, and that of its half at a third of its half-width.
    let slope =
        |simulation: &mut Simulation| mean_position(&state_at(simulation, 10.0), DVec2::abs).to_angle().to_degrees();
    // So small a heap scatters by 2.5° from seed to seed.
    let [asleep, awake] = with_and_without(&scene, 128, 4.99, slope);
    assert!(awake > 10.0);
    assert_near!(asleep, awake, 1.0, "degrees");
}

pub fn a_hopper_has_the_same_flow() {
    let scene = "world.min = [-0.5, -0.2]\nworld.max = [0.5, 2]\nworld.edges = 'open'
         solver.expected_balls = 2000
         material.default = { restitution = 0.3, rolling_friction = 0.05 }
         wall = [{ points = [[-0.45, 2], [-0.45, 0.2], [-0.14, 0]] }, { points = [[0.45, 2], [0.45, 0.2], [0.14, 0]] },
                 { points = [[-0.14, 0], [0.14, 0]], until = 4 }]
         fill = [{ count = 1200, radius = [0.013, 0.017], min = [-0.45, 0.2], max = [0.45, 2] }]";
    let [asleep, awake] = with_and_without(scene, 16, 3.99, |simulation| state_at(simulation, 6.0).escaped() as f64);
    assert!((200.0..1100.0).contains(&awake));
    assert_near!(asleep / awake, 1.0, 0.03, "the flow");
}

pub fn a_drum_has_the_same_slope() {
    let scene = "world.min = [-1, -1]\nworld.max = [1, 1]
         solver.expected_balls = 2000
         material.default = { friction = 0.7, restitution = 0.3, rolling_friction = 0.1 }
         wall = [{ circle = { center = [0, 0], radius = 0.9 }, spin = 0.4, start = 4 }]
         fill = [{ count = 500, radius = [0.02, 0.026], min = [-0.65, -0.6], max = [0.65, 0.6] }]";
    // A flat surface slopes by the angle by which the balls' centre is turned from straight below the axis.
    let slope = |simulation: &mut Simulation| {
        let centers = (60..120).map(|tenths| mean_position(&state_at(simulation, 0.1 * f64::from(tenths)), |it| it));
        DVec2::NEG_Y.angle_to(centers.sum()).to_degrees()
    };
    let [asleep, awake] = with_and_without(scene, 8, 3.99, slope);
    assert!(awake > 15.0);
    assert_near!(asleep, awake, 1.0, "degrees");
}
