//! What the automatic solver and its presets give, with nothing tuned.

use std::f64::consts::PI;

use trundle::{Backend, Scene, Simulation, Snapshot};

use crate::common::*;

on_every_backend!(
    #[ignore = "slow on a software adapter"]
    elastic_gas_keeps_its_energy,
    research_preset_is_a_plain_spring,
    pile_of_bouncy_balls_comes_to_rest
);

fn energy(state: &Snapshot) -> f64 {
    let totals = state.measure();
    totals.kinetic_energy + totals.elastic_energy
}

fn elastic_gas_keeps_its_energy(backend: Backend) {
    let (count, speed) = (2048.0, 10.0);
    for fraction in [0.3f64, 0.5, 0.67] {
        let side = (count * PI / 4.0 / fraction).sqrt();
        let scene = format!(
            "world = {{ min = [0, 0], max = [{side}, {side}], edges = 'periodic', gravity = [0, 0] }}
             material.default = {{ restitution = 1, friction = 0, rolling_friction = 0 }}
             fill = [{{ count = {count}, radius = 0.5, pattern = 'hex', speed = {speed} }}]"
        );
        let mut simulation = start(backend, &scene);
        let first = state_at(&mut simulation, 0.0);
        // Enskog's rate for discs of unit diameter.
        let crowding = (1.0 - 7.0 * fraction / 16.0) / (1.0 - fraction).powi(2);
        let collision_rate = 8.0 * fraction * crowding * first.measure().rms_speed / (2.0 * PI).sqrt();
        let last = state_at(&mut simulation, 100.0 / collision_rate);
        assert_near!(energy(&last) / energy(&first), 1.0, 0.02, "the energy at φ = {fraction}");
    }
}

/// Creep would let the ball sink twice as far.
fn research_preset_is_a_plain_spring(backend: Backend) {
    for (solver, springs) in [("preset = 'research'", 1.0), ("preset = 'research', creep = true", 2.0)] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [1, 0.2] }}\nsolver = {{ {solver} }}
             ball = [{{ position = [0.5, 0.05], radius = 0.05, mass = 2 }}]"
        );
        let mut simulation = start(backend, &scene);
        let sunk = 0.05 - ball_at(&mut simulation, 0.2).position.y;
        let expected = springs * 2.0 * G / simulation.stiffness();
        assert_near!(sunk, expected, 0.01 * expected, "{solver}");
    }
}

/// Their contacts are young for longer, but must still creep in the end.
fn pile_of_bouncy_balls_comes_to_rest(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [12, 45] }\nsolver.preset = 'game'\nmaterial.default.restitution = 0.95
                 fill = [{ count = 400, radius = [0.45, 0.5], pattern = 'hex' }]";
    let totals = state_at(&mut start(backend, scene), 12.0).measure();
    assert!(totals.rms_speed < 0.02, "{totals:?}");
    assert_near!(totals.wall_force.y, totals.mass * G, 0.01 * totals.mass * G, "the weight on the walls");
}

/// For two balls of the default material, each a metre across.
fn steps_per_contact(simulation: &Simulation) -> f64 {
    let reduced_mass = 0.5 * 1000.0 * 4.0 / 3.0 * PI * 0.125;
    PI * (reduced_mass / simulation.stiffness()).sqrt() / simulation.time_step()
}

#[test]
fn presets_set_the_steps_of_a_contact_and_other_keys_override_them() {
    for (count, solver, expected) in [
        (10, "", 24.0),
        (10, "preset = 'balanced'", 24.0),
        (10, "preset = 'game'", 4.5),
        (10, "preset = 'Game'", 4.5),
        (10, "expected_balls = 2000", 4.5),
        (3000, "", 4.5),
        // With a stiffness of the user's own, that many are at the limit of stability.
        (3000, "stiffness = 1e7", 6.4),
        (3000, "preset = 'research'", 20.0),
        (3000, "preset = 'research', steps_per_contact = 9", 9.0),
    ] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [90, 90] }}\nsolver = {{ {solver} }}
             fill = [{{ count = {count}, radius = 0.5 }}]"
        );
        assert_near!(steps_per_contact(&start(Backend::Cpu, &scene)), expected, 0.05, "{count} balls with {solver}");
    }
}

#[test]
fn elastic_balls_keep_their_fine_step_when_expected_or_saved() {
    let folder = folder_with("");
    let path = folder.path().join("saved.toml");
    for solver in ["", "expected_balls = 5000"] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [90, 90] }}\nsolver = {{ {solver} }}\nmaterial.default.restitution = 1
             fill = [{{ count = 3000, radius = 0.5 }}]"
        );
        let mut first = start(Backend::Cpu, &scene);
        first.save_scene(&path).unwrap();
        for simulation in [first, start(Backend::Cpu, &std::fs::read_to_string(&path).unwrap())] {
            assert_near!(steps_per_contact(&simulation), 20.0, 0.01, "{solver}");
        }
    }
}

#[test]
fn unknown_preset_is_refused_with_the_known_ones() {
    let error = Scene::from_toml("world = { min = [0, 0], max = [1, 1] }\nsolver.preset = 'fast'").unwrap_err();
    let text = error.to_string();
    assert!(["preset", "balanced", "game", "research", "line 2"].iter().all(|word| text.contains(word)), "{text}");
}
