//! What the machine can do to a run, and what lies past the limits.
#![cfg(target_os = "linux")]

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use trundle::{Backend, ErrorKind, Scene, Simulation, wgpu};

use crate::{
    common::{Outcome, Table, finish, folder_with, program, trundle_in},
    desktop::{Process, wait_for},
};

/// Runs the program after some shell commands that limit it.
pub fn limited(folder: &Path, limits: &str, arguments: &str) -> Outcome {
    let script = format!("{limits}; exec \"$0\" {arguments}");
    finish(Command::new("bash").args(["-c", &script, env!("CARGO_BIN_EXE_trundle")]).current_dir(folder))
}

#[track_caller]
pub fn assert_says(outcome: &Outcome, words: &str) {
    let errors = Vec::from_iter(outcome.errors.lines().filter(|line| line.starts_with("error: ")));
    assert!(errors.len() == 1 && errors[0].contains(words) && !outcome.errors.contains("panic"), "{outcome:#?}");
}

const EIGHT_GIB: &str = "ulimit -v 8388608";
const WORLD: &str = "world = { min = [0, 0], max = [4, 3] }";

#[test]
fn past_a_limit_the_refusal_names_it() {
    let segments = String::from_iter((0..=200_000).map(|at| format!("[{}, 1],", 1e-5 * f64::from(at))));
    let cases = [
        ("pile --balls 1e12", String::new(), 2, "the limit is 67108864"),
        ("pile --balls 60M --backend cpu", String::new(), 4, "would fit"),
        ("pile --balls 60M --backend reference", String::new(), 4, "would fit"),
        ("pile --balls 60M --backend gpu", String::new(), 4, "too many for this GPU"),
        ("scene.toml", format!("{WORLD}\nfill = [{{ count = 1, radius = 1e-30 }}]"), 2, "from 1e-6 to 1e6"),
        ("scene.toml", "world = { min = [0, 0], max = [1e30, 3] }".into(), 2, "1e12"),
        ("scene.toml", format!("{WORLD}\nfill = [{{ count = 2, radius = [1e-4, 0.2] }}]"), 2, "1000 times"),
        ("scene.toml", format!("{WORLD}\nfill = [{{ count = 5000000, radius = 0.01 }}]"), 2, "only 30000 do"),
        (
            "scene.toml",
            format!("{WORLD}\nfill = [{{ count = 5000000, radius = 0.001, pattern = 'random' }}]"),
            2,
            "about 1451493 do",
        ),
        ("scene.toml", format!("{WORLD}\nwall = [{{ points = [{segments}] }}]"), 2, "200000"),
        ("scene.toml", format!("{WORLD}\nimport = [{{ file = 'point.csv' }}]"), 2, "on top of each other"),
        ("vast.toml", String::new(), 2, "256 MiB"),
    ];
    for (scene, contents, code, words) in cases {
        let folder = folder_with(&contents);
        if contents.contains("point.csv") {
            fs::write(folder.path().join("point.csv"), format!("x,y,radius\n{}", "1,1,0.1\n".repeat(1_000_000)))
                .unwrap();
        }
        fs::File::create(folder.path().join("vast.toml")).unwrap().set_len(1 << 30).unwrap();
        assert_says(&limited(folder.path(), EIGHT_GIB, &format!("run {scene} --steps 1")).expect(code), words);
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    let folder = folder_with(format!(
        "{WORLD}
         solver = {{ stiffness = 1e-9, time_step = 1e-4, max_speed = 1 }}
         emitter = [{{ min = [0, 0], max = [4, 3], rate = 1e9, radius = 1e-4 }}]"
    ));
    fs::write(folder.path().join("long.toml"), "# \n".repeat(5 << 20)).unwrap();
    for (arguments, words) in
        [("scene.toml --backend cpu --threads 1", "no memory for as many again"), ("long.toml", "too little memory")]
    {
        assert_says(&limited(folder.path(), "ulimit -v 600000", &format!("run {arguments} --time 1")).expect(4), words);
    }
}

#[test]
fn a_ball_with_too_many_neighbours_for_the_gpu_is_an_error() {
    let folder = folder_with(
        "world = { min = [0, 0], max = [9, 9], gravity = [0, 0] }
         ball = [{ position = [4, 4], radius = 1 }]
         import = [{ file = 'ring.csv' }]",
    );
    let ring = (0..3000)
        .map(|at| (f64::from(at) * 0.002).sin_cos())
        .map(|(x, y)| format!("{},{},0.001\n", 4.0 + 1.0011 * x, 4.0 + 1.0011 * y));
    fs::write(folder.path().join("ring.csv"), format!("x,y,radius\n{}", String::from_iter(ring))).unwrap();
    trundle_in(folder.path(), "run scene.toml --steps 2 --backend cpu").expect(0);
    assert_says(&trundle_in(folder.path(), "run scene.toml --steps 2 --backend gpu").expect(1), "use the cpu backend");
}

#[test]
fn a_run_of_days_says_so_and_stops_on_ctrl_c() {
    for command in [
        "run pile --balls 900",
        "stress --balls 900",
        "compare pile --balls 900",
        "render pile --balls 900 --out a.png",
    ] {
        let folder = folder_with("");
        let mut program = program(&format!("{command} --backend cpu --time 1e8"));
        let log = folder.path().join("log");
        let mut child = Process(program.current_dir(&folder).stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
        wait_for("the note", || fs::read_to_string(&log).unwrap().contains(" days on this backend").then_some(()));
        finish(Command::new("kill").args(["-INT", &child.0.id().to_string()])).expect(0);
        assert_eq!(child.0.wait().unwrap().code(), Some(130), "{command}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2, "{command} leaves no file");
    }
}

/// A limit on the size of files stands for the disk.
#[test]
fn a_full_disk_keeps_the_whole_frames_and_the_old_files() {
    const FULL: &str = "trap '' XFSZ; ulimit -f 100";
    let folder = folder_with("");
    let run = |files: &str| limited(folder.path(), FULL, &format!("run gas --backend cpu {files}")).expect(1);
    for name in ["old.csv", "old.trundle"] {
        fs::write(folder.path().join(name), "old").unwrap();
    }
    for (name, kept) in [("new.csv", "new.csv"), ("old.csv", "old.partial1.csv")] {
        assert_says(
            &run(&format!("--balls 100 --time 9 --every 0.1 --record {name}")),
            &format!("{name}: File too large"),
        );
        let ids = Table::read(&folder.path().join(kept)).column("id");
        assert!(ids.len() >= 300 && ids.len().is_multiple_of(100) && ids.last() == Some(&99.0), "{}", ids.len());
    }
    assert_says(
        &run("--balls 100 --time 9 --every 0.1 --record a.dump --series a.csv"),
        "the frames so far are in a.dump and a.csv",
    );
    assert!(Table::read(&folder.path().join("a.csv")).column("balls").len() >= 3);
    Scene::from_toml(&format!(
        "world = {{ min = [0, 0], max = [99, 99] }}\nimport = [{{ file = {:?} }}]",
        folder.path().join("a.dump")
    ))
    .unwrap();
    for flag in ["--out old.csv", "--checkpoint old.trundle"] {
        assert_says(&run(&format!("--time 0 {flag}")), "File too large");
    }
    assert!(["old.csv", "old.trundle"].iter().all(|name| fs::read(folder.path().join(name)).unwrap() == b"old"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 7, "nothing else is left");
    assert_says(&limited(folder.path(), "exec >/dev/full", "scenes").expect(1), "standard output");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for arguments in ["scenes pile", "run gas --balls 9 --steps 9 --backend gpu --json", "--help"] {
        let [output, errors] = [(); 2].map(|()| Stdio::from(writer.try_clone().unwrap()));
        assert_eq!(program(arguments).stdout(output).stderr(errors).status().unwrap().code(), Some(0), "{arguments}");
    }
}

#[test]
fn with_no_adapter_all_that_needs_one_exits_3() {
    let folder = folder_with("");
    for arguments in ["stress --backend gpu", "compare", "render kick --time 0 --out a.png"] {
        assert_says(
            &finish(program(arguments).env("WGPU_BACKEND", "noop").current_dir(&folder)).expect(3),
            "no GPU adapter",
        );
    }
}

fn device_with(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }))
        .unwrap()
}

#[test]
fn a_device_with_too_little_is_refused_with_what_it_lacks() {
    let scene = Scene::built_in("pile", None).unwrap();
    for (limits, words) in [
        (wgpu::Limits::downlevel_webgl2_defaults(), "no compute shaders"),
        (wgpu::Limits::downlevel_defaults(), "allows 4 storage buffers"),
        (wgpu::Limits { max_storage_buffer_binding_size: 1 << 20, ..Default::default() }, "1 MiB hold"),
    ] {
        let (device, queue) = device_with(limits);
        let error = Simulation::on_device(&scene, &device, &queue).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn lists_that_outgrow_a_buffer_are_cut_into_more_pages() {
    // Each ball touches up to eight others, and a binding of 64 KiB holds six for each.
    let sites = (0..576).map(|at| {
        format!(
            "{{ position = [{}, {}], radius = 0.5 }},",
            1.0 + 0.7 * f64::from(at % 24),
            1.0 + 0.7 * f64::from(at / 24)
        )
    });
    let scene = format!(
        "world = {{ min = [0, 0], max = [30, 30] }}\nsolver.expected_balls = 2000\nball = [{}]",
        String::from_iter(sites)
    );
    let hashes = [128 << 20, 64 << 10].map(|max_storage_buffer_binding_size| {
        let (device, queue) = device_with(wgpu::Limits { max_storage_buffer_binding_size, ..Default::default() });
        let mut simulation = Simulation::on_device(&Scene::from_toml(&scene).unwrap(), &device, &queue).unwrap();
        simulation.step(300).unwrap();
        simulation.snapshot().unwrap().state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_lost_device_is_an_error_from_then_on() {
    let (scene, (device, queue)) = (Scene::built_in("gas", Some(500)).unwrap(), device_with(Default::default()));
    let mut simulation = Simulation::on_device(&scene, &device, &queue).unwrap();
    assert_eq!(simulation.backend(), Backend::Gpu);
    simulation.advance(0.05).unwrap();
    device.destroy();
    for _ in 0..2 {
        let error = simulation.advance(0.05).and_then(|()| simulation.snapshot()).err().unwrap();
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("lost"), "{error}");
    }
    assert_eq!(Simulation::on_device(&scene, &device, &queue).err().unwrap().kind(), ErrorKind::Device);
}
