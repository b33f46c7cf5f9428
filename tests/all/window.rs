//! The viewer, as a user works it.

use std::process::{Command, Stdio};

use trundle::{Backend, Scene, Simulation, glam::DVec2};

use crate::{
    common::{Table, VALIDATION, assert_valid, folder_with, name_of, program},
    desktop::{BLUE, Desktop, Process, RED, start_display, wait_for},
    pictures::Picture,
};

/// With no gravity, a ball that has moved stays moved, however late the test looks.
pub const TWO_BALLS: &str = "
    world = { min = [0, 0], max = [16, 9], gravity = [0, 0] }
    solver = { steps_per_contact = 10, max_speed = 10 }
    material = { default = { color = '#ff0000', restitution = 0.2 }, blue.color = '#0000ff' }
    ball = [{ position = [5, 3], radius = 0.8 }, { position = [12, 7], radius = 0.8, material = 'blue' }]";

// Where the panel has things, in a window of the first size.
pub const GRAVITY_RAIL: [DVec2; 2] = [DVec2::new(112.0, 426.0), DVec2::new(161.0, 426.0)];
const INCLINE_BUTTON: DVec2 = DVec2::new(38.0, 92.0);
const BALLS_FIELD: DVec2 = DVec2::new(110.0, 286.0);
const GPU_BUTTON: DVec2 = DVec2::new(96.0, 616.0);
const ADAPTER_LIST: DVec2 = DVec2::new(120.0, 640.0);

/// From the scene to the screen, by where [`TWO_BALLS`] are seen.
pub fn mapping(desktop: &Desktop) -> impl Fn(f64, f64) -> DVec2 + use<> {
    let [red, blue] = [RED, BLUE].map(|channel| desktop.wait_for_ball("a ball", channel, |_, _| true).0);
    move |x, y| red + (DVec2::new(x, y) - DVec2::new(5.0, 3.0)) * (blue - red) / DVec2::new(7.0, 4.0)
}

fn every_tool_works(backend: Backend) {
    let is_validated = backend == Backend::Gpu;
    let arguments = format!("view scene.toml --paused --backend {}", name_of(backend));
    let desktop = Desktop::open(TWO_BALLS, &arguments, if is_validated { &VALIDATION } else { &[] });
    let at = mapping(&desktop);

    desktop.drag(1, at(5.0, 3.4), at(6.0, 3.4));
    desktop.xdotool("key 3");
    desktop.drag(1, at(12.0, 8.5), at(12.0, 5.5));
    let state = desktop.state();
    let [kicked, stirred] = [0, 1].map(|id| state.ball(id).unwrap());
    assert!(kicked.velocity.x > 1.0 && kicked.velocity.y.abs() < 0.1, "{kicked:?}");
    assert_near!(
        kicked.spin / kicked.velocity.x,
        -0.4 / (0.4 * 0.8 * 0.8),
        0.2,
        "the spin of a kick 0.4 above the centre"
    );
    assert!(stirred.velocity.y < -1.0 && stirred.velocity.x.abs() < 0.1, "{stirred:?}");

    desktop.xdotool("key 2");
    desktop.drag(1, at(5.0, 3.0), at(11.5, 7.0));
    desktop.drag(1, at(12.0, 7.0), at(9.0, 6.0));
    desktop.xdotool("key 4");
    desktop.click(at(13.0, 2.0));
    let state = desktop.state();
    assert!(state.ball(0).unwrap().position.distance([5.0, 3.0].into()) < 0.1, "it is not put on another");
    assert!(state.ball(1).unwrap().position.distance([9.0, 6.0].into()) < 0.1);
    assert!(state.balls().len() == 3 && state.ball_at([13.0, 2.0]).is_some());

    desktop.xdotool("key 5");
    desktop.drag(1, at(15.0, 2.0), at(11.0, 2.0));
    desktop.xdotool("key 6");
    desktop.drag(1, at(9.0, 0.2), at(9.0, 8.8));
    desktop.wait_for_title("1 ball,");

    // The wall stops a ball that is dragged at it.
    desktop.xdotool("key 2 key space");
    desktop.point_at(at(5.0, 3.0));
    desktop.xdotool("mousedown 1");
    desktop.point_at(at(12.0, 6.0));
    desktop.wait_for_ball("the held ball reach the wall", RED, |center, _| center.distance(at(8.2, 6.0)) < 45.0);
    desktop.xdotool("mouseup 1");
    let state = desktop.state();
    assert!(state.ball(0).unwrap().position.x < 8.6 && state.wall_load("drawn 1").is_some());
    desktop.xdotool("key space key 5");
    desktop.click(at(9.0, 1.0));
    assert!(desktop.state().wall_load("drawn 1").is_none());
    let log = desktop.quit();
    assert!(!log.contains("error: "), "{log}");
    if is_validated {
        assert_valid(&log);
    }
}

on_every_backend!(every_tool_works);

#[test]
fn the_view_steps_zooms_pans_and_survives_any_size() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let (red, area) = desktop.wait_for_ball("the red ball", RED, |_, _| true);
    desktop.xdotool("key shift+period");
    desktop.wait_for_title("step 1\n");
    desktop.click(red);
    desktop.xdotool("key space");
    desktop.wait_for_ball("the clicked ball move up", RED, |center, _| center.y < red.y - 100.0);
    desktop.xdotool("key space key r");
    desktop.wait_for_title("step 0\n");

    for size in ["1 1", "300 40", "700 500"] {
        desktop.xdotool(&format!("search --name Trundle windowsize --sync {size}"));
        desktop.state();
    }
    desktop.xdotool("search --name Trundle windowunmap --sync windowsize 1280 720 windowmap --sync");
    desktop.focus();
    desktop.wait_for_ball("the first picture again", RED, |center, again| center.distance(red) < 1.0 && again == area);

    desktop.point_at(red);
    desktop.xdotool("click 4");
    desktop.wait_for_ball("the zoom to the cursor", RED, |center, zoomed| {
        center.distance(red) < 3.0 && zoomed > 1.5 * area
    });
    desktop.drag(3, red, red + DVec2::new(90.0, 40.0));
    desktop.wait_for_ball("the pan", RED, |center, _| center.distance(red + DVec2::new(90.0, 40.0)) < 3.0);
    desktop.quit();
}

#[test]
fn a_slider_changes_the_physics_and_the_plots_follow() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let at = mapping(&desktop);
    desktop.drag(1, GRAVITY_RAIL[0], GRAVITY_RAIL[1]);
    desktop.xdotool("key 7");
    desktop.click(at(12.0, 7.0));
    desktop.click(GPU_BUTTON);
    desktop.xdotool("key r");
    let saved = std::fs::read_to_string(desktop.save("heavy.toml")).unwrap();
    let (_, gravity) = saved.split_once("gravity = [0, -").unwrap_or_else(|| panic!("{saved}"));
    let gravity: f64 = gravity[..gravity.find(']').unwrap()].parse().unwrap();
    assert_near!(gravity, 12.5, 2.0, "half way along a slider up to 25");

    desktop.wait_for_title("gpu, paused");
    desktop.xdotool("key p key m key space");
    desktop.wait_for_title(" 1 s");
    let table = Table::read(&desktop.save("plots.csv"));
    let in_free_fall = |name: &str| {
        let rows = table
            .column("time")
            .into_iter()
            .zip(table.texts(name))
            .filter(|(time, text)| *time < 0.4 && !text.is_empty());
        let rows = Vec::from_iter(rows.map(|(time, text)| (time, text.parse::<f64>().unwrap())));
        assert!(rows.last().is_some_and(|&(time, _)| time > 0.0), "{name}");
        rows
    };
    let mass = 1000.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.8f64.powi(3);
    in_free_fall("speed").into_iter().for_each(|(time, speed)| assert_near!(speed, gravity * time, 1e-4, "speed"));
    for (time, energy) in in_free_fall("kinetic") {
        assert_near!(energy, mass * (gravity * time).powi(2), 1e-4 * energy, "the energy of two balls");
    }
    assert!(in_free_fall("error_max").iter().all(|&(_, error)| error < 1e-5));
    desktop.quit();
}

#[test]
fn scenes_change_resize_and_move_to_another_adapter() {
    let desktop = Desktop::open("", "", &[]);
    desktop.wait_for_title("Trundle: avalanche");
    let is_band = |pixel: [u8; 3]| pixel.iter().all(|&level| level > 190) && pixel[0] > pixel[2];
    wait_for("the balls' pale bands", || (desktop.picture().find(is_band).1 > 5000).then_some(()));
    desktop.xdotool("key space");
    desktop.click(INCLINE_BUTTON);
    desktop.wait_for_title("incline, 4 balls");
    desktop.click(BALLS_FIELD);
    desktop.enter("ctrl+a", "0.03k");
    desktop.wait_for_title("incline, 30 balls");

    desktop.xdotool("key shift+period");
    desktop.click(ADAPTER_LIST);
    desktop.click(ADAPTER_LIST + DVec2::new(0.0, 48.0));
    assert!(desktop.wait_for_title("30 balls, gpu, paused").ends_with("step 1\n"));
    desktop.focus();
    desktop.xdotool("key Next");
    desktop.wait_for_title("galton, 1500 balls, gpu");
    desktop.quit();
}

/// The thread that loads a scene submits work to the GPU, which a surface cannot be configured beside.
#[test]
fn the_window_can_be_resized_while_scenes_load() {
    let desktop = Desktop::open("", "view incline --backend gpu --paused", &[("LP_NUM_THREADS", "2")]);
    for scene in ["galton", "kick", "surfaces"] {
        desktop.xdotool("key Next");
        for width in (0..25).map(|turn| 900 + 7 * turn) {
            desktop.xdotool(&format!("getwindowfocus windowsize {width} 600"));
        }
        desktop.wait_for_title(&format!("Trundle: {scene}"));
    }
    desktop.quit();
}

#[test]
fn what_is_saved_opens_again_and_a_file_is_watched() {
    let machine = "
        world = { min = [0, 0], max = [16, 9] }
        solver.steps_per_contact = 10
        material.'a \"b\"'.inertia = 'hoop'
        wall = [{ name = 'paddle', points = [[1, 1], [3, 1]], spin = 2, stop = 500 }, { points = [[8, 1], [9, 1]], until = 1e-9 }]
        ball = [{ position = [5, 8], radius = 0.3, spin = 2, material = 'a \"b\"', force = [40, 0] }, { position = [7, 1], radius = 0.2, fixed = true }]
        body = [{ position = [12, 8], spin = 1, forces = [{ at = [0.3, 0], force = [0, 9] }, { at = [0, 0.2], force = [5, 1], frame = 'world' }], parts = [
                  { radius = 0.3, mass = 2 }, { at = [0.4, 0], radius = 0.2, mass = 1 }, { at = [0.1, 0.2], mass = 3 }, { at = [-0.3, 0], mass = 1 }] }]";
    let desktop = Desktop::open(machine, "view scene.toml --paused", &[]);
    desktop.xdotool("key --repeat 30 --delay 1 shift+period");
    let [mut scene, mut checkpoint] = ["now.toml", "now.trundle"].map(|name| {
        Simulation::with_backend(&Scene::from_path(desktop.save(name)).unwrap(), Backend::Reference).unwrap()
    });
    assert!(scene.time() == 0.0 && checkpoint.time() > 0.0);
    let [from_scene, from_checkpoint] =
        [&mut scene, &mut checkpoint].map(|it| it.advance(0.5).and_then(|()| it.snapshot()).unwrap());
    assert_eq!(from_scene.balls().len(), 4);
    for (a, b) in from_scene.balls().zip(from_checkpoint.balls()) {
        assert!(a.position.distance(b.position) < 1e-2 && (a.spin - b.spin).abs() < 1e-2, "{a:?} {b:?}");
        assert_eq!((a.mass, from_scene.material_name(&a)), (b.mass, from_checkpoint.material_name(&b)));
    }
    let text = std::fs::read_to_string(desktop.path("now.toml")).unwrap();
    let saved_at = checkpoint.time() - 0.5;
    let turned: f64 = text.split("angle = ").nth(1).unwrap().lines().next().unwrap().parse().unwrap();
    assert_near!(turned, 2.0 * saved_at, 1e-9, "the paddle");
    assert_eq!(text.matches("[[wall]]").count(), 1, "the gate has gone");

    desktop.enter("ctrl+o", "now.trundle");
    desktop.wait_for_title("now.trundle, 4 balls, cpu, paused at");
    desktop.wait_for_title("step 30");
    desktop.enter("ctrl+o", "now.toml");
    desktop.wait_for_title("now.toml, 4 balls");
    std::fs::write(desktop.path("now.toml"), "[world]\nmin = [0, 0]\nmax = [4, 3]\ngravty = [0, 0]").unwrap();
    wait_for("the error", || desktop.log().contains("now.toml, line 4").then_some(()));
    wait_for("it in the window", || (desktop.picture().find(|pixel| pixel == [0xd5, 0x5e, 0]).1 > 300).then_some(()));
    desktop.xdotool("key shift+period");
    desktop.wait_for_title("step 1\n");
    std::fs::write(desktop.path("now.toml"), TWO_BALLS).unwrap();
    desktop.wait_for_title("now.toml, 2 balls");

    desktop.xdotool("key s");
    wait_for("the screenshot", || desktop.log().contains("now-1.png").then_some(()));
    let screenshot = Picture::of_png(&desktop.path("now-1.png"));
    let (red, area) = screenshot.find(|[red, _, blue]| red / 3 > blue.max(25));
    assert!(area > 500 && red.x < 0.4 * screenshot.width as f64, "{red} {area}");
    desktop.quit();
}

#[test]
fn on_gl_at_scale_two_a_click_finds_its_ball() {
    let variables = [("WGPU_BACKEND", "gl"), ("WINIT_X11_SCALE_FACTOR", "2")];
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused --backend gpu", &variables);
    desktop.xdotool("search --name Trundle windowsize --sync 1280 720");
    let (blue, _) =
        desktop.wait_for_ball("the ball in the smaller window", BLUE, |center, area| center.x > 700.0 && area < 7000.0);
    desktop.click(blue);
    let state = desktop.state();
    assert!(state.ball(1).unwrap().velocity.y > 1.0 && state.ball(0).unwrap().velocity == DVec2::ZERO);
    desktop.xdotool("key c key n");
    wait_for("other colours", || {
        (desktop.picture().find(|[red, _, blue]| red / 3 > blue.max(25)).1 < 2000).then_some(())
    });
    assert!(!desktop.quit().contains("error"));
}

#[test]
fn it_runs_under_wayland() {
    let folder = folder_with(TWO_BALLS);
    let mut compositor = Command::new("weston");
    compositor.args(["--backend=headless-backend.so", "--socket=test", "--no-config"]);
    compositor.env("XDG_RUNTIME_DIR", folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
    let _compositor = Process(compositor.spawn().expect("weston is installed"));
    wait_for("the socket", || folder.path().join("test").exists().then_some(()));
    let (mut viewer, log) = (program("view scene.toml"), folder.path().join("log"));
    viewer
        .current_dir(&folder)
        .env("XDG_RUNTIME_DIR", folder.path())
        .envs([("WAYLAND_DISPLAY", "test"), ("WAYLAND_DEBUG", "1")]);
    let _viewer = Process(viewer.stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap());
    let has_run = |said: String| said.contains("x real time") && said.matches(".attach(wl_buffer").count() > 3;
    wait_for("frames, and a title with their rate", || has_run(std::fs::read_to_string(&log).unwrap()).then_some(()));
}

#[test]
fn keys_change_the_resistance_and_a_click_sends_the_ball_away() {
    let desktop = Desktop::open("", "view kick --paused --set ball.0.velocity=[0,0] --set floor.resistance=0.9", &[]);
    let (red, _) = desktop.wait_for_ball("the ball", RED, |_, _| true);
    desktop.xdotool("key Up key Up key Up key Down");
    desktop.click(red - DVec2::new(15.0, 0.0));
    let mut simulation = Simulation::new(&Scene::from_path(desktop.save("kicked.trundle")).unwrap()).unwrap();
    let [before, after] = [0.0, 0.1].map(|time| crate::common::ball_at(&mut simulation, time).velocity);
    assert!(before.x > 1.0 && before.y.abs() < 0.3 * before.x, "{before}");
    assert_near!(after.x / before.x, 0.904f64.powi(6), 1e-4, "six frames");
    desktop.quit();
}

#[test]
fn sliders_and_walls_outlast_a_restart_and_a_number_that_is_not_edited_stays() {
    let desktop = Desktop::open("", "view billiards --paused --set floor.gravity=9.8123456", &[]);
    let (gravity, air) = (DVec2::new(243.0, 426.0), DVec2::new(243.0, 498.0));
    desktop.click(gravity);
    desktop.click(air);
    desktop.enter("ctrl+a", "1200,5");
    desktop.xdotool("key Tab key 6");
    desktop.drag(1, DVec2::new(700.0, 200.0), DVec2::new(750.0, 250.0));
    desktop.xdotool("key shift+period");
    desktop.wait_for_title("step 1\n");
    desktop.xdotool("key r");
    desktop.wait_for_title("step 0\n");
    desktop.xdotool("key 2");
    desktop.drag(1, DVec2::new(554.0, 347.0), DVec2::new(554.0, 447.0));
    let state = desktop.state();
    let cue = state.ball(0).unwrap();
    assert!(state.wall_load("drawn 1").is_some() && cue.position.y < 0.5 && cue.spin_xy == DVec2::ZERO, "{cue:?}");

    desktop.click(BALLS_FIELD);
    desktop.enter("ctrl+a", "20");
    // That drops the wall, so it asks.
    desktop.xdotool("key d");
    desktop.wait_for_title("20 balls");
    let saved = std::fs::read_to_string(desktop.save("more.toml")).unwrap();
    assert!(saved.contains("air_density = 1200.5") && saved.contains("gravity = 9.8123456"), "{saved}");
    desktop.quit();
}

#[test]
fn the_game_example_plays_until_it_scores() {
    let folder = folder_with("");
    let (_server, display) = start_display(folder.path());
    let mut game = crate::examples::example("game");
    let mut game = Process(game.arg("3").env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").spawn().unwrap());
    assert!(wait_for("a score of 3", || game.0.try_wait().unwrap()).success());
}

#[test]
fn a_stress_test_is_cancelled_and_the_physics_is_checked() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused --backend cpu", &[]);
    desktop.click(DVec2::new(1000.0, 15.0));
    desktop.xdotool("key Escape");
    wait_for("its end", || desktop.log().contains("it was cancelled").then_some(()));
    desktop.click(DVec2::new(1090.0, 15.0));
    wait_for("the verdict", || desktop.log().contains("The CPU stepper agrees with the reference").then_some(()));
    desktop.xdotool("key Escape");
    desktop.quit();
}
