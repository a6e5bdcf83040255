//! Graphs and models for this crate's tests.

use cdca_graph::{Adjacency, Graph, Matrix, Seed};
use cdca_models::{Backend, Context, Network, Workload, victims};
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

/// A network of the built-in victim with that number, for eight features and three classes.
pub fn untrained(victim: usize, layers: usize) -> Network {
    let kind = &victims()[victim];
    let mut settings = kind.defaults(&Workload::default()).unwrap();
    settings.extend([("layers".into(), (layers as i64).into()), ("hidden".into(), 16.into())]);
    kind.build(settings).unwrap().trainer().unwrap().init(8, 3, &context())
}
