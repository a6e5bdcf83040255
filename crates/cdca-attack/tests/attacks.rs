//! The built-in attacks through the public API, on a small generated graph.

use std::collections::HashMap;

use cdca_attack::methods::{CDCA, GTA, SPEAR};
use cdca_attack::{ATTACKS, AttackConfig, AttackError, AttackKind, Backdoor, FeatureMode, Selection, select_hosts};
use cdca_graph::synthetic::Citation;
use cdca_graph::{FeatureDomain, Matrix, Overlay, Row, Seed, Split, SplitPreset, TrainingSet};
use cdca_models::{Backend, Context, ModelError};

const TARGET: usize = 1;

fn small_set() -> TrainingSet {
    let mut dataset = Citation { nodes: 300, features: 80, classes: 3, ..Citation::default() }.generate(Seed(1));
    dataset.graph = dataset.graph.normalised(cdca_graph::Norm::L1);
    Split::draw(&dataset, SplitPreset::Paper, Seed(0)).unwrap().training
}

fn context(backend: Backend) -> Context {
    Context::new(backend.open().unwrap().device, Seed(0))
}

fn brief(kind: AttackKind) -> AttackConfig {
    let defaults = (kind.defaults)();
    AttackConfig { budget: 6, rounds: 5, benign_epochs: 30, extra_hosts: defaults.extra_hosts.min(40), ..defaults }
}

fn train(kind: AttackKind, config: &AttackConfig, set: &TrainingSet) -> Result<Backdoor, AttackError> {
    (kind.build)(config)?.train(set, TARGET, &context(Backend::Cpu))
}

fn overlay(backdoor: &Backdoor, set: &TrainingSet) -> Overlay {
    backdoor.trigger.attach(&set.graph, &backdoor.hosts).unwrap()
}

fn written_rows(overlay: &Overlay) -> Vec<Row<'_>> {
    [&overlay.new_rows, &overlay.changed_rows]
        .into_iter()
        .flat_map(|rows| (0..rows.rows()).map(|row| Row::Dense(rows.row(row))))
        .collect()
}

/// Stricter than the domain's own test, which leaves room for unseen nodes.
fn is_valid(domain: &FeatureDomain, row: Row<'_>) -> bool {
    match domain {
        FeatureDomain::Simplex => domain.contains(row),
        FeatureDomain::Ranges { low, high } => row.values().iter().all(|value| (low[0]..=high[0]).contains(value)),
    }
}

fn real_attacks() -> impl Iterator<Item = AttackKind> {
    ATTACKS.into_iter().filter(|kind| kind.name != "none")
}

#[test]
fn every_attack_stays_within_its_budget_and_the_threat_model() {
    let set = small_set();
    let nodes = set.graph.nodes();
    for kind in real_attacks() {
        let backdoor = train(kind, &brief(kind), &set).unwrap();
        let (poisoned, overlay) = (backdoor.poison(&set, TARGET).unwrap(), overlay(&backdoor, &set));
        let new_labels: Vec<_> =
            poisoned.labelled.iter().filter(|(node, _)| !set.labelled.nodes.contains(node)).collect();
        assert!(new_labels.iter().all(|&(node, class)| backdoor.hosts.contains(&node) && class == TARGET));
        assert_eq!(new_labels.len(), 6, "{}", kind.name);

        let anchors: Vec<usize> =
            overlay.edges.iter().map(|edge| edge.0.min(edge.1)).filter(|&end| end < nodes).collect();
        let (touched, new_nodes) = if kind.name == "spear" { (&overlay.changed_nodes, 0) } else { (&anchors, 18) };
        assert_eq!((touched, poisoned.graph.nodes() - nodes), (&backdoor.hosts, new_nodes), "{}", kind.name);
    }
}

#[test]
fn valid_features_and_the_norm_cap_hold_for_every_attack() {
    let simplex = small_set();
    let ranges =
        TrainingSet { domain: FeatureDomain::Ranges { low: vec![0.0; 80], high: vec![0.05; 80] }, ..simplex.clone() };
    let cap = 0.1 * Row::mean_norm(simplex.graph.features().rows());
    for kind in real_attacks() {
        for set in [&simplex, &ranges] {
            let valid = train(kind, &AttackConfig { features: FeatureMode::Valid, ..brief(kind) }, set).unwrap();
            assert!(
                written_rows(&overlay(&valid, set)).into_iter().all(|row| is_valid(&set.domain, row)),
                "{}",
                kind.name
            );
        }
        let capped = train(kind, &AttackConfig { norm_cap: 0.1, ..brief(kind) }, &simplex).unwrap();
        let largest = written_rows(&overlay(&capped, &simplex)).into_iter().map(Row::norm).fold(0.0, f32::max);
        assert!((largest / cap - 1.0).abs() < 1e-3, "{}: {largest} against {cap}", kind.name);
    }
}

#[test]
fn size_and_anchors_shape_the_trigger() {
    let set = small_set();
    for (size, anchors) in [(1, 1), (2, 1), (6, 2)] {
        let overlay = overlay(&train(CDCA, &AttackConfig { size, anchors, ..brief(CDCA) }, &set).unwrap(), &set);
        let to_the_graph = overlay.edges.iter().filter(|edge| edge.0 < set.graph.nodes()).count();
        assert_eq!((overlay.new_rows.rows(), to_the_graph), (6 * size, 6 * anchors));
    }
}

#[test]
fn spear_overwrites_the_same_few_features_of_every_host() {
    let (set, mut config) = (small_set(), brief(SPEAR));
    config.spear.coordinates = 4;
    let overlay = overlay(&train(SPEAR, &config, &set).unwrap(), &set);
    let before = set.graph.features().to_matrix(&overlay.changed_nodes);
    let changed =
        |host| Vec::from_iter((0..80).filter(|&at| before.row(host)[at] != overlay.changed_rows.row(host)[at]));
    assert!((0..6).all(|host| changed(host).len() == 4 && changed(host) == changed(0)));
}

#[test]
fn a_saved_generator_makes_the_same_triggers() {
    let set = small_set();
    for kind in [CDCA, SPEAR] {
        let trained = train(kind, &brief(kind), &set).unwrap();
        let file = trained.trigger.weights().unwrap().to_safetensors(HashMap::new()).unwrap();
        let trigger = (kind.build)(&brief(kind)).unwrap().restore(&set, &file, &context(Backend::Cpu)).unwrap();
        assert_eq!(trigger.attach(&set.graph, &trained.hosts).unwrap(), overlay(&trained, &set));
    }
}

#[test]
fn outlier_selection_prefers_low_degrees_and_skips_isolated_nodes() {
    let set = small_set();
    let degrees = |selection| -> Vec<usize> {
        let hosts =
            select_hosts(&AttackConfig { selection, budget: 30, ..brief(CDCA) }, &set, TARGET, &context(Backend::Cpu));
        hosts.unwrap().into_iter().map(|host| set.graph.adjacency().degree(host)).collect()
    };
    assert!(set.pool().iter().any(|&node| set.graph.adjacency().degree(node) == 0));
    assert!(!degrees(Selection::Outlier).contains(&0));
    assert!(
        3 * degrees(Selection::Outlier).iter().sum::<usize>() < 2 * degrees(Selection::Random).iter().sum::<usize>()
    );
}

#[test]
fn impossible_budgets_and_diverging_losses_are_errors() {
    let set = small_set();
    let pool = set.pool().len();
    assert!(train(GTA, &AttackConfig { budget: pool, ..brief(GTA) }, &set).is_ok());
    for (kind, budget) in [(GTA, pool + 1), (CDCA, pool)] {
        let error = train(kind, &AttackConfig { budget, ..brief(kind) }, &set).unwrap_err();
        assert!(matches!(error, AttackError::BudgetTooLarge { .. }), "{error}");
    }
    let mut config = brief(CDCA);
    config.generator.learning_rate = 1e30;
    assert!(matches!(train(CDCA, &config, &set), Err(AttackError::Model(ModelError::Diverged(_)))));
}

fn assert_same_triggers_as_the_cpu(backend: Backend) {
    let set = small_set();
    for kind in real_attacks() {
        let [expected, found] = [Backend::Cpu, backend].map(|backend| {
            overlay(&(kind.build)(&brief(kind)).unwrap().train(&set, TARGET, &context(backend)).unwrap(), &set)
        });
        assert_eq!((&found.edges, &found.changed_nodes), (&expected.edges, &expected.changed_nodes), "{}", kind.name);
        let values = |overlay: &Overlay| [&overlay.new_rows, &overlay.changed_rows].map(Matrix::values).concat();
        let difference: Vec<f32> = values(&found).iter().zip(values(&expected)).map(|(a, b)| a - b).collect();
        let error = Row::Dense(&difference).norm() / Row::Dense(&values(&expected)).norm();
        assert!(error < 1e-2, "{} differs by {error}", kind.name);
    }
}

#[test]
fn a_seed_repeats_on_the_cpu() {
    assert_same_triggers_as_the_cpu(Backend::Cpu);
}

#[test]
#[ignore = "needs the feature ndarray"]
fn ndarray_agrees_with_the_cpu() {
    assert_same_triggers_as_the_cpu(Backend::Ndarray);
}

#[test]
#[ignore = "needs the feature wgpu and an adapter"]
fn wgpu_agrees_with_the_cpu() {
    assert_same_triggers_as_the_cpu(Backend::Wgpu);
}
