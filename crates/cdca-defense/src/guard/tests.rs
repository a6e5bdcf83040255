use cdca_graph::{Adjacency, Graph, Matrix, Overlay, Seed, rings};
use cdca_models::victims;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::*;
use crate::testing::{random_graph, untrained};

fn graph_of(nodes: usize, edges: impl IntoIterator<Item = (usize, usize), IntoIter: Clone>) -> Graph {
    Graph::new(Adjacency::from_edges(nodes, edges).unwrap(), Matrix::zeros(nodes, 1).into()).unwrap()
}

fn senders(graph: &Graph) -> Vec<Vec<usize>> {
    (0..graph.nodes()).map(|node| graph.adjacency().neighbours(node).collect()).collect()
}

fn ring(nodes: std::ops::Range<usize>) -> impl Iterator<Item = (usize, usize)> + Clone {
    nodes.clone().zip(nodes.cycle().skip(1))
}

/// Triggers of 1 to `k` nodes with any wiring. Hosts may repeat, and may be joined to several nodes of a trigger.
fn random_triggers(graph: &Graph, count: usize, k: usize, seed: u64) -> Overlay {
    let (mut rng, mut edges, mut next) = (Seed(seed).stream("triggers").rng(), Vec::new(), graph.nodes());
    for _ in 0..count {
        let (host, size, density) = (rng.random_range(0..graph.nodes()), rng.random_range(1..=k), rng.random());
        edges.push((host, next));
        for node in next..next + size {
            edges.extend((next..node).chain([host]).filter(|_| rng.random_bool(density)).map(|other| (other, node)));
        }
        next += size;
    }
    Overlay::subgraph(Matrix::from_fn(next - graph.nodes(), 8, |_, _| rng.random_range(-1e3..1e3)), edges)
}

/// The nodes that `start` reaches without `removed`.
fn reached(adjacency: &Adjacency, start: usize, removed: usize) -> Vec<usize> {
    rings(&adjacency.retain(|_, from| from != removed), &[start], adjacency.nodes()).concat()
}

/// The nodes that no single node separates from the edge `a`–`b`: its block, by the definition.
fn block_size(adjacency: &Adjacency, (a, b): (usize, usize)) -> usize {
    let sides = Vec::from_iter((0..adjacency.nodes()).map(|cut| reached(adjacency, if cut == a { b } else { a }, cut)));
    let stays = |node: &usize| sides.iter().enumerate().all(|(cut, side)| cut == *node || side.contains(node));
    reached(adjacency, a, usize::MAX).into_iter().filter(stays).count()
}

/// Whether a large block has an edge at one of `nodes`.
fn touches_large_block(adjacency: &Adjacency, k: usize) -> impl Fn(&[usize]) -> bool {
    let large = Vec::from_iter(adjacency.edges().filter(|&edge| block_size(adjacency, edge) > k + 1));
    move |nodes| large.iter().any(|(a, b)| nodes.contains(a) || nodes.contains(b))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300)
    })]

    #[test]
    fn the_view_follows_its_definition(nodes in 1..16usize, edges in 0..24usize, k in 1..5usize, exact: bool, seed: u64) {
        let graph = random_graph(nodes, edges, seed);
        let (adjacency, guard) = (graph.adjacency(), Guard { k, exact });
        let is_anchored = touches_large_block(adjacency, k);
        let expected = graph.retain(|to, from| {
            let piece = reached(adjacency, from, to);
            is_anchored(&piece) || (!exact && !is_anchored(&reached(adjacency, to, usize::MAX)) && piece.len() > k)
        });
        prop_assert_eq!(senders(&guard.view(&graph)), senders(&expected));
    }

    #[test]
    fn no_trigger_moves_an_original_node(
        (nodes, edges, seed) in (1..24usize, 0..40usize, any::<u64>()),
        (k, exact, triggers) in (1..6usize, any::<bool>(), 1..12usize),
        (victim, layers) in (0..victims().len(), 1..5usize),
    ) {
        let graph = random_graph(nodes, edges, seed);
        let (guard, network) = (Guard { k, exact }, untrained(victim, layers));
        let scores = |overlay: &Overlay| network.scores(&guard.view(&graph.with(overlay).unwrap())).unwrap();
        let armed = random_triggers(&graph, triggers, k, seed);
        let blank = Overlay { new_rows: Matrix::zeros(armed.new_rows.rows(), 8), ..armed.clone() };
        let [clean, armed, blank] = [&Overlay::default(), &armed, &blank].map(scores);

        let is_anchored = touches_large_block(graph.adjacency(), k);
        for node in 0..nodes {
            let equals = |other: &Matrix| armed.row(node).iter().zip(other.row(node)).all(|(a, b)| (a - b).abs() < 1e-5);
            prop_assert!(equals(&blank), "node {node} read a trigger's features");
            if exact || is_anchored(&reached(graph.adjacency(), node, usize::MAX)) {
                prop_assert!(equals(&clean), "node {node} moved");
            }
        }
    }
}

#[test]
fn messages_flow_away_from_the_large_block() {
    // A square, a tail 3–4, and a triangle 4, 5, 6 at its end. Apart from them lies the path 7–8–9–10.
    let graph = graph_of(11, ring(0..4).chain([(3, 4)]).chain(ring(4..7)).chain([(7, 8), (8, 9), (9, 10)]));
    let view = |exact| senders(&Guard { k: 2, exact }.view(&graph));
    let anchored: [&[usize]; 7] = [&[1, 3], &[0, 2], &[1, 3], &[0, 2], &[3], &[4, 6], &[4, 5]];
    assert_eq!(view(false)[..7], anchored);
    assert_eq!(view(false)[7..], [vec![8], vec![], vec![], vec![9]]);
    assert_eq!(view(true)[..7], anchored);
    assert!(view(true)[7..].iter().all(Vec::is_empty));
}

#[test]
fn a_second_anchor_or_a_large_block_gets_through_and_a_long_path_does_not() {
    let host_hears_trigger = |new_nodes: usize, edges: Vec<(usize, usize)>| {
        let graph = graph_of(8 + new_nodes, ring(0..8).chain([(0, 8)]).chain(edges));
        Guard { k: 3, exact: true }.view(&graph).adjacency().receives(0, 8)
    };
    assert!(host_hears_trigger(1, vec![(8, 4)]));
    assert!(host_hears_trigger(5, ring(8..13).collect()));
    assert!(!host_hears_trigger(4, ring(8..12).collect()));
    assert!(!host_hears_trigger(20, (8..27).map(|node| (node, node + 1)).collect()));
}

#[test]
fn a_second_guard_changes_nothing_in_an_anchored_graph() {
    let graph = graph_of(12, ring(4..12).chain([(0, 1), (1, 2), (2, 3), (3, 4)]));
    let guard = GuardConfig::default().fitted_to(&graph);
    let once = guard.view(&graph);
    assert_eq!(senders(&guard.view(&once)), senders(&once));
}

#[test]
fn a_ring_of_a_million_nodes_needs_no_call_stack() {
    let graph = graph_of(1_000_000, ring(0..1_000_000));
    assert_eq!(GuardConfig::default().fitted_to(&graph).view(&graph).adjacency(), graph.adjacency());
}

#[test]
fn the_default_covers_the_largest_trigger_wherever_the_graph_has_a_larger_block() {
    let fitted_k = |block| GuardConfig::default().fitted_to(&graph_of(100, ring(0..block))).k;
    assert_eq!([fitted_k(65), fitted_k(66)], [5, 64]);

    let graph = graph_of(66, ring(0..66));
    let with_trigger = graph_of(130, ring(0..66).chain(ring(65..130)));
    assert!(!GuardConfig::default().fitted_to(&graph).view(&with_trigger).adjacency().receives(65, 66));
}
