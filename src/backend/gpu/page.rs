//! A page of the neighbour lists, as the host writes and reads it. `shaders/shared/lists.wgsl` explains the layout.

use std::ops::Range;

use super::abi::WORKGROUP;
use crate::contact::{HISTORY_WORDS, PackedHistory};

pub const HEADER_WORDS: usize = 3;
pub const COUNT_BITS: u32 = 11;
pub const SLOTS_PER_WALL: usize = 3;
pub const HISTORIES_PER_WALL: usize = 2;
pub const INDEX_MASK: u32 = (1 << 26) - 1;
pub const TOUCHING: u32 = 1 << 26;
pub const LOWER_ID: u32 = 1 << 27;

/// The word at which the slots begin, in a page of so many balls.
pub fn slots_at(balls: u32) -> usize {
    balls as usize * HEADER_WORDS + (balls / WORKGROUP * 2) as usize
}

/// The word at which the histories that some step reads begin, in a page with room for so many slots.
pub fn histories_at(balls: u32, slots: u32, step: u64) -> usize {
    slots_at(balls) + slots as usize + (step & 1) as usize * (slots / 2) as usize * HISTORY_WORDS
}

/// The room for slots that a page needs, to have so many slots and so many histories.
pub fn room_for(slots: u32, histories: u32) -> u32 {
    slots.max(histories.saturating_mul(2))
}

/// A page that has only the contacts in it. The first rebuild carries their histories.
pub struct NewPage {
    length: u32,
    /// All that comes before the histories.
    pub words: Vec<u32>,
    pub histories: Vec<PackedHistory>,
}

impl NewPage {
    pub fn new(length: u32) -> Self {
        Self { length, words: vec![0; slots_at(length)], histories: Vec::new() }
    }

    fn counts(&self) -> [u32; 2] {
        [self.words.len() - slots_at(self.length), self.histories.len()].map(|count| count as u32)
    }

    pub fn room(&self) -> u32 {
        room_for(self.counts()[0], self.counts()[1])
    }

    /// Adds the lists of the next ball, which has some `rank` in the page. Its `pairs` are links, each with its history
    /// and whether the ball keeps that. Its `walls` are packed normals.
    pub fn push(&mut self, rank: usize, pairs: &[(u32, PackedHistory, bool)], walls: &[(u32, PackedHistory)]) {
        let (starts, first_slot) = (starts_of(self.length, rank), self.counts()[0]);
        if rank.is_multiple_of(WORKGROUP as usize) {
            [self.words[starts], self.words[starts + 1]] = self.counts();
        }
        self.histories.extend(pairs.iter().skip_while(|&&(.., is_kept)| !is_kept).map(|&(_, history, _)| history));
        let (places, counts) = ([first_slot, self.counts()[1]], [pairs.len(), walls.len()]);
        for word in 0..2 {
            self.words[rank * HEADER_WORDS + word] =
                (places[word] - self.words[starts + word]) << COUNT_BITS | counts[word] as u32;
        }
        // The slots of the pieces, and those of both banks, are all given the normals.
        let normals = (0..SLOTS_PER_WALL).flat_map(|_| walls).map(|&(normal, _)| normal);
        self.words.extend(pairs.iter().map(|&(link, ..)| link).chain(normals));
        self.histories.extend((0..HISTORIES_PER_WALL).flat_map(|_| walls).map(|&(_, history)| history));
    }
}

fn starts_of(length: u32, rank: usize) -> usize {
    length as usize * HEADER_WORDS + rank / WORKGROUP as usize * 2
}

/// A page that has come from the GPU, as some step would read it.
pub struct ReadPage {
    pub words: Vec<u32>,
    pub length: u32,
    pub slots: u32,
    pub step: u64,
}

impl ReadPage {
    /// The slots of a ball's pairs, where their histories end, and its count of near walls.
    fn list(&self, rank: usize) -> (Range<usize>, usize, usize) {
        let [(first, pairs), (end_history, walls)] = [0, 1].map(|word| {
            let (header, start) =
                (self.words[rank * HEADER_WORDS + word], self.words[starts_of(self.length, rank) + word]);
            ((start + (header >> COUNT_BITS)) as usize, (header % (1 << COUNT_BITS)) as usize)
        });
        (first..first + pairs, end_history, walls)
    }

    fn history(&self, number: usize) -> PackedHistory {
        let first = histories_at(self.length, self.slots, self.step) + number * HISTORY_WORDS;
        std::array::from_fn(|word| f32::from_bits(self.words[first + word]))
    }

    /// The links of a ball's pairs that touched in the last step, and their histories. It must keep those of the `wanted` ones.
    pub fn pairs(&self, rank: usize, wanted: impl Fn(u32) -> bool) -> impl Iterator<Item = (u32, PackedHistory)> {
        let (slots, end_history, _) = self.list(rank);
        let (end, links) = (slots.end, slots.map(|slot| (slot, self.words[slots_at(self.length) + slot])));
        let links = links.filter(move |&(_, link)| link & TOUCHING != 0 && wanted(link));
        links.map(move |(slot, link)| (link, self.history(end_history - (end - slot))))
    }

    /// The packed normals and the histories of a ball's wall contacts, which are so many.
    pub fn walls(&self, rank: usize, contacts: usize) -> impl Iterator<Item = (u32, PackedHistory)> {
        let (slots, end_history, walls) = self.list(rank);
        let normals = slots_at(self.length) + slots.end + (1 + (self.step & 1) as usize) * walls;
        (0..contacts).map(move |contact| (self.words[normals + contact], self.history(end_history + contact)))
    }
}
