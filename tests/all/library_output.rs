//! What the library gives a program of its own to show, write and check, as the `trundle` program does.

use std::fs;

use trundle::{
    Backend, BallFile, Camera, ColorMode, Coloring, ContactFile, ErrorKind, Renderer, Scene, SeriesFile, Simulation,
    Wall,
    glam::{DVec2, UVec2},
};

use crate::{
    common::{G, Table, folder_with, start},
    pictures::Picture,
};

on_every_backend!(
    a_picture_shows_each_ball_in_the_colour_of_its_speed,
    files_hold_what_the_formulas_say,
    a_saved_scene_begins_where_the_run_was
);

/// One ball falls, and one rests on a wall.
const TWO_BALLS: &str = "world = { min = [0, 0], max = [4, 2], seed = 18446744073709551615 }
    material.'odd \"name\".\u{e9}' = { color = '#0000ff' }
    wall = [{ name = 'shelf', points = [[2, 0.5], [4, 0.5]] }]
    ball = [{ position = [1, 1.5], radius = 0.25, material = 'odd \"name\".\u{e9}' }, { position = [3, 0.75], radius = 0.25, mass = 2 }]";

#[test]
fn a_simulation_can_be_a_resource_of_an_ecs() {
    let simulation = start(Backend::Gpu, TWO_BALLS);
    let shared = std::sync::RwLock::new(simulation);
    // Sharing the lock takes both `Send` and `Sync`.
    std::thread::scope(|scope| scope.spawn(|| shared.write().unwrap().step(7).unwrap()).join().unwrap());
    assert_eq!(shared.read().unwrap().steps(), 7);
}

fn a_picture_shows_each_ball_in_the_colour_of_its_speed(backend: Backend) {
    let (mut simulation, folder) = (start(backend, TWO_BALLS), folder_with(""));
    simulation.advance(0.3).unwrap();
    let ([min, max], renderer) = (simulation.scene().bounds(), Renderer::offscreen(&mut simulation).unwrap());
    let camera = Camera::fitting(min, max, UVec2::new(400, 200));
    let centers = [DVec2::new(1.0, 1.5 - 0.5 * G * 0.09), DVec2::new(3.0, 0.75)].map(|it| camera.to_pixel(it));

    let path = folder.path().join("a.png");
    renderer.picture(&mut simulation, &mut Coloring::default(), &camera).unwrap().save_png(&path).unwrap();
    let (blue, _) = Picture::of_png(&path).find(|[red, _, blue]| blue / 3 > red.max(25));
    assert_near!(blue.distance(centers[0]), 0.0, 4.0, "the blue ball");

    let mut coloring = Coloring::new(ColorMode::Speed);
    let image = renderer.picture(&mut simulation, &mut coloring, &camera).unwrap();
    // The next round number above 2.94 m/s. Viridis is yellow there, and violet at rest.
    assert_eq!(coloring.scale(&simulation).range, [0.0, 3.0]);
    assert!([0.0, -1.0, f64::NAN].iter().all(|&top| coloring.hold(Some(top)).is_err()));
    let [fast, still] = centers.map(|at| image.pixels[at.y as usize * 400 + at.x as usize]);
    assert!(fast[1] / 2 > fast[2] && still[2] > still[1], "{fast:?} and {still:?}");
    let nothing = Camera::fitting(min, max, UVec2::ZERO);
    assert_eq!(renderer.picture(&mut simulation, &mut coloring, &nothing).unwrap_err().kind(), ErrorKind::Input);
}

fn files_hold_what_the_formulas_say(backend: Backend) {
    let (mut simulation, folder) = (start(backend, TWO_BALLS), folder_with(""));
    let path = |name: &str| folder.path().join(name);
    let (mut balls, mut contacts) =
        (BallFile::create(path("b.csv")).unwrap(), ContactFile::create(path("c.csv")).unwrap());
    let mut series = SeriesFile::create(path("s.csv"), simulation.scene()).unwrap();
    for _ in 0..2 {
        simulation.advance(0.2).unwrap();
        let snapshot = simulation.snapshot().unwrap();
        [balls.add(&snapshot), contacts.add(&snapshot), series.add(&mut simulation)]
            .into_iter()
            .for_each(Result::unwrap);
    }
    let mut other = simulation.scene().clone();
    other.set("sensor=[{ name = 'gate', line = [[0, 1], [1, 1]] }]").unwrap();
    let refused = SeriesFile::create(path("t.csv"), &other).unwrap().add(&mut simulation);
    assert!(refused.unwrap_err().to_string().contains("sensors"));
    simulation.add_wall("late", Wall::circle([2.0, 1.8], 0.1)).unwrap();
    assert!(series.add(&mut simulation).unwrap_err().to_string().contains("named walls"));
    assert!(!path("b.csv").exists());
    [balls.finish(), contacts.finish(), series.finish()].into_iter().for_each(Result::unwrap);
    assert_near!(Table::read(&path("b.csv")).column("vy")[2], -G * 0.4, 1e-3, "the fall");
    assert_near!(Table::read(&path("c.csv")).column("normal_force")[1], 2.0 * G, 0.02, "the contact");
    assert_near!(Table::read(&path("s.csv")).column("shelf.force_y")[1], -2.0 * G, 0.02, "the shelf");

    let (mut data, snapshot) = (BallFile::create(path("b.data")).unwrap(), simulation.snapshot().unwrap());
    data.add(&snapshot).unwrap();
    assert!(data.add(&snapshot).unwrap_err().to_string().contains("one frame"));
    drop(data);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

fn a_saved_scene_begins_where_the_run_was(backend: Backend) {
    let bodies = "body = [{ position = [3, 1.6], spin = 2, parts = [{ radius = 0.1 }, { at = [0.2, 0], mass = 1 }] }]";
    let (mut simulation, folder) = (start(backend, &format!("{TWO_BALLS}\n{bodies}")), folder_with(""));
    simulation.step(500).unwrap();
    let path = folder.path().join("saved.toml");
    simulation.save_scene(&path).unwrap();
    let mut again = Simulation::with_backend(&Scene::from_path(&path).unwrap(), Backend::Reference).unwrap();
    let [before, after] = [&mut simulation, &mut again].map(|it| it.snapshot().unwrap());
    assert_eq!((after.balls().len(), after.time()), (3, 0.0));
    for (old, new) in before.balls().zip(after.balls()) {
        assert_eq!(before.material_name(&old), after.material_name(&new));
        assert_near!(old.position.distance(new.position) + old.velocity.distance(new.velocity), 0.0, 1e-6, "{old:?}");
    }
    assert!(fs::read_to_string(path).unwrap().contains("seed = 18446744073709551615"));
}

/// A pile in balance stays where it is, and the walls bear its weight from the first step.
fn a_saved_pile_opens_at_rest(backend: Backend) {
    let clumps = "{ count = 20, min = [0, 1], parts = [{ radius = 0.02 }, { at = [0.03, 0], radius = 0.02 }] }";
    let scene = format!(
        "world = {{ min = [0, 0], max = [0.5, 2] }}\nmaterial.default.rolling_friction = 0.1
         fill = [{clumps}, {{ count = 150, radius = [0.015, 0.025], max = [0.5, 1] }}]"
    );
    let mut simulation = start(Backend::Cpu, &scene);
    simulation.advance(6.0).unwrap();
    let text = simulation.to_scene_text().unwrap();
    // A ball that is added in front shifts every id.
    let fixed = "[[ball]]\nposition = [0.2, 1.9]\nradius = 0.02\nfixed = true\n\n[[ball]]";
    let mut again = start(backend, &text.replacen("[[ball]]", fixed, 1));
    assert_eq!(again.warnings(), [] as [&str; 0]);
    let before = again.snapshot().unwrap();
    for seconds in [0.01, 0.3] {
        again.advance(seconds).unwrap();
        for (old, new) in before.balls().zip(again.snapshot().unwrap().balls()) {
            assert_near!(old.position.distance(new.position), 0.0, 1e-3 * old.radius, "{new:?}");
        }
    }
    let afresh = start(Backend::Cpu, text.split("[contacts]").next().unwrap());
    assert!(afresh.warnings()[0].contains("overlapping"));
}

on_every_backend!(a_saved_pile_opens_at_rest);

#[test]
fn a_frozen_scene_with_contacts_has_its_weight_on_the_walls_from_the_start() {
    let mut simulation = start(Backend::Reference, include_str!("../format2/contacts.toml"));
    let (row, snapshot) = (simulation.row().unwrap(), simulation.snapshot().unwrap());
    let weight = 9.81 * snapshot.balls().map(|ball| ball.mass).sum::<f64>();
    assert!(simulation.warnings().is_empty() && snapshot.balls().len() == 12);
    // That is as far out of balance as balls may fall asleep.
    assert_near!(row.get("force_on_walls_y").unwrap(), -weight, 0.008 * weight, "the weight");
}

#[test]
fn a_running_simulation_can_be_compared_with_the_reference() {
    let scene = Scene::built_in("gas", Some(200)).unwrap();
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut simulation = Simulation::with_backend(&scene, backend).unwrap();
        simulation.listen(0.0).unwrap();
        simulation.advance(0.2).unwrap();
        simulation.set_motion(3, [1.0, 2.0], 5.0).unwrap();
        let found = simulation.compare(300).unwrap();
        assert!(found.agrees() && found.contacts_checked > 100, "{found:#?}");
    }
    for (backend, steps) in [(Backend::Reference, 300), (Backend::Cpu, 0)] {
        assert_eq!(
            Simulation::with_backend(&scene, backend).unwrap().compare(steps).unwrap_err().kind(),
            ErrorKind::Input
        );
    }
}

#[test]
fn a_saved_moment_gives_no_mass_that_follows_from_the_density() {
    let text = "
        world = { min = [0, 0], max = [9, 9], gravity = [0, 0] }
        emitter = [{ min = [1, 1], max = [3, 3], rate = 100, radius = 0.05 }]
        ball = [{ position = [8, 8], radius = 0.1, mass = 7 }]
        body = [{ position = [5, 5], parts = [{ radius = 0.2 }, { points = [[0, 0], [1, 0], [1, 1]], radius = 0.03 }] }]";
    let mut simulation = Simulation::with_backend(&Scene::from_toml(text).unwrap(), Backend::Cpu).unwrap();
    simulation.advance(0.1).unwrap();
    let saved = simulation.to_scene_text().unwrap();
    assert!(saved.matches("[[ball]]").count() > 1, "{saved}");
    assert!(saved.matches("mass = ").count() == 1 && saved.contains("mass = 7\n"), "{saved}");
}
