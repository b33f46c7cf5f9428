//! What fits in a device's buffers. The lists are by far the largest, and a ball needs only its own,
//! so they are cut into pages with a buffer each. Most GPUs need one page only.

use super::abi::{Cold, MOST_PAGES, Params, WORKGROUP};
use super::page::slots_at;
use crate::{Error, ErrorKind, Result, contact::PackedHistory, scene::limits};

/// The `pile` scene needs 5.7 at rest. The lists grow when they need more.
const FIRST_SLOTS_PER_BALL: f64 = 5.78;
/// A slot's link, and half a history in each bank.
const SLOT_BYTES: u64 = 4 + size_of::<PackedHistory>() as u64;
/// The sort buffer holds two words for a ball, up to four cells, and a little for their sums.
const SORT_BYTES_PER_BALL: u64 = 25;

fn largest_binding(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

fn widest_bytes(cold: usize) -> u64 {
    SORT_BYTES_PER_BALL.max((cold * size_of::<Cold>()) as u64)
}

/// How many balls a device's buffers can address, with so many `cold` records each. Its memory may hold fewer.
pub fn most_balls(limits: &wgpu::Limits, cold: usize) -> u64 {
    (largest_binding(limits) / widest_bytes(cold)).min(limits::BALLS)
}

/// The size of a binding that holds so many balls in any scene, with room for more to come.
pub fn binding_for(balls: usize) -> u64 {
    (balls as u64).min(limits::BALLS) * 3 / 2 * widest_bytes(3)
}

pub fn check_fit(limits: &wgpu::Limits, balls: usize, cold: usize) -> Result<()> {
    let (most, mebibytes) = (most_balls(limits, cold), largest_binding(limits) >> 20);
    if balls as u64 <= most {
        return Ok(());
    }
    let cause = format!("{balls} balls are too many for this GPU, whose buffers of {mebibytes} MiB hold {most}");
    Err(Error::new(ErrorKind::Device, format!("{cause}; use fewer, or the cpu backend")))
}

/// Refuses to copy out all of so many balls, with so many rows each, if no buffer could hold them.
pub fn check_copy(limits: &wgpu::Limits, balls: u32, rows: usize) -> Result<()> {
    // The buffers are made with room to grow, and so are those of the balls.
    let most = largest_binding(limits) / 3 / super::abi::row_bytes(rows);
    if u64::from(balls) <= most {
        return Ok(());
    }
    Err(Error::input(format!(
        "a frame holds up to {most} balls on this GPU, and there is room for {balls}; take a snapshot"
    )))
}

pub fn page_bytes(balls: u32, slots: u32) -> u64 {
    4 * slots_at(balls) as u64 + SLOT_BYTES * u64::from(slots)
}

/// The fewest pages that hold the balls and their first slots.
pub fn pages_for(limits: &wgpu::Limits, balls: u32) -> u32 {
    let fits = |length: u32| first_slots(length) <= most_slots(limits, length);
    (1..MOST_PAGES as u32).find(|&pages| fits(page_length(balls, pages))).unwrap_or(MOST_PAGES as u32)
}

/// The balls in each page but the last: whole workgroups.
pub fn page_length(balls: u32, pages: u32) -> u32 {
    balls.div_ceil(pages).max(1).next_multiple_of(WORKGROUP)
}

/// A shader counts the words of a buffer in 32 bits.
fn most_slots(limits: &wgpu::Limits, page_length: u32) -> u32 {
    (largest_binding(limits).min(4 * i32::MAX as u64).saturating_sub(page_bytes(page_length, 0)) / SLOT_BYTES) as u32
}

pub fn first_slots(page_length: u32) -> u32 {
    (FIRST_SLOTS_PER_BALL * f64::from(page_length)) as u32
}

/// The room to make for a page that needs `needed` slots, if its buffer can have that many.
pub fn slots_for(limits: &wgpu::Limits, page_length: u32, needed: u32) -> Option<u32> {
    let most = most_slots(limits, page_length);
    (needed <= most).then(|| (needed + needed / 16 + 64).min(most))
}

/// How many pages to try next, for lists that have outgrown theirs.
pub fn more_pages(limits: &wgpu::Limits, params: &Params, needed: u32) -> Result<u32> {
    let (balls, length) = (params.balls, params.page_length);
    (params.pages() as u32 + 1..=MOST_PAGES as u32).find(|&pages| page_length(balls, pages) < length).ok_or_else(|| {
        let most = most_slots(limits, length);
        let cause = format!("{length} balls have {needed} neighbours in all, and this GPU's buffers hold {most}");
        Error::new(ErrorKind::Device, format!("{cause}; use fewer balls, or the cpu backend"))
    })
}
