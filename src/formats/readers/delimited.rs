//! Delimited text, cut into chunks of whole rows that can be split on any thread.

use std::io::Read;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::{memchr, memchr_iter, memrchr};

use super::text::not_utf8;
use super::{Batch, Emit, Names};
use crate::formats::error::{ErrorKind, Result, quoted};
use crate::formats::rows::{BATCH_BYTES, Rows};
use crate::formats::{ImportOptions, limits};

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    quotes: bool,
}

/// Whole rows, not yet split into cells.
pub struct Chunk {
    pub(super) bytes: Vec<u8>,
    first_line: u64,
    dialect: Dialect,
}

/// `input` starts with `head`.
pub fn read(head: &[u8], input: &mut dyn Read, options: &ImportOptions, emit: Emit) -> Result<()> {
    let dialect =
        Dialect { delimiter: delimiter(head, options)?, quotes: options.quotes.unwrap_or(true) };
    let lines_end_in_cr = count(b'\r', head) > 2 * count(b'\n', head);
    let (mut bytes, mut first_line) = (Vec::new(), 1);
    loop {
        bytes.reserve(BATCH_BYTES);
        let at_end = input.take(BATCH_BYTES as u64).read_to_end(&mut bytes)? < BATCH_BYTES;
        if lines_end_in_cr {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if at_end {
            bytes.push(b'\n');
        }
        let whole = dialect.whole_rows(&bytes, first_line)?;
        let rest = bytes.split_off(whole);
        let next_line = first_line + count(b'\n', &bytes);
        if !bytes.is_empty() {
            emit(Names::InHeader, Batch::Text(Chunk { bytes, first_line, dialect }))?;
        }
        match (at_end, rest.len() as u64) {
            (true, 0) => return Ok(()),
            (true, _) => return Err(unclosed_quote(next_line)),
            (_, length) if length > limits::ROW_BYTES => {
                return Err(limits::exceeded(&format!("the length of line {next_line}"), "32 MiB"));
            }
            _ => (bytes, first_line) = (rest, next_line),
        }
    }
}

fn delimiter(head: &[u8], options: &ImportOptions) -> Result<u8> {
    match (options.delimiter.as_deref().map(str::as_bytes), head) {
        (Some(b"tab"), _) => Ok(b'\t'),
        (Some(b"space"), _) => Ok(b' '),
        (Some(b"semicolon"), _) => Ok(b';'),
        (Some(&[byte]), _) if !b"\"\r\n".contains(&byte) => Ok(byte),
        (Some(other), _) => Err(ErrorKind::InvalidOption.because(format!(
            "delimiter is {}; expected one ASCII character, tab, space or semicolon",
            quoted(&String::from_utf8_lossy(other))
        ))),
        (None, &[b's', b'e', b'p', b'=', byte @ (b'\t' | b' '..=b'~'), b'\r' | b'\n', ..]) => {
            Ok(byte)
        }
        (None, _) => Ok(sniffed(head)),
    }
}

fn sniffed(head: &[u8]) -> u8 {
    // Titles would lead the library astray, and it does not know columns lined up with spaces.
    let lines = head.split_inclusive(|byte| b"\r\n".contains(byte));
    let delimited = lines.filter(|line| line.iter().any(|byte| b",;\t|".contains(byte)));
    let sample = delimited.take(30).collect::<Vec<_>>().concat();
    csv_nose::Sniffer::new().sniff_bytes(&sample).map_or(b' ', |found| found.dialect.delimiter)
}

fn count(byte: u8, bytes: &[u8]) -> u64 {
    memchr_iter(byte, bytes).count() as u64
}

fn unclosed_quote(line: u64) -> crate::formats::FormatError {
    ErrorKind::Malformed.because(format!(
        "a quoted cell on line {line} is not closed; the file is cut short, or its quotation \
         marks are ordinary characters (state quotes=false)"
    ))
}

impl Dialect {
    /// The length of the whole rows at the start of `bytes`. A line end in quotes ends no row.
    fn whole_rows(self, bytes: &[u8], first_line: u64) -> Result<usize> {
        let next_quote = |from: usize| memchr(b'"', &bytes[from..]).map(|at| from + at);
        let ends_cell = |byte: u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
        let (mut whole, mut from) = (0, 0);
        loop {
            let open = if self.quotes { next_quote(from) } else { None };
            let unquoted = &bytes[from..open.unwrap_or(bytes.len())];
            whole = memrchr(b'\n', unquoted).map_or(whole, |at| from + at + 1);
            let Some(open) = open else { return Ok(whole) };
            from = open + 1;
            if open > 0 && !ends_cell(bytes[open - 1]) {
                continue;
            }
            let after = loop {
                let Some(close) = next_quote(from) else { return Ok(whole) };
                from = close + 1;
                match bytes.get(from) {
                    Some(b'"') => from += 1,
                    Some(&after) => break after,
                    None => return Ok(whole),
                }
            };
            // Two stray marks would otherwise swallow the rows between them.
            if !ends_cell(after) && bytes[open..from].contains(&b'\n') {
                return Err(unclosed_quote(first_line + count(b'\n', &bytes[..open])));
            }
        }
    }
}

impl Chunk {
    pub fn split(self) -> Result<Rows> {
        let Self { bytes, first_line, dialect } = self;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            not_utf8(first_line + count(b'\n', valid))
        })?;
        if dialect.quotes && memchr(b'"', text.as_bytes()).is_some() {
            return Ok(split_quoted(&text, dialect.delimiter, first_line));
        }
        Ok(Rows::within(text, |text, rows| split_plain(text, dialect.delimiter, first_line, rows)))
    }
}

/// Finds the cells in place, looking at 64 bytes at a time.
fn split_plain(text: &str, delimiter: u8, line: u64, rows: &mut Rows) {
    dispatch!(Level::new(), simd => split_blocks(simd, text.as_bytes(), delimiter, line, rows));
}

#[inline(always)]
fn split_blocks<S: Simd>(simd: S, bytes: &[u8], delimiter: u8, mut line: u64, rows: &mut Rows) {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let mut last = [0xff; 64];
    last[..tail.len()].copy_from_slice(tail);

    let mut start = 0;
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let block = u8x64::from_slice(simd, block);
        let line_ends = block.simd_eq(b'\n').to_bitmask();
        let mut marks = block.simd_eq(delimiter).to_bitmask() | line_ends;
        while marks != 0 {
            let place = marks.trailing_zeros();
            let end = index as u32 * 64 + place;
            marks &= marks - 1;
            // Columns lined up with spaces have any number between them.
            if delimiter != b' ' || start < end {
                rows.push_span((start, end));
            }
            start = end + 1;
            if line_ends >> place & 1 != 0 {
                rows.end_row(line);
                line += 1;
            }
        }
    }
}

fn split_quoted(text: &str, delimiter: u8, first_line: u64) -> Rows {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut rows, mut record) = (Rows::default(), csv::StringRecord::new());
    while reader.read_record(&mut record).expect("UTF-8 in memory, with rows of any width") {
        for cell in record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty()) {
            // The library takes quotation marks after a space for text, as in `1, "a"`.
            let padded = cell.strip_prefix(' ').map(str::trim);
            let inner = padded.and_then(|cell| cell.strip_prefix('"')?.strip_suffix('"'));
            rows.push_cell(inner.unwrap_or(cell));
        }
        // A record's position is that of the line ends before it.
        let position = record.position().expect("the reader sets it");
        let before = text.as_bytes()[position.byte() as usize..].iter();
        let blank = before.take_while(|byte| b"\r\n".contains(byte)).filter(|&&byte| byte == b'\n');
        rows.end_row(first_line + position.line() - 1 + blank.count() as u64);
    }
    rows
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn listed(rows: &Rows) -> Vec<(u64, Vec<&str>)> {
        rows.iter().map(|row| (row.line, row.cells().collect())).collect()
    }

    fn random_texts(pieces: &[&str]) -> Vec<String> {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let mut text = || -> String {
            let length = rng.random_range(0..100);
            (0..length).map(|_| *pieces.choose(&mut rng).unwrap()).chain(["\n"]).collect()
        };
        (0..2000).map(|_| text()).collect()
    }

    #[test]
    fn splitting_in_place_agrees_with_the_csv_library() {
        for text in random_texts(&["a", "é", "1.5", ",", ",", " ", "\n", "\r\n"]) {
            let plain = Rows::within(text.clone(), |text, rows| split_plain(text, b',', 7, rows));
            assert_eq!(listed(&plain), listed(&split_quoted(&text, b',', 7)), "{text:?}");
        }
    }

    #[test]
    fn cutting_anywhere_changes_no_row() {
        let dialect = Dialect { delimiter: b',', quotes: true };
        for text in random_texts(&["a", "\"", "\"", ",", ",", "\n", "\r\n"]) {
            let Ok(cut) = dialect.whole_rows(&text.as_bytes()[..text.len() / 2], 1) else {
                continue;
            };
            let (before, after) = text.split_at(cut);
            let first = split_quoted(before, b',', 1);
            let second = split_quoted(after, b',', 1 + count(b'\n', before.as_bytes()));
            let joined = [listed(&first), listed(&second)].concat();
            assert_eq!(joined, listed(&split_quoted(&text, b',', 1)), "{text:?}");
        }
    }
}
