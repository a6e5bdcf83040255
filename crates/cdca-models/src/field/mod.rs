//! Receptive fields: the part of a graph that some output rows depend on, with the full graph's degrees.

mod hop;
mod inputs;
mod open_overlay;

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::Graph;

pub use self::hop::Hop;
pub use self::inputs::{FeatureRows, Input, Rows};
pub use self::open_overlay::OpenOverlay;
use self::{inputs::FirstInput, open_overlay::JoinedEdges};

/// All that a network of some depth reads to compute the rows of some nodes.
///
/// The outputs come first among its nodes, then each ring around them. So the nodes that a layer writes are a prefix
/// of those that it reads, and a [`Hop`] is a rectangular piece of the normalised adjacency.
#[derive(Debug, Clone)]
pub struct Field {
    input: Arc<FirstInput>,
    live_rows: Option<Arc<dyn Rows>>,
    hops: Vec<Hop>,
}

impl Field {
    /// The field of `outputs`, which must be distinct nodes of `graph`, for `depth` layers.
    pub fn new(graph: &Graph, outputs: &[usize], depth: usize, device: &Device) -> Self {
        Self::under_overlay(graph, &OpenOverlay::default(), outputs, depth, device)
    }

    /// The field in `graph` under an open overlay. [`Field::filled`] completes it.
    pub fn under_overlay(
        graph: &Graph,
        overlay: &OpenOverlay,
        outputs: &[usize],
        depth: usize,
        device: &Device,
    ) -> Self {
        Self::along(&JoinedEdges::new(graph.adjacency(), overlay, true), graph, overlay, outputs, depth, device)
    }

    /// The field for a GCN in which a node hears only its neighbours: `Â = D^-1/2 A D^-1/2`.
    pub fn without_self_loops(graph: &Graph, outputs: &[usize], depth: usize, device: &Device) -> Self {
        let overlay = OpenOverlay::default();
        Self::along(&JoinedEdges::new(graph.adjacency(), &overlay, false), graph, &overlay, outputs, depth, device)
    }

    fn along(
        joined: &JoinedEdges<'_>,
        graph: &Graph,
        overlay: &OpenOverlay,
        outputs: &[usize],
        depth: usize,
        device: &Device,
    ) -> Self {
        let mut nodes = outputs.to_vec();
        let mut positions = vec![u32::MAX; joined.nodes()];
        let mut ends = vec![0];
        for _ in 0..depth {
            let ring = ends[ends.len() - 1]..nodes.len();
            ring.clone().for_each(|position| positions[nodes[position]] = position as u32);
            for position in ring.clone() {
                for (sender, _) in joined.senders(nodes[position]) {
                    if positions[sender] == u32::MAX {
                        positions[sender] = 0;
                        nodes.push(sender);
                    }
                }
            }
            nodes[ring.end..].sort_unstable();
            ends.push(ring.end);
        }
        (ends[depth]..nodes.len()).for_each(|position| positions[nodes[position]] = position as u32);
        ends.push(nodes.len());

        // Once a field has stopped growing, as that of all nodes has, its layers share one hop.
        let sizes = Vec::from_iter(ends[1..].array_windows().rev());
        let hops = sizes.chunk_by(|one, other| one == other).flat_map(|same| {
            let &[written, read] = same[0];
            std::iter::repeat_n(Hop::new(joined, &nodes[..written], read, &positions, device), same.len())
        });
        let hops = hops.collect();
        Self { input: Arc::new(FirstInput::new(graph, overlay, nodes, device)), live_rows: None, hops }
    }

    /// This field with the parts that its overlay left open: the features of the changed nodes followed by those of
    /// the new nodes, and a `[soft edges, 1]` tensor of weights. Gradients flow to both.
    pub fn filled(&self, rows: Arc<dyn Rows>, edge_weights: Option<&Tensor<2>>) -> Self {
        let hops =
            self.hops.iter().map(|hop| edge_weights.map_or_else(|| hop.clone(), |weights| hop.weighted(weights)));
        Self { input: self.input.clone(), live_rows: Some(rows), hops: hops.collect() }
    }

    /// This field for a run of its outputs only. The layers before the last are shared.
    pub fn narrowed(&self, outputs: std::ops::Range<usize>) -> Self {
        let mut narrowed = self.clone();
        if let Some(last) = narrowed.hops.last_mut() {
            *last = last.narrowed(outputs);
        }
        narrowed
    }

    /// One hop for each layer, the first layer's first.
    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    /// What the first layer reads.
    pub fn features(&self) -> Input<'_> {
        Input::features(&self.input, self.live_rows.as_deref())
    }
}
