//! The bytes that the stages read and write, each counted once a dispatch. A record of which a
//! stage reads any word counts whole. Slots and contacts are as the GPU counted them in its last rebuild.

use super::abi::{Cold, Motion, Params, Place, Report, WORKGROUP, Widths};
use super::{page::HEADER_WORDS, stages::Stage};
use crate::{Instance, contact::PackedHistory};

const WORD: u64 = 4;
const PLACE: u64 = size_of::<Place>() as u64;
const MOTION: u64 = size_of::<Motion>() as u64;
const COLD: u64 = size_of::<Cold>() as u64;
const HEADER: u64 = HEADER_WORDS as u64 * WORD;
const HISTORY: u64 = size_of::<PackedHistory>() as u64;
/// A row of the `bodies` buffer.
const ROW: u64 = 16;

/// The bytes that a stage moves, over all pages.
pub fn of(stage: Stage, params: &Params, report: &Report, widths: Widths, parts: u64) -> u64 {
    let [balls, bodies, cells] = [params.balls, params.bodies, params.cell_count].map(u64::from);
    let [segments, joints] = [params.segments, params.joints].map(u64::from);
    let slots: u64 = report.slots_listed.iter().copied().map(u64::from).sum();
    let histories = HISTORY * u64::from(report.histories_in_use);
    let headers = balls * HEADER + 2 * WORD * balls.div_ceil(WORKGROUP.into());
    let (state, cold) = (PLACE + widths.motions as u64 * MOTION, widths.cold as u64 * COLD);
    match stage {
        // A step writes only the angle of the first cold record, and all of the second.
        Stage::Step => balls * (2 * state + 2 * cold - COLD + WORD) + headers + slots * WORD + 2 * histories,
        Stage::MoveBodies => 3 * bodies * ROW + 2 * parts * (ROW + state + COLD),
        // The cells are cleared first.
        Stage::Count => balls * (PLACE + COLD + WORD) + 3 * cells * WORD,
        Stage::Scan => 2 * cells * WORD,
        Stage::Scatter => 2 * balls * (PLACE + cold + WORD) + cells * WORD,
        Stage::Link => {
            balls * (2 * state - PLACE + cold + WORD) + 2 * headers + (cells + 2 * slots) * WORD + 2 * histories
        }
        // The old lists are counted under the link stage, whichever page they are in.
        Stage::Carry => (params.pages() as u64 - 1) * (balls * WORD + headers),
        Stage::FindParts => balls * PLACE + parts * (COLD + 2 * ROW),
        Stage::Edit | Stage::Block | Stage::Watch | Stage::Pick => balls * (PLACE + COLD),
        Stage::Admit => 0,
        // A joint's own rows, and for each end a ball and its sums.
        Stage::Act | Stage::Gauge | Stage::Strokes => {
            joints * (9 * ROW + 2 * (PLACE + MOTION + COLD + 4 * ROW)) + segments * 16 * ROW
        }
        Stage::Seat | Stage::Mark => segments * 16 * ROW,
        Stage::Measure | Stage::Survey | Stage::Readouts => balls * (state + cold) + headers + slots * WORD + histories,
        Stage::Rescale => balls * (state + cold) + headers + slots * WORD + 2 * histories,
        Stage::Instances => balls * (PLACE + cold + size_of::<Instance>() as u64),
    }
}
