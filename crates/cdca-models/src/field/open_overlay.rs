use cdca_graph::Adjacency;

/// The shape of an overlay that is still being learned: its feature rows and some of its edge weights are left open.
#[derive(Debug, Clone, Default)]
pub struct OpenOverlay {
    /// Existing nodes whose features are open.
    pub changed_nodes: Vec<usize>,
    /// How many nodes follow the graph's own.
    pub new_nodes: usize,
    /// New undirected edges of weight 1.
    pub fixed_edges: Vec<(usize, usize)>,
    /// New undirected edges whose weight is open.
    pub soft_edges: Vec<(usize, usize)>,
}

/// A graph's edges together with an open overlay's, without a copy of the former.
pub(super) struct JoinedEdges<'a> {
    base: &'a Adjacency,
    /// `(sender, index among the soft edges)`, grouped by receiver.
    added: Vec<(usize, Option<usize>)>,
    offsets: Vec<u32>,
    /// Each node's degree, with any self-loop and without its soft edges, to the power −1/2.
    pub scales: Vec<f32>,
    /// Whether a node has a soft edge, so that its degree is open.
    pub is_soft: Vec<bool>,
    pub soft_edges: usize,
    pub has_self_loops: bool,
}

impl<'a> JoinedEdges<'a> {
    pub fn new(base: &'a Adjacency, overlay: &OpenOverlay, has_self_loops: bool) -> Self {
        let nodes = base.nodes() + overlay.new_nodes;
        let fixed = overlay.fixed_edges.iter().map(|&edge| (edge, None));
        let soft = overlay.soft_edges.iter().enumerate().map(|(index, &edge)| (edge, Some(index)));
        let mut added: Vec<_> = fixed.chain(soft).flat_map(|((a, b), soft)| [(a, b, soft), (b, a, soft)]).collect();
        added.sort_unstable();

        let mut degrees: Vec<f32> = (0..base.nodes()).map(|node| base.degree(node) as f32).collect();
        degrees.resize(nodes, 0.0);
        let (mut offsets, mut is_soft) = (vec![0; nodes + 1], vec![false; nodes]);
        for &(to, _, soft) in &added {
            offsets[to + 1] += 1;
            is_soft[to] |= soft.is_some();
            degrees[to] += f32::from(soft.is_none());
        }
        (0..nodes).for_each(|node| offsets[node + 1] += offsets[node]);
        Self {
            base,
            added: added.into_iter().map(|(_, from, soft)| (from, soft)).collect(),
            offsets,
            scales: degrees.iter().map(|degree| (degree + f32::from(has_self_loops)).max(1.0).sqrt().recip()).collect(),
            is_soft,
            soft_edges: overlay.soft_edges.len(),
            has_self_loops,
        }
    }

    pub fn nodes(&self) -> usize {
        self.scales.len()
    }

    /// The nodes that send to `node`, each with its edge's index among the soft ones if it is one.
    #[inline]
    pub fn senders(&self, node: usize) -> impl Iterator<Item = (usize, Option<usize>)> + '_ {
        let base = (node < self.base.nodes()).then(|| self.base.neighbours(node)).into_iter().flatten();
        let added = &self.added[self.offsets[node] as usize..self.offsets[node + 1] as usize];
        base.map(|sender| (sender, None)).chain(added.iter().copied())
    }
}
