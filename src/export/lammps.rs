//! Snapshots as LAMMPS's text dumps and data files. Ids count from 1, and types through the materials in use.

use std::f64::consts::PI;
use std::io::{Result, Write};

use glam::{DVec2, DVec3};

use crate::{BallState, Snapshot, scene::Edge};

/// The box is as deep as the largest ball.
fn bounds(snapshot: &Snapshot) -> [DVec3; 2] {
    let space = &snapshot.model.space;
    [space.origin.extend(-space.largest_radius), (space.origin + space.size).extend(space.largest_radius)]
}

fn id_and_type(snapshot: &Snapshot, ball: &BallState) -> (u64, usize) {
    (u64::from(ball.id) + 1, snapshot.model.stats.materials.partition_point(|&other| other <= ball.material))
}

pub fn write_dump(file: &mut dyn Write, snapshot: &Snapshot) -> Result<()> {
    let (time, steps, count, [low, high]) =
        (snapshot.time(), snapshot.steps(), snapshot.balls().len(), bounds(snapshot));
    let [x, y] = snapshot.model.space.edges.map(|edge| if edge == Edge::Periodic { "pp" } else { "ff" });
    writeln!(
        file,
        "ITEM: TIME\n{time:?}\nITEM: TIMESTEP\n{steps}\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS {x} {y} pp"
    )?;
    (0..3).try_for_each(|axis| writeln!(file, "{:?} {:?}", low[axis], high[axis]))?;
    writeln!(file, "ITEM: ATOMS id type x y z radius mass vx vy vz omegax omegay omegaz")?;
    for ball in snapshot.balls() {
        let ((id, kind), BallState { position: DVec2 { x, y }, radius, mass, spin, .. }) =
            (id_and_type(snapshot, &ball), ball);
        let (DVec2 { x: vx, y: vy }, DVec2 { x: spin_x, y: spin_y }) = (ball.velocity, ball.spin_xy);
        writeln!(file, "{id} {kind} {x:?} {y:?} 0 {radius:?} {mass:?} {vx:?} {vy:?} 0 {spin_x:?} {spin_y:?} {spin:?}")?;
    }
    Ok(())
}

pub fn write_data(file: &mut dyn Write, snapshot: &Snapshot) -> Result<()> {
    let (model, count, [low, high]) = (&snapshot.model, snapshot.balls().len(), bounds(snapshot));
    writeln!(file, "Trundle at {:?} s, for `dimension 2` and `atom_style sphere`\n", snapshot.time())?;
    for (kind, &material) in (1..).zip(&model.stats.materials) {
        // LAMMPS reads a line of more than 255 bytes as two.
        let name: String = model.materials[usize::from(material)].name.escape_default().take(200).collect();
        writeln!(file, "# type {kind} is {name}")?;
    }
    writeln!(file, "\n{count} atoms\n{} atom types\n", model.stats.materials.len().max(1))?;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        writeln!(file, "{:?} {:?} {name}lo {name}hi", low[axis], high[axis])?;
    }
    if count == 0 {
        return Ok(());
    }
    writeln!(file, "\nAtoms # sphere\n")?;
    for ball in snapshot.balls() {
        let ((id, kind), DVec2 { x, y }) = (id_and_type(snapshot, &ball), ball.position);
        let density = ball.mass / (4.0 / 3.0 * PI * ball.radius.powi(3));
        writeln!(file, "{id} {kind} {:?} {density:?} {x:?} {y:?} 0", 2.0 * ball.radius)?;
    }
    writeln!(file, "\nVelocities\n")?;
    for ball in snapshot.balls() {
        let ((id, _), DVec2 { x, y }, tumble) = (id_and_type(snapshot, &ball), ball.velocity, ball.spin_xy);
        writeln!(file, "{id} {x:?} {y:?} 0 {:?} {:?} {:?}", tumble.x, tumble.y, ball.spin)?;
    }
    Ok(())
}
