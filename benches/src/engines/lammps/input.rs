//! LAMMPS's data file and input script.

use std::f64::consts::PI;

use trundle_bench::{Ball, Case};

use super::law;
use crate::scene::Start;

pub const DATA_FILE: &str = "start.data";
pub const DUMP_FILE: &str = "end.dump";

/// Balls within a factor of two in radius share an atom type, and with it their dashpots.
struct AtomTypes {
    /// The smallest radius of each.
    thresholds: Vec<f64>,
}

impl AtomTypes {
    fn new(balls: &[Ball]) -> Self {
        let mut thresholds: Vec<f64> = balls.iter().map(|ball| ball.radius).collect();
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup_by(|radius, first| *radius < 2.0 * *first);
        Self { thresholds }
    }

    /// Counted from 1.
    fn of(&self, ball: &Ball) -> usize {
        self.thresholds.partition_point(|&threshold| threshold <= ball.radius)
    }

    fn with_mean_masses(&self, balls: &[Ball]) -> Vec<(usize, f64)> {
        let mean_mass = |kind| {
            let masses = || balls.iter().filter(|ball| self.of(ball) == kind).map(|ball| ball.mass);
            masses().sum::<f64>() / masses().count() as f64
        };
        (1..=self.thresholds.len()).map(|kind| (kind, mean_mass(kind))).collect()
    }
}

pub fn data(case: &Case) -> String {
    let Case { min: [left, bottom], max: [right, top], balls, .. } = case;
    let types = AtomTypes::new(balls);
    let (mut atoms, mut velocities) = (String::new(), String::new());
    for (id, ball @ Ball { x, y, vx, vy, spin, radius, mass }) in (1..).zip(balls) {
        let density = mass / (4.0 / 3.0 * PI * radius.powi(3));
        atoms += &format!("{id} {} {} {density} {x} {y} 0\n", types.of(ball), 2.0 * radius);
        velocities += &format!("{id} {vx} {vy} 0 0 0 {spin}\n");
    }
    format!(
        "Trundle's starting balls\n\n{} atoms\n{} atom types\n\
         {left} {right} xlo xhi\n{bottom} {top} ylo yhi\n-0.5 0.5 zlo zhi\n\n\
         Atoms # sphere\n\n{atoms}\nVelocities\n\n{velocities}",
        balls.len(),
        types.thresholds.len()
    )
}

pub fn script(Start { case, solver, .. }: &Start, steps: u64, is_granular: bool, ranks: usize) -> String {
    let types = AtomTypes::new(&case.balls).with_mean_masses(&case.balls);
    let has_mixed_sizes = types.len() > 1;
    // Balls that settle seldom need a new list, so a thinner skin pays.
    let skin = if case.has_gravity() { 0.5 } else { 0.8 } * case.smallest_radius();

    let mut lines: Vec<String> = vec![
        "units si\ndimension 2\natom_style sphere\nboundary f f p\nnewton on".into(),
        // Falling balls stay in their vertical strips, so the load stays balanced.
        if case.has_gravity() { format!("processors {ranks} 1 1") } else { "processors * * 1".into() },
        format!("read_data {DATA_FILE}"),
        format!("neighbor {skin} {}", if has_mixed_sizes { "multi" } else { "bin" }),
        "neigh_modify delay 0 every 1 check yes".into(),
        format!("comm_modify vel yes{}", if has_mixed_sizes { " mode multi reduce/multi" } else { "" }),
    ];
    lines.extend(pair_commands(case, solver.stiffness, &types, is_granular));
    for &(kind, mass) in &types {
        lines.push(format!("group type{kind} type {kind}"));
        let law = match is_granular {
            true => format!("granular {}", law::granular(case.material, solver.stiffness, mass)),
            false => format!("hooke/history {}", law::hooke_history(case.material, solver.stiffness, mass)),
        };
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            let planes = format!("{name}plane {} {}", case.min[axis], case.max[axis]);
            lines.push(format!("fix {name}{kind} type{kind} wall/gran {law} {planes}"));
        }
    }
    if case.has_gravity() {
        let [x, y] = case.gravity;
        lines.push(format!("fix fall all gravity {} vector {x} {y} 0", x.hypot(y)));
    }
    lines.extend([
        // No force has a part along z, so `fix enforce2d` would only cost time.
        "fix move all nve/sphere".into(),
        "fix even all balance 1000 1.05 shift x 20 1.01".into(),
        // Lost balls are counted afterwards, as for every engine.
        "thermo_style custom step atoms\nthermo_modify lost ignore".into(),
        format!("timestep {}\nrun {steps}", solver.time_step),
        format!("write_dump all custom {DUMP_FILE} x y vx vy radius modify format float %.17g\n"),
    ]);
    lines.join("\n")
}

fn pair_commands(case: &Case, stiffness: f64, types: &[(usize, f64)], is_granular: bool) -> Vec<String> {
    if !is_granular {
        // It has one dashpot rate for all, so that suits the smallest balls, which are most.
        let law = law::hooke_history(case.material, stiffness, 0.5 * types[0].1);
        return vec![format!("pair_style gran/hooke/history {law}\npair_coeff * *")];
    }
    let mut lines = vec!["pair_style granular".into()];
    for (index, &(kind, mass)) in types.iter().enumerate() {
        for &(other, other_mass) in &types[index..] {
            let law = law::granular(case.material, stiffness, mass * other_mass / (mass + other_mass));
            lines.push(format!("pair_coeff {kind} {other} {law}"));
        }
    }
    lines
}
