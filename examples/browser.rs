//! The library in a browser, with no viewer: drops a ball on the GPU, and says how fast it falls.
//!
//! `scripts/web --example` builds it into `target/web-example`. A page then needs only:
//! `import init, { drop_a_ball } from "./trundle.js"; await init(); console.log(await drop_a_ball(0.5));`

use trundle::{Backend, Scene, Simulation};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// Returns the ball's velocity after some seconds, and its kinetic energy.
#[wasm_bindgen]
pub async fn drop_a_ball(seconds: f64) -> Result<Vec<f64>, JsError> {
    let scene = Scene::from_toml(
        "world = { min = [0, 0], max = [4, 10] }
         ball = [{ position = [2, 9], radius = 0.5, mass = 2 }]",
    )?;
    let mut simulation = Simulation::new_async(&scene, Backend::Gpu).await?;
    simulation.advance_async(seconds).await?;
    let velocity = simulation.snapshot_async().await?.ball(0).map(|ball| ball.velocity.y);
    let energy = simulation.call_async(Simulation::row).await?.get("kinetic");
    Ok(velocity.into_iter().chain(energy).collect())
}

fn main() {}
