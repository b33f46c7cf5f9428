//! Refuses what this machine's memory cannot hold, since a failed allocation would end the process.

use std::cell::Cell;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::numbers::grouped;
use crate::{Error, ErrorKind, Result};

/// A need for fewer bytes than this is not worth checking.
const TRIFLE: u64 = 8 << 20;

/// The peak while a file of balls is read, or in a run on the CPU stepper that ends in a snapshot.
pub const BYTES_PER_BALL: u64 = 600;

/// The most memory that a Linux container may use. The system would grant more, and then kill the process.
fn container_room() -> Option<u64> {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    system.ok()?.cgroup_limits().map(|limits| limits.total_memory.saturating_add(limits.free_swap))
}

thread_local! {
    static IS_PROBING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is only asking if it could have some memory, so that a refusal is no failure.
pub fn is_probing() -> bool {
    IS_PROBING.get()
}

/// Tries to allocate some bytes. The pages are never touched, so this costs nothing.
fn reserve(bytes: u64) -> Option<Vec<u8>> {
    let mut probe = Vec::new();
    IS_PROBING.set(true);
    let is_granted = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    IS_PROBING.set(false);
    // Without `black_box`, the compiler would take out an allocation that nothing uses.
    is_granted.then_some(std::hint::black_box(probe))
}

pub fn can_have(bytes: u64) -> bool {
    bytes < TRIFLE || (reserve(bytes).is_some() && container_room().is_none_or(|room| bytes <= room))
}

/// A graphics driver maps a great deal of memory, and under a limit such as `ulimit -v` it may crash for want of that.
pub fn check_room_for_driver() -> Result<()> {
    // It asks in blocks, so that only a limit on the process can refuse it, and not the size of the machine.
    const BLOCK: u64 = 100_000_000;
    const BLOCKS: usize = 15;
    // Windows has no such limit, and would set all of this aside in its page file.
    if cfg!(windows) || (0..BLOCKS).map(|_| reserve(BLOCK)).collect::<Option<Vec<_>>>().is_some() {
        return Ok(());
    }
    let cause = "a GPU's driver needs room to map 1.5 GB of memory, and this process can have less";
    Err(Error::new(ErrorKind::Device, format!("{cause}; raise the limit, or use the cpu backend")))
}

/// A thread that finds room for its stack, but not for the little more that it needs to start, aborts the process.
pub fn check_room_for_threads(count: usize) -> Result<()> {
    const BYTES_EACH: u64 = 3 << 20;
    // It asks in blocks, so that only a limit on the process can refuse it.
    if (0..=count).map(|_| reserve(BYTES_EACH)).collect::<Option<Vec<_>>>().is_some() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Device, "cannot start the threads; allow more memory, or try a lower --threads"))
}

pub fn check_room(balls: u64, bytes_each: u64) -> Result<()> {
    let needed = balls.saturating_mul(bytes_each);
    if can_have(needed) {
        return Ok(());
    }
    let mut fewer = std::iter::successors(Some(balls), |&balls| (balls > 0).then_some(balls / 10 * 9));
    let fitting = fewer.find(|balls| can_have(balls * bytes_each)).unwrap_or(0);
    let cause = format!(
        "{balls} balls need about {} MB of memory, and this process can have less",
        grouped(needed / 1_000_000)
    );
    Err(Error::new(ErrorKind::Device, format!("{cause}; about {} would fit", fitting / 1000 * 1000)))
}

/// Call this as balls arrive. Each time that they double, it asks for the room to double again.
pub fn check_growth(balls: usize, more: usize) -> Result<()> {
    let (before, after) = (balls as u64, (balls + more) as u64);
    if before.checked_ilog2() == after.checked_ilog2() || can_have(after * BYTES_PER_BALL) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Device, format!("there are {after} balls by now, and no memory for as many again")))
}
