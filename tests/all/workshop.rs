//! Building scenes in the viewer's workshop, and never losing them.

use trundle::{Backend, Scene, Simulation, glam::DVec2};

use crate::desktop::{Desktop, RED, wait_for};
use crate::timeline::RAIL;
use crate::window::{GRAVITY_RAIL, TWO_BALLS, mapping};

/// Where a point of a new scene is, in a window of the first size. Snapping takes up the rounding.
fn at(x: f64, y: f64) -> DVec2 {
    DVec2::new(380.0 + 201.1 * x, 650.0 - 201.1 * y)
}

/// The left field of a row of the panel, counted from the name.
fn field(row: u8) -> DVec2 {
    DVec2::new(150.0, 186.0 + 24.0 * f64::from(row))
}

/// The tools that have no key.
const EMITTER: DVec2 = DVec2::new(576.0, 15.0);
const SINK: DVec2 = DVec2::new(628.0, 15.0);
const SENSOR: DVec2 = DVec2::new(682.0, 15.0);
const FILL: DVec2 = DVec2::new(728.0, 15.0);
const PATCH: DVec2 = DVec2::new(770.0, 15.0);

fn empty(keys: &str) -> Desktop {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    desktop.xdotool(&format!("key {keys}"));
    desktop.wait_for_title("untitled, 0 balls, cpu, building");
    desktop
}

fn type_into(desktop: &Desktop, row: u8, text: &str) {
    desktop.click(field(row));
    desktop.enter("ctrl+a", text);
}

fn saved(desktop: &Desktop, name: &str) -> String {
    std::fs::read_to_string(desktop.save(name)).unwrap()
}

fn without_ui(text: &str) -> Simulation {
    Simulation::with_backend(&Scene::from_toml(text).unwrap(), Backend::Reference).unwrap()
}

const MARBLE_RUN: &str = r#"format = 1

[world]
min = [0, 0]
max = [4, 3]

[[wall]]
points = [[0.2, 2.4], [1.4, 2]]

[[wall]]
points = [[2.6, 1.9], [1.7, 1.2]]

[[sensor]]
name = "sensor 1"
line = [[1, 1], [3, 1]]

[[ball]]
position = [0.3, 2.5]
radius = 0.05
mass = 2

[[body]]
name = "body 1"
position = [1.8, 0.4]
parts = [{ points = [[-1.2, 0], [1.2, 0]], radius = 0.03 }]

[[joint]]
kind = "pin"
between = ["body 1"]
at = [1.8, 0.4]
"#;

#[test]
fn a_marble_run_is_built_undone_redone_saved_reopened_and_rewound() {
    let desktop = empty("ctrl+n");
    desktop.xdotool("key 3");
    desktop.drag(1, at(0.2, 2.4), at(1.4, 2.0));
    desktop.drag(1, at(2.6, 1.9), at(1.7, 1.2));
    desktop.xdotool("key 6");
    desktop.drag(1, at(0.6, 0.4), at(3.0, 0.4));
    desktop.xdotool("key 7");
    desktop.click(at(1.84, 0.41));
    desktop.click(SENSOR);
    desktop.drag(1, at(1.0, 1.0), at(3.0, 1.0));
    desktop.xdotool("key 2");
    desktop.click(at(0.3, 2.5));
    type_into(&desktop, 3, "2,0");
    assert_eq!(saved(&desktop, "run.toml"), MARBLE_RUN);

    desktop.xdotool("key --repeat 7 ctrl+z");
    assert_eq!(saved(&desktop, "nothing.toml"), MARBLE_RUN[..MARBLE_RUN.find("\n[[wall]]").unwrap()]);
    desktop.xdotool("key --repeat 7 ctrl+y");
    assert_eq!(saved(&desktop, "again.toml"), MARBLE_RUN);
    desktop.enter("ctrl+o", "scene.toml");
    desktop.wait_for_title("scene.toml, 2 balls");
    desktop.enter("ctrl+o", "run.toml");
    desktop.wait_for_title("run.toml, 1 ball");

    // The marble rolls down both ramps, and tips the seesaw to the left.
    desktop.xdotool("key space");
    let seconds = || desktop.wait_for_title("frames/s").rsplit(' ').nth(1).unwrap().parse::<u32>().unwrap();
    wait_for("three seconds", || (seconds() >= 3).then_some(()));
    desktop.xdotool("key space");
    let end = desktop.state();
    let plank = end.bodies().next().unwrap();
    assert!(end.sensor("sensor 1") == Some((1, 2.0)) && plank.angle.abs() > 0.05, "{plank:?}");
    assert_near!(plank.center_of_mass.distance([1.8, 0.4].into()), 0.0, 2e-3, "the pin holds");
    desktop.click(RAIL[0]);
    let start = desktop.state();
    assert_eq!((start.time(), start.bodies().next().unwrap().angle), (0.0, 0.0));
    assert_near!(start.ball(0).unwrap().position.distance([0.3, 2.5].into()), 0.0, 1e-6, "the marble is back");
    assert!(!desktop.quit().contains("error"));
}

#[test]
fn things_are_moved_turned_resized_copied_joined_and_deleted() {
    let desktop = empty("ctrl+n");
    desktop.xdotool("key 3");
    desktop.drag(1, at(1.0, 1.0), at(2.0, 1.0));
    desktop.xdotool("key 1");
    desktop.drag(1, at(1.2, 1.0), at(1.7, 1.5));
    // The handles stand 32 points above the middle, and 12 off the lower right corner.
    desktop.drag(1, at(2.0, 1.5) - DVec2::new(0.0, 32.0), at(1.0, 1.5));
    assert!(saved(&desktop, "1.toml").contains("points = [[2, 1], [2, 2]]"));
    let (middle, corner) = (at(2.0, 1.5), at(2.0, 1.0) + 12.0);
    desktop.drag(1, corner, middle + 2.0 * (corner - middle));
    desktop.drag(1, at(2.0, 2.5), at(3.0, 2.5));
    assert!(saved(&desktop, "2.toml").contains("points = [[2, 0.5], [3, 2.5]]"));

    desktop.xdotool("key Delete key 2");
    desktop.drag(1, at(1.0, 2.0), at(1.1, 2.0));
    desktop.xdotool("key ctrl+d key Up key 8");
    desktop.drag(1, at(1.02, 2.02), at(1.0, 2.8));
    desktop.xdotool("key 1");
    desktop.drag(1, at(0.5, 1.5), at(1.8, 2.4));
    desktop.xdotool("key j key ctrl+c");
    desktop.point_at(at(3.2, 1.0));
    desktop.xdotool("key ctrl+v");
    let text = saved(&desktop, "3.toml");
    let snapshot = without_ui(&text).snapshot().unwrap();
    let [first, second] = Vec::from_iter(snapshot.bodies())[..] else { panic!("{text}") };
    let ball = 1000.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-3;
    assert_near!(first.mass, 2.0 * ball, 1e-9, "two balls of 0.1 m");
    assert_near!(first.center_of_mass.distance([1.2, 2.05].into()), 0.0, 1e-6, "{text}");
    assert_near!(second.center_of_mass.distance([3.2, 0.7].into()), 0.0, 0.06, "it and its rod are round the pointer");
    assert!(text.contains("between = [\"body 1\"]\nat = [[1, 2], [1, 2.8]]") && !text.contains("wall"), "{text}");

    // A joint follows a position that is typed.
    desktop.click(at(1.4, 2.1));
    type_into(&desktop, 1, "1.5");
    desktop.xdotool("key Left key Left key Left");
    assert!(saved(&desktop, "moved.toml").contains("at = [[1, 2], [1, 2.8]]"));

    // A joint goes with what it holds.
    desktop.xdotool("key ctrl+x");
    let text = saved(&desktop, "4.toml");
    assert!(
        text.matches("[[body]]").count() == 1 && text.matches("[[joint]]").count() == 1 && !text.contains("body 1"),
        "{text}"
    );
    assert!(!desktop.quit().contains("error"));
}

#[test]
fn a_table_gets_patches_and_zones_and_a_wrong_edit_is_refused() {
    let desktop = empty("ctrl+shift+n");
    for (tool, x) in [(PATCH, 0.2), (EMITTER, 1.0), (SINK, 1.8), (FILL, 2.6)] {
        desktop.click(tool);
        desktop.drag(1, at(x, 1.0), at(x + 0.6, 2.0));
    }
    type_into(&desktop, 1, "7");
    desktop.wait_for_title("7 balls");
    type_into(&desktop, 1, "100000");
    wait_for("the refusal", || desktop.log().contains("error: fill #0: ").then_some(()));
    type_into(&desktop, 1, "1,000");
    wait_for("the other", || desktop.log().contains("could mean two things").then_some(()));
    let text = saved(&desktop, "table.toml");
    let patch = "[[floor.patch]]\npoints = [[0.2, 1], [0.8, 1], [0.8, 2], [0.2, 2]]\nmaterial = \"sand\"";
    let zones = ["[[emitter]]\nmin = [1, 1]\nmax = [1.6, 2]", "[[sink]]\nmin = [1.8, 1]", "[[fill]]\ncount = 7\n"];
    assert!(zones.into_iter().chain([patch]).all(|part| text.contains(part)), "{text}");
    desktop.quit();
}

#[test]
fn unsaved_work_is_asked_about_and_outlives_a_crash() {
    let mut desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let on = mapping(&desktop);
    desktop.xdotool("key 6");
    desktop.drag(1, on(8.0, 1.0), on(9.0, 1.0));
    desktop.wait_for_title("scene.toml*");
    desktop.xdotool("key 4");
    desktop.click(on(2.0, 7.0));
    desktop.wait_for_title("3 balls");
    // R asks about the poured ball, and Enter makes it a part of the scene. The file is looked at meanwhile, and has not changed.
    desktop.xdotool("key r key Return sleep 0.6");
    assert_eq!(desktop.state().balls().len(), 3);
    desktop.xdotool("key r key ctrl+q key Escape key Next key Escape");
    assert_eq!(desktop.state().balls().len(), 3);

    let copies = desktop.path("trundle");
    let has_copy = |part: &str| {
        let mut files = std::fs::read_dir(&copies).into_iter().flatten();
        files.any(|file| std::fs::read_to_string(file.unwrap().path()).is_ok_and(|text| text.contains(part)))
    };
    wait_for("the spare copy", || has_copy("drawn 1").then_some(()));
    desktop.crash_and_open("view kick --paused");
    desktop.xdotool("key Return");
    desktop.wait_for_title("untitled*, 3 balls");
    desktop.xdotool("key ctrl+q key Return type kept");
    desktop.xdotool("key Return");
    desktop.wait_for_exit();
    let text = std::fs::read_to_string(desktop.path("kept.toml")).unwrap();
    assert!(text.contains("drawn 1") && text.matches("[[ball]]").count() == 3, "{text}");
    assert!(!has_copy(""), "nothing is left behind");
}

#[test]
fn a_wall_where_the_balls_start_belongs_to_the_run_and_all_that_is_saved_opens() {
    // Nine balls of this size take up all of their region.
    let scene =
        format!("{TWO_BALLS}\nfill = [{{ count = 9, radius = 0.3, min = [7, 1], max = [9, 3], material = 'grey' }}]\n");
    let scene = scene.replace("blue.color", "grey.color = '#808080', blue.color");
    let mut desktop = Desktop::open(&scene, "view scene.toml --paused", &[]);
    let on = mapping(&desktop);
    let draw_across = |desktop: &Desktop| {
        desktop.xdotool("key 6");
        desktop.drag(1, on(6.5, 2.0), on(9.5, 2.0));
        desktop.wait_for_title("*, 8 balls");
    };
    draw_across(&desktop);
    desktop.drag(1, on(1.0, 7.0), on(3.0, 7.0));
    desktop.xdotool("key r key d");
    desktop.wait_for_title("*, 11 balls");
    let is_as_built = |text: String| text.matches("drawn").count() == 1 && without_ui(&text).ball_count() == 11;
    assert!(is_as_built(saved(&desktop, "built.toml")));

    // The spare copy holds both the moment and what was built.
    draw_across(&desktop);
    desktop.click(GRAVITY_RAIL[1]);
    let copies = || std::fs::read_dir(desktop.path("trundle")).into_iter().flatten().map(|it| it.unwrap().path());
    let has_both = |path: &std::path::PathBuf| {
        path.extension().is_some_and(|it| it == "toml")
            && std::fs::read_to_string(path).is_ok_and(|it| it.contains("built = "))
    };
    wait_for("the spare copy", || copies().find(has_both));
    desktop.crash_and_open("view kick --paused");
    desktop.xdotool("key Return");
    desktop.wait_for_title("untitled*, 8 balls");
    assert_eq!(saved(&desktop, "moment.toml").matches("drawn").count(), 2);
    desktop.xdotool("key ctrl+z");
    assert!(is_as_built(saved(&desktop, "again.toml")));
    assert!(!desktop.quit().contains("error"));
}

#[test]
fn a_moment_that_is_saved_over_its_scene_is_what_the_workshop_takes() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let on = mapping(&desktop);
    desktop.xdotool("key 4");
    desktop.click(on(2.0, 7.0));
    desktop.enter("ctrl+s", "scene.toml");
    desktop.xdotool("key Return key e");
    assert!(desktop.wait_for_title("building").contains("scene.toml, 3 balls"));
    assert_eq!(saved(&desktop, "built.toml").matches("[[ball]]").count(), 3);
    desktop.quit();
}

#[test]
fn the_workshop_takes_the_scene_on_show_whatever_has_become_of_its_file() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let on = mapping(&desktop);
    std::fs::write(desktop.path("scene.toml"), TWO_BALLS.replace("radius", "raduis")).unwrap();
    wait_for("the error", || desktop.log().contains("raduis").then_some(()));
    desktop.xdotool("key Escape key 6");
    desktop.drag(1, on(8.0, 1.0), on(9.0, 1.0));
    desktop.wait_for_title("scene.toml*");
    let text = saved(&desktop, "kept.toml");
    assert!(text.contains("drawn 1") && without_ui(&text).ball_count() == 2, "{text}");
    desktop.quit();
}

#[test]
fn saving_says_when_an_import_has_gone_and_start_here_keeps_its_balls() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    std::fs::write(desktop.path("balls.csv"), "x,y,radius\n1,1,0.5\n").unwrap();
    std::fs::write(desktop.path("scene.toml"), format!("{TWO_BALLS}\nimport = [{{ file = 'balls.csv' }}]")).unwrap();
    desktop.wait_for_title("3 balls");
    desktop.xdotool("key e");
    desktop.wait_for_title("building");
    desktop.save("whole.toml");
    assert!(!desktop.log().contains("error"));

    std::fs::remove_file(desktop.path("balls.csv")).unwrap();
    wait_for("the failed reload", || desktop.log().contains("balls.csv").then_some(()));
    desktop.save("broken.toml");
    wait_for("the error", || desktop.log().contains("broken.toml is saved, but will not open").then_some(()));
    desktop.xdotool("key e");
    desktop.wait_for_title("real time");
    desktop.xdotool("key k");
    desktop.wait_for_title("broken.toml*");
    assert_eq!(without_ui(&saved(&desktop, "listed.toml")).ball_count(), 3);
    desktop.quit();
}

#[test]
fn a_double_pendulum_takes_the_length_that_is_typed_and_its_bob_keeps_a_name() {
    let desktop = empty("ctrl+n");
    desktop.xdotool("key 2");
    desktop.click(at(1.6, 2.0));
    desktop.click(at(1.6, 1.0));
    desktop.xdotool("key 8");
    desktop.drag(1, at(1.6, 2.0), at(1.6, 1.0));
    desktop.drag(1, at(1.6, 2.0), at(1.0, 2.8));
    // Saving takes what is still being typed.
    desktop.click(field(3));
    desktop.xdotool("key ctrl+a type 1.5");
    let snapshot = without_ui(&saved(&desktop, "long.toml")).snapshot().unwrap();
    let [bob, lower] = [0, 1].map(|id| snapshot.ball(id).unwrap());
    assert_near!(lower.position.distance(bob.position - DVec2::Y), 0.0, 1e-6, "it hangs as it did");
    assert_near!(bob.position.distance([1.0 + 1.5 * 0.6, 2.8 - 1.5 * 0.8].into()), 0.0, 1e-6, "along its rod");
    desktop.xdotool("key 1");
    desktop.click(at(1.93, 1.59));
    desktop.click(field(0));
    desktop.xdotool("key ctrl+a key Delete key Return");
    wait_for("the refusal", || desktop.log().contains("a joint holds it by its name").then_some(()));
    desktop.quit();
}

#[test]
fn a_built_in_scene_is_read_again_at_the_size_that_it_had() {
    let desktop = Desktop::open("", "view pile --balls 30 --paused", &[]);
    desktop.xdotool("key e");
    desktop.wait_for_title("building");
    desktop.xdotool("key ctrl+a key Delete");
    desktop.wait_for_title("pile*, 0 balls");
    desktop.xdotool("key shift+r key d");
    desktop.wait_for_title("pile, 30 balls");
    desktop.quit();
}

#[test]
fn the_ruler_the_protractor_and_the_projector_show_on_the_scene() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let on = mapping(&desktop);
    let is_white = |point: DVec2| {
        let (picture, [x, y]) = (desktop.picture(), point.to_array().map(|it| it as usize));
        (y - 2..=y + 2).any(|y| picture.pixels[y * picture.width + x].iter().all(|&level| level > 170))
    };
    // The ruler's ends jump to the centres, so it passes the point a quarter of the way between them.
    desktop.xdotool("key 8");
    desktop.drag(1, on(5.0, 3.12), on(12.0, 7.12));
    wait_for("the ruler", || is_white(on(6.75, 4.0)).then_some(()));
    desktop.xdotool("key 9");
    desktop.drag(1, on(9.0, 1.0), on(12.0, 5.0));
    wait_for("the protractor's base, as long as its arm", || is_white(on(13.8, 1.0)).then_some(()));
    desktop.xdotool("key b");
    desktop.wait_for_ball("the scene without the side panel", RED, |center, _| center.x < on(5.0, 3.0).x - 80.0);
    desktop.quit();
}
