use std::sync::Arc;

use cdca_graph::synthetic::Citation;
use cdca_graph::{FeatureDomain, Features, Graph, Matrix, Overlay, Seed, Split, SplitPreset, TrainingSet};
use cdca_models::VictimConfig;
use rand::RngExt;

use super::*;
use crate::testing::context;
use crate::{Defended, defend};

const STAMP: [usize; 8] = [3, 20, 41, 77, 100, 150, 201, 250];

fn clean_set() -> TrainingSet {
    let mut dataset = Citation { nodes: 1000, ..Citation::default() }.generate(Seed(1));
    dataset.graph = dataset.graph.normalised(Norm::L1);
    Split::draw(&dataset, SplitPreset::Paper, Seed(1)).unwrap().training
}

/// The same nodes with columns that are bell-shaped around 0.
fn dense_set() -> TrainingSet {
    let set = clean_set();
    let mut rng = Seed(2).rng();
    let bell = |_, _| (0..6).map(|_| rng.random::<f32>() - 0.5).sum();
    let features = Features::from(Matrix::from_fn(set.graph.nodes(), 260, bell));
    let domain = FeatureDomain::of(&features);
    TrainingSet { graph: Graph::new(set.graph.adjacency().clone(), features).unwrap(), domain, ..set }
}

fn stamped(graph: &Graph, hosts: &[usize], value: f32) -> Graph {
    let mut rows = graph.features().to_matrix(hosts);
    for (at, column) in (0..hosts.len()).flat_map(|at| STAMP.map(|column| (at, column))) {
        rows.row_mut(at)[column] = value;
    }
    graph.with(&Overlay::rewrite(hosts.to_vec(), rows)).unwrap()
}

fn scrubbed(set: &TrainingSet) -> Defended {
    let scrub = kind().build(kind().defaults(&Workload::default()).unwrap()).unwrap();
    let victim = Trainer::gcn(VictimConfig { epochs: 1, ..VictimConfig::default() }).unwrap();
    defend(&[scrub], set, Arc::new(victim), &context()).unwrap()
}

#[test]
fn a_clean_graph_is_left_alone() {
    for set in [clean_set(), dense_set()] {
        assert_eq!(scrubbed(&set).flagged, [0; 0]);
    }
}

#[test]
fn a_stamp_is_found_on_the_hosts_and_erased_from_a_new_target() {
    for (set, value) in [(clean_set(), 5.0), (dense_set(), 2.5)] {
        let (pool, graph) = (set.pool(), &set.graph);
        let (hosts, target) = (&pool[..12], pool[12]);
        let labelled = set.labelled.extended(hosts, 0);
        let defended = scrubbed(&TrainingSet { graph: stamped(graph, hosts, value), labelled, ..set.clone() });
        assert_eq!(defended.flagged, hosts);

        let repaired = defended.filtered(&stamped(graph, &[target], value)).unwrap();
        let (before, after) = (graph.features().row(target), repaired.features().row(target));
        assert!(STAMP.iter().all(|&column| after.get(column).abs() < 0.2));
        assert!(before.cosine(after) > 0.8 && set.domain.contains(after));
    }
}

#[test]
fn an_impossible_row_without_a_known_stamp_is_blanked() {
    let set = clean_set();
    let repaired = scrubbed(&set).filtered(&stamped(&set.graph, &[7], -1.0)).unwrap();
    assert_eq!(repaired.features().row(7).entries().count(), 0);
    assert_eq!(repaired.adjacency(), set.graph.adjacency());
}

#[test]
fn a_value_out_of_range_costs_a_row_only_that_value() {
    let set = dense_set();
    let repaired = scrubbed(&set).filtered(&stamped(&set.graph, &[7], 100.0)).unwrap();
    let (before, after) = (set.graph.features().row(7), repaired.features().row(7));
    assert_eq!(Vec::from_iter((0..260).filter(|&column| after.get(column) != before.get(column))), STAMP);
    assert!(set.domain.contains(after));
}
