//! The ids by which edges and predictions name nodes.

use std::borrow::Cow;
use std::collections::HashMap;

use foldhash::fast::RandomState;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::io::cell::unescape_cell;
use crate::io::read::classes::written_number;
use crate::{Dataset, whole_number};

/// Finds a node by its id, in either Unicode form, and whether a number is written `7` or `7.0`.
#[derive(Default)]
pub(super) struct NodeIds {
    /// The ids from 0 up to this are those of the nodes from 0 up to it, and need no table.
    counted: usize,
    /// About how many ids there will be. Their table is made at that size, once one of them needs it.
    expected: usize,
    by_key: HashMap<IdKey, u32, RandomState>,
    /// The ids that are whole numbers in an unusual spelling.
    by_number: HashMap<i64, u32>,
}

/// A large table is out of the processor's cache, so its keys lie in it, where a `String` would be a second miss.
type IdKey = [u8; 12];

impl NodeIds {
    pub fn expecting(expected: usize) -> Self {
        Self { expected, ..Self::default() }
    }

    pub fn of(dataset: &Dataset) -> Self {
        let mut ids = Self::expecting(dataset.graph.nodes());
        for node in 0..dataset.graph.nodes() {
            ids.insert(&composed(&dataset.node_name(node)), node);
        }
        ids
    }

    /// Gives `node` an id that is [`canonical`], or returns the node that has it already.
    pub fn insert(&mut self, id: &str, node: usize) -> Option<usize> {
        if let Some(first) = self.find_exactly(id) {
            return Some(first);
        }
        let number = whole_number(id);
        if node == self.counted && number == Some(node as i64) {
            self.counted += 1;
        } else {
            if self.by_key.is_empty() {
                // Without the room, the table grows as it is filled.
                let _ = self.by_key.try_reserve(self.expected.saturating_sub(node));
            }
            self.by_key.insert(key_of(id), node as u32);
        }
        if let Some(spelled) = written_number(id).filter(|_| number.is_none()) {
            self.by_number.insert(spelled, node as u32);
        }
        None
    }

    pub fn find(&self, cell: &str) -> Option<usize> {
        let id = canonical(cell);
        self.find_exactly(&id).or_else(|| {
            let number = written_number(&id)?;
            self.find_exactly(&number.to_string()).or_else(|| self.by_number.get(&number).map(|&node| node as usize))
        })
    }

    fn find_exactly(&self, id: &str) -> Option<usize> {
        let counted = whole_number(id).and_then(|number| number.try_into().ok()).filter(|&node| node < self.counted);
        counted.or_else(|| self.by_key.get(&key_of(id)).map(|&node| node as usize))
    }

    /// [`NodeIds::find`] for each of `cells`. In a loop this short, the lookups wait for memory at the same time.
    pub fn find_all(&self, cells: &[&str]) -> Vec<Option<usize>> {
        if self.by_key.is_empty() {
            return cells.iter().map(|cell| self.find(cell)).collect();
        }
        let keys = Vec::from_iter(cells.iter().map(|cell| key_of(&canonical(cell))));
        let by_key = Vec::from_iter(keys.iter().map(|key| self.by_key.get(key).map(|&node| node as usize)));
        by_key.into_iter().zip(cells).map(|(node, cell)| node.or_else(|| self.find(cell))).collect()
    }
}

/// The id's length, and then the id, or the start of its SHA-256 if it does not fit.
fn key_of(id: &str) -> IdKey {
    let mut key = IdKey::default();
    let [length, rest @ ..] = &mut key;
    *length = id.len().try_into().unwrap_or(u8::MAX);
    match rest.get_mut(..id.len()) {
        Some(room) => room.copy_from_slice(id.as_bytes()),
        None => rest.iter_mut().zip(Sha256::digest(id)).for_each(|(byte, hashed)| *byte = hashed),
    }
    key
}

/// The id in a cell.
pub(super) fn canonical(cell: &str) -> Cow<'_, str> {
    composed(unescape_cell(cell))
}

/// Two files may spell one accented letter in two ways.
fn composed(id: &str) -> Cow<'_, str> {
    if id.is_ascii() { id.into() } else { id.nfc().collect() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const IDS: [&str; 11] =
        ["0", "1", "2", "3", "01", "-1", "a", "a\0", "eleven long", "eleven long, and more", "eleven long, and less"];

    proptest! {
        #![proptest_config(crate::tests::seeded(256))]

        #[test]
        fn ids_of_any_length_and_order_behave_as_a_list(drawn in prop::collection::vec(prop::sample::select(&IDS[..]), 0..12)) {
            let mut ids = NodeIds::default();
            let mut list = Vec::new();
            for id in drawn {
                let first = list.iter().position(|&known| known == id);
                prop_assert_eq!(ids.insert(id, list.len()), first);
                list.extend(first.is_none().then_some(id));
            }
            for (id, among_all) in IDS.into_iter().zip(ids.find_all(&IDS)) {
                let expected = list.iter().position(|&known| known == id);
                prop_assert_eq!([ids.find(id), among_all], [expected; 2]);
            }
        }
    }
}
