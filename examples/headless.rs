//! The least that a program needs: drop some balls into a tray, and read a force off it.

use trundle::{Scene, Simulation};

const SCENE: &str = "
    world = { min = [0, 0], max = [2, 3] }
    wall = [{ name = 'tray', points = [[0.1, 3], [0.1, 0.1], [1.9, 0.1], [1.9, 3]] }]
    fill = [{ count = 2000, radius = [0.012, 0.016], min = [0.1, 0.1], max = [1.9, 1.5] }]";

fn main() -> trundle::Result<()> {
    let mut simulation = Simulation::new(&Scene::from_toml(SCENE)?)?;
    for _ in 0..4 {
        simulation.advance(1.0)?;
        let state = simulation.snapshot()?;
        let (force, _) = state.wall_load("tray").expect("the scene has a tray");
        println!("at {}s the tray carries {:.1} N of {:.1} N", state.time(), -force.y, 9.81 * state.measure().mass);
    }
    Ok(())
}
