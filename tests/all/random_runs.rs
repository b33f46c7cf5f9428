//! Random scenes with wide sizes, masses and speeds, and random edits, under the solver's own choices.

use proptest::{prelude::*, sample::select};
use trundle::{Backend, Ball, Scene, Simulation, glam::DVec2};

use crate::common::{folder_with, start};
use crate::properties::{Cases, for_all, material, vector};

const SIDE: f64 = 4.0;
const STEPS_PER_ROUND: u64 = 400;

#[derive(Clone, Debug)]
enum Edit {
    Kick(u32, DVec2),
    Launch(u32, DVec2, f64),
    Remove(u32),
    /// A radius, a density and a velocity.
    Add(f64, f64, DVec2),
    Gravity(DVec2),
    Nothing,
}

/// Evenly spread over the orders of magnitude.
fn between(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low.ln()..high.ln()).prop_map(f64::exp)
}

fn velocity() -> impl Strategy<Value = DVec2> {
    (between(0.01, 1e4), 0.0..6.3).prop_map(|(speed, angle)| speed * DVec2::from_angle(angle))
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        (any::<u32>(), velocity()).prop_map(|(pick, velocity)| Edit::Kick(pick, velocity)),
        (any::<u32>(), velocity(), -50.0..50.0).prop_map(|(pick, velocity, spin)| Edit::Launch(pick, velocity, spin)),
        any::<u32>().prop_map(Edit::Remove),
        (between(0.005, 0.3), between(30.0, 3e4), velocity())
            .prop_map(|(radius, density, velocity)| Edit::Add(radius, density, velocity)),
        vector(30.0).prop_map(Edit::Gravity),
        Just(Edit::Nothing),
    ]
}

prop_compose! {
    /// The balls stay in the lower three quarters at first, which leaves room for those that are added.
    fn scene()(
        small in 0.015..0.04f64, ratio in between(1.0, 12.0), density in between(1.0, 1e6), count in between(2.0, 600.0),
        speeds in [between(0.01, 100.0), between(0.01, 100.0)], gravity in vector(20.0), seed in any::<u32>(),
        material in material(), bodies in select(&[0, 0, 3][..]),
        preset in select(&["balanced", "balanced", "game", "game", "research"][..]),
        edges in select(&["'wall'", "'wall'", "'periodic'"][..]), floor in select(&["", "", "", "floor.material = 'ice'"][..]),
    ) -> String {
        let place = "pattern = 'random', max = [4, 3]";
        let gravity = if edges == "'wall'" { gravity } else { DVec2::ZERO };
        format!(
            "world = {{ min = [0, 0], max = [{SIDE}, {SIDE}], seed = {seed}, gravity = {gravity}, edges = {edges} }}
             solver.preset = '{preset}'\n{floor}\nmaterial = {{ default = {material}, other = {{ density = {density} }} }}
             fill = [{{ count = 3, radius = {}, material = 'other', speed = {}, {place} }},
                     {{ count = {bodies}, parts = [{{ radius = 0.05 }}, {{ at = [0.1, 0], radius = 0.04 }}], speed = 1, {place} }},
                     {{ count = {}, radius = [{small}, 0.04], speed = {}, {place} }}]",
            small * ratio, speeds[0], count.round(), speeds[1]
        )
    }
}

/// Returns how many balls it has added.
fn apply(simulation: &mut Simulation, edit: &Edit) -> isize {
    let state = simulation.snapshot().unwrap();
    let free = Vec::from_iter(state.balls().filter(|ball| ball.body.is_none()));
    let picked = |pick: u32| &free[pick as usize % free.len()];
    match *edit {
        Edit::Kick(pick, velocity) => simulation
            .kick(picked(pick).id, picked(pick).mass * velocity, 0.5 * picked(pick).radius * DVec2::Y)
            .unwrap(),
        Edit::Launch(pick, velocity, spin) => simulation.set_motion(picked(pick).id, velocity, spin).unwrap(),
        Edit::Remove(pick) if free.len() > 1 => return simulation.remove(picked(pick).id).map(|()| -1).unwrap(),
        Edit::Add(radius, density, velocity) => {
            // A ball that is put on another is eased out of it, which is work.
            let is_clear = |point: &DVec2| state.balls().all(|it| it.position.distance(*point) > it.radius + radius);
            let Some(point) = (1..8).map(|at| DVec2::new(0.5 * f64::from(at), 3.5)).find(is_clear) else { return 0 };
            simulation.add(Ball::new(point, radius).mass(4.0 * density * radius.powi(3)).velocity(velocity)).unwrap();
            return 1;
        }
        // In a periodic world, which starts with no gravity, a ball could fall for ever.
        Edit::Gravity(gravity) if simulation.scene().gravity() != DVec2::ZERO => {
            simulation.set_gravity(gravity).unwrap()
        }
        Edit::Gravity(_) | Edit::Remove(_) | Edit::Nothing => {}
    }
    0
}

/// The energy in all, and that of motion and of the springs.
fn energies(simulation: &mut Simulation) -> (f64, f64) {
    let totals = simulation.snapshot().unwrap().measure();
    let stirred = totals.kinetic_energy + totals.rotational_energy + totals.elastic_energy;
    (stirred + totals.potential_energy, stirred)
}

pub fn stay_sound(backend: Backend, cases: Cases) {
    let folder = folder_with("");
    let path = folder.path().join("half");
    for_all(cases, (scene(), prop::array::uniform6(edit())), |(scene, edits)| {
        let (mut whole, mut resumed) = (start(backend, &scene), None);
        let mut balls = whole.ball_count() as isize;
        for (round, edit) in edits.iter().enumerate() {
            if round == 4 {
                whole.save(&path).unwrap();
                resumed = Some(Simulation::with_backend(&Scene::from_path(&path).unwrap(), backend).unwrap());
            }
            if let Some(resumed) = &mut resumed {
                apply(resumed, edit);
                resumed.step(STEPS_PER_ROUND).unwrap();
            }
            balls += apply(&mut whole, edit);
            let (before, stirred) = energies(&mut whole);
            whole.step(STEPS_PER_ROUND).unwrap();
            let (after, now_stirred) = energies(&mut whole);
            // The physics page allows a coarse bounce 2.7% of its speed. A NaN fails this too.
            assert!(after - before <= 0.055 * stirred.max(now_stirred), "from {before} to {after} J in round {round}");
        }
        let end = whole.snapshot().unwrap();
        assert_eq!(
            end.balls().filter(|ball| (ball.position - 0.5 * SIDE).abs().max_element() <= 0.5 * SIDE).count(),
            balls as usize
        );
        assert_eq!(resumed.unwrap().snapshot().unwrap().state_hash(), end.state_hash());
    });
}

fn random_runs_stay_sound(backend: Backend) {
    stay_sound(backend, (0, if backend == Backend::Cpu { 60 } else { 4 }));
}

on_every_backend!(random_runs_stay_sound);
