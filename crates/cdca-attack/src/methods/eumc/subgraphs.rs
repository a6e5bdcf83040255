//! The real subgraphs that the pool starts from, and the class of each.

use cdca_graph::scores::{ranking, softmax};
use cdca_graph::{Adjacency, Graph, Matrix, Overlay, Rng};
use cdca_models::ops::download;
use cdca_models::{Context, Field, ModelError, Network};
use rand::RngExt;
use rand::seq::{IteratorRandom, index::sample};

use crate::Task;
use crate::selection::{BenignView, nearest_centres};
use crate::shape::TriggerShape;

/// How many subgraphs are sampled for each one that is kept.
const SAMPLES_PER_ENTRY: usize = 10;
/// How many random nodes a subgraph is tried on.
const TRIALS: usize = 100;

/// One subgraph of the pool.
#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub nodes: Vec<usize>,
    pub class: usize,
}

/// `count` typical subgraphs, which are at least as many as `classes`. Each class gets one or more.
pub(super) fn draw(
    count: usize,
    classes: &[usize],
    task: &Task,
    benign: &BenignView,
    context: &Context,
) -> Result<Vec<Entry>, ModelError> {
    let graph = &task.set().graph;
    let mut rng = context.seed.rng();
    let samples = (0..count * SAMPLES_PER_ENTRY).map(|_| grow(graph.adjacency(), task.rules.size, &mut rng));
    let subgraphs = most_typical(&Vec::from_iter(samples), count, &benign.embedding, &mut rng);

    let trial_hosts = sample(&mut rng, graph.nodes(), TRIALS.min(graph.nodes())).into_vec();
    let before = total_probabilities(graph, &trial_hosts, &benign.network)?;
    let mut rises = Vec::new();
    for nodes in &subgraphs {
        let after = total_probabilities(&attached(graph, nodes, &trial_hosts)?, &trial_hosts, &benign.network)?;
        rises.push(Vec::from_iter(classes.iter().map(|&class| after[class] - before[class])));
    }
    let owners = owners(&rises, classes.len());
    Ok(subgraphs.into_iter().zip(owners).map(|(nodes, owner)| Entry { nodes, class: classes[owner] }).collect())
}

/// A random connected set of `size` nodes. Where its component ends, it goes on at a random node.
fn grow(adjacency: &Adjacency, size: usize, rng: &mut Rng) -> Vec<usize> {
    let mut nodes: Vec<usize> = Vec::new();
    while nodes.len() < size {
        let frontier = nodes.iter().flat_map(|&node| adjacency.neighbours(node)).filter(|node| !nodes.contains(node));
        let next = frontier.choose(rng).unwrap_or_else(|| rng.random_range(0..adjacency.nodes()));
        nodes.push(next);
    }
    nodes
}

/// The sample nearest to each of `count` k-means centres. An empty cluster gives way to some other sample.
fn most_typical(samples: &[Vec<usize>], count: usize, embedding: &Matrix, rng: &mut Rng) -> Vec<Vec<usize>> {
    let sum = |sample: usize, unit: usize| samples[sample].iter().map(|&node| embedding.row(node)[unit]).sum();
    let nearest = nearest_centres(&Matrix::from_fn(samples.len(), embedding.width(), sum), count, rng);
    let representative = |cluster: usize| {
        let members = (0..samples.len()).filter(|&sample| nearest[sample].0 == cluster);
        members.min_by(|&a, &b| nearest[a].1.total_cmp(&nearest[b].1)).unwrap_or(cluster)
    };
    (0..count).map(|cluster| samples[representative(cluster)].clone()).collect()
}

/// `graph` with a copy of the subgraph among `nodes` on each of `hosts`.
fn attached(graph: &Graph, nodes: &[usize], hosts: &[usize]) -> Result<Graph, ModelError> {
    let inner = TriggerShape::pairs(nodes.len()).filter(|&(a, b)| graph.adjacency().receives(nodes[a], nodes[b]));
    let mut edges = Vec::new();
    for (&host, first) in hosts.iter().zip((graph.nodes()..).step_by(nodes.len())) {
        edges.push((host, first));
        edges.extend(inner.clone().map(|(a, b)| (first + a, first + b)));
    }
    Ok(graph.with(&Overlay::subgraph(graph.features().to_matrix(&nodes.repeat(hosts.len())), edges))?)
}

/// For each class, the sum of its probabilities at `nodes`.
fn total_probabilities(graph: &Graph, nodes: &[usize], network: &Network) -> Result<Vec<f32>, ModelError> {
    let mut logits =
        download(network.logits(&Field::new(graph, nodes, network.depth(), &network.device()).for_one_use()))?;
    let mut totals = vec![0.0; logits.width()];
    for row in 0..logits.rows() {
        softmax(logits.row_mut(row));
        totals.iter_mut().zip(logits.row(row)).for_each(|(total, probability)| *total += probability);
    }
    Ok(totals)
}

/// For each subgraph, the class whose probability it raises most. But first each class takes the subgraph that raises
/// it most among those not yet taken, so that none is left without.
fn owners(rises: &[Vec<f32>], classes: usize) -> Vec<usize> {
    let mut owners = vec![None; rises.len()];
    for class in 0..classes {
        let best_first = ranking(&Vec::from_iter(rises.iter().map(|rise| rise[class])));
        if let Some(free) = best_first.into_iter().find(|&subgraph| owners[subgraph].is_none()) {
            owners[free] = Some(class);
        }
    }
    owners.into_iter().zip(rises).map(|(owner, rise)| owner.unwrap_or_else(|| ranking(rise)[0])).collect()
}

#[cfg(test)]
mod tests {
    use cdca_graph::Seed;

    use super::*;

    #[test]
    fn a_class_that_no_subgraph_favours_still_gets_one() {
        let rises = [vec![5.0, 1.0, 0.0], vec![4.0, 2.0, 0.0], vec![3.0, 0.0, -1.0], vec![3.0, 0.0, 1.0]];
        assert_eq!(owners(&rises, 3), [0, 1, 0, 2]);
    }

    #[test]
    fn a_subgraph_is_connected_where_the_graph_allows_it() {
        let ring = Adjacency::from_edges(20, (0..20).map(|node| (node, (node + 1) % 20))).unwrap();
        let no_edges = Adjacency::from_edges(2, []).unwrap();
        for seed in 0..20 {
            assert_eq!(ring.induced(&grow(&ring, 5, &mut Seed(seed).rng())).edges().count(), 4);
            assert_eq!(grow(&no_edges, 5, &mut Seed(seed).rng()).len(), 5);
        }
    }
}
