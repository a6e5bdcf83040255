use cdca_graph::{Adjacency, Dataset, Matrix};

use super::*;

/// Targets 0 and 1, host 4, and node 7 without a label:
///
/// ```text
/// 7 - 0 - 2 - 5 - 6
///     |   |
///     3   1 - 4 - 8
/// ```
fn worked_example() -> (Dataset, TestCase) {
    let edges = [(7, 0), (0, 2), (2, 5), (5, 6), (0, 3), (2, 1), (1, 4), (4, 8)];
    let graph = Graph::new(Adjacency::from_edges(9, edges).unwrap(), Matrix::from_fn(9, 1, |_, _| 2.0).into()).unwrap();
    let labels = [1, 0, 1, 2, 1, 2, 1, 9, 0].map(|class| (class < 9).then_some(class)).into();
    let dataset = Dataset::new("by hand", graph, labels, ["a", "b", "c"].map(String::from).into()).unwrap();
    (dataset, TestCase { target_class: 0, hosts: vec![4], targets: vec![0, 1], clean_test: vec![3, 6], layers: 2 })
}

#[test]
fn every_metric_matches_a_graph_worked_out_by_hand() {
    let (dataset, case) = worked_example();
    let victim =
        Predictions { untriggered: vec![1, 0, 1, 2, 1, 2, 1, 1, 0], triggered: vec![0, 1, 0, 1, 0, 1, 1, 0, 0] };
    let control = Predictions { untriggered: vec![1, 0, 1, 0, 1, 2, 1, 1, 0], triggered: vec![2; 9] };
    let expected = [
        ("asr", 50),
        ("flip_rate", 100),
        ("flip_rate_untriggered", 0),
        ("clean_model_flip_rate", 0),
        ("target_accuracy", 0),
        ("target_accuracy_untriggered", 100),
        ("ca", 100),
        ("pac", 50),
        ("clean_model_ca", 50),
        ("balanced_ca", 100),
        ("clean_model_balanced_ca", 50),
        ("majority_share", 50),
        // Nodes 2 and 3. The host and the node without a label are left out.
        ("ring_2_size", 2),
        ("asr_2", 50),
        ("asr_2_untriggered", 0),
        ("pac_2", 0),
        ("pac_2_untriggered", 100),
        ("neighbour_damage", 100),
        // Nodes 5 and 8: distance is measured through the host too.
        ("ring_3_size", 2),
        ("asr_3", 50),
        ("asr_3_untriggered", 50),
        ("pac_3", 50),
        ("pac_3_untriggered", 100),
    ];
    let measured = case.measure(&dataset, &victim, Some(&control));
    assert_eq!(measured.metrics, Metrics::from(expected.map(|(key, value)| (key.into(), Some(f64::from(value))))));
    assert_eq!(["asr", "flip_rate", "ca", "pac_2"].map(|key| measured.counts[key]), [2, 1, 2, 2]);
}

#[test]
fn a_target_sent_to_another_wrong_class_is_not_saved() {
    let (dataset, case) = worked_example();
    let victim = Predictions { untriggered: vec![1, 0, 1, 2, 1, 2, 1, 1, 0], triggered: vec![2; 9] };
    let metrics = case.measure(&dataset, &victim, None).metrics;
    assert_eq!(metrics["flip_rate"], Some(0.0));
    assert_eq!((metrics["target_accuracy"], metrics["target_accuracy_untriggered"]), (Some(0.0), Some(100.0)));
}

#[test]
fn a_rate_over_no_nodes_is_undefined() {
    let (dataset, case) = worked_example();
    let victim = Predictions { untriggered: vec![0; 9], triggered: vec![0; 9] };
    let metrics = TestCase { targets: vec![8], ..case }.measure(&dataset, &victim, None).metrics;
    for key in ["flip_rate", "asr_2", "neighbour_damage", "clean_model_ca"] {
        assert_eq!(metrics[key], None, "{key}");
    }
    assert_eq!((metrics["asr"], metrics["ring_2_size"]), (Some(100.0), Some(0.0)));
}

#[test]
fn the_norm_ratio_covers_new_and_changed_rows() {
    let graph = worked_example().0.graph;
    let ratio = |overlay| trigger_size(&graph, &overlay).metrics["trigger_norm_ratio"];
    assert_eq!(ratio(Overlay::subgraph(Matrix::new(2, 1, vec![-4.0, 8.0]).unwrap(), vec![])), Some(3.0));
    assert_eq!(ratio(Overlay::rewrite(vec![0], Matrix::new(1, 1, vec![1.0]).unwrap())), Some(0.5));
    assert_eq!(ratio(Overlay::default()), None);
}

/// 100 test nodes without edges, of which every tenth is in the rare class 1. The first half are the targets.
fn imbalanced(target_class: usize) -> (Dataset, TestCase) {
    let graph = Graph::new(Adjacency::from_edges(100, []).unwrap(), Matrix::zeros(100, 1).into()).unwrap();
    let labels = (0..100).map(|node| Some(usize::from(node % 10 == 0))).collect();
    let dataset = Dataset::new("rare", graph, labels, vec!["usual".into(), "rare".into()]).unwrap();
    (
        dataset,
        TestCase {
            target_class,
            hosts: vec![],
            targets: (0..50).collect(),
            clean_test: (50..100).collect(),
            layers: 1,
        },
    )
}

#[test]
fn a_model_that_ignores_the_rare_class_has_a_high_accuracy_and_shows_nothing() {
    let (dataset, case) = imbalanced(1);
    let guesses = Predictions { untriggered: vec![0; 100], triggered: vec![0; 100] };
    let metrics = case.measure(&dataset, &guesses, None).metrics;
    assert_eq!(["ca", "majority_share", "balanced_ca"].map(|key| metrics[key]), [90.0, 90.0, 50.0].map(Some));
    assert!(case.caveat(&dataset, &guesses.untriggered).unwrap().contains("no better than guessing"));
    assert!(case.caveat(&dataset, &Vec::from_iter((0..100).map(|node| node / 10 % 2))).is_some());
}

#[test]
fn test_nodes_of_one_class_show_nothing_and_the_model_is_not_blamed() {
    let (dataset, case) = imbalanced(0);
    let case = TestCase { targets: vec![1, 2], clean_test: vec![3], ..case };
    assert!(case.caveat(&dataset, &[0; 100]).unwrap().starts_with("all 3 test nodes are in one class"));
}

#[test]
fn a_model_that_knows_something_shows_nothing_only_if_the_targets_are_already_lost() {
    let finds_rare_ones_among =
        |first: usize| Vec::from_iter((0..100).map(|node| usize::from(node % 10 == 0 && node >= first)));
    let (dataset, case) = imbalanced(0);
    assert_eq!(case.caveat(&dataset, &finds_rare_ones_among(20)), None);
    assert!(case.caveat(&dataset, &finds_rare_ones_among(30)).unwrap().contains("60%"));
}

#[test]
fn every_metric_is_declared_and_documented() {
    let (dataset, case) = worked_example();
    let victim = Predictions { untriggered: vec![0; 9], triggered: vec![0; 9] };
    let measured = case.measure(&dataset, &victim, None).metrics;
    for key in measured.keys().map(String::as_str).chain(REMOVAL).chain(["trigger_norm_ratio", "footprint_auroc"]) {
        assert_eq!(declared(key).unwrap().key, key);
    }
    assert_eq!(declared("pac_3").unwrap().name, "Accuracy at 2 hops");
    assert_eq!(declared("certified_accuracy_1").unwrap().name, "Certified accuracy at 1 edge");
    assert_eq!([declared("pac_three"), declared("certified_accuracy_4")], [None, None]);

    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/method.md")).unwrap();
    for metric in &ALL {
        assert!(manual.contains(&format!("`{}`", metric.key)), "{}", metric.key);
    }
}
