//! Cuts a scene's walls into pieces.

use std::{collections::BTreeSet, sync::Arc};

use glam::DVec2;

use crate::model::{DrivenWall, Scale, Shape, Space, WallGrid, WallSet};
use crate::scene::{ALWAYS, Drive, Edge, Outline, Place, Wall, limits};
use crate::{Result, Scene};

/// The grid of the `old` walls is kept if it still serves.
pub fn lay_out(scene: &Scene, space: &Space, old: Option<&WallSet>) -> Result<WallSet> {
    let (mut still, mut live, mut names, mut live_pieces) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let (mut materials, mut top_belt_speed) = (BTreeSet::new(), 0.0);
    let edges = edges(scene, space);
    for (wall, layer) in edges.iter().zip(0..).chain(scene.walls.iter().zip(layer_of(0)..)) {
        names.extend(wall.name.clone());
        materials.extend(wall.material);
        let wall_id = if wall.name.is_some() { names.len() as u32 } else { 0 };
        let driven = DrivenWall { wall_id, layer, ..driven(wall, space)? };
        if driven.is_live() {
            live_pieces += driven.piece_counts(space)[1];
            live.push(driven);
        } else {
            top_belt_speed = driven.top_surface_speed().max(top_belt_speed);
            driven.add_pieces(0.0, space, &mut still);
        }
        check_counts([still.len(), live_pieces], &wall.place)?;
    }
    let (still, grid) = match old.filter(|old| *old.still == *still) {
        Some(old) => (old.still.clone(), old.grid.clone()),
        None => (still.as_slice().into(), Arc::new(WallGrid::new(space, &still))),
    };
    Ok(WallSet { still, grid, live: live.into(), names: names.into(), materials: materials.into(), top_belt_speed })
}

/// The layer of the scene's wall with this index. The world's edges lie below all of those.
pub fn layer_of(index: usize) -> u32 {
    4 + index as u32
}

/// Refuses too many still pieces, or too many live ones.
pub fn check_counts([still, live]: [usize; 2], place: &Place) -> Result<()> {
    if still > limits::WALL_PIECES {
        return Err(place.error(format!("the walls have more than the limit of {} segments", limits::WALL_PIECES)));
    }
    if live > limits::LIVE_PIECES {
        let limit = limits::LIVE_PIECES;
        return Err(
            place.error(format!("the walls that move, come or go have more than the limit of {limit} segments"))
        );
    }
    Ok(())
}

fn edges(scene: &Scene, space: &Space) -> Vec<Wall> {
    let (min, size) = (space.origin, space.size);
    let at_rest = Drive { pivot: min, moves: ALWAYS, runs: ALWAYS, exists: ALWAYS, ..Drive::default() };
    let sides = (0..2).filter(|&axis| space.edges[axis] == Edge::Wall).map(|axis| size * DVec2::AXES[axis]);
    let ends =
        sides.flat_map(|across| [DVec2::ZERO, across].map(|start| vec![min + start, min + start + size - across]));
    let wall = |ends| Wall {
        name: None,
        outline: Outline::Polyline(ends),
        material: None,
        drive: at_rest,
        kick: 0.0,
        place: scene.world.place.clone(),
    };
    ends.map(wall).collect()
}

/// Cuts a wall into shapes. Its wall id and its layer are still to be set.
pub fn driven(wall: &Wall, space: &Space) -> Result<DrivenWall> {
    let longest = limits::WALL_SPAN * Scale::STEP * space.scale().radii[0];
    let mut shapes = Vec::new();
    match wall.outline {
        Outline::Polyline(ref points) => {
            for ends in points.windows(2) {
                let [from, to] = [ends[0], ends[1]].map(|end| end - space.origin);
                let cuts = (from.distance(to) / longest).ceil();
                if cuts + shapes.len() as f64 > limits::WALL_PIECES as f64 {
                    let (most, span) = (limits::WALL_PIECES, limits::WALL_SPAN);
                    let cause = format!(
                        "this wall has more than the limit of {most} segments, of at most {span} smallest radii each"
                    );
                    return Err(wall.place.error(cause));
                }
                for cut in 0..cuts as usize {
                    let [start, end] = [cut, cut + 1].map(|cut| from + (to - from) * (cut as f64 / cuts));
                    // Its ends must differ at any angle, once they are rounded to quanta.
                    shapes.extend((start.distance(end) > 2.0 * space.quantum).then_some(Shape::Segment { start, end }));
                }
            }
        }
        Outline::Circle { radius, .. } if radius > longest => {
            let limit = limits::WALL_SPAN;
            return Err(wall
                .place
                .error(format!("a circle's radius may be at most {limit} times the smallest ball's")));
        }
        Outline::Circle { center, radius } => {
            shapes.push(Shape::Circle { center: center - space.origin, radius: space.snap(DVec2::splat(radius)).x })
        }
    }
    let drive = Drive { pivot: wall.drive.pivot - space.origin, ..wall.drive };
    Ok(DrivenWall { shapes, material: wall.material, kick: wall.kick, wall_id: 0, layer: 0, drive })
}
