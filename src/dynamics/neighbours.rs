//! The plain neighbour search. It shares nothing with the GPU's, and so checks it.

use std::ops::ControlFlow;

use crate::model::{Ball, Space};

/// The indices of every two balls whose gap is under `margin`, in rising order.
pub fn close_pairs(balls: &[Ball], space: &Space, margin: f64) -> Vec<[u32; 2]> {
    let mut pairs = Vec::new();
    let _ = visit_close_pairs(balls, space, margin, |pair| {
        pairs.push(pair);
        ControlFlow::Continue(())
    });
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// Files each ball under every cell that it covers, and tries the balls of a cell against each
/// other. A pair is visited once for each cell that the two share.
pub fn visit_close_pairs(
    balls: &[Ball],
    space: &Space,
    margin: f64,
    mut visit: impl FnMut([u32; 2]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // By the mean square radius, the cells that all balls cover are a few for each ball.
    let mean_square = balls.iter().map(|ball| ball.radius * ball.radius).sum::<f64>() / balls.len().max(1) as f64;
    let wanted = 5.0 * mean_square.sqrt().max(space.smallest_radius) + margin;
    let cells = (space.size / wanted).floor().max(glam::DVec2::ONE);
    let cell_size = space.size / cells;
    let cells = cells.as_i64vec2();

    let mut filed: Vec<(i64, u32)> = Vec::with_capacity(3 * balls.len());
    for (index, ball) in balls.iter().enumerate() {
        let reach = ball.radius + 0.5 * margin;
        let low = ((ball.position - reach) / cell_size).floor().as_i64vec2();
        let high = ((ball.position + reach) / cell_size).floor().as_i64vec2().min(low + cells - 1);
        // Wrapping serves a periodic edge, and at any other edge does no harm.
        for y in low.y..=high.y {
            filed.extend(
                (low.x..=high.x).map(|x| (y.rem_euclid(cells.y) * cells.x + x.rem_euclid(cells.x), index as u32)),
            );
        }
    }
    filed.sort_unstable();

    for cell in filed.chunk_by(|a, b| a.0 == b.0) {
        for (rank, &(_, first)) in cell.iter().enumerate() {
            for &(_, second) in &cell[rank + 1..] {
                let (a, b) = (&balls[first as usize], &balls[second as usize]);
                if space.offset(a.position, b.position).length_squared() < (a.radius + b.radius + margin).powi(2) {
                    visit([first, second])?;
                }
            }
        }
    }
    ControlFlow::Continue(())
}
