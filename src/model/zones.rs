//! Sinks and sensors: what becomes of a ball by where its centre goes. `shaders/shared/zones.wgsl` is the twin.

use glam::DVec2;

use super::{Shape, Space};
use crate::scene::{Region, Scope, Sensor, limits};

/// The sinks and sensors, measured from the world's corner and rounded to quanta. The sinks are cut to the world.
#[derive(Clone, Debug, Default)]
pub struct Zones {
    pub sinks: Vec<Region>,
    pub sensors: Vec<Sensor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// It left over an open edge.
    Escaped,
    /// A sink took it, or the host removed it.
    Removed,
}

/// Some sinks or some sensors, with a bit for each.
pub type Set = u64;
const _: () = assert!(limits::ZONES <= Set::BITS as usize);

/// The indices in a set, in rising order.
pub fn members(set: Set) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

fn those(set: Set, is_kept: impl Fn(usize) -> bool) -> Set {
    members(set).filter(|&index| is_kept(index)).map(|index| 1 << index).sum()
}

/// The zones that a ball must be tested against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nearby {
    pub sinks: Set,
    pub sensors: Set,
    pub has_open_edge: bool,
}

/// The straight way of a ball's centre in one step. The whole of it is tested, so that no zone is too thin.
pub struct Path {
    /// Both ends are wrapped into the world.
    from: DVec2,
    to: DVec2,
    /// The periods that wrapping took off `to`.
    unwrap: DVec2,
    /// If the path reaches a periodic edge, the period that leads to the other side. Otherwise zero.
    shift: DVec2,
}

impl Path {
    pub fn new(space: &Space, from: DVec2, to: DVec2) -> Self {
        let period = space.period();
        let laps = DVec2::select((to - from).abs().cmpgt(0.5 * period), (from - to).signum(), DVec2::ZERO);
        let end = to + laps * period;
        let side = DVec2::from(from.min(end).cmple(DVec2::ZERO)) - DVec2::from(from.max(end).cmpge(period));
        Self { from, to, unwrap: laps * period, shift: side * period }
    }

    /// Its start and its end, as seen from each side of the periodic edges that it reaches.
    fn images(&self) -> impl Iterator<Item = [DVec2; 2]> {
        let shifts = |shift: f64| [0.0, shift].into_iter().take(if shift == 0.0 { 1 } else { 2 });
        let all = shifts(self.shift.y).flat_map(move |y| shifts(self.shift.x).map(move |x| DVec2::new(x, y)));
        all.map(|shift| [self.from + shift, self.to + (self.unwrap + shift)])
    }

    /// Whether a stretch of it lies strictly inside a region.
    fn cuts(&self, region: &Region) -> bool {
        self.images().any(|[start, end]| {
            let (low, high, travel) = (region.min - start, region.max - start, end - start);
            let overlaps = low.cmplt(travel.max(DVec2::ZERO)).all() && high.cmpgt(travel.min(DVec2::ZERO)).all();
            // The bounds overlap, so it misses only if all the corners lie on one side of it.
            let (across, along) = (DVec2::new(low.x, high.x) * travel.y, DVec2::new(low.y, high.y) * travel.x);
            overlaps && across.min_element() < along.max_element() && across.max_element() > along.min_element()
        })
    }

    /// `None` if the path misses a line, and otherwise whether it crosses from the left to the right.
    fn crosses(&self, ends: [DVec2; 2]) -> Option<bool> {
        self.images().find_map(|[start, end]| {
            // Each end is judged by itself, and alike whichever way the ball goes. So where two lines share
            // an end, a ball that goes right through that point crosses one of them.
            let travel = end - start;
            let up = if (travel.y, travel.x) < (0.0, 0.0) { -travel } else { travel };
            let [first, second] = ends.map(|tip| up.y * (tip.x - start.x) > up.x * (tip.y - start.y));
            if first == second {
                return None;
            }
            let normal = line_normal(ends);
            let [was_right, is_right] = [start, end].map(|point| (point - ends[0]).dot(normal) < 0.0);
            (was_right != is_right).then_some(is_right)
        })
    }
}

/// A line's unit normal, which points to its left, has this many bits after the point on every backend.
pub const NORMAL_UNIT: f64 = (1 << 30) as f64;

pub fn line_normal([start, end]: [DVec2; 2]) -> DVec2 {
    ((end - start).normalize_or(DVec2::X).perp() * NORMAL_UNIT).round() / NORMAL_UNIT
}

impl Zones {
    pub fn all(&self) -> Nearby {
        let first = |count: usize| ((1u128 << count) - 1) as Set;
        Nearby { sinks: first(self.sinks.len()), sensors: first(self.sensors.len()), has_open_edge: true }
    }

    /// The sensors whose regions hold a point.
    pub fn regions_at(&self, point: DVec2) -> Set {
        those(self.all().sensors, |index| matches!(self.sensors[index].scope, Scope::Region(it) if it.contains(point)))
    }

    /// What becomes of a ball on a path, through one of some `sinks` or an open edge.
    pub fn loss(&self, space: &Space, path: &Path, sinks: Set) -> Option<Loss> {
        if members(sinks).map(|index| &self.sinks[index]).any(|sink| sink.contains(path.to) || path.cuts(sink)) {
            return Some(Loss::Removed);
        }
        space.has_escaped(path.to).then_some(Loss::Escaped)
    }

    /// Which of some `sensors` a path sets off, each with whether that is into its region, or over its line
    /// from left to right. A path right through a region enters it and then leaves it.
    pub fn passages(&self, path: &Path, sensors: Set) -> impl Iterator<Item = (usize, bool)> {
        members(sensors).flat_map(move |index| {
            let ways = match self.sensors[index].scope {
                Scope::Line(ends) => [path.crosses(ends), None],
                Scope::Region(region) => match [path.from, path.to].map(|point| region.contains(point)) {
                    [false, false] if path.cuts(&region) => [Some(true), Some(false)],
                    [was_inside, is_inside] => [(was_inside != is_inside).then_some(is_inside), None],
                },
            };
            ways.into_iter().flatten().map(move |way| (index, way))
        })
    }

    /// Which of the zones `among` a set can act on a ball that stays within a rectangle.
    pub fn near(&self, space: &Space, [low, high]: [DVec2; 2], among: Nearby) -> Nearby {
        let wraps = space.wrap(low) != low || space.wrap(high) != high;
        let any_image = |test: &dyn Fn(DVec2, DVec2) -> bool| match wraps {
            true => space.images().any(|shift| test(low + shift, high + shift)),
            false => test(low, high),
        };
        let meets = |region: &Region, low, high| region.min.cmple(high).all() && region.max.cmpge(low).all();
        let may_set_off = |scope: Scope, low: DVec2, high: DVec2| match scope {
            Scope::Region(it) => meets(&it, low, high) && !(it.contains(low) && it.contains(high)),
            Scope::Line([start, end]) => {
                meets(&Region { min: start.min(end), max: start.max(end) }, low, high)
                    && Shape::Segment { start, end }.distance(low.midpoint(high)) <= 0.51 * low.distance(high)
            }
        };
        Nearby {
            sinks: those(among.sinks, |index| any_image(&|low, high| meets(&self.sinks[index], low, high))),
            sensors: those(among.sensors, |it| any_image(&|low, high| may_set_off(self.sensors[it].scope, low, high))),
            has_open_edge: space.has_escaped(low) || space.has_escaped(high),
        }
    }
}
