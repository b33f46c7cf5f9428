//! The outside of a checkpoint: its mark, its version, its scene's setting as TOML, and a checksum of it all.

use std::io::Write;

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::staged_file::{StagedFile, write_error};
use crate::{Error, Result};

/// No text file begins with this first byte.
const MARK: &[u8; 12] = b"\x89TRUNDLE\r\n\x1a\n";
/// The format that is written. All before it are read too.
const FORMAT: u32 = 2;
/// The largest checkpoint that is read, in bytes.
pub const LARGEST: u64 = 32 << 30;

/// After the mark come the format (4 bytes), the number of balls, the time, and the lengths of the setting
/// and the contents (8 each), those two, and the XXH3-128 of all before it. Numbers are little-endian.
pub struct Envelope {
    source: String,
    pub format: u32,
    pub balls: usize,
    /// The time of the last whole step.
    pub time: f64,
    pub setting: String,
    bytes: Vec<u8>,
    contents: std::ops::Range<usize>,
}

impl std::fmt::Debug for Envelope {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "checkpoint {}", self.source)
    }
}

/// Whether a file begins as a checkpoint does, even if its mark is cut short or has one byte wrong.
pub fn is_one(beginning: &[u8]) -> bool {
    // PNG and HDF5 files have the same first byte.
    let wrong = beginning.iter().zip(MARK).take(4).filter(|(byte, right)| byte != right).count();
    (beginning.first() == MARK.first() && wrong <= 1) || beginning.get(1..MARK.len()) == Some(&MARK[1..])
}

pub fn write(mut file: StagedFile, setting: &str, (balls, time): (usize, f64), contents: &[u8]) -> Result<()> {
    let sizes = [balls as u64, time.to_bits(), setting.len() as u64, contents.len() as u64].map(u64::to_le_bytes);
    let parts = [MARK, &FORMAT.to_le_bytes()[..], sizes.as_flattened(), setting.as_bytes(), contents];
    let mut hasher = Xxh3::new();
    parts.iter().for_each(|part| hasher.update(part));
    let checksum = hasher.digest128().to_le_bytes();
    let written = parts.into_iter().chain([&checksum[..]]).try_for_each(|part| file.write_all(part));
    written.map_err(|cause| write_error(file.path(), cause))?;
    file.publish()
}

fn damaged(source: &str, how: &str) -> Error {
    Error::input(format!("{source}: this checkpoint is damaged: {how}"))
}

impl Envelope {
    pub fn open(bytes: Vec<u8>, source: &str) -> Result<Self> {
        const HEAD: usize = MARK.len() + 4 + 4 * 8;
        let is_whole =
            |(body, checksum): &(&[u8], &[u8; 16])| body.len() >= HEAD && xxh3_128(body).to_le_bytes() == **checksum;
        let Some((body, _)) = bytes.split_last_chunk().filter(is_whole) else {
            return Err(damaged(source, "it is cut short, or its checksum does not match"));
        };
        let format: u32 = u32::from_le(bytemuck::pod_read_unaligned(&body[MARK.len()..][..4]));
        if !(1..=FORMAT).contains(&format) {
            let cause = format!("this checkpoint has format {format}, and this version of Trundle reads 1 to {FORMAT}");
            return Err(Error::input(format!("{source}: {cause}")));
        }
        let sizes: [u64; 4] = bytemuck::pod_read_unaligned(&body[MARK.len() + 4..HEAD]);
        let ([balls, _, setting, contents], time) =
            (sizes.map(|size| u64::from_le(size) as usize), f64::from_bits(u64::from_le(sizes[1])));
        let parts = body[HEAD..]
            .split_at_checked(setting)
            .filter(|(_, rest)| rest.len() == contents && balls <= contents && time.is_finite());
        let setting = parts.and_then(|(setting, _)| String::from_utf8(setting.into()).ok());
        let setting = setting.ok_or_else(|| damaged(source, "its parts do not add up"))?;
        Ok(Self {
            source: source.into(),
            format,
            balls,
            time,
            contents: HEAD + setting.len()..body.len(),
            setting,
            bytes,
        })
    }

    pub fn contents(&self) -> &[u8] {
        &self.bytes[self.contents.clone()]
    }

    pub fn damaged(&self, how: &str) -> Error {
        damaged(&self.source, how)
    }
}
