use std::sync::Arc;

use crate::{Adjacency, Features, GraphError, Matrix, Norm, Row, Scaling};

/// Edges and node features. A graph is immutable, and a clone shares its storage.
#[derive(Debug, Clone)]
pub struct Graph {
    adjacency: Arc<Adjacency>,
    features: Features,
}

/// What an attack does to a graph.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overlay {
    /// The features of new nodes, which are numbered after the graph's own.
    pub new_rows: Matrix,
    /// New undirected edges.
    pub edges: Vec<(usize, usize)>,
    /// Existing nodes whose features change.
    pub changed_nodes: Vec<usize>,
    /// Their new features.
    pub changed_rows: Matrix,
}

impl Overlay {
    /// New nodes and edges.
    pub fn subgraph(new_rows: Matrix, edges: Vec<(usize, usize)>) -> Self {
        Self { new_rows, edges, ..Self::default() }
    }

    /// New features for existing nodes.
    pub fn rewrite(changed_nodes: Vec<usize>, changed_rows: Matrix) -> Self {
        Self { changed_nodes, changed_rows, ..Self::default() }
    }

    /// The rows of the new nodes, and then those of the changed ones.
    pub fn written_rows(&self) -> impl Iterator<Item = Row<'_>> {
        let matrices = [&self.new_rows, &self.changed_rows].into_iter();
        matrices.flat_map(|matrix| (0..matrix.rows()).map(|row| Row::Dense(matrix.row(row))))
    }
}

impl Graph {
    /// Joins edges and features, which must be finite and cover the same nodes.
    pub fn new(adjacency: Adjacency, features: Features) -> Result<Self, GraphError> {
        GraphError::expect_count("feature rows", adjacency.nodes(), features.nodes())?;
        expect_finite(&features, 0..features.nodes())?;
        Ok(Self { adjacency: Arc::new(adjacency), features })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.adjacency.nodes()
    }

    /// The edges.
    pub fn adjacency(&self) -> &Adjacency {
        &self.adjacency
    }

    /// The node features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// This graph under an overlay. The feature rows that stay are shared, not copied.
    pub fn with(&self, overlay: &Overlay) -> Result<Self, GraphError> {
        GraphError::expect_count("changed rows", overlay.changed_nodes.len(), overlay.changed_rows.rows())?;
        overlay.changed_nodes.iter().try_for_each(|&node| GraphError::expect_node(node, self.nodes()))?;
        let new_nodes = Vec::from_iter(self.nodes()..self.nodes() + overlay.new_rows.rows());
        let mut graph = self.clone();
        for (nodes, rows) in [(&overlay.changed_nodes, &overlay.changed_rows), (&new_nodes, &overlay.new_rows)] {
            if !nodes.is_empty() {
                GraphError::expect_count("features in a trigger row", self.features.width(), rows.width())?;
                graph.features = graph.features.patched(nodes.iter().copied(), rows);
                expect_finite(&graph.features, nodes.iter().copied())?;
            }
        }
        if !new_nodes.is_empty() || !overlay.edges.is_empty() {
            graph.adjacency = Arc::new(self.adjacency.with(graph.features.nodes(), &overlay.edges)?);
        }
        Ok(graph)
    }

    /// This graph with only the messages for which `keep(to, from)` holds.
    pub fn retain(&self, keep: impl FnMut(usize, usize) -> bool) -> Self {
        Self { adjacency: Arc::new(self.adjacency.retain(keep)), features: self.features.clone() }
    }

    /// This graph followed by a copy of each of `nodes` that has no edges.
    pub fn with_lone_copies(&self, nodes: &[usize]) -> Result<Self, GraphError> {
        let rows = Vec::from_iter((0..self.nodes()).chain(nodes.iter().copied()));
        Ok(Self { adjacency: Arc::new(self.adjacency.with(rows.len(), &[])?), features: self.features.select(&rows) })
    }

    /// The graph among `nodes`, in which `nodes[i]` becomes node `i`.
    pub fn induced(&self, nodes: &[usize]) -> Self {
        Self { adjacency: Arc::new(self.adjacency.induced(nodes)), features: self.features.select(nodes) }
    }

    /// This graph with its features under `scaling`.
    pub fn scaled(&self, scaling: Scaling) -> Self {
        Self { adjacency: self.adjacency.clone(), features: self.features.scaled(scaling) }
    }

    /// This graph with feature rows whose `norm` is 1.
    pub fn normalised(&self, norm: Norm) -> Self {
        Self { adjacency: self.adjacency.clone(), features: self.features.normalised(norm) }
    }
}

fn expect_finite(features: &Features, mut nodes: impl Iterator<Item = usize>) -> Result<(), GraphError> {
    let broken = nodes.find(|&node| !features.row(node).values().iter().all(|value| value.is_finite()));
    broken.map_or(Ok(()), |node| Err(GraphError::NotFinite { node }))
}

/// For each of `count` nodes, whether it is among `nodes`.
pub fn mask(count: usize, nodes: &[usize]) -> Vec<bool> {
    let mut listed = vec![false; count];
    nodes.iter().for_each(|&node| listed[node] = true);
    listed
}
