//! A piece of a graph that is small enough to draw.

use cdca_graph::{Adjacency, rings};
use serde::{Deserialize, Serialize};

/// The most nodes of each ring that an [`Excerpt`] takes: the centre, one hop and two hops.
const RING_LIMITS: [usize; 3] = [1, 16, 32];

/// The nodes within two hops of a centre, few enough to draw.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt<T> {
    /// What is known of each node. The first is the centre.
    pub nodes: Vec<T>,
    /// The edges among them, by place in `nodes`.
    pub edges: Vec<(usize, usize)>,
}

impl<T> Excerpt<T> {
    /// Cuts an excerpt out of a graph. Where a ring is too large, the nodes that are `important` stay.
    pub fn around(
        adjacency: &Adjacency,
        centre: usize,
        important: impl Fn(usize) -> bool,
        describe: impl FnMut(usize) -> T,
    ) -> Self {
        let mut kept: Vec<usize> = Vec::new();
        for (mut ring, limit) in rings(adjacency, &[centre], RING_LIMITS.len()).into_iter().zip(RING_LIMITS) {
            ring.retain(|&node| node == centre || kept.iter().any(|&inner| adjacency.receives(inner, node)));
            ring.sort_by_key(|&node| !important(node));
            kept.extend(ring.into_iter().take(limit));
        }
        let pairs = (0..kept.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let edges = pairs.filter(|&(a, b)| adjacency.receives(kept[a], kept[b])).collect();
        Self { nodes: kept.into_iter().map(describe).collect(), edges }
    }

    /// The same excerpt with other facts about each node.
    pub fn map<U>(&self, describe: impl FnMut(&T) -> U) -> Excerpt<U> {
        Excerpt { nodes: self.nodes.iter().map(describe).collect(), edges: self.edges.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hub_is_cut_down_and_keeps_its_important_neighbours() {
        let star = Adjacency::from_edges(202, (1..=100).flat_map(|leaf| [(0, leaf), (leaf, leaf + 100)])).unwrap();
        let excerpt = Excerpt::around(&star, 0, |node| node == 100, |node| node);
        assert_eq!(excerpt.nodes[..2], [0, 100]);
        // The second ring holds only what hangs on the first.
        assert_eq!((excerpt.nodes.len(), excerpt.edges.len()), (33, 32));
    }
}
