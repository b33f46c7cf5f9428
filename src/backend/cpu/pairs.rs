//! A tile's list of the pairs within the skin, with their histories.

use std::ops::Range;

use fearless_simd::{i32x8, prelude::*};

use super::lanes::{LANES, Row, group};
use super::law::{APART, NO_HISTORY, pair_row};
use super::search::{Found, Search};
use super::{balls::Balls, picks::Picks, sums::ELSEWHERE};
use crate::contact::{HISTORY_WORDS, History, PackedHistory};
use crate::{backend::units::in_quanta, model::Model};

/// [`NO_HISTORY`] for a whole group.
pub const NO_HISTORIES: [[f32; LANES]; HISTORY_WORDS] =
    History { relaxed: [APART; LANES], ..History::from_words([[0.0; LANES]; HISTORY_WORDS]) }.words();

/// A pair keeps its history as the ball that lists it sees it. This is how the other ball does.
#[inline(always)]
pub fn reversed(history: PackedHistory) -> PackedHistory {
    History::from_words(history).reversed().words()
}

/// One pair for each lane. The last group is filled up with pairs of a ball and itself.
#[repr(C, align(32))]
#[derive(Clone, Copy)]
pub struct Group {
    pub histories: [[f32; LANES]; HISTORY_WORDS],
    /// The ball that lists each pair, by its rank in the tile.
    pub owners: Picks,
    /// The other ball, by its index among all balls.
    pub others: Picks,
    /// The other ball's rank in the tile, or [`ELSEWHERE`].
    pub other_ranks: Picks,
}

/// A ball lists each neighbour that has a higher index, or that is in another tile.
#[derive(Default)]
pub struct Pairs {
    /// The index of the tile's first ball.
    first: usize,
    /// Where the pairs of each of the tile's balls begin, and where the last one's end.
    starts: Vec<u32>,
    /// The groups' `others` again in one run, for the next rebuild to search.
    others: Vec<u32>,
    pub groups: Vec<Group>,
    /// What to add to the owner's low words. Empty unless a pair lies across a periodic edge.
    pub shifts: Vec<[[i32; LANES]; 2]>,
    /// The coefficients of each pair's materials. Empty if all balls are of one material.
    pub pair_table: Vec<Row>,
    /// How many of the others are in another tile.
    pub foreign: usize,
}

/// What a tile's pairs are made from.
pub struct Listing<'a> {
    pub model: &'a Model,
    pub balls: &'a Balls,
    pub search: &'a Search,
    pub has_one_material: bool,
    /// Whether some balls are fixed or are parts, which do not touch their like.
    pub has_exceptions: bool,
}

#[derive(Default)]
pub struct Scratch {
    found: Found,
    /// The rank of each pair's owner.
    owners: Vec<u32>,
}

impl Pairs {
    /// Lists the pairs of a tile's balls, with no history.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        listing: &Listing,
        tile: Range<usize>,
        Scratch { found, owners }: &mut Scratch,
    ) {
        let Listing { balls, search, .. } = *listing;
        (self.first, found.len) = (tile.start, 0);
        self.starts.clear();
        self.starts.push(0);
        for index in tile.clone() {
            let before = found.len;
            search.neighbours(simd, balls, index, tile.start, found);
            if listing.has_exceptions {
                found.retain_from(before, |other| balls.tags[index].can_touch(&balls.tags[other as usize]));
            }
            self.starts.push(found.len as u32);
        }
        let (first, count, padded) = (tile.start as u32, tile.len() as u32, found.len.next_multiple_of(LANES));
        self.foreign = found.indices().iter().filter(|other| other.wrapping_sub(first) >= count).count();
        self.others.clear();
        self.others.reserve_exact(padded);
        self.others.extend_from_slice(found.indices());
        self.others.resize(padded, first);
        self.name_owners(owners);

        self.groups.clear();
        self.groups.reserve_exact(padded / LANES);
        for at in (0..padded).step_by(LANES) {
            let others = *group(&self.others, at);
            let mut ranks = others;
            for rank in &mut ranks {
                *rank = if rank.wrapping_sub(first) < count { rank.wrapping_sub(first) } else { ELSEWHERE };
            }
            self.groups.push(Group {
                histories: NO_HISTORIES,
                owners: Picks::new(*group(owners, at)),
                others: Picks::new(others),
                other_ranks: Picks::new(ranks),
            });
        }
        self.describe(listing);
    }

    /// Finds each pair's owner by a running sum, which unlike a loop for each ball has no branch to mispredict.
    #[inline(always)]
    fn name_owners(&self, owners: &mut Vec<u32>) {
        owners.clear();
        owners.resize(self.others.len() + 1, 0);
        self.starts[1..].iter().for_each(|&start| owners[start as usize] += 1);
        let mut owner = 0;
        for mark in &mut owners[..self.len()] {
            owner += *mark;
            *mark = owner;
        }
        owners[self.len()] = 0;
    }

    /// Notes the materials that meet, and the periodic edges that lie between.
    fn describe(&mut self, &Listing { model, balls, has_one_material, .. }: &Listing) {
        let (mut pair_table, mut shifts) = (std::mem::take(&mut self.pair_table), std::mem::take(&mut self.shifts));
        let tags = |pair: usize| self.ends(pair).map(|index| &balls.tags[index as usize]);
        pair_table.clear();
        if !has_one_material {
            let all = (0..self.others.len()).map(tags);
            pair_table.extend(all.map(|[a, b]| pair_row(model.pair_table.get(a.material.into(), b.material.into()))));
        }
        shifts.clear();
        let period = in_quanta(model.space.period(), model.space.quantum);
        for pair in 0..if period.max_element() > 0 { self.len() } else { 0 } {
            let [a, b] = tags(pair);
            let apart = b.anchor - a.anchor;
            for axis in (0..2).filter(|&axis| period[axis] > 0 && 2 * apart[axis].abs() > period[axis]) {
                shifts.resize(self.groups.len(), Default::default());
                shifts[pair / LANES][axis][pair % LANES] = (apart[axis].signum() * period[axis]) as i32;
            }
        }
        (self.pair_table, self.shifts) = (pair_table, shifts);
    }

    /// How many pairs there are, less the filling.
    pub fn len(&self) -> usize {
        self.starts.last().map_or(0, |&end| end as usize)
    }

    /// The indices of a pair's owner and of its other.
    #[inline(always)]
    pub fn ends(&self, pair: usize) -> [u32; 2] {
        [(self.first + self.groups[pair / LANES].owners.index(pair % LANES)) as u32, self.others[pair]]
    }

    #[inline(always)]
    pub fn history(&self, pair: usize) -> PackedHistory {
        std::array::from_fn(|word| self.groups[pair / LANES].histories[word][pair % LANES])
    }

    /// Gives each pair the history that `lookup` has for its owner and its other.
    #[inline(always)]
    pub fn recall(&mut self, lookup: impl Fn(u32, u32) -> PackedHistory) {
        for group in &mut self.groups {
            for lane in 0..LANES {
                let (owner, other) = (self.first + group.owners.index(lane), group.others.index(lane));
                for (lanes, word) in group.histories.iter_mut().zip(lookup(owner as u32, other as u32)) {
                    lanes[lane] = word;
                }
            }
        }
    }

    /// The history that one of the tile's balls has with another ball.
    #[inline(always)]
    pub fn history_of<S: Simd>(&self, simd: S, owner: u32, other: u32) -> PackedHistory {
        let rank = owner as usize - self.first;
        let (first, end) = (self.starts[rank] as usize, self.starts[rank + 1] as usize);
        let pair = match self.others.get(first..first + 8) {
            Some(next) if end - first <= 8 => {
                let matches = i32x8::from_slice(simd, bytemuck::cast_slice(next)).simd_eq(other as i32);
                first + matches.to_bitmask().trailing_zeros() as usize
            }
            _ => first + self.others[first..end].iter().take_while(|&&listed| listed != other).count(),
        };
        if pair < end { self.history(pair) } else { NO_HISTORY }
    }

    pub fn bytes(&self) -> usize {
        let indices = 4 * (self.starts.capacity() + self.others.capacity());
        indices
            + size_of::<Group>() * self.groups.capacity()
            + size_of_val(&*self.shifts)
            + size_of_val(&*self.pair_table)
    }
}
