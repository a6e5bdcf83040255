//! Rows that name the two ends of an edge by their ids.

use std::ops::Range;

use crate::io::read::Fault;
use crate::io::read::node_ids::NodeIds;
use crate::limits;
use crate::memory::grow;

/// The rows that are looked up together. One at a time, each would wait for memory by itself.
const BATCH: usize = 512;

/// Edges as they are read.
pub(super) struct EdgeRows<'a, U> {
    ids: &'a NodeIds,
    ends: &'a mut Vec<u32>,
    /// Hears of an id that no node has. Unless it fails, that edge is left out.
    on_unknown: U,
    /// The rows that wait: their ids back to back, the place of each id, and the line of each row.
    text: String,
    places: Vec<Range<usize>>,
    lines: Vec<u64>,
}

impl<'a, U: FnMut(&str) -> Result<(), Fault>> EdgeRows<'a, U> {
    pub fn new(ids: &'a NodeIds, ends: &'a mut Vec<u32>, on_unknown: U) -> Self {
        Self { ids, ends, on_unknown, text: String::new(), places: Vec::new(), lines: Vec::new() }
    }

    pub fn push(&mut self, ids: [&str; 2], line: u64) -> Result<(), Fault> {
        for id in ids {
            self.places.push(self.text.len()..self.text.len() + id.len());
            self.text.push_str(id);
        }
        self.lines.push(line);
        // The first row does not wait, as its table may have a hint for a fault in it.
        if self.lines.len() == BATCH || self.ends.is_empty() { self.flush() } else { Ok(()) }
    }

    /// Takes the outcome of the reading. A fault in a row that still waits is the earlier one.
    pub fn finish(mut self, reading: Result<(), Fault>) -> Result<(), Fault> {
        self.flush().and(reading)
    }

    fn flush(&mut self) -> Result<(), Fault> {
        let cells = Vec::from_iter(self.places.drain(..).map(|place| &self.text[place]));
        let nodes = self.ids.find_all(&cells);
        for (row, line) in self.lines.drain(..).enumerate() {
            let added = match (nodes[2 * row], nodes[2 * row + 1]) {
                (Some(source), Some(target)) => append(self.ends, source, target),
                (None, _) => (self.on_unknown)(cells[2 * row]),
                (_, None) => (self.on_unknown)(cells[2 * row + 1]),
            };
            added.map_err(|fault| fault.at_line(line))?;
        }
        self.text.clear();
        Ok(())
    }
}

fn append(ends: &mut Vec<u32>, source: usize, target: usize) -> Result<(), Fault> {
    limits::EDGES.check(ends.len() / 2 + 1)?;
    grow(ends, 2, 0, "the list of edges")?;
    ends.extend([source as u32, target as u32]);
    Ok(())
}
