//! The async forms, which never block, against the calls that do.

use trundle::{Backend, Ball, Body, Camera, ColorMode, Coloring, Part, Renderer, Scene, Simulation};

/// Its emitter outgrows the first buffers, which takes the state to the host in the middle of an advance.
const GROWING: &str = "
    world = { min = [0, 0], max = [4, 3] }
    solver = { preset = 'game', expected_balls = 10 }
    fill = [{ count = 40, radius = 0.05, max = [4, 1], speed = 1 }]
    emitter = [{ min = [0, 2], max = [4, 3], rate = 2000, radius = 0.05, velocity = [0, -5] }]";

#[test]
fn the_async_forms_give_the_same_bits() {
    let scene = Scene::from_toml(GROWING).unwrap();
    let camera = Camera::fitting([0.0, 0.0].into(), [4.0, 3.0].into(), [160, 120].into());
    let body = || Body::new([2.0, 1.6], [0.0, 0.05].map(|x| Part::ball([x, 0.0], 0.05)));

    let mut plain = Simulation::with_backend(&scene, Backend::Gpu).unwrap();
    plain.add_body("pair", body()).unwrap();
    plain.advance(0.3).and_then(|()| plain.step(70)).unwrap();
    let row = plain.row().unwrap();
    plain.add(Ball::new([0.1, 2.9], 0.05)).and_then(|_| plain.step(5)).unwrap();
    let picture =
        Renderer::offscreen(&mut plain).unwrap().picture(&mut plain, &mut Coloring::new(ColorMode::Speed), &camera);

    pollster::block_on(async {
        let mut simulation = Simulation::new_async(&scene, Backend::Gpu).await?;
        simulation.call_async(|it| it.add_body("pair", body())).await?;
        simulation.advance_async(0.3).await?;
        let checkpoint = simulation.checkpoint_async().await?;
        simulation.step_async(9).await?;
        simulation.call_async(|it| it.restore(&checkpoint)).await?;
        simulation.step_async(70).await?;
        let found = simulation.call_async(|it| it.row()).await?;
        assert!(found.get("balls") == row.get("balls") && row.get("balls") > Some(300.0));
        assert_near!(found.get("kinetic").unwrap() / row.get("kinetic").unwrap(), 1.0, 1e-6, "the energy");
        simulation.add(Ball::new([0.1, 2.9], 0.05))?;
        simulation.step_async(5).await?;
        simulation.wait_async().await?;
        assert_eq!((simulation.backend(), simulation.pending_steps()), (Backend::Gpu, 0));
        assert_eq!(simulation.snapshot_async().await?.state_hash(), plain.snapshot()?.state_hash());
        let renderer = Renderer::offscreen(&mut simulation)?;
        let drawn = renderer.picture_async(&mut simulation, &mut Coloring::new(ColorMode::Speed), &camera).await?;
        let differing = drawn.pixels.iter().zip(&picture?.pixels).filter(|(a, b)| a != b).count();
        assert!(differing < drawn.pixels.len() / 20, "only the order in which edges blend differs: {differing}");
        trundle::Result::Ok(())
    })
    .unwrap();
}
