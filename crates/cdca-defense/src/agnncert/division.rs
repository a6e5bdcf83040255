//! All T parts as one graph, of about the size of the original.

use std::ops::Range;

use cdca_graph::{Adjacency, Graph, GraphError, Row};

/// The rule that deals the senders out to the parts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Division {
    pub parts: usize,
    pub key: u64,
}

/// A node is the same in all parts in which it hears nothing, so it is kept once for those, under its own number.
/// It has a copy for each other part.
pub(super) struct Unfolding {
    pub graph: Graph,
    /// The copies of each node, by rising part.
    pub copies: Vec<Range<usize>>,
}

impl Division {
    /// The part in which a node with these features speaks. Neither its number nor any other node has a bearing on it.
    pub fn part_of(self, row: Row<'_>) -> usize {
        let words = row.entries().map(|(column, value)| (column as u64) << 32 | u64::from(value.to_bits()));
        (words.fold(self.key, |hash, word| mixed(hash ^ word)) % self.parts as u64) as usize
    }

    pub fn unfold(self, graph: &Graph) -> Result<Unfolding, GraphError> {
        self.layout(graph).into_unfolding(graph)
    }

    /// The same, followed by a copy of the whole graph.
    pub fn unfold_with_whole(self, graph: &Graph) -> Result<Unfolding, GraphError> {
        let mut layout = self.layout(graph);
        let first = layout.originals.len();
        for node in 0..graph.nodes() {
            layout.originals.push(node);
            layout.messages.extend(graph.adjacency().neighbours(node).map(|from| (first + node, first + from)));
        }
        layout.into_unfolding(graph)
    }

    fn layout(self, graph: &Graph) -> CopyLayout {
        let adjacency = graph.adjacency();
        let speaks_in = Vec::from_iter(graph.features().rows().map(|row| self.part_of(row)));
        let mut layout = CopyLayout { originals: Vec::from_iter(0..graph.nodes()), ..CopyLayout::default() };
        let mut speaking_copies = layout.originals.clone();
        for node in 0..graph.nodes() {
            let mut senders = Vec::from_iter(adjacency.neighbours(node));
            senders.sort_by_key(|&sender| speaks_in[sender]);
            let first_copy = layout.originals.len();
            for of_one_part in senders.chunk_by(|&one, &other| speaks_in[one] == speaks_in[other]) {
                let copy = layout.originals.len();
                layout.originals.push(node);
                layout.messages.extend(of_one_part.iter().map(|&sender| (copy, sender)));
                if speaks_in[of_one_part[0]] == speaks_in[node] {
                    speaking_copies[node] = copy;
                }
            }
            layout.copies.push(first_copy..layout.originals.len());
        }
        layout.messages.iter_mut().for_each(|(_, from)| *from = speaking_copies[*from]);
        layout
    }
}

#[derive(Default)]
struct CopyLayout {
    /// For each node of the unfolded graph, the one whose features it has.
    originals: Vec<usize>,
    /// `(to, from)`
    messages: Vec<(usize, usize)>,
    copies: Vec<Range<usize>>,
}

impl CopyLayout {
    fn into_unfolding(mut self, graph: &Graph) -> Result<Unfolding, GraphError> {
        self.messages.sort_unstable();
        let both_ways = Adjacency::from_edges(self.originals.len(), self.messages.iter().copied())?;
        let adjacency = both_ways.retain(|to, from| self.messages.binary_search(&(to, from)).is_ok());
        Ok(Unfolding { graph: Graph::new(adjacency, graph.features().select(&self.originals))?, copies: self.copies })
    }
}

/// SplitMix64's step. The standard library's hashers may change between releases.
fn mixed(state: u64) -> u64 {
    let mut hash = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}
