//! The world's scale.

use crate::{
    Result, Scene,
    physics::model::Space,
    scene::{Edge, Filling, Place, limits},
};

/// The largest radius has at most this many quanta, so that neighbours lie within 2³⁰ of each other.
const RADIUS_QUANTA: f64 = (1u64 << 28) as f64;
/// The world has at most this many, so that an `f64` holds any position exactly.
const WORLD_QUANTA: f64 = (1u64 << 52) as f64;

pub fn measure(scene: &Scene) -> Result<Space> {
    let world = &scene.world;
    let size = world.region.size();
    let listed = scene.balls.iter().chain(&scene.imported);
    let mut radii: Vec<(f64, &Place)> = listed.map(|ball| (ball.radius, &ball.place)).collect();
    radii.extend(scene.emitters.iter().flat_map(|it| it.radii.map(|radius| (radius, &it.place))));
    let mut assemblies: Vec<_> = scene.bodies.iter().map(|body| &body.assembly).collect();
    for fill in scene.fills.iter().filter(|fill| fill.count > 0) {
        match &fill.filling {
            Filling::Balls(range) => radii.extend(range.map(|radius| (radius, &fill.place))),
            Filling::Bodies(assembly) => assemblies.push(assembly),
        }
    }
    radii.extend(assemblies.iter().flat_map(|it| it.balls().map(|(_, radius)| (radius, &it.place))));
    let radii = radii.into_iter();
    let by_radius = |a: &(f64, &Place), b: &(f64, &Place)| a.0.total_cmp(&b.0);
    let in_empty_scene = (size.min_element() / 100.0, &world.place);
    let (smallest, _) = radii.clone().min_by(by_radius).unwrap_or(in_empty_scene);
    let (largest, place) = radii.max_by(by_radius).unwrap_or(in_empty_scene);
    for_radii(scene, [smallest, largest], place)
}

/// `place` is that of the ball to blame if they do not suit the world.
pub fn for_radii(scene: &Scene, [smallest, largest]: [f64; 2], place: &Place) -> Result<Space> {
    let (world, size) = (&scene.world, scene.world.region.size());
    if largest > limits::SIZE_RATIO * smallest * (1.0 + 1e-9) {
        let limit = limits::SIZE_RATIO;
        return Err(place.error(format!("the radius {largest} is more than {limit} times the smallest, {smallest}")));
    }
    if size.max_element() > limits::WORLD_SPAN * smallest {
        let (side, limit) = (size.max_element(), limits::WORLD_SPAN);
        let cause =
            format!("the world is {side:e} across; the limit is {limit:e} times the smallest radius, {smallest}");
        return Err(world.place.error(cause));
    }
    for axis in 0..2 {
        let (least, what) = match world.edges[axis] {
            Edge::Periodic => (limits::PERIOD * largest, "a periodic side"),
            Edge::Wall => (2.0 * largest, "a side between walls"),
            Edge::Open => (0.01 * largest, "a side"),
        };
        if size[axis] < least * (1.0 - 1e-9) {
            let side = size[axis];
            return Err(place
                .error(format!("for the radius {largest}, {what} of the world must be {least} or more, not {side}")));
        }
    }
    let finest = (largest / RADIUS_QUANTA).max(size.max_element() / WORLD_QUANTA);
    let quantum = 2f64.powi(finest.log2().ceil() as i32);
    Ok(Space {
        origin: world.region.min,
        size: (size / quantum).round() * quantum,
        edges: world.edges,
        smallest_radius: smallest,
        largest_radius: largest,
        quantum,
    })
}
