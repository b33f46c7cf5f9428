//! What only the inside can vary: the number of pages.

use super::GpuStepper;
use crate::{
    Backend, setup,
    stepper::{Engine, Stepper, test_scenes::busy_scenes},
};

#[test]
fn pages_change_no_bit() {
    let engine = Engine::choose(Backend::Gpu, &Default::default(), 0).unwrap();
    for scene in &busy_scenes() {
        let setup::Setup { model, state, .. } = setup::build(scene).unwrap();
        let [whole, paged] = [1, 3].map(|pages| {
            let gpu = engine.gpu().unwrap().clone();
            let mut stepper = GpuStepper::upload(gpu, model.clone(), &state, None, (0, pages)).unwrap();
            stepper.queue(400);
            stepper.state().unwrap()
        });
        assert!(whole.pairs.len() > 100 && !whole.walls.is_empty());
        assert_eq!(whole.hash(), paged.hash());
    }
}
