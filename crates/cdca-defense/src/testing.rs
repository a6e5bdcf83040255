//! Graphs and models for this crate's tests.

use cdca_graph::{Adjacency, Graph, Matrix, Seed};
use cdca_models::{Backend, Context};
use rand::RngExt;

pub fn context() -> Context {
    Context::new(Backend::Cpu.open().unwrap().device, Seed(0))
}

/// A graph with at most `edges` uniform edges and eight features.
pub fn random_graph(nodes: usize, edges: usize, seed: u64) -> Graph {
    let mut rng = Seed(seed).rng();
    let edges = Vec::from_iter((0..edges).map(|_| (rng.random_range(0..nodes), rng.random_range(0..nodes))));
    let features = Matrix::from_fn(nodes, 8, |_, _| rng.random());
    Graph::new(Adjacency::from_edges(nodes, edges).unwrap(), features.into()).unwrap()
}
