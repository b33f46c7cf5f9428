//! A run that is killed, stopped or starved, and then resumed, ends with the files of an unbroken run.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use rand_pcg::{Pcg64, rand_core::Rng};
use trundle::Backend;

use crate::{
    common::{finish, folder_with, name_of, program, trundle_in},
    desktop::{Process, wait_for},
    faults::{assert_says, limited},
};

on_every_backend!(
    #[ignore = "slow on a software adapter"]
    a_run_that_is_killed_at_random_ends_with_the_same_files
);

/// Its step divides the interval of the frames, so that a stop can fall within rounding of one.
const SCENE: &str = "world = { min = [0, 0], max = [2, 2] }
    solver = { stiffness = 2e3, time_step = 1e-3, creep = true }
    fill = [{ count = 40, radius = [0.04, 0.05], speed = 1 }]
    emitter = [{ min = [0.5, 1.7], max = [1.5, 1.9], rate = 30, radius = 0.04 }]
    sink = [{ min = [0, 0], max = [0.3, 0.1] }]
    sensor = [{ line = [[0, 1], [2, 1]] }]
    wall = [{ name = 'vane', points = [[0.7, 0.4], [1.3, 0.4]], spin = 2 }]";

fn arguments(folder: &Path, record: &str, more: &str) -> String {
    let scene = if folder.join("run.trundle").exists() { "run.trundle" } else { "scene.toml" };
    format!(
        "run {scene} --series s.csv --record {record} --every 0.01 --out end.csv --contacts c.csv --checkpoint run.trundle {more}"
    )
}

/// Hidden ones too.
fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = folder.read_dir().unwrap().map(Result::unwrap);
    entries.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap())).collect()
}

#[track_caller]
fn assert_same_files(found: &Path, expected: &Path, story: &str) {
    let (found, expected) = (files_in(found), files_in(expected));
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{story}");
    found.iter().for_each(|(name, bytes)| assert!(*bytes == expected[name], "{name} differs after {story}"));
}

fn send(signal: &str, child: &Process) {
    finish(Command::new("kill").args([signal, &child.0.id().to_string()]));
}

fn a_run_that_is_killed_at_random_ends_with_the_same_files(backend: Backend) {
    let more = format!("--time 1.5 --checkpoint-every 0.07 --backend {}", name_of(backend));
    for (seed, record) in [(1, "r.csv"), (2, "r.dump")] {
        let whole = folder_with(SCENE);
        let started = Instant::now();
        trundle_in(whole.path(), &arguments(whole.path(), record, &more)).expect(0);
        let (duration, mut random) = (started.elapsed(), Pcg64::new(seed, 0));
        for _ in 0..if backend == Backend::Gpu { 1 } else { 6 } {
            let (folder, mut story) = (folder_with(SCENE), String::new());
            fs::write(folder.path().join("s.csv"), "time,balls\n0,an old run's\n").unwrap();
            for round in 0..5 {
                let mut command = program(&arguments(folder.path(), record, &more));
                let mut child =
                    Process(command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
                // Most of a short run on a software adapter is its start, so every other kill waits for a checkpoint.
                let stamp = || fs::metadata(folder.path().join("run.trundle")).and_then(|it| it.modified()).ok();
                let (before, share) = (stamp(), f64::from(random.next_u32()) / f64::from(u32::MAX));
                while round % 2 == 1 && stamp() == before && child.0.try_wait().unwrap().is_none() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                std::thread::sleep(duration.mul_f64(0.25 * share));
                let signal = ["-KILL", "-TERM", "-KILL", "-INT", "-HUP", "-USR1"][random.next_u32() as usize % 6];
                if child.0.try_wait().unwrap().is_none() {
                    send(signal, &child);
                }
                story += &format!("{signal} at {share:.2}, {}; ", child.0.wait().unwrap());
            }
            let last = trundle_in(folder.path(), &arguments(folder.path(), record, &more)).expect(0);
            assert!(!last.errors.contains("warning"), "{last:?}");
            assert_same_files(folder.path(), whole.path(), &story);
        }
    }
}

#[test]
fn a_run_that_fills_the_disk_ends_with_the_same_files() {
    const MORE: &str = "--time 1 --checkpoint-every 0.07 --backend cpu";
    for record in ["r.csv", "r.dump"] {
        let (whole, folder) = (folder_with(SCENE), folder_with(SCENE));
        trundle_in(whole.path(), &arguments(whole.path(), record, MORE)).expect(0);
        fs::write(folder.path().join(record), "old").unwrap();
        // The second limit is too low even for the frames that there are already.
        for kibibytes in [200, 100, 450] {
            let limits = format!("trap '' XFSZ; ulimit -f {kibibytes}");
            assert_says(
                &limited(folder.path(), &limits, &arguments(folder.path(), record, MORE)).expect(1),
                "too large",
            );
        }
        trundle_in(folder.path(), &arguments(folder.path(), record, MORE)).expect(0);
        assert_same_files(folder.path(), whole.path(), "a full disk");
    }
}

#[test]
fn a_torn_end_is_dropped_and_earlier_damage_is_refused_by_its_line() {
    for record in ["r.csv", "r.dump"] {
        let (whole, folder) = (folder_with(SCENE), folder_with(SCENE));
        let run = |folder: &Path, time: f64| {
            trundle_in(folder, &arguments(folder, record, &format!("--time {time} --backend cpu")))
        };
        run(whole.path(), 0.2).expect(0);
        run(folder.path(), 0.105).expect(0);
        for name in ["s.csv", record] {
            let (path, sound) = (folder.path().join(name), fs::read_to_string(folder.path().join(name)).unwrap());
            let mut lines = Vec::from_iter(sound.lines());
            lines[11] = &lines[11][..9];
            let damaged = lines.join("\n");
            fs::write(&path, &damaged).unwrap();
            assert_says(&run(folder.path(), 0.2).expect(2), &format!("{name}, line 12"));
            assert_eq!(fs::read_to_string(&path).unwrap(), damaged);
            let misdated = sound.replacen("\n0.0", "\n9.0", 1);
            for damaged in [misdated, sound.replacen(".0\n", ".0#REF!\n", 1)].iter().filter(|it| **it != sound) {
                fs::write(&path, damaged).unwrap();
                assert_says(&run(folder.path(), 0.2).expect(2), "this is damaged");
            }
            fs::write(&path, sound + if name == "r.dump" { "ITEM: TIME\n0." } else { "0." }).unwrap();
        }
        run(folder.path(), 0.2).expect(0);
        assert_same_files(folder.path(), whole.path(), "a torn end");
        let series = fs::read_to_string(folder.path().join("s.csv")).unwrap();
        let gapped = series.split_inclusive('\n').enumerate().filter(|&(line, _)| line != 2).map(|(_, row)| row);
        fs::write(folder.path().join("s.csv"), String::from_iter(gapped)).unwrap();
        assert!(run(folder.path(), 0.25).expect(0).errors.contains("s.csv will lack the rows from 0.0"));
        fs::remove_file(folder.path().join("s.csv")).unwrap();
        assert!(run(folder.path(), 0.3).expect(0).errors.contains("s.csv will lack the rows from 0 s until"));
    }
}

/// Starts a long run, and returns once it has begun its files.
fn begun(folder: &Path, arguments: &str) -> Process {
    let child =
        Process(program(arguments).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let is_hidden = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".trundle-");
    wait_for("the first file", || folder.read_dir().unwrap().flatten().any(is_hidden).then_some(()));
    child
}

#[test]
fn a_flood_of_signals_still_leaves_the_checkpoint() {
    for signal in ["-TERM", "-INT"] {
        let folder = folder_with("");
        let mut child = begun(
            folder.path(),
            "run pile --time 1000 --backend cpu --checkpoint a.trundle --series s.csv --every 0.1",
        );
        while child.0.try_wait().unwrap().is_none() {
            send(signal, &child);
        }
        assert_eq!(child.0.wait().unwrap().code(), Some(130));
        assert_eq!(Vec::from_iter(files_in(folder.path()).into_keys()), ["a.trundle", "s.csv", "scene.toml"]);
        assert_eq!(trundle::Scene::from_path(folder.path().join("a.trundle")).unwrap().ball_count(), 50_000);
    }
}

/// A folder in its way stands for a file that a spreadsheet on Windows holds open.
#[test]
fn an_output_that_cannot_take_its_name_keeps_another_and_spares_the_rest() {
    let folder = folder_with(SCENE);
    let mut child = begun(
        folder.path(),
        "run pile --balls 5000 --time 1 --backend cpu --out end.csv --contacts c.csv --series s.csv --every 0.1 --checkpoint a.trundle",
    );
    wait_for("all its files", || (folder.path().read_dir().unwrap().count() == 4).then_some(()));
    ["s.csv", "end.csv"].iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
    let errors = std::io::read_to_string(child.0.stderr.take().unwrap()).unwrap();
    assert_eq!(child.0.wait().unwrap().code(), Some(1), "{errors}");
    assert!(errors.contains("kept as s.new1.csv") && errors.contains("kept as end.new1.csv"), "{errors}");
    let rows = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap().lines().count() - 1;
    assert!(rows("s.new1.csv") == 11 && rows("end.new1.csv") == 5000 && rows("c.csv") > 0);
    trundle_in(folder.path(), "run a.trundle --time 1").expect(0);
}

#[test]
fn no_output_replaces_what_the_scene_is_read_from() {
    let folder = folder_with("world = { min = [0, 0], max = [2, 2] }\nimport = [{ file = 'balls.csv' }]");
    fs::write(folder.path().join("balls.csv"), "x,y,radius\n1,1,0.1\n").unwrap();
    fs::copy(folder.path().join("scene.toml"), folder.path().join("bare")).unwrap();
    std::os::unix::fs::symlink("balls.csv", folder.path().join("link.csv")).unwrap();
    let before = files_in(folder.path());
    for flags in [
        "--out balls.csv",
        "--series ./balls.csv --every 1",
        "--record link.csv --every 1",
        "--contacts balls.csv",
        "--checkpoint bare",
    ] {
        assert_says(
            &trundle_in(folder.path(), &format!("run bare --time 0 {flags}")).expect(2),
            "which the scene is read from",
        );
    }
    assert_eq!(files_in(folder.path()), before);
}

#[test]
fn too_little_memory_is_exit_code_4_whatever_runs_out() {
    let world = "world = { min = [0, 0], max = [1000, 1000] }";
    let folder = folder_with(format!("{world}\nimport = [{{ file = 'rows.csv' }}]"));
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    let lattice = |count: u32, pitch: f64| {
        let rows = (0..count)
            .map(|at| format!("{},{},0.4\n", 1.0 + pitch * f64::from(at % 700), 1.0 + pitch * f64::from(at / 700)));
        format!("x,y,radius\n{}", String::from_iter(rows))
    };
    write("rows.csv", lattice(500_000, 1.0));
    write("dense.csv", lattice(100_000, 0.1));
    write("dense.toml", format!("{world}\nimport = [{{ file = 'dense.csv' }}]"));
    write(
        "emitter.toml",
        format!("{world}\nemitter = [{{ min = [0, 0], max = [1000, 1000], rate = 1e9, radius = 0.1 }}]"),
    );
    let before = files_in(folder.path()).len();
    // The system's loader needs this much to begin the program at all.
    let can_begin = |megabytes: &u32| {
        let script = format!("ulimit -v {megabytes}000; exec \"$0\" --version");
        let arguments = ["-c", &script, env!("CARGO_BIN_EXE_trundle")];
        std::process::Command::new("bash").args(arguments).output().unwrap().status.success()
    };
    let least = 1 + (1..).find(can_begin).unwrap();
    for megabytes in [least, least + 90, least + 140] {
        for scene in
            ["pile --balls 400k", "scene.toml", "dense.toml", "emitter.toml", "pile --balls 100k --backend gpu"]
        {
            let arguments = format!("run {scene} --steps 200 --json --out end.csv");
            let outcome = limited(folder.path(), &format!("ulimit -v {megabytes}000"), &arguments).expect(4);
            assert_says(&outcome, "memory");
            assert!(outcome.json()["error"].is_string() && files_in(folder.path()).len() == before, "{outcome:?}");
        }
    }
    // Somewhere in this range, a thread's stack would fit and leave too little for the thread to start.
    for kilobytes in (1000 * least..).step_by(12).take(600) {
        let outcome = limited(folder.path(), &format!("ulimit -v {kilobytes}"), "run pile --balls 400k --steps 1");
        assert_says(&outcome.expect(4), "memory");
    }
}
