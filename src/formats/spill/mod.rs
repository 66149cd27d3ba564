//! Brings the records of each id together, whatever the order of the rows, in bounded memory.
//!
//! Each batch of rows becomes a block, sorted into partitions by the hash of the id. One partition
//! of every block then holds all the records of some ids. The first blocks stay in memory, and the
//! rest go to a temporary file.

mod block;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub use block::{Block, Unsorted};

use super::error::Result;
use super::limits;

/// With 64 GiB of rows, a partition is still a few hundred megabytes.
pub const PARTITIONS: usize = 256;
/// Tests hold less, so that they reach the file.
const HELD_BYTES: u64 = if cfg!(test) { 1 << 20 } else { 32 << 20 };

/// One partition of one block.
enum Piece {
    Held(Box<[u8]>),
    InFile { offset: u64, length: u32 },
}

impl Piece {
    fn len(&self) -> usize {
        match self {
            Self::Held(bytes) => bytes.len(),
            Self::InFile { length, .. } => *length as usize,
        }
    }
}

/// The pieces of a block that are not empty, each after its partition.
pub struct Written(Vec<(usize, Piece)>);

/// Any number of threads may write at once.
pub struct Writer {
    file: Arc<OnceLock<File>>,
    length: AtomicU64,
    limit: u64,
}

impl Writer {
    pub fn write(&self, block: Block) -> Result<Written> {
        let mut offset = self.length.fetch_add(block.bytes as u64, Ordering::Relaxed);
        let end = offset + block.bytes as u64;
        if end > self.limit {
            let limit = format_args!("{} MiB", self.limit >> 20);
            return Err(limits::exceeded("the size of the records", limit));
        }
        let is_held = end <= HELD_BYTES;
        if !is_held {
            self.file()?.write_all_at(&block.partitions.concat(), offset)?;
        }
        let filled = block.partitions.iter().enumerate().filter(|(_, bytes)| !bytes.is_empty());
        let pieces = filled.map(|(partition, bytes)| {
            let piece = match is_held {
                true => Piece::Held(bytes.as_slice().into()),
                false => Piece::InFile { offset, length: bytes.len() as u32 },
            };
            offset += bytes.len() as u64;
            (partition, piece)
        });
        Ok(Written(pieces.collect()))
    }

    fn file(&self) -> io::Result<&File> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let file = tempfile::tempfile()?;
        Ok(self.file.get_or_init(|| file))
    }
}

pub struct Spill {
    file: Arc<OnceLock<File>>,
    partitions: Vec<Vec<Piece>>,
}

impl Spill {
    /// The writer refuses to go past `limit` bytes.
    pub fn new(limit: u64) -> (Self, Writer) {
        let file = Arc::new(OnceLock::new());
        let writer = Writer { file: file.clone(), length: AtomicU64::new(0), limit };
        (Self { file, partitions: (0..PARTITIONS).map(|_| Vec::new()).collect() }, writer)
    }

    /// Blocks are read back in the order in which they are kept, so sorted rows stay sorted.
    pub fn keep(&mut self, written: Written) {
        written.0.into_iter().for_each(|(partition, piece)| self.partitions[partition].push(piece));
    }

    pub fn partition_bytes(&self, partition: usize) -> u64 {
        self.partitions[partition].iter().map(|piece| piece.len() as u64).sum()
    }

    /// The records of one partition, by id.
    pub fn read(&self, partition: usize) -> Result<Vec<Unsorted>> {
        let mut bytes = vec![0; self.partition_bytes(partition) as usize];
        let mut free = bytes.as_mut_slice();
        for piece in &self.partitions[partition] {
            let room = free.split_off_mut(..piece.len()).expect("the lengths were summed");
            match piece {
                Piece::Held(held) => room.copy_from_slice(held),
                Piece::InFile { offset, .. } => {
                    self.file.get().expect("it was written").read_exact_at(room, *offset)?;
                }
            }
        }
        Ok(block::groups(&bytes))
    }
}
