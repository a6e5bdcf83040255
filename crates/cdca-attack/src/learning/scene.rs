use std::collections::HashMap;

use cdca_graph::rings;
use cdca_models::{Field, Network};

use super::{Generator, Problem, Site};
use crate::TargetLoss;

/// The part of the graph that one generator step reads.
///
/// Its outputs are the hosts, then their neighbours, then the other labelled nodes: each only if a loss term wants it.
pub(crate) struct Scene {
    pub site: Site,
    /// The field of the outputs, with a trigger on each host.
    pub field: Field,
    /// V_n, by node number.
    pub neighbours: Vec<usize>,
    /// The field of the neighbours alone, without triggers.
    pub untriggered: Option<Field>,
    /// The output row of each labelled node.
    pub labelled_rows: Vec<usize>,
}

impl Scene {
    pub fn new(problem: &Problem<'_>, hosts: &[usize], generator: &impl Generator, surrogate: &Network) -> Self {
        let Problem { config, set, .. } = *problem;
        let (graph, depth, device) = (&set.graph, surrogate.depth(), surrogate.device());
        let neighbours =
            if config.protects_neighbours() { rings(graph.adjacency(), hosts, 2).remove(1) } else { Vec::new() };
        let mut outputs = [hosts, &neighbours].concat();

        let mut labelled_rows = Vec::new();
        if config.target_loss == TargetLoss::WithLabelled || config.enhancement > 0.0 {
            let rows: HashMap<usize, usize> = outputs.iter().copied().zip(0..).collect();
            for &node in &set.labelled.nodes {
                labelled_rows.push(rows.get(&node).copied().unwrap_or_else(|| {
                    outputs.push(node);
                    outputs.len() - 1
                }));
            }
        }
        let compares = !neighbours.is_empty() && (config.beta > 0.0 || config.consistency > 0.0);
        Self {
            site: Site::new(graph, hosts, surrogate),
            field: Field::with_scaffold(graph, &generator.scaffold(graph.nodes(), hosts), &outputs, depth, &device),
            untriggered: compares.then(|| Field::new(graph, &neighbours, depth, &device)),
            neighbours,
            labelled_rows,
        }
    }
}
