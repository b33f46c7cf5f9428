//! A tile's list of the pairs within its skin, with their histories. `shaders/neighbours/link.wgsl` does the same job.

use fearless_simd::prelude::*;
use glam::I64Vec2;

use super::balls::Tag;
use super::ghosts::Bounds;
use super::histories::{Histories, PairContact};
use super::lanes::{Floats, Ints, LANES, Row, group};
use super::law::{APART, Spring, pair_row, pair_spring_mass};
use super::local::{Mark, Slots};
use super::search::{Disc, Search};
use super::skin::{Skin, Trade};
use super::{params::Params, picks::Picks, task::World};
use crate::contact::{HISTORY_WORDS, History};

/// [`NO_HISTORY`](super::law::NO_HISTORY) for a whole group.
pub const NO_HISTORIES: [[f32; LANES]; HISTORY_WORDS] =
    History { relaxed: [APART; LANES], ..History::from_words([[0.0; LANES]; HISTORY_WORDS]) }.words();
/// A skin under a radius leaves out a dense pile's second shell of neighbours.
pub const TRADE: Trade = Trade { thinnest: 0.01, widest: 0.8, price: 14.0 };

/// One pair for each lane, with the ball of the lower id first. So a pair across a border gets the same bits in both of its
/// tiles. The last group is filled up with pairs that have no radii.
#[repr(C, align(32))]
#[derive(Clone, Copy)]
pub struct Group {
    /// In quanta. Holding what never changes spares each step the gathering of it.
    pub radii: [[i32; LANES]; 2],
    /// The two numbers of a [`Spring`].
    spring: [[f32; LANES]; 2],
    pub histories: [[f32; LANES]; HISTORY_WORDS],
    pub slots: [Picks; 2],
}

#[derive(Default)]
pub struct Pairs {
    pub groups: Vec<Group>,
    /// The coefficients of each pair's materials. Empty if all balls are of one material.
    pub pair_table: Vec<Row>,
    pub skin: Skin,
    /// Where the ball in each slot was when the list was made, and how many of them were gone.
    pub marks: Vec<Mark>,
    pub gone: i32,
}

/// What the list needs to know of the ball in a slot.
#[derive(Clone, Copy)]
struct Member {
    center: I64Vec2,
    /// Balls of one kin never touch: those that are fixed, the parts of a body, and a ball and its own image.
    kin: u64,
    id: u32,
    index: u32,
    /// In quanta, and zero if it is gone.
    radius: i32,
    inverse_mass: f32,
}

#[derive(Default)]
pub struct Scratch {
    pub histories: Histories,
    members: Vec<Member>,
    search: Search,
    /// The two slots of each pair, and the number of its history.
    listed: Vec<[u32; 3]>,
}

impl Group {
    #[inline(always)]
    pub fn spring<S: Simd>(&self, simd: S) -> Spring<S> {
        Spring {
            mass: Floats::load_array_ref(simd, &self.spring[0]),
            slowness: Floats::load_array_ref(simd, &self.spring[1]),
        }
    }

    #[inline(always)]
    pub fn history<S: Simd>(&self, simd: S) -> History<Floats<S>> {
        let mut words = [Floats::splat(simd, 0.0); HISTORY_WORDS];
        for (word, lanes) in words.iter_mut().zip(&self.histories) {
            *word = Floats::load_array_ref(simd, lanes);
        }
        History::from_words(words)
    }

    #[inline(always)]
    pub fn set_history<S: Simd>(&mut self, history: History<Floats<S>>) {
        for (word, lanes) in history.words().into_iter().zip(&mut self.histories) {
            word.store_array(lanes);
        }
    }

    #[inline(always)]
    pub fn radii<S: Simd>(&self, simd: S) -> [Ints<S>; 2] {
        [Ints::load_array_ref(simd, &self.radii[0]), Ints::load_array_ref(simd, &self.radii[1])]
    }
}

impl Pairs {
    /// The pairs that touched in the last step, each with whether its first ball is the tile's own. Of the two
    /// tiles that hold a pair across a border, one has that.
    #[inline(always)]
    pub fn contacts(&self, slots: &Slots) -> impl Iterator<Item = (PairContact, bool)> {
        self.groups.iter().flat_map(move |group| {
            let relaxed = History::from_words(group.histories.each_ref()).relaxed;
            (0..LANES).filter(|&lane| relaxed[lane] != APART).map(move |lane| {
                let [first, second] = [group.slots[0].index(lane), group.slots[1].index(lane)];
                let history = std::array::from_fn(|word| group.histories[word][lane]);
                (([slots.index(first) as u32, slots.index(second) as u32], history), first < slots.own.len())
            })
        })
    }

    /// Lists the pairs anew, with the histories that the `scratch` has kept.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, world: &World, slots: &Slots, scratch: &mut Scratch) {
        let World { model, params, tags, .. } = *world;
        self.skin.renew();
        self.marks.clear();
        for rank in 0..slots.len() / LANES {
            let (_, [x, y]) = slots.read(simd, world, rank);
            self.marks.push(Mark([x.to_array(), y.to_array()]));
        }
        scratch.find_members(world, slots);
        self.gone = scratch.members.iter().filter(|member| member.radius == 0).count() as i32;
        scratch.search(simd, params, slots.own.len(), self.skin.width * params.smallest_radius);
        scratch.sort_pairs();

        let Scratch { histories, listed, members, .. } = scratch;
        self.groups.clear();
        self.groups.reserve_exact(listed.len().div_ceil(LANES));
        for pairs in listed.chunks(LANES) {
            let (mut slots, mut radii, mut masses, mut kept) =
                ([[0; LANES]; 2], [[0; LANES]; 2], [[0.0; LANES]; 2], NO_HISTORIES);
            for (lane, pair) in (0..LANES).zip(pairs) {
                for side in 0..2 {
                    let Member { radius, inverse_mass, .. } = members[pair[side] as usize];
                    (slots[side][lane], radii[side][lane], masses[side][lane]) = (pair[side], radius, inverse_mass);
                }
                kept.iter_mut().zip(histories.get(pair[2])).for_each(|(lanes, &word)| lanes[lane] = word);
            }
            let slots = [Picks::new(slots[0]), Picks::new(slots[1])];
            self.groups.push(Group { radii, spring: masses, histories: kept, slots });
        }
        // The springs take the place of the inverse masses in a second pass, since a load of whole lanes would wait for the single words that were just stored.
        for group in &mut self.groups {
            let masses =
                [Floats::load_array_ref(simd, &group.spring[0]), Floats::load_array_ref(simd, &group.spring[1])];
            let [first, second] = group.radii(simd);
            let mass = pair_spring_mass(&params.law, [first.to_float(), second.to_float()], masses);
            let spring = Spring::new(&params.law, mass, masses[0] + masses[1]);
            group.spring = [spring.mass.to_array(), spring.slowness.to_array()];
        }
        self.pair_table.clear();
        if params.one_pair.is_none() {
            let material = |slot: u32| tags[members[slot as usize].index as usize].material.into();
            self.pair_table
                .extend(listed.iter().map(|&[a, b, _]| pair_row(model.pair_table.get(material(a), material(b)))));
            self.pair_table.resize(self.groups.len() * LANES, Row::default());
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Group>() * self.groups.capacity() + size_of_val(&*self.marks) + size_of_val(&*self.pair_table)
    }
}

impl Scratch {
    #[inline(always)]
    fn find_members(&mut self, world: &World, slots: &Slots) {
        self.members.clear();
        for (number, shift) in (0..slots.len() / LANES).map(|rank| slots.block(rank, world.params.period)) {
            let (block, constants, tags) =
                (&world.bank.blocks[number], &world.constants[number], group(world.tags, number * LANES));
            self.members.extend((0..LANES).map(|lane| {
                let (Tag { id, body, fixed, .. }, record) = (tags[lane], block.get(lane));
                Member {
                    center: tags[lane].quanta(&record) + shift,
                    kin: if fixed { u64::MAX } else { body.map_or(id.into(), |number| 1 << 32 | u64::from(number)) },
                    id,
                    index: (number * LANES + lane) as u32,
                    radius: if record.is_present() { constants.radius[lane] } else { 0 },
                    inverse_mass: constants.inverse_mass[lane],
                }
            }));
        }
    }

    /// Finds the pairs that the first, `own` members have. The `skin` is in quanta.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, params: &Params, own: usize, skin: f64) {
        let (mut bounds, mut largest) = (Bounds::default(), 0);
        for &Member { center, radius, .. } in self.members[..own].iter().filter(|member| member.radius > 0) {
            (bounds, largest) = (bounds.and(Bounds::around(center, radius)), radius.max(largest));
        }
        // The centre of a ghost that is near enough lies within the second bounds.
        let near = bounds.widened(skin as i64 + 1);
        let all = near.widened(params.largest_radius as i64 + 1);
        let shift = (all.high - all.low).max_element().max(1).ilog2().saturating_sub(29);
        let per_quantum = 0.5f32.powi(shift as i32);
        let is_near = |&(it, _): &(&Member, i32)| it.radius > 0 && Bounds::around(it.center, it.radius).meets(&near);
        let discs = self.members.iter().zip(0..).filter(is_near).map(|(member, slot)| Disc {
            center: ((member.center - all.low) >> shift).as_ivec2().to_array(),
            radius: member.radius as f32 * per_quantum,
            slot,
        });
        // The margin is the skin, and enough more to cover the rounding of both balls' positions and of their distance.
        let margin = (skin + 1e-5 * params.largest_radius) as f32 * per_quantum + 3.0;
        self.search.find(simd, discs, largest as f32 * per_quantum, margin, own as i32);
    }

    /// Puts the pairs that are pressed together for good before all others. Most groups then need only the plainest law, or none.
    #[inline(always)]
    fn sort_pairs(&mut self) {
        let Self { histories, members, search, listed } = self;
        listed.resize(search.pairs().len(), [0; 3]);
        let (mut front, mut back) = (0, listed.len());
        for [a, b] in search.pairs() {
            let [first, second] = std::hint::select_unpredictable(members[a].id < members[b].id, [a, b], [b, a]);
            if members[first].kin != members[second].kin {
                let number = histories.find([members[first].index, members[second].index]);
                let is_pressed = History::from_words(*histories.get(number)).relaxed.to_bits() < APART.to_bits();
                listed[std::hint::select_unpredictable(is_pressed, front, back - 1)] =
                    [first as u32, second as u32, number];
                (front, back) = (front + usize::from(is_pressed), back - usize::from(!is_pressed));
            }
        }
        listed.drain(front..back);
        // Neighbours in the list often share a ball, and the second would wait for the first to add its load.
        for square in listed.as_chunks_mut::<{ LANES * LANES }>().0 {
            (0..LANES)
                .for_each(|row| (0..row).for_each(|column| square.swap(row * LANES + column, column * LANES + row)));
        }
    }
}
