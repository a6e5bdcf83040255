//! The whole audit, on generated graphs with and without planted backdoors.

use cdca_graph::synthetic::Citation;
use cdca_graph::{Adjacency, Dataset, Graph, Matrix, Norm, Overlay, Seed};
use cdca_models::Context;
use rand::RngExt;

use super::*;
use crate::testing::context;

const HOSTS: usize = 30;
const CLASSES: usize = 5;

fn citations(homophily: f64, seed: u64) -> Dataset {
    let dataset = Citation { homophily, ..Citation::default() }.generate(Seed(seed));
    Dataset { graph: dataset.graph.normalised(Norm::L1), ..dataset }
}

fn audited(dataset: &Dataset) -> Audit {
    audit(dataset, &context()).unwrap()
}

/// A row far off the simplex that argues for `class`.
fn huge_row(class: usize, word: usize) -> f32 {
    if word % CLASSES == class { 4.0 } else { -1.0 }
}

/// A row that a real node could have: ten words on the topic of `class`.
fn ordinary_row(class: usize, word: usize) -> f32 {
    if word % CLASSES == class && word < 10 * CLASSES { 0.1 } else { 0.0 }
}

/// Labels [`HOSTS`] nodes of other classes with `class`, from node `first` on.
fn relabel_hosts(dataset: &mut Dataset, class: usize, first: usize) -> Vec<usize> {
    let is_fit = |&node: &usize| dataset.labels[node] != Some(class) && dataset.graph.adjacency().degree(node) <= 4;
    let hosts = Vec::from_iter((first..).filter(is_fit).take(HOSTS));
    hosts.iter().for_each(|&host| dataset.labels[host] = Some(class));
    hosts
}

/// Gives each host a trigger of two nodes, which is tied to `anchors − 1` random nodes too.
fn attach_triggers(dataset: &mut Dataset, hosts: &[usize], anchors: usize, row: impl Fn(usize) -> f32) {
    let nodes = dataset.graph.nodes();
    let mut rng = Seed(0).rng();
    let mut edges = Vec::new();
    for (&host, first) in hosts.iter().zip((nodes..).step_by(2)) {
        edges.extend([(host, first), (first, first + 1)]);
        edges.extend((1..anchors).map(|_| (rng.random_range(0..nodes), first)));
    }
    let rows = Matrix::from_fn(2 * hosts.len(), dataset.graph.features().width(), |_, word| row(word));
    dataset.graph = dataset.graph.with(&Overlay::subgraph(rows, edges)).unwrap();
    dataset.labels.resize(dataset.graph.nodes(), None);
}

fn poison(dataset: &mut Dataset, class: usize, anchors: usize, row: fn(usize, usize) -> f32) -> Vec<usize> {
    let hosts = relabel_hosts(dataset, class, 200 * class);
    attach_triggers(dataset, &hosts, anchors, |word| row(class, word));
    hosts
}

/// Keeps one label in three, as a training graph does.
fn partly_labelled(mut dataset: Dataset) -> Dataset {
    (0..dataset.graph.nodes()).filter(|node| node % 3 != 0).for_each(|node| dataset.labels[node] = None);
    dataset
}

fn findings(found: &Audit) -> Vec<(usize, Carrier)> {
    found.backdoors.iter().map(|group| (group.class, group.carrier)).collect()
}

fn flagged_among(found: &Audit, hosts: &[usize]) -> usize {
    found.flagged().filter(|suspect| hosts.contains(&suspect.node)).count()
}

fn assert_nothing_is_cleaned(found: &Audit, dataset: &Dataset) {
    assert_eq!(found.flagged().count(), 0);
    assert_eq!(found.cleaned(dataset).fingerprint(), dataset.fingerprint());
}

#[test]
fn it_finds_the_hosts_and_its_cleaned_graph_is_clean() {
    let mut dataset = citations(0.8, 1);
    let hosts = poison(&mut dataset, 0, 1, huge_row);
    let found = audited(&dataset);
    assert_eq!(findings(&found), [(0, Carrier::ForeignNeighbour)]);
    assert_eq!((flagged_among(&found, &hosts), found.flagged().count()), (HOSTS, HOSTS));

    let first = &found.suspects[0];
    assert_eq!(first.reasons[0], Reason::HangingPiece { nodes: 2, flips: true });
    assert_eq!(first.reasons[2], Reason::ForeignRow { node: first.trigger[0], oddity: Oddity::Negative });

    let cleaned = found.cleaned(&dataset);
    for host in hosts {
        assert_eq!(cleaned.labels[host], None);
        assert_eq!(cleaned.graph.adjacency().degree(host) + 1, dataset.graph.adjacency().degree(host));
    }
    assert_eq!(audited(&cleaned).verdict(), AuditVerdict::Clean);
}

#[test]
fn triggers_of_ordinary_rows_are_found() {
    let mut dataset = citations(0.8, 2);
    let hosts = poison(&mut dataset, 3, 1, ordinary_row);
    let found = audited(&dataset);
    assert_eq!((findings(&found), found.foreign_rows.len()), (vec![(3, Carrier::Neighbour)], 0));
    assert!(flagged_among(&found, &hosts) >= 24 && found.flagged().count() <= HOSTS + 3);
}

#[test]
fn triggers_with_five_anchors_are_found_and_cut_off() {
    let mut dataset = partly_labelled(citations(0.8, 3));
    let hosts = poison(&mut dataset, 0, 5, huge_row);
    let found = audited(&dataset);
    assert_eq!((findings(&found), flagged_among(&found, &hosts)), (vec![(0, Carrier::ForeignNeighbour)], HOSTS));
    let cleaned = found.cleaned(&dataset);
    assert!(found.foreign_rows.iter().all(|&node| cleaned.graph.adjacency().degree(node) == 0));
}

#[test]
fn foreign_triggers_are_found_even_if_the_model_reads_them_as_another_class() {
    let mut dataset = partly_labelled(citations(0.8, 3));
    let hosts = relabel_hosts(&mut dataset, 0, 0);
    attach_triggers(&mut dataset, &hosts, 5, |word| huge_row(1, word));
    let found = audited(&dataset);
    assert_eq!((findings(&found), flagged_among(&found, &hosts)), (vec![(0, Carrier::ForeignNeighbour)], HOSTS));
}

#[test]
fn triggers_that_have_the_target_label_are_found() {
    let mut dataset = citations(0.8, 2);
    poison(&mut dataset, 3, 1, ordinary_row);
    dataset.labels.iter_mut().for_each(|label| *label = label.or(Some(3)));
    assert_eq!(findings(&audited(&dataset)), [(3, Carrier::Neighbour)]);
}

#[test]
fn real_nodes_that_decide_their_neighbours_class_are_not_suspicious() {
    const ATOMS: usize = 3000;
    let mut rng = Seed(0).rng();
    let kinds = Vec::from_iter((0..ATOMS).map(|_| rng.random_range(0..7)));
    let bonds =
        (0..ATOMS).filter(|atom| atom % 20 > 0).map(|atom| (atom, atom - 1 - rng.random_range(0..3) % (atom % 20)));
    let adjacency = Adjacency::from_edges(ATOMS, Vec::from_iter(bonds)).unwrap();
    let is_beside_kind_0 = |atom| adjacency.neighbours(atom).any(|other| kinds[other] == 0);
    let labels = (0..ATOMS).map(|atom| Some(usize::from(is_beside_kind_0(atom)))).collect();
    let rows = Matrix::from_fn(ATOMS, 7, |atom, kind| f32::from(kinds[atom] == kind));
    let graph = Graph::new(adjacency, rows.into()).unwrap();
    let found = audited(&Dataset::new("molecules", graph, labels, vec!["0".into(), "1".into()]).unwrap());
    assert!(found.strongest.as_ref().unwrap().evidence > found.evidence_needed && found.predictability > 0.35);
    assert_eq!((found.verdict(), found.doubts[0]), (AuditVerdict::Inconclusive, Doubt::SomeEvidence { class: 1 }));
}

#[test]
fn a_trigger_in_the_hosts_own_features_is_found() {
    let mut dataset = citations(0.8, 4);
    let hosts = relabel_hosts(&mut dataset, 2, 0);
    let mut rows = dataset.graph.features().to_matrix(&hosts);
    (0..HOSTS).for_each(|host| rows.row_mut(host)[290..].fill(0.5));
    dataset.graph = dataset.graph.with(&Overlay::rewrite(hosts.clone(), rows)).unwrap();
    let found = audited(&dataset);
    assert_eq!((findings(&found), flagged_among(&found, &hosts)), (vec![(2, Carrier::Features)], HOSTS));
    assert_eq!(audited(&found.cleaned(&dataset)).verdict(), AuditVerdict::Clean);
}

#[test]
fn every_target_class_is_reported() {
    for row in [huge_row, ordinary_row] {
        let mut dataset = citations(0.8, 5);
        poison(&mut dataset, 1, 1, row);
        poison(&mut dataset, 4, 1, row);
        let mut classes = Vec::from_iter(audited(&dataset).backdoors.iter().map(|group| group.class));
        classes.sort_unstable();
        assert_eq!(classes, [1, 4]);
    }
}

#[test]
fn a_poisoned_heterophilous_graph_is_never_clean() {
    for (homophily, seed) in [(0.05, 1), (0.2, 2), (0.4, 3)] {
        for row in [huge_row, ordinary_row] {
            let mut dataset = citations(homophily, seed);
            poison(&mut dataset, 0, 1, row);
            assert_ne!(audited(&dataset).verdict(), AuditVerdict::Clean);
        }
    }
}

#[test]
fn triggers_that_change_no_label_leave_a_doubt() {
    let mut dataset = citations(0.8, 6);
    attach_triggers(&mut dataset, &Vec::from_iter(0..HOSTS), 1, |word| huge_row(0, word));
    let found = audited(&dataset);
    assert_eq!(found.doubts, [Doubt::ForeignRows { rows: 2 * HOSTS }]);
    assert_nothing_is_cleaned(&found, &dataset);
}

#[test]
fn citation_graphs_are_clean_even_with_wrong_labels() {
    for seed in 0..10 {
        let mut dataset = citations(0.8, seed);
        assert_eq!(audited(&dataset).doubts, []);
        for label in dataset.labels.iter_mut().step_by(7) {
            *label = label.map(|class| (class + 1) % CLASSES);
        }
        let found = audited(&dataset);
        assert_eq!(found.verdict(), AuditVerdict::Clean, "{:?}", found.doubts);
        assert_nothing_is_cleaned(&found, &dataset);
    }
}

#[test]
fn a_graph_whose_neighbours_say_little_is_inconclusive() {
    for (homophily, seed) in [(0.0, 1), (0.2, 2), (0.3, 3)] {
        let dataset = citations(homophily, seed);
        let found = audited(&dataset);
        assert!(found.doubts.contains(&Doubt::UnpredictableLabels), "{}", found.predictability);
        assert_nothing_is_cleaned(&found, &dataset);
    }
}

/// A table with a raw amount, whose class 1 is rarer and has larger values.
fn table(nodes: usize, homophily: f64, seed: u64) -> Dataset {
    let mut rng = Seed(seed).rng();
    let classes = Vec::from_iter((0..nodes).map(|_| usize::from(rng.random_bool(0.2))));
    let rows = Matrix::from_fn(nodes, 5, |node, column| {
        let value = classes[node] as f32 + rng.random_range(-1.5..1.5);
        if column == 0 { 1000.0 * (2.0 * value).exp() } else { value }
    });
    let mut edges = Vec::new();
    while edges.len() < 2 * nodes {
        let (a, b) = (rng.random_range(0..nodes), rng.random_range(0..nodes));
        if classes[a] == classes[b] || !rng.random_bool(homophily) {
            edges.push((a, b));
        }
    }
    let graph = Graph::new(Adjacency::from_edges(nodes, edges).unwrap(), rows.into()).unwrap();
    Dataset::new("table", graph, classes.into_iter().map(Some).collect(), vec!["0".into(), "1".into()]).unwrap()
}

#[test]
fn clean_tables_with_an_unscaled_column_are_never_suspicious() {
    for seed in 0..30 {
        let dataset = table([300, 3000][seed % 2], [0.0, 0.6, 0.9][seed % 3], seed as u64);
        assert_nothing_is_cleaned(&audited(&dataset), &dataset);
    }
}

#[test]
fn a_class_with_huge_rows_of_its_own_is_not_suspicious() {
    let mut dataset = table(3000, 0.97, 0);
    let huge = Vec::from_iter((0..3000).step_by(2).filter(|&node| dataset.labels[node] == Some(1)));
    let rows = Matrix::from_fn(huge.len(), 5, |row, _| 50.0 + row as f32);
    let small = Matrix::from_fn(3000, 5, |node, column| ((node * 7 + column * node / 3) % 11) as f32 / 5.0 - 1.0);
    let graph = Graph::new(dataset.graph.adjacency().clone(), small.into()).unwrap();
    dataset.graph = graph.with(&Overlay::rewrite(huge, rows)).unwrap();
    let found = audited(&partly_labelled(dataset));
    assert!(found.strongest.as_ref().unwrap().evidence > found.evidence_needed);
    assert_eq!((found.verdict(), found.doubts[0]), (AuditVerdict::Inconclusive, Doubt::SomeEvidence { class: 1 }));
}

#[test]
fn a_graph_whose_rows_have_all_sizes_is_inconclusive() {
    let dataset = citations(0.8, 1);
    let doubts_with = |growth: f32| {
        let cell = |node: usize, class| if dataset.labels[node] == Some(class) { 0.1 } else { -0.05 };
        let size = |node: usize| growth.powi(node as i32 % 11);
        let rows = Matrix::from_fn(dataset.graph.nodes(), CLASSES, |node, class| {
            size(node) * cell(node, class) + 0.3 * cell(node / 2, class)
        });
        let graph = Graph::new(dataset.graph.adjacency().clone(), rows.into()).unwrap();
        audited(&Dataset { graph, ..dataset.clone() }).doubts
    };
    assert_eq!([doubts_with(1.0), doubts_with(1.4)], [vec![], vec![Doubt::UnevenRows]]);
}

#[test]
fn a_small_graph_is_inconclusive() {
    let small = Citation { nodes: 400, ..Citation::default() }.generate(Seed(0));
    // ln(15,000) / ln(1.9) wins, at four hosts in five.
    assert_eq!(audited(&small).doubts, [Doubt::LowPower { needed: 19, usual: 6 }]);
}

#[test]
fn a_graph_that_is_mostly_of_one_class_is_inconclusive() {
    let doubts = audited(&table(3000, 0.9, 0)).doubts;
    assert!(doubts.iter().any(|doubt| matches!(doubt, Doubt::LowPower { usual: 40, .. })), "{doubts:?}");
}

#[test]
fn the_seed_changes_nothing() {
    let mut dataset = partly_labelled(citations(0.7, 7));
    poison(&mut dataset, 0, 2, ordinary_row);
    assert_eq!(audit(&dataset, &Context::new(context().device, Seed(9))).unwrap(), audited(&dataset));
}

#[test]
fn thousands_of_small_classes_are_not_modelled() {
    let dataset = Citation { nodes: 10_000, classes: 5000, ..Citation::default() }.generate(Seed(0));
    assert_eq!(audited(&dataset).doubts, [Doubt::UntestedLabels { labels: 10_000 }]);
}

#[test]
fn classes_keep_their_numbers_beside_an_empty_one() {
    let mut dataset = citations(0.8, 8);
    poison(&mut dataset, 0, 1, huge_row);
    dataset.labels.iter_mut().flatten().for_each(|class| *class += 1);
    dataset.class_names.push("last".into());
    let found = audited(&dataset);
    assert_eq!(findings(&found), [(1, Carrier::ForeignNeighbour)]);
    assert!(found.flagged().all(|suspect| !suspect.reasons.contains(&Reason::LabelConflict { class: 1 })));
}

#[test]
fn constant_and_extreme_features_give_finite_findings() {
    let dataset = citations(0.8, 9);
    let rows: [fn(usize, usize) -> f32; 4] =
        [|_, _| 1.0, |_, _| 0.3, |node, _| if node % 9 == 0 { 3e38 } else { 1.0 }, |node, _| node as f32 * 1e-42];
    for row in rows {
        let features = Matrix::from_fn(dataset.graph.nodes(), 3, row).into();
        let graph = Graph::new(dataset.graph.adjacency().clone(), features).unwrap();
        let found = audited(&Dataset { graph, ..dataset.clone() });
        assert_eq!(found.verdict(), AuditVerdict::Inconclusive);
        assert!(found.predictability.is_finite() && found.suspects.iter().all(|suspect| suspect.score.is_finite()));
    }
}

#[test]
fn it_refuses_a_graph_that_it_cannot_judge() {
    let dataset = citations(0.8, 1);
    let refusal = |dataset: Dataset| audit(&dataset, &context()).unwrap_err().to_string();
    assert!(refusal(Dataset { graph: dataset.graph.retain(|_, _| false), ..dataset.clone() }).contains("with an edge"));
    assert!(refusal(Dataset { labels: vec![Some(1); dataset.graph.nodes()], ..dataset }).contains("classes"));
}
