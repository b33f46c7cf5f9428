//! What a game's loop needs besides changes: rolling back, keeping its frame, and ceasing to listen.

use std::time::Duration;

use trundle::{Backend, Ball, Event, Simulation, Wall, glam::DVec2};

use crate::common::start;

on_every_backend!(
    a_run_that_is_rolled_back_in_each_frame_keeps_its_bits,
    a_restore_revives_a_failed_run,
    a_budget_changes_how_far_a_call_gets_and_no_bit,
    no_events_come_after_listening_has_stopped,
);

const FRAME: f64 = 1.0 / 60.0;
const PIT: &str = "
    world = { min = [0, 0], max = [2, 2] }
    solver.preset = 'game'
    wall = [{ name = 'paddle', points = [[0.2, 0.8], [0.6, 0.8]] }]
    emitter = [{ min = [1.5, 1.5], max = [1.9, 1.9], rate = 20, radius = 0.06 }]
    body = [{ position = [1, 1], spin = 3, parts = [{ radius = 0.06 }, { at = [0.1, 0], radius = 0.06 }] }]
    fill = [{ count = 40, radius = [0.05, 0.07], max = [2, 0.7] }]";

fn play(simulation: &mut Simulation, frame: u32) {
    simulation.move_wall("paddle", [0.4 + 0.01 * f64::from(frame), 0.8], 0.0, FRAME).unwrap();
    match frame {
        2 | 14 => simulation.kick(frame, DVec2::new(1.0, 4.0), DVec2::ZERO).unwrap(),
        4 => drop(simulation.add(Ball::new([0.3, 1.5], 0.1).color([1, 2, 3])).unwrap()),
        6 => simulation.add_wall("peg", Wall::circle([1.5, 1.1], 0.1)).unwrap(),
        8 => simulation.remove(9).unwrap(),
        11 => simulation.set_gravity([2.0, -12.0]).unwrap(),
        16 => simulation.remove_wall("peg").unwrap(),
        _ => {}
    }
    simulation.advance(FRAME).unwrap();
}

fn hash(simulation: &mut Simulation) -> u64 {
    simulation.snapshot().unwrap().state_hash()
}

fn a_run_that_is_rolled_back_in_each_frame_keeps_its_bits(backend: Backend) {
    let (mut unbroken, mut rolled, mut checkpoints) = (start(backend, PIT), start(backend, PIT), Vec::new());
    for frame in 0..22 {
        play(&mut unbroken, frame);
        checkpoints.push(rolled.checkpoint().unwrap());
        // A wrong guess at the input, of which a part is still to go to the stepper.
        rolled.kick(3, DVec2::X * 9.0, DVec2::ZERO).unwrap();
        rolled.advance(FRAME).unwrap();
        rolled.remove(5).unwrap();
        rolled.remove_wall("paddle").unwrap();

        let first = frame.saturating_sub(10);
        rolled.restore(&checkpoints[first as usize]).unwrap();
        assert_near!(rolled.time(), f64::from(first) * FRAME, 1e-12, "the time");
        (first..=frame).for_each(|frame| play(&mut rolled, frame));
        assert_eq!(hash(&mut rolled), hash(&mut unbroken), "frame {frame}");
    }
}

fn a_restore_revives_a_failed_run(backend: Backend) {
    let mut simulation = start(backend, &PIT.replace("preset = 'game'", "stiffness = 1e4"));
    let checkpoint = simulation.checkpoint().unwrap();
    simulation.advance(0.1).unwrap();
    let expected = hash(&mut simulation);
    simulation.set_motion(5, [1e11, 0.0], 0.0).unwrap();
    assert!(simulation.advance(0.1).and_then(|()| simulation.wait()).is_err());
    simulation.restore(&checkpoint).unwrap();
    simulation.advance(0.1).unwrap();
    assert_eq!(hash(&mut simulation), expected);
}

fn a_budget_changes_how_far_a_call_gets_and_no_bit(backend: Backend) {
    for scene in [PIT.into(), PIT.replace("preset = 'game'", "time_step = 1e-4")] {
        let (mut hurried, mut calm) = (start(backend, &scene), start(backend, &scene));
        let first = hurried.advance_within(0.4, Duration::ZERO).unwrap();
        assert!(first > 0.0 && first < 0.4 && first == hurried.time(), "{first}");
        while hurried.time() < 0.2 {
            hurried.advance_within(0.4 - hurried.time(), Duration::from_micros(200)).unwrap();
        }
        hurried.advance_within(0.4 - hurried.time(), Duration::MAX).unwrap();
        assert_near!(hurried.time(), 0.4, 1e-12, "the time");
        calm.advance(hurried.time()).unwrap();
        assert_eq!(hash(&mut hurried), hash(&mut calm));
        assert!([-1.0, f64::NAN].into_iter().all(|it| calm.advance_within(it, Duration::ZERO).is_err()));
    }
}

fn no_events_come_after_listening_has_stopped(backend: Backend) {
    let mut simulation = start(backend, PIT);
    simulation.listen(0.1).unwrap();
    simulation.advance(0.3).unwrap();
    simulation.stop_listening().unwrap();
    simulation.advance(0.5).unwrap();
    simulation.wait().unwrap();
    let events = simulation.events().unwrap();
    let times = Vec::from_iter(events.iter().filter_map(|event| match event {
        Event::Impact { time, .. } => Some(*time),
        _ => None,
    }));
    assert!(times.len() > 10 && times.iter().all(|&time| time <= 0.3), "{times:?}");
}
