//! Stopping a run, and going on with it.

use std::{fs, path::Path, process::Stdio, time::Duration};

use trundle::{Backend, Ball, Material, Scene, Simulation, Wall};

use crate::common::{BACKENDS, Table, finish, folder_with, name_of, program, start, state_at, trundle_in};

on_every_backend!(
    #[ignore = "slow on a software adapter"]
    a_restart_in_mid_avalanche_changes_no_bit,
    a_restart_keeps_all_that_the_host_has_done
);
#[cfg(unix)]
on_every_backend!(ctrl_c_leaves_a_checkpoint);

/// An avalanche with every kind of machine in it.
const WORKS: &str = "
    world = { min = [0, 0], max = [3, 2], edges = ['periodic', 'open'], air_density = 1 }
    solver = { expected_balls = 2000, max_speed = 0.8, overlap = 0.1 }
    material.'slick, \"wet\"'.friction = 0.1
    ball = [{ position = [1, 0.7], radius = 0.028, fixed = true }, { position = [2, 1.2], radius = 0.028, force = [0.2, 0], color = '#123456' }]
    wall = [{ name = 'slope', points = [[0, 1], [1.5, 0.3], [2.2, 0.3]], surface_speed = 0.3 },
            { name = 'gate', points = [[0.9, 0.55], [0.9, 2]], until = 0.2 },
            { points = [[1.4, 0.55], [1.8, 0.55]], spin = 5 },
            { points = [[2.3, 0.25], [3, 0.25]], shake = { amplitude = [0.01, 0.01], frequency = 8 } }]
    fill = [{ count = 15, parts = [{ radius = 0.02 }, { at = [0.03, 0], radius = 0.02 }], min = [0.1, 1.6], max = [0.9, 2] },
            { count = 200, radius = [0.018, 0.022], min = [0.1, 1], max = [0.9, 1.6], pattern = 'hex' }]
    emitter = [{ min = [1.5, 1], max = [2.9, 1.1], rate = 450, radius = [0.015, 0.02], velocity = [0.5, -2], material = 'slick, \"wet\"' }]
    sink = [{ min = [2.6, 0.2], max = [2.7, 0.4] }]
    sensor = [{ name = 'line', line = [[1.2, 0], [1.2, 2]] }, { name = 'box', min = [2, 0], max = [3, 1] }]";

fn works(has_floor: bool) -> String {
    format!("{WORKS}\n{}", if has_floor { "floor = { material = 'ice', tilt_degrees = 40 }" } else { "" })
}

fn a_restart_in_mid_avalanche_changes_no_bit(backend: Backend) {
    for has_floor in [false, true] {
        let folder = folder_with(works(has_floor));
        let run = |arguments: &str| {
            trundle_in(folder.path(), &format!("run {arguments} --json --backend {}", name_of(backend)))
                .expect(0)
                .json()
        };
        let whole = run("scene.toml --time 1.2");
        run("scene.toml --time 0.7123 --checkpoint a.trundle --checkpoint-every 0.3 --series a.csv --every 0.013");
        fs::remove_file(folder.path().join("scene.toml")).unwrap();
        run("a.trundle --time 0.9 --checkpoint a.trundle");
        let resumed = run("a.trundle --time 1.2 --series b.csv --every 0.1");
        for key in ["state_hash", "steps", "balls", "emitted", "removed", "escaped", "energy"] {
            assert_eq!(resumed[key], whole[key], "{key}");
        }
        assert_eq!(resumed["sensors"]["line"]["count"], whole["sensors"]["line"]["count"]);
        assert!(
            ["emitted", "removed", "escaped", "contacts"].iter().all(|key| whole[key].as_u64() > Some(0)),
            "{whole:#}"
        );
        assert_eq!(Table::read(&folder.path().join("b.csv")).column("time"), [0.9, 1.0, 1.1, 1.2]);
    }
}

#[test]
fn machines_agree_with_the_reference_from_the_start_and_from_a_checkpoint() {
    for has_floor in [false, true] {
        let folder = folder_with(works(has_floor));
        trundle_in(folder.path(), "run scene.toml --time 0.8 --checkpoint a.trundle --backend reference").expect(0);
        let [first, second] = if has_floor { ["gpu", "cpu"] } else { ["cpu", "gpu"] };
        for (scene, backend) in [("scene.toml", first), ("a.trundle", second)] {
            trundle_in(folder.path(), &format!("compare {scene} --time 1 --backend {backend}")).expect(0);
        }
    }
}

fn a_restart_keeps_all_that_the_host_has_done(backend: Backend) {
    let (folder, mut whole) = (folder_with(""), start(backend, WORKS));
    let path = folder.path().join("a.trundle");
    whole.advance(0.1).unwrap();
    whole.set_material("heavy", Material::new().density(8000.0)).unwrap();
    let id = whole.add(Ball::new([2.5, 1.7], 0.012).material("heavy").velocity([0.0, -1.0])).unwrap();
    whole.add(Ball::new([2.8, 0.6], 0.03).fixed()).unwrap();
    whole.set_force(id, [0.1, 0.0]).unwrap();
    whole.add_wall("stirrer", Wall::line([[2.0, 0.6], [2.4, 0.6]]).spin(-3.0)).unwrap();
    whole.move_wall("slope", [1.1, 0.5], 0.1, 0.2).unwrap();
    whole.remove(3).unwrap();
    whole.set_gravity([1.0, -9.0]).unwrap();
    whole.advance(0.1).unwrap();
    whole.save(&path).unwrap();

    let resumed = Simulation::with_backend(&Scene::from_path(&path).unwrap(), backend).unwrap();
    let [a, b] = [whole, resumed].map(|mut simulation| {
        simulation.advance(0.1).unwrap();
        let id = simulation.add(Ball::new([1.2, 1.9], 0.02)).unwrap();
        let end = state_at(&mut simulation, 0.4);
        (id, end.state_hash(), end.balls().collect::<Vec<_>>(), end.bodies().collect::<Vec<_>>())
    });
    assert!(a == b, "{:?} against {:?}", (a.0, a.1), (b.0, b.1));
}

#[test]
fn a_checkpoint_opens_on_any_backend() {
    let folder = folder_with("");
    let path = folder.path().join("a.trundle");
    for from in BACKENDS {
        let mut first = start(from, WORKS);
        let stored = state_at(&mut first, 0.6);
        first.save(&path).unwrap();
        let expected = state_at(&mut first, 0.603);
        for to in BACKENDS {
            let mut second = Simulation::with_backend(&Scene::from_path(&path).unwrap(), to).unwrap();
            assert_eq!(second.snapshot().unwrap().contacts().len(), stored.contacts().len());
            let found = state_at(&mut second, 0.603);
            assert_eq!(found.balls().len(), expected.balls().len());
            for (a, b) in found.balls().zip(expected.balls()) {
                assert!(a.id == b.id && a.velocity.distance(b.velocity) < 1e-3, "from {from:?} to {to:?}: {a:?} {b:?}");
            }
        }
    }
}

fn wait_until(child: &mut std::process::Child, mut is_ready: impl FnMut() -> bool) {
    while !is_ready() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended by itself");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[cfg(unix)]
fn ctrl_c_leaves_a_checkpoint(backend: Backend) {
    let (folder, backend) = (folder_with(WORKS), name_of(backend));
    let path = folder.path().join("a.trundle");
    let mut command = program(&format!(
        "run scene.toml --time 1e5 --backend {backend} --checkpoint a.trundle --checkpoint-every 1e4"
    ));
    let mut child = command.current_dir(&folder).stderr(Stdio::null()).spawn().unwrap();
    wait_until(&mut child, || path.exists());
    std::thread::sleep(Duration::from_millis(200));
    finish(std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).expect(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let time = Simulation::with_backend(&Scene::from_path(&path).unwrap(), Backend::Reference).unwrap().time() + 0.05;
    let [resumed, whole] = ["a.trundle", "scene.toml"].map(|scene| {
        trundle_in(folder.path(), &format!("run {scene} --time {time} --backend {backend} --json")).expect(0).json()
    });
    assert_eq!(resumed["state_hash"], whole["state_hash"]);
}

#[test]
fn a_kill_in_mid_write_leaves_the_last_checkpoint_whole() {
    let folder = folder_with("");
    let is_part_written = |folder: &Path| {
        let mut files = fs::read_dir(folder).unwrap().flatten();
        files.any(|file| {
            file.file_name().to_string_lossy().starts_with(".trundle-") && file.metadata().is_ok_and(|it| it.len() > 0)
        })
    };
    let mut command =
        program("run pile --balls 100k --time 100 --backend cpu --checkpoint a.trundle --checkpoint-every 0.002");
    let mut child = command.current_dir(&folder).spawn().unwrap();
    wait_until(&mut child, || folder.path().join("a.trundle").exists() && is_part_written(folder.path()));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(Scene::from_path(folder.path().join("a.trundle")).unwrap().ball_count(), 100_000);
}

#[test]
fn a_damaged_checkpoint_is_refused_by_name() {
    let folder = folder_with(WORKS);
    trundle_in(folder.path(), "run scene.toml --time 0.3 --checkpoint good.trundle --backend cpu").expect(0);
    let good = fs::read(folder.path().join("good.trundle")).unwrap();
    let places = [0, 1, 11, 12, 16, 30, 100, good.len() / 2, good.len() - 17, good.len() - 1];
    let flipped =
        places.map(|at| Vec::from_iter(good.iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at))));
    for bytes in flipped.into_iter().chain(places[1..].iter().map(|&at| good[..at].to_vec())) {
        fs::write(folder.path().join("bad.trundle"), bytes).unwrap();
        let errors = trundle_in(folder.path(), "run bad.trundle --time 1").expect(2).errors;
        assert!(errors.contains("bad.trundle: this checkpoint is damaged"), "{errors}");
    }
    fs::write(folder.path().join("photo.png"), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").unwrap();
    let errors = trundle_in(folder.path(), "run photo.png --time 1").expect(2).errors;
    assert!(errors.contains("photo.png") && !errors.contains("damaged"), "{errors}");
}

#[test]
fn a_checkpoint_takes_overrides_of_its_setting_only() {
    let folder = folder_with(
        "world = { min = [0, 0], max = [4, 4] }\nball = [{ position = [1, 2.1], radius = 0.1 }]\nwall = [{ name = 'gate', points = [[0, 2], [2, 2]] }]",
    );
    trundle_in(folder.path(), "run scene.toml --time 0.2 --checkpoint a.trundle").expect(0);
    let json = trundle_in(folder.path(), "run a.trundle --time 0.6 --set wall.gate.until=0.3 --json").expect(0).json();
    assert_near!(json["momentum"][1].as_f64().unwrap() / 4.18879, -9.81 * 0.3, 0.01, "the fall");
    let refusals = [
        ("--time 0.1", "at 0.2 s already"),
        ("--time 1 --set world.max=[5,5]", "settled"),
        ("--time 1 --set ball.0.radius=1", "settled"),
        ("--time 1 --set solver.overlap=0.1", "settled"),
        ("--time 1 --checkpoint scene.toml", ".trundle"),
    ];
    for (arguments, words) in refusals {
        let errors = trundle_in(folder.path(), &format!("run a.trundle {arguments}")).expect(2).errors;
        assert!(errors.contains(words), "{arguments}: {errors}");
    }
}

#[test]
fn overrides_go_on_from_where_the_checkpoint_is() {
    let folder = folder_with(
        "world = { min = [0, 0], max = [4, 4] }
         solver.expected_balls = 2000
         ball = [{ position = [1, 1.1], radius = 0.1, velocity = [0, 0.5] }]
         wall = [{ name = 'lift', points = [[0, 1], [2, 1]], velocity = [0, 0.5] }]
         sensor = [{ name = 'mark', line = [[2, 1.3], [0, 1.3]] }]",
    );
    let run = |arguments: &str| {
        finish(program("run --json").args(arguments.split('|')).current_dir(&folder)).expect(0).json()
    };
    run("scene.toml|--time=1|--checkpoint=a.trundle");
    let sensors =
        "--set=sensor=[{ name = 'new', line = [[3, 1], [4, 1]] }, { name = 'mark', line = [[2, 1.3], [0, 1.3]] }]";
    let json = run(&format!("a.trundle|--time=2|--set=wall.lift.velocity=[0, 1]|{sensors}|--checkpoint=b.trundle"));
    assert_eq!([&json["sensors"]["new"]["count"], &json["sensors"]["mark"]["count"]], [0, 1]);
    let json = run("b.trundle|--time=3|--set=wall.lift.velocity=[0, 0]");
    assert_near!(json["center_of_mass"][1].as_f64().unwrap(), 1.1 + 0.5 + 1.0, 0.01, "the lift's height");
    let json = run("a.trundle|--time=1.22|--set=emitter=[{ min = [2, 3], max = [4, 4], rate = 10, radius = 0.1 }]");
    assert_eq!(json["emitted"], 3);
}

#[test]
fn a_resumed_run_keeps_the_rows_before_it() {
    for record in ["r.csv", "r.dump"] {
        let folder = folder_with(WORKS);
        let files = format!("--series s.csv --record {record} --every 0.02 --backend cpu");
        let run = |arguments: &str| {
            trundle_in(folder.path(), &format!("run {arguments} {files}")).expect(0);
            ["s.csv", record].map(|name| fs::read_to_string(folder.path().join(name)).unwrap())
        };
        let whole = run("scene.toml --time 0.1");
        run("scene.toml --time 0.04 --checkpoint a.trundle");
        run("a.trundle --time 0.09");
        assert!(run("a.trundle --time 0.1") == whole);
        let errors =
            trundle_in(folder.path(), &format!("run a.trundle --time 0.1 --set sensor=[] {files}")).expect(2).errors;
        assert!(errors.contains("other columns"), "{errors}");
    }
}
