//! What fits in a device's buffers. The lists are by far the largest, and a ball needs only its own,
//! so they are cut into pages with a buffer each. Most GPUs need one page only.

use super::layout::{HEADER_WORDS, MOST_PAGES, Own, PackedHistory, WORKGROUP};
use crate::{Error, ErrorKind, Result, scene::limits};

/// The `pile` scene needs 5.7 at rest. The lists grow when they need more.
const FIRST_SLOTS_PER_BALL: f64 = 5.85;
/// A page is short enough to grow to this many.
const SLOTS_PER_BALL_IN_RESERVE: u64 = 8;
/// The sort buffer's: two words for a ball, up to four cells, and a little for their sums.
const SORT_BYTES_PER_BALL: u64 = 25;

fn largest_binding(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

fn widest_bytes(owns: usize) -> u64 {
    SORT_BYTES_PER_BALL.max((owns * size_of::<Own>()) as u64)
}

/// How many balls a device's buffers can address, with so many owns each. Its memory may hold fewer.
pub fn most_balls(limits: &wgpu::Limits, owns: usize) -> u64 {
    (largest_binding(limits) / widest_bytes(owns)).min(limits::BALLS)
}

/// The size of a binding that holds so many balls in any scene, with room for more to come.
pub fn binding_for(balls: usize) -> u64 {
    (balls as u64).min(limits::BALLS) * 3 / 2 * widest_bytes(3)
}

pub fn check_fit(limits: &wgpu::Limits, balls: usize, owns: usize) -> Result<()> {
    let (most, mebibytes) = (most_balls(limits, owns), largest_binding(limits) >> 20);
    if balls as u64 <= most {
        return Ok(());
    }
    let cause = format!("{balls} balls are too many for this GPU, whose buffers of {mebibytes} MiB hold {most}");
    Err(Error::new(ErrorKind::Device, format!("{cause}; use fewer, or the cpu backend")))
}

/// The fewest pages that hold the balls.
pub fn pages_for(limits: &wgpu::Limits, balls: u32) -> u32 {
    let longest = largest_binding(limits) / (SLOTS_PER_BALL_IN_RESERVE * size_of::<PackedHistory>() as u64);
    u64::from(balls).div_ceil(longest).clamp(1, MOST_PAGES as u64) as u32
}

/// The balls in each page but the last: whole workgroups.
pub fn page_length(balls: u32, pages: u32) -> u32 {
    balls.div_ceil(pages).max(1).next_multiple_of(WORKGROUP)
}

fn most_slots(limits: &wgpu::Limits, page_length: u32) -> u64 {
    let room = largest_binding(limits);
    let by_links = (room / 4).saturating_sub(u64::from(page_length) * HEADER_WORDS as u64);
    by_links.min(room / size_of::<PackedHistory>() as u64).min(i32::MAX as u64)
}

pub fn first_slots(page_length: u32) -> u32 {
    (FIRST_SLOTS_PER_BALL * f64::from(page_length)) as u32
}

/// The room to make for a page that needs `needed` slots.
pub fn slots_for(limits: &wgpu::Limits, page_length: u32, needed: u32) -> Result<u32> {
    let most = most_slots(limits, page_length);
    if u64::from(needed) > most {
        let cause = format!("{page_length} balls have {needed} neighbours in all, and this GPU's buffers hold {most}");
        return Err(Error::new(ErrorKind::Device, format!("{cause}; use fewer balls, or the cpu backend")));
    }
    Ok((u64::from(needed) * 17 / 16 + 64).min(most) as u32)
}
