//! Follows the contacts of chosen balls. A stepper tells when one begins. The host then watches its balls until they have parted.

use std::{collections::BTreeMap, sync::Arc};

use glam::DVec2;

use super::Simulation;
use crate::backend::WatchedBalls;
use crate::model::{Chosen, Walls};
use crate::{Error, Event, Result};

/// The cosine of the most that a contact with a wall may turn from one advance to the next, and still be the same.
const SAME_SIDE: f64 = 0.5;

#[derive(Clone)]
struct Open {
    other: Option<u32>,
    wall: Option<Arc<str>>,
    normal: DVec2,
    since: f64,
}

#[derive(Clone, Default)]
pub struct Touches {
    /// The contacts that have begun and not been seen to end, by their balls.
    open: BTreeMap<u32, Vec<Open>>,
    /// How many of the events that are waiting have been looked through.
    pub scanned: usize,
}

impl Open {
    fn parted(self, ball: u32, time: f64) -> Event {
        Event::Parted { time, ball, other: self.other, wall: self.wall, normal: self.normal }
    }

    /// Its normal in an answer, unless it has ended.
    fn normal_in(&self, id: u32, answer: &WatchedBalls, walls: &Walls) -> Option<DVec2> {
        let find = |id: u32| answer.balls.binary_search_by_key(&id, |ball| ball.id).ok().map(|it| &answer.balls[it]);
        let (ball, model) = (find(id)?, &answer.model);
        if let Some(other) = self.other {
            let touch = model.pair_touch([ball, find(other)?], None);
            return (touch.overlap > 0.0).then_some(touch.normal);
        }
        let touched = walls
            .near(ball.position)
            .filter(|&it| !walls[it].is_absent && walls.reaches(it, ball.position, ball.radius));
        let named = touched.filter(|&piece| model.wall_name(walls[piece].wall_id) == self.wall);
        let normals = named.map(|piece| walls[piece].shape.nearest(walls.seen_by(piece, ball.position).0).0);
        normals
            .filter(|it| it.dot(self.normal) > SAME_SIDE)
            .max_by(|a, b| a.dot(self.normal).total_cmp(&b.dot(self.normal)))
    }
}

impl Touches {
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.open.iter().flat_map(|(&ball, open)| open.iter().filter_map(|it| it.other).chain([ball]))
    }

    /// Takes note of the touches among the events that are new. Two that touch again have parted in between.
    pub fn scan(&mut self, events: &mut Vec<Event>) {
        // A new stepper begins with no events.
        self.scanned = self.scanned.min(events.len());
        if events[self.scanned..].iter().any(|event| matches!(event, Event::Touched { .. })) {
            for event in events.split_off(self.scanned) {
                if let Event::Touched { time, ball, other, wall, normal, .. } = event.clone() {
                    let open = self.open.entry(ball).or_default();
                    let is_same = |it: &mut Open| {
                        (it.other, &it.wall) == (other, &wall) && (other.is_some() || it.normal.dot(normal) > SAME_SIDE)
                    };
                    events.extend(open.extract_if(.., is_same).map(|it| it.parted(ball, time)));
                    open.push(Open { other, wall, normal, since: time });
                }
                events.push(event);
            }
        }
        self.scanned = events.len();
    }

    /// Ends the contacts that an answer shows to be over.
    pub fn look_at(&mut self, answer: &WatchedBalls, events: &mut Vec<Event>) {
        self.scan(events);
        if self.open.is_empty() {
            return;
        }
        let (time, walls) = (answer.model.time_at(answer.step), answer.walls());
        let is_asked = |id: u32| answer.ids.as_ref().is_none_or(|ids| ids.binary_search(&id).is_ok());
        self.open.retain(|&ball, open| {
            let has_ended = |it: &mut Open| {
                let is_told = it.since < time && is_asked(ball) && it.other.is_none_or(is_asked);
                is_told && it.normal_in(ball, answer, &walls).map(|normal| it.normal = normal).is_none()
            };
            events.extend(open.extract_if(.., has_ended).map(|it| it.parted(ball, time)));
            !open.is_empty()
        });
        self.scanned = events.len();
    }
}

impl Simulation {
    /// From now on, notes each contact that a ball begins and ends, however soft: see [`Event::Touched`] and [`Event::Parted`].
    /// It also listens as [`Simulation::listen`] does, though for no impacts unless you have asked for those.
    pub fn listen_to(&mut self, id: u32) -> Result<()> {
        self.check_id(id)?;
        self.choose(|chosen| _ = chosen.ids.insert(id))
    }

    /// Like [`Simulation::listen_to`], for every ball of a material, those still to come included.
    pub fn listen_to_material(&mut self, name: &str) -> Result<()> {
        let unknown = |nearest| Error::input(format!("no material is called {name:?}; the nearest is {nearest:?}"));
        let material = self.scene.materials.find(name).map_err(unknown)?;
        self.choose(|chosen| _ = chosen.materials.insert(material as u8))
    }

    /// Ends what [`Simulation::listen_to`] began for one ball. The contacts that it has begun still end with an event.
    pub fn stop_listening_to(&mut self, id: u32) -> Result<()> {
        if self.model.chosen.ids.contains(&id) { self.choose(|chosen| _ = chosen.ids.remove(&id)) } else { Ok(()) }
    }

    fn choose(&mut self, change: impl FnOnce(&mut Chosen)) -> Result<()> {
        if self.model.least_impact.is_none() {
            self.listen(f64::INFINITY)?;
        }
        self.lay_out_walls()?;
        change(Arc::make_mut(&mut Arc::make_mut(&mut self.model).chosen));
        self.outbox.has_new_model = true;
        Ok(())
    }
}
