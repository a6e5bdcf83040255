//! The ids by which edges and predictions name nodes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use unicode_normalization::UnicodeNormalization;

use crate::io::cell::unescape_cell;
use crate::io::read::Fault;
use crate::io::read::classes::written_number;
use crate::memory::grow;
use crate::{Dataset, limits, whole_number};

/// Finds a node by its id, in either Unicode form, and whether a number is written `7` or `7.0`.
#[derive(Default)]
pub(super) struct NodeIds {
    by_name: HashMap<String, u32>,
    /// The ids that are whole numbers in an unusual spelling.
    by_number: HashMap<i64, u32>,
}

impl NodeIds {
    pub fn of(dataset: &Dataset) -> Self {
        let mut ids = Self::default();
        for node in 0..dataset.graph.nodes() {
            ids.insert(&composed(&dataset.node_name(node)), node);
        }
        ids
    }

    /// Gives `node` an id that is [`canonical`], or returns the node that has it already.
    pub fn insert(&mut self, id: &str, node: usize) -> Option<usize> {
        match self.by_name.entry(id.to_owned()) {
            Entry::Occupied(first) => return Some(*first.get() as usize),
            Entry::Vacant(place) => place.insert(node as u32),
        };
        if let Some(number) = written_number(id).filter(|_| whole_number(id).is_none()) {
            self.by_number.insert(number, node as u32);
        }
        None
    }

    pub fn find(&self, cell: &str) -> Option<usize> {
        let id = canonical(cell);
        let as_number = || {
            let number = written_number(&id)?;
            self.by_name.get(&number.to_string()).or_else(|| self.by_number.get(&number))
        };
        self.by_name.get(&*id).or_else(as_number).map(|&node| node as usize)
    }

    /// Appends the edge between two ids to `ends`, or returns the id that no node has.
    pub fn join<'a>(&self, ids: [&'a str; 2], ends: &mut Vec<u32>) -> Result<Option<&'a str>, Fault> {
        match ids.map(|id| self.find(id).ok_or(id)) {
            [Ok(a), Ok(b)] => {
                limits::EDGES.check(ends.len() / 2 + 1)?;
                grow(ends, 2, 0, "the list of edges")?;
                ends.extend([a as u32, b as u32]);
                Ok(None)
            }
            [Err(unknown), _] | [_, Err(unknown)] => Ok(Some(unknown)),
        }
    }
}

/// The id in a cell.
pub(super) fn canonical(cell: &str) -> Cow<'_, str> {
    composed(unescape_cell(cell))
}

/// Two files may spell one accented letter in two ways.
fn composed(id: &str) -> Cow<'_, str> {
    if id.is_ascii() { id.into() } else { id.nfc().collect() }
}
