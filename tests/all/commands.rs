//! The commands, their output and their exit codes.

use std::{fs, process::Stdio, time::Duration};

use crate::common::{G, finish, folder_with, program, trundle, trundle_in};

const DROP: &str = "
    world = { min = [0, 0], max = [4, 30] }
    material.'=SUM(1,\"2\")'.density = 500
    ball = [{ position = [1, 20], radius = 0.05, velocity = [0.5, 0], spin = 4, mass = 2, name = 'first' },
            { position = [3, 20], radius = 0.1, material = '=SUM(1,\"2\")' }]";

#[test]
fn run_reports_the_state_at_exactly_the_time() {
    let folder = folder_with(DROP);
    for backend in ["reference", "cpu", "gpu"] {
        let arguments = format!(
            "run scene.toml --time 0.123 --backend {backend} --set solver.stiffness=1e3 --set solver.time_step=0.002"
        );
        let json = trundle_in(folder.path(), &format!("{arguments} --out end.csv --json")).expect(0).json();
        assert_eq!((&json["backend"], &json["time"], &json["steps"]), (&backend.into(), &0.123.into(), &61.into()));
        assert_eq!((&json["balls"], &json["escaped"], &json["creep"]), (&2.into(), &0.into(), &false.into()));
        assert_eq!(json["adapter"]["name"].is_string(), backend == "gpu");
        let number =
            |path: &str| json.pointer(path).and_then(|value| value.as_f64()).unwrap_or_else(|| panic!("{path}"));
        let (mass, speed) = (2.0 + 500.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-3, G * 0.123);
        assert_near!(number("/momentum/1"), -mass * speed, 1e-5, "momentum");
        assert_near!(number("/energy/kinetic"), 0.5 * mass * speed * speed + 0.25, 1e-5, "kinetic energy");
        assert_near!(number("/energy/rotational"), 0.5 * 0.4 * 2.0 * 0.0025 * 16.0, 1e-7, "rotational energy");
        assert_near!(number("/energy/potential"), mass * G * number("/center_of_mass/1"), 1e-3, "potential energy");
        assert_near!(number("/rms_speed"), (speed * speed + 0.125).sqrt(), 1e-6, "rms speed");
        for path in ["/wall_seconds", "/ball_steps_per_second", "/realtime_factor", "/time_step", "/stiffness"] {
            assert!(number(path) > 0.0);
        }

        let csv = fs::read_to_string(folder.path().join("end.csv")).unwrap();
        let lines: Vec<&str> = csv.lines().collect();
        assert_eq!(lines[0], "time,id,x,y,vx,vy,angle,spin,radius,mass,material");
        assert!(lines[1].starts_with("0.123,0,") && lines[1].ends_with(",4.0,0.05,2.0,default"), "{csv}");
        let column = |index: usize| lines[1].split(',').nth(index).unwrap().parse::<f64>().unwrap();
        assert_near!(column(2), 1.0 + 0.5 * 0.123, 1e-7, "x");
        assert_near!(column(6), 4.0 * 0.123, 1e-6, "angle");
        assert!(lines[2].ends_with(",\"'=SUM(1,\"\"2\"\")\""), "a name stays text: {csv}");
    }
}

#[test]
fn recording_starts_at_zero_and_changes_nothing() {
    let folder = folder_with("");
    let run = |more: &str| {
        trundle_in(folder.path(), &format!("run pile --balls 200 --time 0.3 --backend gpu --json {more}"))
            .expect(0)
            .json()
    };
    assert_eq!(run("--record path.csv --every 0.1")["state_hash"], run("")["state_hash"]);
    let csv = fs::read_to_string(folder.path().join("path.csv")).unwrap();
    let times: Vec<&str> = csv.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(times, ["0.0", "0.1", "0.2", "0.3"].map(|time| [time; 200]).concat());
}

#[test]
fn set_reaches_entries_by_name_and_by_index() {
    let arguments =
        "run scene.toml --time 0 --json --set ball.first.velocity=[3,0] --set ball.1.mass=1 --set ball.1.velocity.0=1";
    let folder = folder_with(DROP.replace("radius = 0.1,", "radius = 0.1, velocity = [0, 0],"));
    assert_eq!(trundle_in(folder.path(), arguments).expect(0).json()["momentum"][0], 7.0);
}

#[test]
fn a_ball_too_fast_for_the_stiffness_gets_a_warning() {
    let outcome = trundle("run gas --balls 9 --time 0 --set solver.stiffness=100").expect(0);
    assert!(outcome.errors.contains("ball 0 starts too fast"), "{outcome:#?}");
}

#[test]
fn stress_gives_a_sound_row_for_each_count() {
    let json = trundle("stress --backend gpu --balls 1k,0.02M --steps 20 --json").expect(0).json();
    for (row, balls) in json.as_array().unwrap().iter().zip([1000, 20_000]) {
        assert_eq!((&row["balls"], &row["sound"], &row["steps"]), (&balls.into(), &true.into(), &20.into()));
        assert!(row["stages"].as_object().unwrap().contains_key("step") && row["bytes_per_ball"].is_number());
    }
    assert_eq!(json.as_array().unwrap().len(), 2);
}

#[test]
fn failures_have_their_exit_codes() {
    for (arguments, code, cause) in [
        ("run pile", 2, "--time"),
        ("run pile --time -1", 2, "zero or more"),
        ("run pile --time 1 --steps 1", 2, "cannot be used with"),
        ("run pile --time 1e300", 2, "limit"),
        ("run pile --time 0 --balls 1e12", 2, "the limit is 67108864"),
        ("run pile --time 0 --balls 1.0001k", 2, "whole number"),
        ("run pile --time 0 --out a.csv --contacts src/../a.csv", 2, "both name"),
        ("run pile --time 0 --out end.txt", 2, ".csv"),
        ("run pile --time 1000 --out /no/such/folder/end.csv", 1, "cannot write /no/such/folder/end.csv"),
        ("run pile --time 0 --adapter no-such-card", 3, "no adapter matches"),
        ("run pile --time 0 --adapter software --require-hardware", 3, "software"),
        ("run gas --balls 9 --steps 9 --set solver.stiffness=1e4 --set fill.0.speed=1e9", 1, "ran away"),
        ("view pile", 3, "display"),
        ("frobnicate", 2, "frobnicate"),
    ] {
        let json = trundle(&format!("{arguments} --json")).expect(code).json();
        assert!(json["error"].as_str().unwrap().contains(cause), "{arguments}: {json}");
    }
}

#[test]
fn the_gpu_backend_never_falls_back() {
    let with_no_adapter = |arguments| finish(program(arguments).env("WGPU_BACKEND", "noop"));
    assert!(with_no_adapter("run gas --time 0 --backend gpu").expect(3).errors.contains("no GPU adapter"));
    with_no_adapter("adapters").expect(3);
    assert_eq!(with_no_adapter("run gas --time 0 --json").expect(0).json()["backend"], "cpu");
    assert!(trundle("adapters --json").expect(0).json()[0]["max_balls"].as_u64().unwrap() >= 1_000_000);
}

#[test]
fn with_no_display_the_default_scene_runs_headless() {
    let outcome = trundle("--balls 300").expect(0);
    assert!(outcome.errors.contains("no usable display") && outcome.output.contains("state hash"), "{outcome:#?}");
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_the_recording_and_spares_the_old_output() {
    let folder = folder_with("");
    fs::write(folder.path().join("end.csv"), "old").unwrap();
    let mut command = program("run gas --balls 500 --time 1e6 --record path.csv --every 1 --out end.csv");
    let mut child = command.current_dir(&folder).stderr(Stdio::null()).spawn().unwrap();
    let is_recording = || fs::read_dir(&folder).unwrap().any(|entry| entry.unwrap().metadata().unwrap().len() > 10_000);
    while !is_recording() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    finish(std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).expect(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_to_string(folder.path().join("path.csv")).unwrap().lines().count() % 500, 1);
    assert_eq!(fs::read_to_string(folder.path().join("end.csv")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3, "no temporary file is left");
}

#[test]
fn a_floor_and_bodies_add_their_columns() {
    let folder = folder_with(
        "world = { min = [0, 0], max = [4, 4] }
         floor = {}
         ball = [{ position = [1, 1], radius = 0.25, mass = 1, spin = [2, -4, 8] }]
         body = [{ position = [3, 3], spin = 2, parts = [{ at = [0.5, 0], radius = 0.25, mass = 3 }, { at = [-0.5, 0], mass = 3 }] }]",
    );
    trundle_in(folder.path(), "run scene.toml --time 0 --out end.csv").expect(0);
    let expected = "time,id,x,y,vx,vy,angle,spin,radius,mass,material,spin_x,spin_y,qw,qx,qy,qz,body
0.0,0,1.0,1.0,0.0,0.0,0.0,8.0,0.25,1.0,default,2.0,-4.0,1.0,0.0,0.0,0.0,
0.0,1,3.5,3.0,0.0,1.0,0.0,2.0,0.25,3.0,default,0.0,0.0,1.0,0.0,0.0,0.0,0
";
    assert_eq!(fs::read_to_string(folder.path().join("end.csv")).unwrap(), expected);
}

#[test]
fn a_refused_recording_spares_the_old_file() {
    let folder = folder_with(DROP);
    fs::write(folder.path().join("old.csv"), "old").unwrap();
    trundle_in(folder.path(), "run scene.toml --time 1e30 --every 1e29 --record old.csv").expect(2);
    assert_eq!(fs::read_to_string(folder.path().join("old.csv")).unwrap(), "old");
}

#[test]
fn auto_takes_the_cpu_over_a_software_adapter() {
    let is_software = trundle("adapters --json").expect(0).json()[0]["kind"] == "software";
    let json = trundle("run pile --time 0 --json").expect(0).json();
    assert_eq!(json["backend"], if is_software { "cpu" } else { "gpu" });
}

#[test]
fn stress_counts_what_the_gpu_does() {
    // Balls at rest and out of each other's reach, so that rebuilds are few and the lists are empty.
    let scene = "world = { min = [0, 0], max = [100, 100], gravity = [0, 0], edges = 'open' }
                 fill = [{ count = 4096, radius = 0.01 }]";
    let arguments = "stress scene.toml --steps 199 --draw --bandwidth --json";
    let json = &trundle_in(folder_with(scene).path(), arguments).expect(0).json()[0];
    let number = |key: &str| json[key].as_f64().unwrap_or_else(|| panic!("{key}: {json:#}"));
    // At this long a step, there is a survey after every 32.
    assert_near!(number("dispatches_per_step"), 1.0 + (6.0 + 4.0 * number("rebuilds")) / 199.0, 1e-9, "dispatches");
    // A step reads a place, a motion, an own and a header, and writes the first two and an angle. A survey reads the same.
    assert_near!(
        number("traffic_per_ball_step"),
        60.0 + 36.0 + 60.0 * 6.0 / 199.0 + 2.0 * number("rebuilds"),
        1.0,
        "traffic"
    );
    assert!(number("draw_seconds") > 0.0 && number("share_of_bandwidth") > 0.0);
    trundle("stress --draw --backend cpu").expect(2);
}
