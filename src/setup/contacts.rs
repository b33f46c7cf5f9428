//! Gives a scene's first contacts the histories that its `[contacts]` table lists, so that a pile which was saved at rest opens at rest.
//!
//! A row names its contact by a ball's centre and a direction, and not by ids. So a row whose ball has been moved or
//! deleted matches nothing, and does no harm.

use std::{collections::HashMap, ops::ControlFlow};

use glam::{DVec2, I64Vec2};

use crate::contact::{History, Touch};
use crate::dynamics::{neighbours::visit_close_pairs, walls::WallContact};
use crate::model::{Ball, Model};
use crate::scene::ListedContact;
use crate::state::State;

/// A row matches within this many smallest radii, and radians.
const TOLERANCE: f64 = 1e-3;

/// With more pairs than this to a ball, they lie on top of each other, and set-up is about to refuse them.
const MOST_TRIES: usize = 1000;

/// The stiffness that each of a state's `pairs` and `walls` was listed with.
#[derive(Default)]
pub struct Stiffnesses(Vec<f64>);

struct Index<'a> {
    model: &'a Model,
    cells: HashMap<I64Vec2, Vec<&'a ListedContact>>,
}

impl<'a> Index<'a> {
    fn new(model: &'a Model, rows: &'a [ListedContact]) -> Self {
        let mut index = Self { model, cells: HashMap::new() };
        for row in rows {
            let cell = index.cell(row.center - model.space.origin);
            index.cells.entry(cell).or_default().push(row);
        }
        index
    }

    fn cell(&self, point: DVec2) -> I64Vec2 {
        (point / self.model.space.smallest_radius).floor().as_i64vec2()
    }

    /// `normal` points to the ball.
    fn find(&self, ball: &Ball, normal: DVec2) -> Option<(History, f64)> {
        let slack = TOLERANCE * self.model.space.smallest_radius;
        let [low, high] = [-slack, slack].map(|shift| self.cell(ball.position + shift));
        let cells = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| I64Vec2::new(x, y)));
        let row = cells.filter_map(|cell| self.cells.get(&cell)).flatten().find(|row| {
            (row.center - self.model.space.origin).distance(ball.position) < slack
                && DVec2::from_angle(row.direction).distance(-normal) < TOLERANCE
        })?;
        Some((History::from_words(row.history), row.stiffness))
    }
}

/// Only the first so many balls, which are `listed`, can be in the rows.
pub fn restore(rows: &[ListedContact], model: &Model, state: &mut State, listed: usize) -> Stiffnesses {
    if rows.is_empty() {
        return Stiffnesses::default();
    }
    let (index, balls, walls) = (Index::new(model, rows), &state.balls[..listed], state.walls(model));
    // No row may relax more overlap than there is, whatever has been typed into it.
    let within = |history: History, touch: &Touch| History { relaxed: history.relaxed.min(touch.overlap), ..history };
    let mut pairs = Vec::new();
    let mut tries = MOST_TRIES * balls.len();
    _ = visit_close_pairs(balls, &model.space, 0.0, |pair| {
        let [a, b] = [pair[0].min(pair[1]), pair[0].max(pair[1])].map(|index| &balls[index as usize]);
        let touch = model.pair_touch([a, b], None);
        let of_second = || index.find(b, -touch.normal).map(|(history, stiffness)| (history.reversed(), stiffness));
        let found = index.find(a, touch.normal).or_else(of_second).filter(|_| model.can_touch(a, b));
        pairs.extend(found.map(|(history, stiffness)| (([a.id, b.id], within(history, &touch)), stiffness)));
        tries -= 1;
        if tries == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    pairs.sort_unstable_by_key(|&((ids, _), _)| ids);
    pairs.dedup_by_key(|&mut ((ids, _), _)| ids);
    let mut of_walls = Vec::new();
    for ball in balls.iter().filter(|ball| !ball.fixed) {
        for (_, touch) in state.wall_touches(model, ball, &walls) {
            of_walls.extend(index.find(ball, touch.normal).map(|(history, stiffness)| {
                ((ball.id, WallContact { normal: touch.normal, history: within(history, &touch) }), stiffness)
            }));
        }
    }
    let stiffnesses = pairs.iter().map(|it| it.1).chain(of_walls.iter().map(|it| it.1)).collect();
    (state.pairs, state.walls) = (pairs.iter().map(|it| it.0).collect(), of_walls.iter().map(|it| it.0).collect());
    Stiffnesses(stiffnesses)
}

/// The touch of each of a state's `pairs`, and then of its `walls`, with the ball that its normal points to. One that has ended is `None`.
pub fn touches<'a>(model: &'a Model, state: &'a State) -> impl Iterator<Item = Option<(&'a Ball, Touch)>> {
    let of_pairs = state.pairs.iter().map(|&(ids, history)| {
        let balls = ids.map(|id| state.ball(id));
        Some((balls[0], model.pair_touch(balls, Some(history))))
    });
    let walls = state.walls(model);
    let of_walls = state.walls.iter().map(move |&(id, contact)| {
        let mut touches = state.wall_touches(model, state.ball(id), &walls).map(|(_, touch)| touch);
        touches.find(|touch| touch.before == Some(contact.history)).map(|touch| (state.ball(id), touch))
    });
    of_pairs.chain(of_walls).map(|it| it.filter(|(_, touch)| touch.overlap > 0.0))
}

impl Stiffnesses {
    /// Keeps each contact's force under the law that the run begins with.
    pub fn refit(self, model: &Model, state: &mut State) {
        if self.0.is_empty() || model.law.is_hertz {
            return;
        }
        let now = Vec::from_iter(touches(model, state).map(|it| it.map(|(_, it)| (it.overlap, it.coefficients))));
        let of_walls = state.walls.iter_mut().map(|(_, contact)| &mut contact.history);
        let histories = state.pairs.iter_mut().map(|(_, history)| history).chain(of_walls);
        for ((history, old), now) in histories.zip(self.0).zip(now) {
            // The rows are rounded, which is no change of the law.
            if let Some((overlap, now)) = now.filter(|(_, now)| (now.stiffness / old - 1.0).abs() > 1e-5) {
                history.rescale(overlap, now.stiffness / old);
            }
        }
    }
}
