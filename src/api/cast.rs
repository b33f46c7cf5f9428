//! Casts a ray or a ball among balls, walls and bars.

use std::sync::Arc;

use glam::{DVec2, UVec2};

use crate::base::numbers::counting_sort;
use crate::model::{Ball, Model, Shape, Walls};

/// What a cast has hit first, in the scene's coordinates.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The id of the ball, unless it is a wall or a bar.
    pub ball: Option<u32>,
    /// The name of that wall, or of that bar's body, if it has one.
    pub wall: Option<Arc<str>>,
    /// How far the cast has come.
    pub distance: f64,
    /// Where the two touch.
    pub point: DVec2,
    /// The unit normal there, which points back to the cast.
    pub normal: DVec2,
}

/// Each ball is filed under every cell that it covers.
pub struct BallGrid {
    bounds: [DVec2; 2],
    cell_size: f64,
    cells: UVec2,
    /// Where each cell's list begins in `indices`, row by row, and where the last one ends.
    starts: Vec<u32>,
    indices: Vec<u32>,
}

impl BallGrid {
    pub fn new(balls: &[Ball]) -> Self {
        let widen =
            |[low, high]: [DVec2; 2], it: &Ball| [low.min(it.position - it.radius), high.max(it.position + it.radius)];
        let bounds = balls.iter().fold([balls.first().map_or(DVec2::ZERO, |it| it.position); 2], widen);
        let (size, count) = (bounds[1] - bounds[0], balls.len().max(1) as f64);
        // There are about as many cells as balls, or fewer, and a ball covers few.
        let rms_radius = (balls.iter().map(|it| it.radius * it.radius).sum::<f64>() / count).sqrt();
        let cell_size =
            (size.element_product() / count).sqrt().max(size.max_element() / count).max(4.0 * rms_radius).max(1e-30);
        let cells = (size / cell_size).as_uvec2() + 1;
        let mut grid = Self { bounds, cell_size, cells, starts: Vec::new(), indices: Vec::new() };
        let mut filed = Vec::with_capacity(3 * balls.len());
        for (ball, index) in balls.iter().zip(0..) {
            let [low, high] = [-ball.radius, ball.radius].map(|reach| grid.cell_at(ball.position + reach));
            filed.extend((low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (y * cells.x + x, index))));
        }
        (grid.starts, grid.indices) = counting_sort(&filed, cells.element_product());
        grid
    }

    fn cell_at(&self, point: DVec2) -> UVec2 {
        ((point - self.bounds[0]) / self.cell_size).as_uvec2().min(self.cells - 1)
    }

    /// Visits the index of each ball that may reach into a rectangle, some more than once.
    pub fn visit(&self, low: DVec2, high: DVec2, mut visit: impl FnMut(usize)) {
        let [first, last] = [low, high].map(|corner| self.cell_at(corner));
        for row in (first.y..=last.y).map(|y| (y * self.cells.x) as usize) {
            let [start, end] = [first.x, last.x + 1].map(|x| self.starts[row + x as usize] as usize);
            self.indices[start..end].iter().for_each(|&index| visit(index as usize));
        }
    }
}

pub struct Cast {
    from: DVec2,
    /// A unit vector.
    way: DVec2,
    length: f64,
    radius: f64,
}

/// How far a cast goes, and the normal where it stops.
type Stop = (f64, DVec2);

impl Cast {
    pub fn new(from: DVec2, to: DVec2, radius: f64) -> Option<Self> {
        // Its square may be too large for a number, where `to` only says which way to go.
        let length = (to.x - from.x).hypot(to.y - from.y);
        (length.is_normal() && radius >= 0.0 && radius.is_finite()).then(|| Self {
            from,
            way: (to - from) / length,
            length,
            radius,
        })
    }

    /// Where its centre comes within some reach of a point.
    fn onto_point(&self, point: DVec2, reach: f64) -> Option<Stop> {
        let offset = point - self.from;
        let (along, square_half_chord) = (offset.dot(self.way), reach * reach - self.way.perp_dot(offset).powi(2));
        (along > 0.0 && square_half_chord > 0.0).then(|| {
            let distance = (along - square_half_chord.sqrt()).max(0.0);
            (distance, (distance * self.way - offset).normalize_or(-self.way))
        })
    }

    fn onto_shape(&self, shape: Shape, reach: f64) -> Option<Stop> {
        match shape {
            Shape::Circle { center, radius } if center.distance(self.from) >= radius => {
                self.onto_point(center, radius + reach)
            }
            Shape::Circle { center, radius } => {
                let (offset, room) = (center - self.from, (radius - reach).max(0.0));
                let half_chord = (room * room - self.way.perp_dot(offset).powi(2)).max(0.0).sqrt();
                let distance = (offset.dot(self.way) + half_chord).max(0.0);
                Some((distance, (offset - distance * self.way).normalize_or(-self.way)))
            }
            Shape::Segment { start, end } => {
                let direction = (end - start).normalize();
                let height = direction.perp_dot(self.from - start);
                let normal = height.signum() * direction.perp();
                let distance = (height.abs() - reach).max(0.0) / -normal.dot(self.way);
                let along = (self.from + distance * self.way - start).dot(direction);
                if normal.dot(self.way) < 0.0 && (0.0..=start.distance(end)).contains(&along) {
                    return Some((distance, normal));
                }
                [start, end]
                    .into_iter()
                    .filter_map(|tip| self.onto_point(tip, reach))
                    .min_by(|a, b| a.0.total_cmp(&b.0))
            }
        }
    }

    pub fn first_hit(
        &self,
        model: &Model,
        walls: &Walls,
        (balls, grid): (&[Ball], &BallGrid),
        counts: impl Fn(u32) -> bool,
    ) -> Option<Hit> {
        // It is followed through the balls' bounds a cell at a time, and no further than the first that it hits.
        let [low, high] =
            [grid.bounds[0] - self.radius, grid.bounds[1] + self.radius].map(|it| (it - self.from) / self.way);
        let (mut reached, leaves) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
        let (mut best, mut ball, mut piece) = ((self.length, DVec2::ZERO), None, None);
        let stride = grid.cell_size.max(self.radius);
        while reached <= best.0.min(leaves) && reached + stride > reached {
            let [a, b] = [reached, reached + stride].map(|it| self.from + it * self.way);
            grid.visit(a.min(b) - self.radius, a.max(b) + self.radius, |index| {
                let Ball { position, radius, id, .. } = balls[index];
                if let Some(stop) = self.onto_point(position, radius + self.radius).filter(|stop| stop.0 < best.0)
                    && position.distance(self.from) > radius
                    && counts(id)
                {
                    (best, ball) = (stop, Some(id));
                }
            });
            reached += stride;
        }
        let end = self.from + best.0 * self.way;
        let mut last = usize::MAX;
        for index in walls.near_rectangle(self.from.min(end) - self.radius, self.from.max(end) + self.radius) {
            let is_new = std::mem::replace(&mut last, index) != index && !walls[index].is_absent;
            let reach = self.radius + walls.bar(index).map_or(0.0, |bar| bar.radius);
            if let Some(stop) =
                is_new.then(|| self.onto_shape(walls[index].shape, reach)).flatten().filter(|stop| stop.0 < best.0)
            {
                (best, ball, piece) = (stop, None, Some(index));
            }
        }
        let (distance, normal) = best;
        (ball.is_some() || piece.is_some()).then(|| Hit {
            wall: piece.and_then(|piece| model.wall_name(walls[piece].wall_id)),
            point: model.space.origin + self.from + distance * self.way - self.radius * normal,
            ball,
            distance,
            normal,
        })
    }
}
