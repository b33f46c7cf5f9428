//! Holds Trundle to LAMMPS's `pair_style granular`, which is really run: `lmp` must be installed.

use std::fmt::Write;

use trundle::{
    Backend, BallState,
    glam::{DVec2, DVec3},
};

use crate::common::{G, balls_at, every_lammps, folder_with, lammps, lammps_at, start, trundle_in};

on_every_backend!(
    a_few_balls_take_the_same_paths,
    a_crowd_takes_the_same_paths_until_chaos_parts_them,
    #[ignore = "slow on a software adapter"]
    a_pour_has_the_same_height_and_energy,
    #[ignore = "slow on a software adapter"]
    a_drum_has_the_same_slope
);

/// Each is a LAMMPS atom type, since its dashpots are not scaled by the mass as ours are.
const RADII: [f64; 2] = [0.04, 0.055];
const STIFFNESS: f64 = 5e4;
const TANGENTIAL_RATIO: f64 = 0.3;

#[derive(Clone, Copy)]
struct Case {
    size: DVec2,
    /// At least 0.2, above which Trundle's friction dashpots are the same throughout a contact.
    damping_ratio: f64,
    friction: f64,
    rolling_friction: f64,
    time_step: f64,
}

/// A ball's position and velocity.
type Motion = [DVec2; 2];

fn masses() -> [f64; 2] {
    RADII.map(|radius| 4000.0 / 3.0 * std::f64::consts::PI * radius.powi(3))
}

impl Case {
    fn scene(&self, balls: &str) -> String {
        let Self { size, damping_ratio: ratio, friction, rolling_friction, time_step } = self;
        let restitution = (-2.0 * ratio * ratio.acos() / (1.0 - ratio * ratio).sqrt()).exp();
        format!(
            "material.default = {{ restitution = {restitution}, friction = {friction}, rolling_friction = {rolling_friction} }}
             solver = {{ stiffness = {STIFFNESS}, tangential_ratio = {TANGENTIAL_RATIO}, time_step = {time_step} }}
             world.min = [0, 0]
             world.max = {size}
             {balls}"
        )
    }

    /// The arguments of `pair_coeff`, or of `fix wall/gran`, for a reduced mass.
    fn law(&self, mass: f64) -> String {
        let normal_rate = 2.0 * self.damping_ratio * (STIFFNESS / mass).sqrt();
        let (spring, rolling_dashpot) = (TANGENTIAL_RATIO * STIFFNESS, 0.2 * (STIFFNESS * mass).sqrt());
        format!(
            "hooke {STIFFNESS} {normal_rate} tangential linear_history {spring} {} {} damping mass_velocity \
             rolling sds {spring} {rolling_dashpot} {} limit_damping",
            0.1 / self.damping_ratio,
            self.friction,
            self.rolling_friction
        )
    }

    fn pair_commands(&self) -> String {
        let masses = masses();
        let command = |(a, b): (usize, usize)| {
            format!("pair_coeff {} {} {}\n", a + 1, b + 1, self.law(1.0 / (1.0 / masses[a] + 1.0 / masses[b])))
        };
        format!("pair_style granular\n{}", [(0, 0), (0, 1), (1, 1)].map(command).concat())
    }

    /// LAMMPS's balls, in the order of their ids, at so many `samples` a time apart.
    fn run_lammps(&self, program: &str, balls: &[BallState], every: f64, samples: usize) -> Vec<Vec<Motion>> {
        let steps = (every / self.time_step).round() as u64;
        let Self { size: DVec2 { x: width, y: height }, time_step, .. } = *self;
        let mut input = format!(
            "units si\ndimension 2\natom_style sphere\nboundary f f p\nnewton off\ncomm_modify vel yes\n\
             region box block 0 {width} 0 {height} -0.5 0.5\ncreate_box 2 box\n"
        );
        for ball in balls {
            let kind = RADII.iter().position(|&radius| radius == ball.radius).unwrap() + 1;
            let (id, [DVec2 { x, y }, velocity]) = (ball.id + 1, [ball.position, ball.velocity]);
            writeln!(input, "create_atoms {kind} single {x} {y} 0").unwrap();
            writeln!(input, "set atom {id} diameter {} mass {}", 2.0 * ball.radius, ball.mass).unwrap();
            writeln!(input, "set atom {id} vx {} vy {} omega 0 0 {}", velocity.x, velocity.y, ball.spin).unwrap();
        }
        input += &self.pair_commands();
        for (kind, mass) in (1..).zip(masses()) {
            writeln!(input, "group kind{kind} type {kind}").unwrap();
            for (axis, side) in [("x", width), ("y", height)] {
                writeln!(
                    input,
                    "fix {axis}{kind} kind{kind} wall/gran granular {} {axis}plane 0 {side}",
                    self.law(mass)
                )
                .unwrap();
            }
        }
        writeln!(
            input,
            "neighbor 0.03 bin\nneigh_modify delay 0\nfix move all nve/sphere\nfix fall all gravity {G} vector 0 -1 0\n\
             fix flat all enforce2d\ntimestep {time_step}\ndump out all custom {steps} balls.dump x y vx vy\n\
             dump_modify out sort id format float %.12g\nrun {}",
            steps * samples as u64
        )
        .unwrap();

        let folder = tempfile::tempdir().unwrap();
        lammps_at(program, folder.path(), &input);
        let dump = std::fs::read_to_string(folder.path().join("balls.dump")).unwrap();
        let row = |line: &str| {
            let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            [DVec2::from_slice(&numbers), DVec2::from_slice(&numbers[2..])]
        };
        let frames = dump.split("ITEM: ATOMS").skip(2);
        let frames: Vec<Vec<Motion>> =
            frames.map(|frame| frame.lines().skip(1).take(balls.len()).map(row).collect()).collect();
        assert_eq!(frames.len(), samples);
        frames
    }

    /// The balls at the start, and the same samples of Trundle's.
    fn run_ours(
        &self,
        backend: Backend,
        balls: &str,
        every: f64,
        samples: usize,
    ) -> (Vec<BallState>, Vec<Vec<Motion>>) {
        let mut simulation = start(backend, &self.scene(balls));
        let first = balls_at(&mut simulation, 0.0);
        let ours = (1..=samples).map(|sample| {
            balls_at(&mut simulation, every * sample as f64).iter().map(|ball| [ball.position, ball.velocity]).collect()
        });
        (first, ours.collect())
    }
}

fn a_few_balls_take_the_same_paths(backend: Backend) {
    let balls = "ball = [{ position = [0.2, 0.3], radius = 0.04, velocity = [1.5, 0], spin = 20 },
                         { position = [0.42, 0.27], radius = 0.055, velocity = [-0.5, 0.3], spin = -8 },
                         { position = [0.7, 0.056], radius = 0.055, velocity = [-1, 0] }]";
    for (damping_ratio, friction, rolling_friction) in [(0.25, 0.5, 0.05), (0.5, 0.1, 0.0), (0.3, 0.8, 0.2)] {
        let case = Case { size: DVec2::new(0.9, 0.6), damping_ratio, friction, rolling_friction, time_step: 5e-6 };
        let (first, ours) = case.run_ours(backend, balls, 0.02, 35);
        for program in every_lammps() {
            let theirs = case.run_lammps(&program, &first, 0.02, 35);
            for (index, ball) in first.iter().enumerate() {
                let path = || [ball.position].into_iter().chain(theirs.iter().map(|frame| frame[index][0]));
                let length: f64 = path().zip(path().skip(1)).map(|(from, to)| from.distance(to)).sum();
                let apart =
                    ours.iter().zip(&theirs).map(|(a, b)| a[index][0].distance(b[index][0])).fold(0.0, f64::max);
                println!("{program}, ball {index}, friction {friction}: {:.3}% of its path", 100.0 * apart / length);
                assert_near!(apart, 0.0, 0.005 * length, "ball {index} with friction {friction}, against {program}");
            }
        }
    }
}

fn two_fills(count: u32, speed: f64) -> String {
    let fills =
        RADII.map(|radius| format!("{{ count = {count}, radius = {radius}, pattern = 'random', speed = {speed} }}"));
    format!("fill = [{}, {}]", fills[1], fills[0])
}

/// Each ball has a few collisions. A tenth more friction or damping must show, or the test would prove little.
fn a_crowd_takes_the_same_paths_until_chaos_parts_them(backend: Backend) {
    const LIMIT: f64 = 0.005;
    let case =
        Case { size: DVec2::splat(1.4), damping_ratio: 0.3, friction: 0.15, rolling_friction: 0.05, time_step: 2e-5 };
    let run = |case: Case| case.run_ours(backend, &two_fills(55, 1.0), 0.1, 1);
    let (first, ours) = run(case);
    let wrong = [Case { friction: 0.165, ..case }, Case { damping_ratio: 0.33, ..case }].map(|case| run(case).1);
    for program in every_lammps() {
        let theirs = case.run_lammps(&program, &first, 0.1, 1);
        // In m/s, of balls that began at 1 m/s.
        let mean_error = |ours: &Vec<Vec<Motion>>| {
            ours[0].iter().zip(&theirs[0]).map(|(a, b)| a[1].distance(b[1])).sum::<f64>() / first.len() as f64
        };
        let (error, of_wrong) = (mean_error(&ours), wrong.each_ref().map(mean_error));
        println!("{program}: {error} m/s, and {of_wrong:?} with a wrong law");
        assert!(error < LIMIT && of_wrong.iter().all(|&it| it > LIMIT), "{program}: {error}, {of_wrong:?}");
    }
}

fn a_pour_has_the_same_height_and_energy(backend: Backend) {
    const SEEDS: usize = 8;
    let case =
        Case { size: DVec2::new(1.5, 3.0), damping_ratio: 0.3, friction: 0.5, rolling_friction: 0.05, time_step: 2e-4 };
    // For each seed, ours over LAMMPS's less one: the kinetic energy in mid-pour, and the mean height then and at rest.
    let differences = Vec::from_iter((0..SEEDS).map(|seed| {
        let (first, ours) = case.run_ours(backend, &format!("world.seed = {seed}\n{}", two_fills(100, 1.0)), 0.5, 4);
        let sum = |frame: &[Motion], of: fn(&Motion) -> f64| {
            first.iter().zip(frame).map(|(ball, motion)| ball.mass * of(motion)).sum::<f64>()
        };
        let (energy, height) = (|motion: &Motion| motion[1].length_squared(), |motion: &Motion| motion[0].y);
        let [ours, theirs] = [ours, case.run_lammps("lmp", &first, 0.5, 4)]
            .map(|frames| DVec3::new(sum(&frames[0], energy), sum(&frames[0], height), sum(&frames[3], height)));
        ours / theirs - 1.0
    }));
    let mean = differences.iter().sum::<DVec3>() / SEEDS as f64;
    println!("{differences:.4?} give {mean:.4}");
    // Chaos scatters one seed by about 6%, 0.6% and 1%, so these are three standard errors of the mean.
    assert!(mean.abs().cmplt(DVec3::new(0.06, 0.006, 0.011)).all(), "{mean}");
}

/// The slope of a flat surface is the angle by which the balls' centre is turned from straight below the axis.
fn a_drum_has_the_same_slope(backend: Backend) {
    const SPIN: f64 = 0.7;
    let case =
        Case { size: DVec2::splat(3.0), damping_ratio: 0.3, friction: 0.7, rolling_friction: 0.1, time_step: 5e-4 };
    let fills = [("large", RADII[1]), ("small", RADII[0])].map(|(material, radius)| {
        format!("{{ count = 110, radius = {radius}, material = '{material}', pattern = 'random', min = [0.55, 0.55], max = [2.45, 2.45] }}")
    });
    let scene = case.scene(&format!(
        "material.small = {{}}\nmaterial.large = {{}}\nfill = [{}]
         wall = [{{ circle = {{ center = [1.5, 1.5], radius = 1.4 }}, spin = {SPIN} }}]",
        fills.join(", ")
    ));
    let slope = |points: Vec<DVec2>| DVec2::NEG_Y.angle_to(points.iter().map(|point| point - 1.5).sum()).to_degrees();
    let mut simulation = start(backend, &scene);
    let ours = (40..=140).flat_map(|sample| balls_at(&mut simulation, 0.1 * f64::from(sample)));
    let ours = slope(ours.map(|ball| ball.position).collect());

    let folder = folder_with(scene);
    trundle_in(folder.path(), "run scene.toml --time 0 --backend reference --out start.data").expect(0);
    let walls = (1..).zip(masses()).map(|(kind, mass)| {
        format!(
            "group kind{kind} type {kind}\nfix wall{kind} kind{kind} wall/gran/region granular {} region drum\n",
            case.law(mass)
        )
    });
    let input = format!(
        "units si\ndimension 2\natom_style sphere\nboundary f f p\nnewton off\ncomm_modify vel yes\nread_data start.data
         timestep {}\nvariable turned equal {SPIN}*step*dt
         region drum cylinder z 1.5 1.5 1.4 -10 10 side in rotate v_turned 1.5 1.5 0 0 0 1
         {}{}neighbor 0.03 bin\nneigh_modify delay 0\nfix move all nve/sphere\nfix fall all gravity {G} vector 0 -1 0
         fix flat all enforce2d\ndump out all custom 200 balls.dump x y\ndump_modify out delay 8000\nrun 28000",
        case.time_step,
        case.pair_commands(),
        walls.collect::<String>()
    );
    lammps(folder.path(), &input);
    let dump = std::fs::read_to_string(folder.path().join("balls.dump")).unwrap();
    let rows = dump.split("ITEM: ATOMS").skip(1).flat_map(|frame| frame.lines().skip(1).take(220));
    let theirs = slope(
        rows.map(|row| DVec2::from_slice(&Vec::from_iter(row.split(' ').map(|it| it.parse().unwrap())))).collect(),
    );
    println!("slope: {ours} degrees against {theirs}");
    assert!(theirs > 15.0);
    assert_near!(ours, theirs, 3.0, "degrees");
}
