//! `trundle compare` passes what is right and fails what is not.

use serde_json::Value;

use crate::common::{finish, folder_with, program, trundle, trundle_in};

/// Makes a test for each backend that can be compared, from each function that takes its name.
macro_rules! on_gpu_and_cpu {
    ($($(#[$on_gpu:meta])* $case:ident),*) => {
        $(mod $case {
            #[test]
            $(#[$on_gpu])*
            fn gpu() {
                super::$case("gpu");
            }

            #[test]
            fn cpu() {
                super::$case("cpu");
            }
        })*
    };
}

on_gpu_and_cpu!(
    lockstep_passes_among_many_balls,
    each_injected_fault_is_caught,
    #[ignore = "slow on a software adapter"]
    faults_in_the_floor_and_in_bodies_are_caught,
    a_fault_in_the_floor_under_a_body_is_caught,
    one_brief_collision_is_found_and_checked,
    balls_that_are_eased_apart_do_not_drift,
    balls_that_start_just_touching_agree,
    #[ignore = "slow on a software adapter"]
    awkward_scenes_agree
);

fn assert_agrees(json: &Value) {
    assert_eq!(json["agree"], true, "{json:#}");
    assert!(json["contacts_checked"].as_u64().unwrap() > 100, "{json:#}");
    let checks = json["checks"].as_array().unwrap();
    for kind in ["lockstep", "free_run", "statistics"] {
        assert!(checks.iter().any(|check| check["check"] == kind));
    }
    assert!(checks.iter().all(|check| check["error"].as_f64().unwrap() <= check["limit"].as_f64().unwrap()));
}

pub const AWAKE: &str = "--set solver.sleep=false";

/// With no `api`, on the CPU stepper.
pub fn built_in_scenes_agree(api: Option<&str>, flags: &str, is_wanted: impl Fn(&str) -> bool) {
    let backend = if api.is_some() { "gpu" } else { "cpu" };
    for scene in
        trundle("scenes --json").json().as_array().unwrap().iter().filter(|it| is_wanted(it["name"].as_str().unwrap()))
    {
        let (name, balls) = (scene["name"].as_str().unwrap(), scene["balls"].as_u64().unwrap());
        let size = match balls {
            // Few balls take short steps, and are in contact from the start.
            ..400 => "--time 0.3",
            // Their balls are small, and so are their steps.
            _ if ["hopper", "heap", "drum", "shaker", "fountain", "wheel", "bridge"].contains(&name) => {
                "--balls 200 --time 0.7"
            }
            _ => "--balls 400 --time 1.2",
        };
        let arguments = format!("compare {name} {size} {flags} --backend {backend} --json");
        let json = finish(program(&arguments).envs(api.map(|api| ("WGPU_BACKEND", api)))).expect(0).json();
        assert_eq!((json["backend"].as_str(), json["adapter"]["api"].as_str()), (Some(backend), api));
        assert_agrees(&json);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_scene_of_each_kind_agrees_on_vulkan() {
    let kinds = ["mix", "kick", "billiards", "loaded", "drum", "fountain", "cradle"];
    built_in_scenes_agree(Some("vulkan"), "", |name| kinds.contains(&name));
}

#[test]
#[ignore = "slow on a software adapter"]
#[cfg(target_os = "linux")]
fn every_built_in_scene_agrees_on_vulkan() {
    built_in_scenes_agree(Some("vulkan"), "", |_| true);
}

#[test]
#[cfg(target_os = "linux")]
fn a_gas_a_floor_and_bodies_agree_on_gl() {
    built_in_scenes_agree(Some("gl"), "", |name| ["gas", "pinball", "clumps"].contains(&name));
}

#[test]
fn every_built_in_scene_agrees_on_the_cpu() {
    built_in_scenes_agree(None, "--set solver.sleep=true", |_| true);
}

/// Packed, stirred and squeezed by its own speed, so that contacts are everywhere from the start.
pub fn lockstep_passes(backend: &str, balls: u64) {
    let packed = "--set fill.balls.pattern=hex --set fill.balls.radius=[0.48,0.5] --set fill.balls.speed=10";
    let json = trundle(&format!("compare pile --balls {balls} {packed} --steps 40 --backend {backend} --json"))
        .expect(0)
        .json();
    assert_agrees(&json);
    assert!(json["balls"] == balls && json["contacts_checked"].as_u64().unwrap() > 5 * balls / 2, "{json:#}");
}

fn lockstep_passes_among_many_balls(backend: &str) {
    lockstep_passes(backend, 20_000);
}

#[test]
fn hertz_and_cohesion_agree_on_the_cpu() {
    hertz_and_cohesion_agree("cpu");
}

/// Every scene of `tests/scenes/`, with its `[solver]` table and its default material replaced.
pub fn hertz_and_cohesion_agree(backend: &str) {
    let (hertz, sticky) = ("--set solver={contact='hertz',preset='game'}", "--set material.default.surface_energy=20");
    let soft = "--set material.default.youngs_modulus=3e6";
    for (scene, flags) in [
        ("tests/scenes/busy.toml --steps 60", format!("{hertz} {soft} --set material.slick.poisson_ratio=0.1")),
        ("tests/scenes/busy_floor.toml --steps 60", format!("{hertz} {soft} {sticky}")),
        ("tests/scenes/busy_machine.toml --time 0.5", format!("{hertz} {soft} {sticky}")),
        ("pile --balls 300 --time 1", "--set material.default.surface_energy=1000".into()),
    ] {
        let arguments = format!("compare {scene} {flags} --backend {backend} --json");
        assert_agrees(&trundle_in(env!("CARGO_MANIFEST_DIR").as_ref(), &arguments).json());
    }
    let faulty = format!("compare gas --balls 500 --time 1 {hertz} --inject-fault friction --backend {backend}");
    assert!(trundle(&faulty).expect(1).errors.contains("lockstep"));
}

fn each_injected_fault_is_caught(backend: &str) {
    for scene in ["avalanche --balls 500 --time 1", "incline --time 0.1", "gas --balls 500 --time 1"] {
        for fault in ["friction", "contact", "torque", "nan"] {
            let json =
                trundle(&format!("compare {scene} --inject-fault {fault} --backend {backend} --json")).expect(1).json();
            assert_eq!(json["agree"], false, "{scene}, {fault}");
            let cause = if fault == "nan" { "not finite" } else { "lockstep" };
            assert!(json["error"].as_str().unwrap().contains(cause), "{scene}, {fault}: {json:#}");
        }
    }
}

fn faults_in_the_floor_and_in_bodies_are_caught(backend: &str) {
    for (scene, fault, check) in [
        ("billiards --time 0.05", "floor", "lockstep velocity"),
        ("crowd --balls 300 --time 1", "floor", "lockstep velocity"),
        ("surfaces --time 0.2", "orientation", "limit: lockstep orientation"),
        ("kick --time 0.2", "floor", "lockstep velocity"),
        ("loaded --time 0.1", "body-torque", "lockstep spin"),
        ("clumps --balls 300 --time 1", "body-torque", "lockstep spin"),
        ("clumps --balls 300 --time 1", "nan", "not finite"),
    ] {
        let json =
            trundle(&format!("compare {scene} --inject-fault {fault} --backend {backend} --json")).expect(1).json();
        assert!(json["error"].as_str().unwrap().contains(check), "{scene}, {fault}: {json:#}");
    }
}

fn a_fault_in_the_floor_under_a_body_is_caught(backend: &str) {
    let scene = "world = { min = [0, 0], max = [9, 9] }
                 floor.material = 'wood'
                 body = [{ position = [4, 4], velocity = [1, 0], parts = [{ radius = 0.1 }, { at = [0.2, 0], radius = 0.1 }] }]";
    let (folder, arguments) = (folder_with(scene), format!("compare scene.toml --steps 100 --backend {backend}"));
    trundle_in(folder.path(), &arguments).expect(0);
    let outcome = trundle_in(folder.path(), &format!("{arguments} --inject-fault floor")).expect(1);
    assert!(outcome.errors.contains("lockstep velocity"), "{outcome:#?}");
}

fn one_brief_collision_is_found_and_checked(backend: &str) {
    let scene = "world = { min = [-9, -9], max = [9, 9], gravity = [0, 0] }
                 ball = [{ position = [0, 0], radius = 0.05, velocity = [5, 0] }, { position = [0.77, 0.01], radius = 0.05 }]";
    let json =
        trundle_in(folder_with(scene).path(), &format!("compare scene.toml --time 0.5 --backend {backend} --json"))
            .expect(0)
            .json();
    assert!(json["contacts_checked"].as_u64().unwrap() > 0);
}

#[test]
fn a_run_with_no_contacts_is_no_pass() {
    let json = trundle("compare gas --balls 1 --steps 50 --json").expect(1).json();
    assert_eq!((&json["agree"], &json["contacts_checked"]), (&false.into(), &0.into()));
}

#[test]
fn a_run_of_no_steps_is_no_pass() {
    assert!(trundle("compare gas --steps 0 --json").expect(2).json().get("agree").is_none());
}

fn balls_that_are_eased_apart_do_not_drift(backend: &str) {
    let folder = folder_with(
        "world = { min = [0, 0], max = [4, 4] }
         ball = [{ position = [1, 0.02], radius = 0.1 }, { position = [2, 2], radius = 0.1 }, { position = [2.03, 2.01], radius = 0.1 },
                 { position = [3, 3], radius = 0.1 }, { position = [3.05, 3.05], radius = 0.2 }]",
    );
    for solver in ["", "--set solver.stiffness=1e6"] {
        let arguments = format!("compare scene.toml --steps 1500 {solver} --backend {backend} --json");
        assert_agrees(&trundle_in(folder.path(), &arguments).expect(0).json());
    }
}

/// What the built-in scenes leave out.
fn balls_that_start_just_touching_agree(backend: &str) {
    let row = String::from_iter([0.8, 0.9, 1.0, 1.1].map(|x| format!(", {{ position = [{x}, 0.5], radius = 0.05 }}")));
    let cradle =
        format!("world.gravity = [0, 0]\nball = [{{ position = [0.69, 0.5], radius = 0.05, velocity = [1, 0] }}{row}]");
    let sunk =
        "ball = [{ position = [0.5, 0.05], radius = 0.05 }, { position = [1, 0.03], radius = 0.05, fixed = true }]";
    for balls in [&cradle, sunk, "fill = [{ count = 25, radius = 0.05, pattern = 'hex' }]"] {
        let folder = folder_with(format!("world.min = [0, 0]\nworld.max = [2, 1]\n{balls}"));
        trundle_in(folder.path(), &format!("compare scene.toml --time 0.03 --backend {backend}")).expect(0);
    }
}

fn awkward_scenes_agree(backend: &str) {
    let wide_sizes = "
        world = { min = [0, 0], max = [6, 6], edges = 'periodic', gravity = [0, 0], air_density = 50 }
        solver = { stiffness = 1e4, steps_per_contact = 8 }
        material = { light = { density = 1, inertia = 'hoop' }, grippy = { friction = 2, rolling_friction = 0.3 } }
        pair = [{ materials = ['light', 'grippy'], restitution = 0.9 }]
        ball = [{ position = [0.2, 0.2], radius = 1, velocity = [1, 2], spin = 3, material = 'light' }]
        fill = [{ count = 12, radius = [0.05, 0.2], pattern = 'random', material = 'light', speed = 2 },
                { count = 3000, radius = 0.01, pattern = 'hex', speed = 1, material = 'grippy' }]";
    let far_apart = "
        world = { min = [0, 0], max = [10000, 10000], edges = ['open', 'wall'] }
        solver = { stiffness = 1e6, creep = true }
        ball = [{ position = [1, 0.1], radius = 0.15, fixed = true }]
        fill = [{ count = 300, radius = [0.04, 0.05], max = [2, 2], pattern = 'hex', speed = 3 },
                { count = 300, radius = [0.04, 0.05], min = [9998, 0], max = [10000, 2], pattern = 'hex', speed = 3 }]";
    let crowded_drum = "
        world = { min = [-2, -2], max = [2, 2] }
        solver.stiffness = 1e6
        wall = [{ circle = { center = [0, 0], radius = 1.5 } }, { points = [[-1, 0], [0, -0.6], [0.1, -0.6], [1, -0.3]] }]
        fill = [{ count = 600, radius = 0.07, pattern = 'hex', speed = 1 }]";
    let mixed_table = |model: &str| {
        format!(
            "world = {{ min = [0, 0], max = [4, 4], edges = ['periodic', 'open'], air_density = 20 }}
             solver.stiffness = 1e5
             floor = {{ model = '{model}', tilt_degrees = [5, 15], patch = [{{ circle = {{ center = [2, 1], radius = 0.8 }}, material = 'ice' }}] }}
             wall = [{{ points = [[0, 0.3], [1.5, 0.1], [3, 0.3]] }}]
             fill = [{{ count = 60, speed = 2, pattern = 'hex', forces = [{{ at = [0, 0.05], force = [2, 0] }}],
                        parts = [{{ at = [-0.05, 0], radius = 0.06 }}, {{ at = [0.05, 0], radius = 0.05 }}, {{ at = [0, 0.1], mass = 0.3 }}] }},
                     {{ count = 300, radius = [0.04, 0.06], speed = 2, pattern = 'hex' }}]"
        )
    };
    for scene in [wide_sizes, far_apart, crowded_drum, &mixed_table("physical"), &mixed_table("arcade")] {
        assert_agrees(
            &trundle_in(
                folder_with(scene).path(),
                &format!("compare scene.toml --steps 1500 --backend {backend} --json"),
            )
            .expect(0)
            .json(),
        );
    }
}
