//! Tests of the GPU stepper that need its private parts, and so are compiled into the library, from `src/backend/gpu/mod.rs`.
//! Here are those of the number of pages, the lists, and the size of a submission.

mod boundary;
mod translation;

use super::{GpuStepper, schedule::Schedule};
use crate::{
    Backend, Scene,
    backend::{OpenBackend, Stepper},
    base::{device::Gpu, random::Random},
    setup::{self, Setup},
};

fn gpu() -> Gpu {
    OpenBackend::choose(Backend::Gpu, &Default::default(), 0).unwrap().gpu().unwrap().clone()
}

fn set_up(scene: &str) -> Setup {
    setup::build(&Scene::from_toml(scene).unwrap()).unwrap_or_else(|error| panic!("{error}\n{scene}"))
}

#[test]
fn pages_change_no_bit() {
    let gpu = gpu();
    for scene in [include_str!("../scenes/busy.toml"), include_str!("../scenes/busy_floor.toml")] {
        let Setup { model, state, .. } = set_up(scene);
        let [whole, paged] = [1, 3].map(|pages| {
            let mut stepper = GpuStepper::upload(gpu.clone(), model.clone(), &state, (0, pages)).unwrap();
            stepper.queue(400);
            stepper.state().unwrap()
        });
        assert!(whole.pairs.len() > 100 && !whole.walls.is_empty());
        assert_eq!(whole.hash(&model), paged.hash(&model));
    }
}

#[test]
fn the_gpu_finds_exactly_the_contacts_that_brute_force_finds() {
    let (gpu, mut checked) = (gpu(), 0);
    for seed in 0..12 {
        let mut random = Random::new(seed, 0);
        let (small, edges) =
            (random.between(0.01, 0.03), ["'wall'", "'periodic'", "['periodic', 'wall']"][seed as usize % 3]);
        // A far corner folds the grids, and a large ball adds one.
        let (side, large) = (if seed % 4 == 3 { 500.0 } else { 130.0 * small }, small * random.between(2.0, 20.0));
        let Setup { model, state, .. } = set_up(&format!(
            "world = {{ min = [0, 0], max = [{side}, {side}], edges = {edges}, seed = {seed} }}
             solver = {{ expected_balls = 5000, max_speed = 3 }}
             fill = [{{ count = 1, radius = {large}, max = [{0}, {0}] }},
                     {{ count = 250, radius = [{small}, {1}], max = [{2}, {2}], pattern = 'hex', speed = 3 }}]",
            2.2 * large,
            1.3 * small,
            66.0 * small,
        ));
        let mut stepper = GpuStepper::new(gpu.clone(), model.clone(), &state).unwrap();
        for _ in 0..4 {
            stepper.queue(random.between(20.0, 200.0) as u64);
            let before = stepper.state().unwrap().balls;
            stepper.queue(1);
            let found = Vec::from_iter(stepper.state().unwrap().pairs.into_iter().map(|(ids, _)| ids));
            let all = before.iter().enumerate().flat_map(|(index, a)| before[index + 1..].iter().map(move |b| [a, b]));
            let touching =
                all.filter(|[a, b]| model.space.offset(a.position, b.position).length() < a.radius + b.radius);
            assert_eq!(found, Vec::from_iter(touching.map(|pair| pair.map(|ball| ball.id))), "seed {seed}");
            checked += found.len();
        }
    }
    assert!(checked > 500, "{checked}");
}

/// A desktop's watchdog kills a long one.
#[test]
fn a_submission_of_a_million_balls_has_few_steps() {
    let Setup { model, state, .. } = set_up("world = { min = [0, 0], max = [1, 1] }");
    let mut schedule = Schedule::new(model, &state, 1_000_000);
    schedule.target = 1_000_000;
    for _ in 0..100 {
        let batch = schedule.next_batch(1).unwrap();
        assert!((1..=8).contains(&batch.len()));
        schedule.record(&batch, &bytemuck::Zeroable::zeroed());
    }
}
