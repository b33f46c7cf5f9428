//! What only the inside can vary: the instruction set, the threads, and a start from a state with history.

use fearless_simd::Level;

use super::CpuStepper;
use crate::{
    Scene, setup,
    stepper::{Stepper, test_scenes::busy_scenes},
};

/// Takes each number of steps on a new stepper, which starts from the state that the last one left.
fn hash_after(scene: &Scene, level: Level, threads: usize, legs: &[u64]) -> u64 {
    let setup::Setup { model, mut state, .. } = setup::build(scene).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        for &steps in legs {
            let mut stepper = CpuStepper::with_level(level, model.clone(), &state, None);
            stepper.queue(steps);
            state = stepper.state().unwrap();
        }
    });
    assert!(state.tally.escaped > 0 && state.pairs.len() > 500 && !state.walls.is_empty());
    state.hash()
}

#[test]
fn threads_instruction_sets_and_restarts_change_no_bit() {
    for scene in &busy_scenes() {
        let plain = hash_after(scene, Level::new(), 1, &[1500]);
        assert_eq!(hash_after(scene, Level::new(), 2, &[1500]), plain);
        assert_eq!(hash_after(scene, Level::new(), 5, &[1500]), plain);
        assert_eq!(hash_after(scene, Level::baseline(), 1, &[1500]), plain);
        assert_eq!(hash_after(scene, Level::new(), 1, &[700, 1, 799]), plain);
    }
}
