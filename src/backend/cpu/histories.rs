//! Keeps the histories of a tile's contacts while its pairs are listed anew. `shaders/neighbours/carry.wgsl` does the same job.

use super::law::NO_HISTORY;
use crate::contact::PackedHistory;

/// The indices of two balls that touched in the last step, the one with the lower id first, and their history.
pub type PairContact = ([u32; 2], PackedHistory);

/// A hash table with open addressing. It is made anew for each list, and so never grows or deletes.
#[derive(Default)]
pub struct Histories {
    /// The first stands for no contact.
    contacts: Vec<PairContact>,
    table: Vec<u32>,
}

impl Histories {
    #[inline(always)]
    pub fn keep(&mut self, add_contacts: impl FnOnce(&mut Vec<PairContact>)) {
        self.contacts.clear();
        self.contacts.push(([0; 2], NO_HISTORY));
        add_contacts(&mut self.contacts);
        self.table.clear();
        self.table.resize((8 * self.contacts.len()).next_power_of_two(), 0);
        for rank in 1..self.contacts.len() {
            let at = self.place_of(self.contacts[rank].0);
            self.table[at] = rank as u32;
        }
    }

    /// Where a pair is in the table, or would go.
    #[inline(always)]
    fn place_of(&self, pair: [u32; 2]) -> usize {
        let word = |pair: [u32; 2]| bytemuck::cast::<_, u64>(pair);
        let mut at = (word(pair).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.table.len().ilog2())) as usize;
        while (self.table[at] != 0) & (word(self.contacts[self.table[at] as usize].0) != word(pair)) {
            at = (at + 1) & (self.table.len() - 1);
        }
        at
    }

    /// The number by which [`Histories::get`] knows a pair's history.
    #[inline(always)]
    pub fn find(&self, pair: [u32; 2]) -> u32 {
        self.table[self.place_of(pair)]
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &PackedHistory {
        &self.contacts[number as usize].1
    }
}
