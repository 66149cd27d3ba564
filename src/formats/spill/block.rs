//! Records as bytes, sorted into partitions by the hash of their id, and back.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::PARTITIONS;
use crate::formats::error::Result;
use crate::formats::limits;
use crate::trajectory::{Attributes, Position, Record, Time, Trajectory};

/// Lists repeat a row's other cells for each record, so a block can outgrow its text.
const BLOCK_BYTES: usize = 256 << 20;

const HAS_MEASURES: u8 = 1;
const HAS_ATTRIBUTES: u8 = 2;
const END_OF_ATTRIBUTES: u16 = u16::MAX;

/// The records of one batch. Each is: the id's length less one, the id, time, longitude, latitude
/// and flags; then perhaps altitude and accuracy; then perhaps attributes (number, length, text).
pub struct Block {
    pub(super) partitions: Vec<Vec<u8>>,
    pub(super) bytes: usize,
}

impl Block {
    pub fn for_text_of(bytes: usize) -> Self {
        let partitions = (0..PARTITIONS).map(|_| Vec::with_capacity(bytes / 2 / PARTITIONS));
        Self { partitions: partitions.collect(), bytes: 0 }
    }

    /// The id has 1 to 256 bytes.
    #[inline(always)]
    pub fn push<'a>(
        &mut self,
        id: &str,
        record: &Record,
        attributes: impl ExactSizeIterator<Item = (u16, &'a str)>,
    ) -> Result<()> {
        let hash = FixedState::default().hash_one(id.as_bytes());
        let out = &mut self.partitions[(hash >> 24) as usize % PARTITIONS];
        let start = out.len();
        out.push((id.len() - 1) as u8);
        out.extend_from_slice(id.as_bytes());

        let measures = [record.altitude_m(), record.accuracy_m()];
        let (has_measures, has_attributes) = (measures != [None; 2], attributes.len() > 0);
        let (lon, lat) = record.position.e7();
        let mut fixed = [0; 17];
        fixed[..8].copy_from_slice(&record.time.unix_ms().to_ne_bytes());
        fixed[8..12].copy_from_slice(&lon.to_ne_bytes());
        fixed[12..16].copy_from_slice(&lat.to_ne_bytes());
        fixed[16] =
            u8::from(has_measures) * HAS_MEASURES + u8::from(has_attributes) * HAS_ATTRIBUTES;
        out.extend_from_slice(&fixed);

        if has_measures {
            out.extend(measures.iter().flat_map(|metres| metres.unwrap_or(f32::NAN).to_ne_bytes()));
        }
        if has_attributes {
            for (number, text) in attributes.filter(|(_, text)| !text.is_empty()) {
                out.extend(number.to_ne_bytes());
                out.extend((text.len() as u32).to_ne_bytes());
                out.extend_from_slice(text.as_bytes());
            }
            out.extend(END_OF_ATTRIBUTES.to_ne_bytes());
        }
        self.bytes += out.len() - start;
        if self.bytes > BLOCK_BYTES {
            return Err(limits::exceeded(
                "the text repeated for each position of a list",
                "256 MiB",
            ));
        }
        Ok(())
    }
}

/// The records in a partition's bytes, by id.
pub(super) fn groups(bytes: &[u8]) -> Vec<Unsorted> {
    let mut groups: HashMap<&[u8], Unsorted> = HashMap::default();
    let mut rest = Decoder(bytes);
    while !rest.0.is_empty() {
        let [id_length] = rest.array();
        let group = groups.entry(rest.bytes(usize::from(id_length) + 1)).or_default();
        let (record, has_attributes) = rest.record();
        if has_attributes {
            group.attributes.extend((group.records.len() as u32).to_ne_bytes());
            group.attributes.extend_from_slice(rest.attributes(|_, _| {}));
        }
        group.records.push(record);
    }
    let named = groups.into_iter().map(|(id, group)| Unsorted { id: text(id), ..group });
    let mut groups: Vec<_> = named.collect();
    groups.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    groups
}

/// The records of one id. Its attributes are still packed, since unpacked they are far larger.
#[derive(Default)]
pub struct Unsorted {
    id: String,
    records: Vec<Record>,
    attributes: Vec<u8>,
}

impl Unsorted {
    /// About how much memory it takes as a trajectory with this many attributes.
    pub fn unpacked_bytes(&self, attributes: usize) -> usize {
        self.records.len() * (size_of::<Record>() + attributes * size_of::<String>())
            + self.attributes.len()
    }

    pub fn into_trajectory(self, attribute_names: &[String]) -> Trajectory {
        let mut columns = vec![Vec::new(); attribute_names.len()];
        let mut rest = Decoder(&self.attributes);
        while !rest.0.is_empty() {
            let row = u32::from_ne_bytes(rest.array()) as usize;
            rest.attributes(|number, value| {
                let column: &mut Vec<String> = &mut columns[usize::from(number)];
                column.resize(self.records.len(), String::new());
                column[row] = text(value);
            });
        }
        let named = attribute_names.iter().zip(columns).filter(|(_, values)| !values.is_empty());
        let attributes: Attributes = named.map(|(name, values)| (name.clone(), values)).collect();
        Trajectory::with_attributes(self.id, self.records, attributes)
    }
}

fn text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).expect("text was spilled").to_owned()
}

/// Reads what [`Block::push`] wrote.
struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    #[inline]
    fn bytes(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).expect("whole records were spilled")
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().expect("the length is N")
    }

    /// The record, and whether attributes follow it.
    #[inline]
    fn record(&mut self) -> (Record, bool) {
        let time = Time::from_unix_ms(i64::from_ne_bytes(self.array()));
        let position =
            Position::from_e7(i32::from_ne_bytes(self.array()), i32::from_ne_bytes(self.array()));
        let mut record = Record::new(time.expect("it was valid"), position.expect("it was valid"));
        let [flags] = self.array();
        if flags & HAS_MEASURES != 0 {
            // NaN, which stands for none, is refused and leaves the record as it is.
            record =
                record.with_altitude_m(f32::from_ne_bytes(self.array()).into()).unwrap_or(record);
            record =
                record.with_accuracy_m(f32::from_ne_bytes(self.array()).into()).unwrap_or(record);
        }
        (record, flags & HAS_ATTRIBUTES != 0)
    }

    /// Visits one record's attributes, and gives the bytes that held them.
    fn attributes(&mut self, mut visit: impl FnMut(u16, &[u8])) -> &'a [u8] {
        let start = self.0;
        loop {
            let number = u16::from_ne_bytes(self.array());
            if number == END_OF_ATTRIBUTES {
                return &start[..start.len() - self.0.len()];
            }
            let length = u32::from_ne_bytes(self.array());
            visit(number, self.bytes(length as usize));
        }
    }
}
