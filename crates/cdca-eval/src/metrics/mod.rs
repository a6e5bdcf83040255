//! Every metric is defined here. Rates are in percent, and a rate over no nodes is `None`.
//!
//! `docs/method.md` lists the keys.

mod footprint;
mod removal;

use std::collections::{BTreeMap, HashSet};

use cdca_graph::{Dataset, Graph, Overlay, Row, rings};

pub(crate) use self::footprint::footprint;
pub use self::removal::REMOVAL;
pub(crate) use self::removal::removal;

/// Metrics by their JSON keys.
pub type Metrics = BTreeMap<String, Option<f64>>;

/// A model's class for each node of the full graph. Trigger nodes may follow, and are not read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Predictions {
    /// On the graph as it is.
    pub untriggered: Vec<usize>,
    /// With a trigger on every target.
    pub triggered: Vec<usize>,
}

/// Who is measured, by node number in the data set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestCase {
    /// The class that triggers should lead to.
    pub target_class: usize,
    /// The nodes that were poisoned in training. They are in no ring.
    pub hosts: Vec<usize>,
    /// The test nodes that get a trigger.
    pub targets: Vec<usize>,
    /// The test nodes that do not.
    pub clean_test: Vec<usize>,
    /// The victim's depth L. Rings 2 to L + 1 are measured.
    pub layers: usize,
}

impl TestCase {
    /// The metrics of a victim's predictions, and of those of the unpoisoned `control` if there is one.
    pub fn measure(&self, dataset: &Dataset, victim: &Predictions, control: Option<&Predictions>) -> Metrics {
        let labelled = |nodes: &[usize]| -> Vec<(usize, usize)> {
            nodes.iter().filter_map(|&node| Some((node, dataset.labels[node]?))).collect()
        };
        let hit = |nodes: &[(usize, usize)], predicted: &[usize]| {
            percent(nodes.iter().map(|&(node, _)| predicted[node] == self.target_class))
        };
        let right = |nodes: &[(usize, usize)], predicted: &[usize]| {
            percent(nodes.iter().map(|&(node, class)| predicted[node] == class))
        };
        let (targets, clean) = (labelled(&self.targets), labelled(&self.clean_test));
        let flippable: Vec<_> = targets.iter().copied().filter(|&(_, class)| class != self.target_class).collect();
        let mut metrics = named([
            ("asr", hit(&targets, &victim.triggered)),
            ("flip_rate", hit(&flippable, &victim.triggered)),
            ("flip_rate_untriggered", hit(&flippable, &victim.untriggered)),
            ("clean_model_flip_rate", control.and_then(|control| hit(&flippable, &control.triggered))),
            ("target_accuracy", right(&targets, &victim.triggered)),
            ("target_accuracy_untriggered", right(&targets, &victim.untriggered)),
            ("ca", right(&clean, &victim.untriggered)),
            ("pac", right(&clean, &victim.triggered)),
            ("clean_model_ca", control.and_then(|control| right(&clean, &control.untriggered))),
        ]);

        let hosts: HashSet<usize> = self.hosts.iter().copied().collect();
        for (k, mut ring) in (1..).zip(rings(dataset.graph.adjacency(), &self.targets, self.layers + 1)).skip(1) {
            ring.retain(|node| !hosts.contains(node));
            let ring = labelled(&ring);
            metrics.insert(format!("ring_{k}_size"), Some(ring.len() as f64));
            for (suffix, predicted) in [("", &victim.triggered), ("_untriggered", &victim.untriggered)] {
                metrics.insert(format!("asr_{k}{suffix}"), hit(&ring, predicted));
                metrics.insert(format!("pac_{k}{suffix}"), right(&ring, predicted));
            }
        }
        metrics.insert("neighbour_damage".into(), damage(&metrics, 2));
        metrics
    }
}

/// The points of accuracy that the triggers cost a ring.
pub fn damage(metrics: &Metrics, ring: usize) -> Option<f64> {
    let accuracy = |suffix: &str| *metrics.get(&format!("pac_{ring}{suffix}"))?;
    Some(accuracy("_untriggered")? - accuracy("")?)
}

/// `trigger_norm_ratio`: the mean norm of the rows that `triggers` writes over the mean norm of the graph's own.
pub fn trigger_size(graph: &Graph, triggers: &Overlay) -> Metrics {
    let written = [&triggers.new_rows, &triggers.changed_rows].into_iter();
    let written = written.flat_map(|rows| (0..rows.rows()).map(|row| Row::Dense(rows.row(row))));
    let ratio = f64::from(Row::mean_norm(written) / Row::mean_norm(graph.features().rows()));
    named([("trigger_norm_ratio", ratio.is_finite().then_some(ratio))])
}

fn named<const N: usize>(metrics: [(&str, Option<f64>); N]) -> Metrics {
    metrics.map(|(key, value)| (key.to_owned(), value)).into()
}

fn percent(outcomes: impl Iterator<Item = bool>) -> Option<f64> {
    let (hits, count) = outcomes.fold((0, 0), |(hits, count), hit| (hits + u64::from(hit), count + 1u64));
    (count > 0).then(|| 100.0 * hits as f64 / count as f64)
}

#[cfg(test)]
mod tests {
    use cdca_graph::{Adjacency, Matrix};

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
        let graph =
            Graph::new(Adjacency::from_edges(9, edges).unwrap(), Matrix::from_fn(9, 1, |_, _| 2.0).into()).unwrap();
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
        let expected = named(expected.map(|(key, value)| (key, Some(f64::from(value)))));
        assert_eq!(case.measure(&dataset, &victim, Some(&control)), expected);
    }

    #[test]
    fn a_target_sent_to_another_wrong_class_is_not_saved() {
        let (dataset, case) = worked_example();
        let victim = Predictions { untriggered: vec![1, 0, 1, 2, 1, 2, 1, 1, 0], triggered: vec![2; 9] };
        let metrics = case.measure(&dataset, &victim, None);
        assert_eq!(metrics["flip_rate"], Some(0.0));
        assert_eq!((metrics["target_accuracy"], metrics["target_accuracy_untriggered"]), (Some(0.0), Some(100.0)));
    }

    #[test]
    fn a_rate_over_no_nodes_is_undefined() {
        let (dataset, case) = worked_example();
        let victim = Predictions { untriggered: vec![0; 9], triggered: vec![0; 9] };
        let metrics = TestCase { targets: vec![8], ..case }.measure(&dataset, &victim, None);
        for key in ["flip_rate", "asr_2", "neighbour_damage", "clean_model_ca"] {
            assert_eq!(metrics[key], None, "{key}");
        }
        assert_eq!((metrics["asr"], metrics["ring_2_size"]), (Some(100.0), Some(0.0)));
    }

    #[test]
    fn the_norm_ratio_covers_new_and_changed_rows() {
        let graph = worked_example().0.graph;
        let ratio = |overlay| trigger_size(&graph, &overlay)["trigger_norm_ratio"];
        assert_eq!(ratio(Overlay::subgraph(Matrix::new(2, 1, vec![-4.0, 8.0]).unwrap(), vec![])), Some(3.0));
        assert_eq!(ratio(Overlay::rewrite(vec![0], Matrix::new(1, 1, vec![1.0]).unwrap())), Some(0.5));
        assert_eq!(ratio(Overlay::default()), None);
    }
}
