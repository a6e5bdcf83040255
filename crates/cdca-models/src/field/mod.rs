//! Receptive fields: the part of a graph that some output rows depend on, with the full graph's degrees.

mod first_input;
mod hop;
mod input;
mod open_entries;
mod open_overlay;
mod rows;

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::Graph;

pub use self::hop::Hop;
pub use self::input::Input;
pub use self::open_overlay::OpenOverlay;
pub use self::rows::{FeatureRows, Rows, ScaledRows};
use self::{first_input::FirstInput, open_overlay::JoinedEdges};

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

        let sizes = Vec::from_iter(ends[1..].array_windows().rev().copied());
        let hops = Hop::of_layers(joined, &nodes, &positions, &sizes, device);
        let open_nodes = overlay.changed_nodes.iter().copied().chain(graph.nodes()..joined.nodes());
        let live =
            Vec::from_iter(open_nodes.map(|node| (positions[node] != u32::MAX).then(|| positions[node] as usize)));
        Self { input: Arc::new(FirstInput::new(graph.features(), nodes, &live, device)), live_rows: None, hops }
    }

    /// This new field, for a pass or two. It skips the work that would only pay off over many.
    pub fn for_one_use(mut self) -> Self {
        if let Some(input) = Arc::get_mut(&mut self.input) {
            input.is_reused = false;
        }
        self
    }

    /// This field with the parts that its overlay left open: the features of the changed nodes followed by those of
    /// the new nodes, and a `[soft edges, 1]` tensor of weights. Gradients flow to both.
    pub fn filled(&self, rows: Arc<dyn Rows>, edge_weights: Option<&Tensor<2>>) -> Self {
        let mut filled = Self { live_rows: Some(rows), ..self.clone() };
        // A later hop's open entries are the first of the first hop's, so their values are computed once.
        if let Some(values) = edge_weights.and_then(|weights| self.hops.first()?.open_values(weights)) {
            filled.hops.iter_mut().for_each(|hop| hop.fill(&values));
        }
        filled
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
        self.features_with(None)
    }

    /// The same, with the product of the whole graph's features and the weights that the layer will convolve with.
    pub(crate) fn features_with<'a>(&'a self, projected: Option<&'a Tensor<2>>) -> Input<'a> {
        Input::features(&self.input, self.live_rows.as_deref(), projected)
    }
}
