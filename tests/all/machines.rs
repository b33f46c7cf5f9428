//! Machines as a whole: `compare`, checkpoints, files, building while they run, and what is refused.

use trundle::{Backend, Ball, Body, Event, Hold, Joint, Part, Scene, Simulation, glam::DVec2};

use crate::common::{G, Table, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    a_time_series_follows_named_bodies_and_joints,
    a_machine_can_be_built_in_an_empty_world,
    #[ignore = "slow on a software adapter"]
    a_machine_that_is_rolled_back_in_each_frame_keeps_its_bits,
    a_user_s_own_stiffness_and_research_carry_a_machine_too,
);

const BUSY: &str = include_str!("../scenes/busy_machine.toml");

#[test]
fn a_busy_machine_agrees_with_the_reference_and_goes_on_from_a_checkpoint() {
    let folder = folder_with(BUSY);
    let run = |arguments: &str| trundle_in(folder.path(), &format!("{arguments} --json")).expect(0).json();
    for backend in [Backend::Cpu, Backend::Gpu].map(name_of) {
        run(&format!("compare scene.toml --time 1 --backend {backend}"));
        run(&format!("compare scene.toml --time 0.5 --backend {backend} --set floor.tilt_degrees=20"));
        run(&format!("run scene.toml --time 0.45 --backend {backend} --checkpoint half"));
        let [whole, resumed] =
            ["scene.toml", "./half"].map(|it| run(&format!("run {it} --time 0.9 --backend {backend}")));
        assert_eq!(whole["state_hash"], resumed["state_hash"]);
    }
    let crowd = "--set fill.sand.count=3000 --set fill.sand.radius=0.007";
    let [few, many] =
        [1, 7].map(|threads| run(&format!("run scene.toml --time 0.3 --backend cpu --threads {threads} {crowd}")));
    assert_eq!(few["state_hash"], many["state_hash"]);
}

fn a_time_series_follows_named_bodies_and_joints(backend: Backend) {
    let folder = folder_with(
        "world = { min = [-2, -1], max = [2, 1] }
         solver.preset = 'game'
         material.default.restitution = 0.1
         ball = [{ position = [1.2, 0.1], radius = 0.05, mass = 2 }, { position = [0, 0.5], radius = 0.05, mass = 3 }]
         body = [
             { name = 'fan', position = [-1, 0], angle = 4, hold = { vx = 0, vy = 0, spin = 20 }, parts = [{ points = [[-0.2, 0], [0.2, 0]], radius = 0.05 }] },
             { name = 'shelf', position = [1, 0], hold = { vx = 0, vy = 0, spin = 0 }, parts = [{ points = [[-0.5, 0], [0.5, 0]], radius = 0.05 }] },
         ]
         joint = [{ name = 'cord', kind = 'rod', between = [1], at = [0, 1] }, { name = 'thread', kind = 'rod', between = [0], at = [1.2, 1], strength = 1 }]",
    );
    let arguments =
        format!("run scene.toml --time 0.5 --series series.csv --every 0.25 --backend {}", name_of(backend));
    trundle_in(folder.path(), &arguments).expect(0);
    let table = Table::read(&folder.path().join("series.csv"));
    let expected = [
        ("fan.x", -1.0),
        ("fan.angle", 4.0 + 20.0 * 0.5),
        ("shelf.x", 1.0),
        ("shelf.force_y", -2.0 * G),
        ("shelf.torque", -2.0 * G * 0.2),
        ("cord.force", 3.0 * G),
    ];
    for (column, value) in expected {
        assert_near!(table.column(column)[2] / value, 1.0, 0.002, "{column}");
    }
    assert_eq!(table.column("force_on_walls_y")[2], 0.0);
    assert_eq!(table.texts("thread.force")[2], "");
}

fn a_machine_can_be_built_in_an_empty_world(backend: Backend) {
    let mut simulation = start(backend, "world = { min = [-2, -2], max = [2, 2] }\nsolver.preset = 'game'");
    simulation.advance(0.1).unwrap();
    let arm = Body::new([0.0, 0.0], [Part::bar([[0.0, 0.0], [1.0, 0.0]], 0.03).mass(2.0)]);
    assert!(simulation.add_body("arm", arm.clone()).unwrap().is_empty());
    let bob = simulation.add(Ball::new([1.0, -0.5], 0.1).mass(1.0)).unwrap();
    let hub = Joint::pin("arm", [0.0, 0.0]).motor(0.0, 100.0);
    simulation.add_joints([("hub", hub), ("cord", Joint::rod(bob, "arm").ends([1.0, -0.5], [1.0, 0.0]))]).unwrap();
    let state = state_at(&mut simulation, 0.5);
    assert_near!(state.joint("hub").unwrap().force / (3.0 * G), 1.0, 0.01, "the weight on the pin");
    assert_near!(state.ball(bob).unwrap().position.y, -0.5, 0.005, "the bob");

    let refusals = [
        (simulation.add_body("arm", arm).map(drop), "already called \"arm\""),
        (simulation.add_joint("cord", Joint::rod(bob, "arm")), "another joint has this name"),
        (simulation.add_joint("more", Joint::rod(bob, "ram")), "the nearest is \"arm\""),
        (simulation.set_motor("cord", 1.0, 1.0), "only a pin"),
        (simulation.set_motor("hub", f64::NAN, 1.0), "finite"),
        (simulation.set_hold("arm", Hold::new().vx(1.0)), "contradicts the joint \"hub\""),
        (simulation.remove_joint("chord"), "the nearest is \"cord\""),
    ];
    for (outcome, words) in refusals {
        assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains(words)), "{outcome:?}");
    }
    assert_eq!(simulation.snapshot().unwrap().state_hash(), state.state_hash());

    let dumbbell =
        Body::new([-1.0, 1.0], [Part::ball([0.0, 0.0], 0.05).mass(1.0), Part::ball([0.1, 0.0], 0.05).mass(3.0)]);
    assert_eq!(simulation.add_body("dumbbell", dumbbell).unwrap(), 1..3);
    simulation.remove_body("arm").unwrap();
    let state = state_at(&mut simulation, 0.7);
    assert_eq!((state.joints().count(), state.body("arm"), state.ball(2).unwrap().mass), (0, None, 3.0));
    assert_near!(state.ball(bob).unwrap().velocity.y, -0.2 * G, 0.02, "the bob, let go");
    assert_near!(state.body("dumbbell").unwrap().velocity.y, -0.2 * G, 0.02, "the new body");
}

fn a_machine_that_is_rolled_back_in_each_frame_keeps_its_bits(backend: Backend) {
    let play = |simulation: &mut Simulation, frame: usize| {
        simulation.set_hold("ram", Hold::new().vx(0.1 * frame as f64)).unwrap();
        match frame {
            1 => simulation.set_motor("axle", -5.0, 10.0).unwrap(),
            3 => simulation.add_joint("tow", Joint::rod("crate", "ram").stiffness(50.0)).unwrap(),
            5 => simulation.set_radius(7, 0.04).unwrap(),
            6 => simulation.remove_joint("cord").unwrap(),
            8 => drop(
                simulation
                    .add_body("stick", Body::new([2.5, 1.2], [Part::bar([[0.0, 0.0], [0.2, 0.0]], 0.02)]))
                    .unwrap(),
            ),
            10 => simulation.remove_body("hand").unwrap(),
            _ => {}
        }
        simulation.advance(1.0 / 60.0).unwrap();
    };
    let (mut unbroken, mut rolled, mut checkpoints) = (start(backend, BUSY), start(backend, BUSY), Vec::new());
    for frame in 0..13usize {
        play(&mut unbroken, frame);
        checkpoints.push(rolled.checkpoint().unwrap());
        let earlier = frame.saturating_sub(10);
        rolled.restore(&checkpoints[earlier]).unwrap();
        (earlier..=frame).for_each(|frame| play(&mut rolled, frame));
        assert_eq!(rolled.snapshot().unwrap().state_hash(), unbroken.snapshot().unwrap().state_hash(), "frame {frame}");
    }
}

fn a_user_s_own_stiffness_and_research_carry_a_machine_too(backend: Backend) {
    for solver in ["{ stiffness = 1e6, creep = true }", "{ preset = 'research', expected_balls = 2000 }"] {
        let scene = format!(
            "world = {{ min = [0, 0], max = [2, 1] }}
             solver = {solver}
             material.default.restitution = 0.1
             ball = [{{ position = [0.75, 0.27], radius = 0.05, mass = 2 }}]
             body = [{{ name = 'plank', position = [0.5, 0.2], parts = [{{ points = [[0, 0], [1, 0]], radius = 0.02, mass = 1 }}] }}]
             joint = [{{ kind = 'pin', between = ['plank'], at = [0.5, 0.2] }}, {{ name = 'stay', kind = 'rod', between = ['plank'], at = [[1.5, 0.2], [1.5, 1]] }}]"
        );
        let mut simulation = start(backend, &scene);
        let mean = (0..20)
            .map(|it| state_at(&mut simulation, 0.2 + 0.003 * f64::from(it)).joint("stay").unwrap().force)
            .sum::<f64>()
            / 20.0;
        assert_near!(mean / (G * (2.0 * 0.25 + 0.5)), 1.0, 0.02, "{solver}");
    }
}

#[test]
fn a_saved_scene_holds_the_same_machine() {
    let (mut simulation, folder) = (start(Backend::Cpu, BUSY), folder_with(""));
    simulation.advance(0.2).unwrap();
    simulation.step(1).unwrap();
    simulation.save_scene(folder.path().join("saved.toml")).unwrap();
    let mut saved = Simulation::new(&Scene::from_path(folder.path().join("saved.toml")).unwrap()).unwrap();
    let [before, after] = [&mut simulation, &mut saved].map(|it| it.snapshot().unwrap());
    assert_eq!([before.bodies().count(), before.joints().count()], [after.bodies().count(), after.joints().count()]);
    for (a, b) in before.bodies().zip(after.bodies()) {
        assert_near!(a.center_of_mass.distance(b.center_of_mass), 0.0, 1e-6, "body {}", a.number);
        assert_near!(a.moment_of_inertia / b.moment_of_inertia, 1.0, 1e-9, "body {}", a.number);
    }
    assert_near!(
        after.joint("spring").unwrap().ends[0].distance(before.joint("spring").unwrap().ends[0]),
        0.0,
        1e-6,
        "an end"
    );
    assert_eq!(state_at(&mut saved, 0.05).body("ram").unwrap().velocity.x as f32, 0.4);
}

#[test]
fn a_scene_in_code_can_have_a_machine() {
    let mut scene = Scene::new([-1.0, -1.0], [1.0, 1.0]).unwrap();
    scene.add_body("door", Body::new([0.0, 0.0], [Part::bar([[0.0, 0.0], [0.5, 0.0]], 0.02)])).unwrap();
    scene.add_joint("hinge", Joint::pin("door", DVec2::ZERO).strength(0.1)).unwrap();
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.listen(f64::INFINITY).unwrap();
    simulation.advance(0.01).unwrap();
    assert!(matches!(simulation.events().unwrap()[..], [Event::Broke { point, .. }] if point.length() < 1e-4));
}

fn stick(from: [f64; 2], to: [f64; 2]) -> Body {
    Body::new([0.0, 0.0], [Part::bar([from, to], 0.02).mass(1.0)])
}

const EMPTY: &str = "world = { min = [-2, -2], max = [2, 2] }\nsolver.preset = 'game'";

#[test]
fn a_call_that_contradicts_the_machine_is_refused_and_changes_nothing() {
    let mut simulation = start(Backend::Cpu, EMPTY);
    simulation.add_body("cart", stick([0.0, 0.0], [0.5, 0.0]).hold(Hold::new().vx(1.0).spin(0.0))).unwrap();
    let ball = simulation.add(Ball::new([0.25, 1.0], 0.05)).unwrap();
    simulation.add_joint("tow", Joint::rod(ball, "cart")).unwrap();
    let refusal = |outcome: trundle::Result<()>| outcome.unwrap_err().to_string();
    assert!(refusal(simulation.set_fixed(ball, true)).contains("held to `vx`"));
    assert!(!simulation.snapshot().unwrap().ball(ball).unwrap().fixed);

    simulation.set_hold("cart", Hold::new().spin(0.0)).unwrap();
    simulation.set_fixed(ball, true).unwrap();
    assert!(refusal(simulation.set_hold("cart", Hold::new().vx(2.0))).contains("contradicts the joint \"tow\""));
    simulation.add_joint("axle", Joint::pin("cart", [0.25, 0.0])).unwrap();
    assert!(refusal(simulation.set_motor("axle", 3.0, 1.0)).contains("already bound to 0 rad/s"));
    simulation.add_body("other", stick([1.0, 1.0], [1.5, 1.0])).unwrap();
}

#[test]
fn what_has_gone_keeps_its_name_until_it_is_removed() {
    let mut simulation = start(Backend::Cpu, &format!("{EMPTY}\nsink = [{{ min = [-2, -2], max = [2, -0.1] }}]"));
    simulation.add_body("door", stick([0.0, 0.0], [0.5, 0.0])).unwrap();
    simulation.add_joint("hinge", Joint::pin("door", [0.0, 0.0]).strength(0.1)).unwrap();
    assert_eq!(state_at(&mut simulation, 0.2).body("door"), None);
    simulation.add_body("other", stick([1.0, 1.0], [1.5, 1.0])).unwrap();
    simulation.set_motor("hinge", 1.0, 1.0).and(simulation.set_hold("door", Hold::new().vx(1.0))).unwrap();
    simulation.remove_joint("hinge").and(simulation.remove_body("door")).unwrap();
    assert!(simulation.remove_joint("hinge").is_err() && simulation.remove_body("door").is_err());
}

/// The legs of an A-frame and a strut that hangs from its top meet at one point, though no pin joins two of them.
#[test]
fn bars_that_share_a_hinge_do_not_touch() {
    let mut simulation = start(Backend::Cpu, EMPTY);
    for (name, foot) in [("left", [-1.0, 0.0]), ("right", [1.0, 0.0]), ("strut", [0.0, 0.5])] {
        simulation.add_body(name, stick(foot, [0.0, 1.0])).unwrap();
    }
    assert!(simulation.warnings()[0].contains("\"left\" and \"right\" cross"), "{:?}", simulation.warnings());
    let joints = [
        ("top", Joint::hinge("right", "left", [0.0, 1.0])),
        ("hanger", Joint::hinge("strut", "left", [0.0, 1.0])),
        ("left foot", Joint::pin("left", [-1.0, 0.0])),
        ("right foot", Joint::pin("right", [1.0, 0.0])),
    ];
    simulation.add_joints(joints).unwrap();
    assert_eq!(simulation.warnings(), [""; 0]);
    let state = state_at(&mut simulation, 0.3);
    assert_near!(state.joint("hanger").unwrap().force / G, 1.0, 0.01, "the strut's weight");
    assert_near!(state.joint("right foot").unwrap().force / (G * 1.5f64.hypot(1.0)), 1.0, 0.01, "a foot's load");
}

#[test]
fn what_cannot_be_built_is_refused_with_its_line() {
    let start = "world = { min = [0, 0], max = [4, 3] }
         ball = [{ name = 'bob', position = [1, 1], radius = 0.1 }, { name = 'peg', position = [2, 1], radius = 0.1, fixed = true }]";
    let bar = |keys: &str| {
        format!(
            "body = [{{ name = 'bar', position = [2, 2], {keys} parts = [{{ points = [[0, 0], [1, 0]], radius = 0.1 }}] }}]"
        )
    };
    let pin = |keys: &str| format!("[[joint]]\nkind = 'pin'\nbetween = ['bar']\n{keys}");
    let rod = |keys: &str| format!("[[joint]]\nkind = 'rod'\n{keys}");
    let cases = [
        (rod("between = ['bob', 'pig']"), 3, "no ball or body is called \"pig\"; the nearest is \"peg\""),
        (rod("between = []"), 5, "one or two names"),
        (rod("between = [0, 7]"), 3, "no ball has the id 7"),
        (rod("between = ['bob', 0]"), 3, "two different things"),
        (rod("between = ['bob']"), 3, "needs `at`"),
        (rod("between = ['bob']\nat = [1, 1]"), 3, "no length"),
        (rod("between = ['peg']\nat = [1, 2]"), 3, "between fixed things"),
        (rod("between = [0, 1]\nlimits = [0, 1]"), 6, "does not go with a rod"),
        (rod("between = [0, 1]\ndamping = 1"), 6, "needs a `stiffness`"),
        (rod("between = [0, 1]\nlength = 3"), 3, "cannot join ends that are 1 apart"),
        (rod("between = [0, 1]\nstrength = 0"), 6, "must be positive"),
        (
            "[[body]]\nposition = [2, 2]\nparts = [{ points = [[1, 0], [1, 0]], radius = 0.1 }]".into(),
            5,
            "a bar of no length",
        ),
        (
            "[[body]]\nposition = [2, 2]\nparts = [{ points = [[3, 2], [4, 2]], radius = 0.1 }]".into(),
            4,
            "outside the world",
        ),
        (format!("{}\n{}", bar("hold = { vx = 0, vy = 0, spin = 1 },"), pin("")), 4, "between fixed things"),
        (format!("wall = [{{ points = [[1, 2], [4, 2]] }}]\n{}", bar("")), 4, "lies on or across a wall"),
        (format!("wall = [{{ points = [[2.5, 1], [2.6, 3]] }}]\n{}", bar("")), 4, "lies on or across a wall"),
        (
            format!("wall = [{{ circle = {{ center = [2.5, 2.1], radius = 0.2 }} }}]\n{}", bar("")),
            4,
            "lies on or across a wall",
        ),
        (
            "body = [{ position = [3, 0], parts = [{ points = [[0, 0], [0, 1]], radius = 0.1 }] }]".into(),
            3,
            "on neither side",
        ),
        (rod("between = [0, 1]\nlength = 1.08"), 3, "cannot join ends that are 1 apart"),
        (rod("between = [0, 1]\nat = [1, 2]"), 6, "since the rod has two names"),
        (format!("{}\n{}", bar("hold = { vx = 1 },"), pin("")), 4, "held to `vx` = 1 and `vx` = 0"),
        (format!("{}\n{}", bar("hold = { spin = 1 },"), pin("motor = { spin = 2 }")), 4, "already bound to 1 rad/s"),
        (format!("{}\n{}", bar("hold = { spin = 1 },"), pin("limits = [0, 1]")), 4, "past its `limits`"),
        (format!("{}\n{}\n{}", bar(""), pin("motor = { spin = 2 }"), pin("at = [2, 2]")), 8, "a second pin"),
        (format!("{}\n{}", bar(""), pin("limits = [0.5, 1]")), 7, "0 must lie from 0.5 to 1"),
        ("[[fill]]\ncount = 9\nradius = 0.1\nbond = { stiffness = 1 }".into(), 3, "near enough to bond"),
    ];
    for (more, line, words) in cases {
        let outcome = Scene::from_toml(&format!("{start}\n{more}")).and_then(|scene| Simulation::new(&scene).map(drop));
        let error = outcome.expect_err(&more).to_string();
        assert!(error.contains(&format!("line {line}:")) && error.contains(words), "{more}\n{error}");
    }
}
