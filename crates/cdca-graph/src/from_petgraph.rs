use petgraph::EdgeType;
use petgraph::graph::IndexType;

use crate::{Adjacency, Graph, GraphError, Matrix};

impl Graph {
    /// Converts a `petgraph::Graph`, with `features` giving each node's row. Nodes keep their indices.
    ///
    /// Directions, duplicates, self-loops and edge weights are dropped.
    ///
    /// ```
    /// let mut cities = petgraph::Graph::<f32, ()>::new();
    /// let (a, b) = (cities.add_node(0.5), cities.add_node(2.0));
    /// cities.add_edge(b, a, ());
    /// let graph = cdca_graph::Graph::from_petgraph(&cities, |&size| [size, 1.0])?;
    /// assert!(graph.adjacency().edges().eq([(0, 1)]));
    /// # Ok::<(), cdca_graph::GraphError>(())
    /// ```
    pub fn from_petgraph<'a, N, E, D: EdgeType, I: IndexType, R: AsRef<[f32]>>(
        graph: &'a petgraph::Graph<N, E, D, I>,
        features: impl FnMut(&'a N) -> R,
    ) -> Result<Self, GraphError> {
        let (mut width, mut values) = (None, Vec::new());
        for row in graph.node_weights().map(features) {
            let row = row.as_ref();
            GraphError::expect_count("features for each node", *width.get_or_insert(row.len()), row.len())?;
            values.extend(row);
        }
        let edges = graph.raw_edges().iter().map(|edge| (edge.source().index(), edge.target().index()));
        let features = Matrix::new(graph.node_count(), width.unwrap_or(0), values)?;
        Self::new(Adjacency::from_edges(graph.node_count(), edges)?, features.into())
    }
}
