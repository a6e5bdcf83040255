//! Comma-separated numbers without a header, as programs write them, plain or gzipped.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

use crate::io::read::{Fault, ensure, fault, shown};
use crate::limits;
use crate::memory::{ensure_fits, grow};

const BLOCK_BYTES: u64 = 256 << 10;
const BLOCKS_IN_A_BATCH: usize = 16;

/// A file that is unpacked on one thread while the others parse what came before.
pub(super) struct NumberFile {
    text: BufReader<Box<dyn Read + Send>>,
    unpacked: u64,
    /// Blocks of whole lines that wait to be parsed.
    batch: Vec<Vec<u8>>,
}

impl NumberFile {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let is_packed = path.extension().is_some_and(|extension| extension == "gz");
        let text: Box<dyn Read + Send> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut file = Self { text: BufReader::new(text), unpacked: 0, batch: Vec::new() };
        file.batch = file.next_batch()?;
        Ok(file)
    }

    /// The number of values in the first line.
    pub fn width(&self) -> usize {
        let first_line = self.batch.iter().flatten().take_while(|&&byte| byte != b'\n');
        first_line.filter(|&&byte| byte == b',').count() + 1
    }

    /// Exactly `lines` lines of one number each.
    pub fn list<T: FromStr + Copy + Send>(self, lines: usize) -> Result<Vec<T>, Fault> {
        self.matrix(lines, 1)
    }

    /// Exactly `lines` lines of `width` numbers each.
    pub fn matrix<T: FromStr + Copy + Send>(self, lines: usize, width: usize) -> Result<Vec<T>, Fault> {
        const WHAT: &str = "this list of numbers";
        ensure_fits((lines * width * size_of::<T>()) as u64, WHAT)?;
        let mut all = Vec::new();
        self.exactly(lines, width, |values| {
            grow(&mut all, values.len(), lines * width, WHAT)?;
            all.extend_from_slice(values);
            Ok(())
        })?;
        Ok(all)
    }

    /// As [`NumberFile::at_most`], but fewer lines are an error too.
    pub fn exactly<T: FromStr + Send>(
        self,
        lines: usize,
        width: usize,
        visit: impl FnMut(&[T]) -> Result<(), Fault> + Send,
    ) -> Result<(), Fault> {
        let found = self.at_most(lines, width, visit)?;
        ensure!(found == lines, "has {found} lines, but should have {lines}");
        Ok(())
    }

    /// Hands `visit` the numbers of some whole lines at a time, in order, and returns the number of lines.
    pub fn at_most<T: FromStr + Send>(
        mut self,
        lines: usize,
        width: usize,
        mut visit: impl FnMut(&[T]) -> Result<(), Fault> + Send,
    ) -> Result<usize, Fault> {
        let mut found = 0;
        while !self.batch.is_empty() {
            let batch = std::mem::take(&mut self.batch);
            let consume = || {
                for block in batch.par_iter().map(|block| parse_block(block, width)).collect::<Vec<_>>() {
                    let values = block.map_err(|(before, fault)| fault.at_line((found + before + 1) as u64))?;
                    found += values.len() / width;
                    ensure!(found <= lines, "has more than the {lines} lines that it should have");
                    visit(&values)?;
                }
                Ok(())
            };
            let (next, consumed) = rayon::join(|| self.next_batch(), consume);
            self.batch = consumed.and(next)?;
        }
        Ok(found)
    }

    fn next_batch(&mut self) -> Result<Vec<Vec<u8>>, Fault> {
        let (mut batch, end) = (Vec::new(), self.unpacked + BLOCK_BYTES * BLOCKS_IN_A_BATCH as u64);
        while self.unpacked < end && !self.text.fill_buf()?.is_empty() {
            let mut block = Vec::with_capacity(BLOCK_BYTES as usize + 4096);
            self.text.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
            let mut rest_of_line = self.text.by_ref().take(limits::LINE_BYTES.most as u64 + 1);
            limits::LINE_BYTES.check(rest_of_line.read_until(b'\n', &mut block)?)?;
            self.unpacked += block.len() as u64;
            batch.push(block);
        }
        limits::check_unpacked(self.unpacked).map(|()| batch)
    }
}

/// An error comes with the number of good lines before it.
fn parse_block<T: FromStr>(block: &[u8], width: usize) -> Result<Vec<T>, (usize, Fault)> {
    let text = str::from_utf8(block).map_err(|error| {
        (block[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count(), fault!("is not text"))
    })?;
    let mut values = Vec::with_capacity(text.len() / 8);
    for (before, line) in text.lines().enumerate() {
        let mut start = 0;
        for cell in line.as_bytes().split(|&byte| byte == b',') {
            let cell = &line[start..start + cell.len()];
            start += cell.len() + 1;
            let unreadable = |_| (before, fault!("{} is not a number of the kind that this file holds", shown(cell)));
            values.push(cell.trim_ascii().parse().map_err(unreadable)?);
        }
        let found = values.len() - before * width;
        if found != width {
            return Err((before, fault!("has {found} values, but should have {width}")));
        }
    }
    Ok(values)
}
