//! The metrics of a model's predictions on the test nodes and around the targets.

use std::collections::BTreeMap;

use cdca_graph::{Dataset, Labels, mask, rings};

use super::{Measurements, damage, percent};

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
    pub fn measure(&self, dataset: &Dataset, victim: &Predictions, control: Option<&Predictions>) -> Measurements {
        let mut measured = Measurements::default();
        let targets = known_labels(dataset, &self.targets);
        let flippable = self.flippable(dataset);
        measured.rate("asr", self.in_target_class(&targets, &victim.triggered));
        measured.rate("flip_rate", self.in_target_class(&flippable, &victim.triggered));
        measured.rate("flip_rate_untriggered", self.in_target_class(&flippable, &victim.untriggered));
        measured.rate("target_accuracy", right(&targets, &victim.triggered));
        measured.rate("target_accuracy_untriggered", right(&targets, &victim.untriggered));

        let clean = known_labels(dataset, &self.clean_test);
        let commonest = clean.class_sizes().into_iter().max_by_key(|&(_, size)| size).map(|(class, _)| class);
        measured.rate("ca", right(&clean, &victim.untriggered));
        measured.rate("pac", right(&clean, &victim.triggered));
        measured.value("balanced_ca", balanced_accuracy(&clean, &victim.untriggered));
        measured.rate("majority_share", clean.classes.iter().map(|&class| Some(class) == commonest));

        let of_control = |outcomes: &dyn Fn(&Predictions) -> Vec<bool>| control.map(outcomes).unwrap_or_default();
        measured
            .rate("clean_model_flip_rate", of_control(&|control| self.in_target_class(&flippable, &control.triggered)));
        measured.rate("clean_model_ca", of_control(&|control| right(&clean, &control.untriggered)));
        measured.value(
            "clean_model_balanced_ca",
            control.and_then(|control| balanced_accuracy(&clean, &control.untriggered)),
        );

        self.measure_rings(dataset, victim, &mut measured);
        measured
    }

    fn measure_rings(&self, dataset: &Dataset, victim: &Predictions, measured: &mut Measurements) {
        let is_host = mask(dataset.graph.nodes(), &self.hosts);
        let rings = rings(dataset.graph.adjacency(), &self.targets, self.layers + 1);
        // Ring 1 is the targets themselves.
        for (k, mut ring) in (1..).zip(rings).skip(1) {
            ring.retain(|&node| !is_host[node]);
            let ring = known_labels(dataset, &ring);
            measured.value(&format!("ring_{k}_size"), Some(ring.nodes.len() as f64));
            for (suffix, predicted) in [("", &victim.triggered), ("_untriggered", &victim.untriggered)] {
                measured.rate(&format!("asr_{k}{suffix}"), self.in_target_class(&ring, predicted));
                measured.rate(&format!("pac_{k}{suffix}"), right(&ring, predicted));
            }
        }
        measured.value("neighbour_damage", damage(&measured.metrics, 2));
    }

    /// The targets whose true class is not the target class.
    pub(super) fn flippable(&self, dataset: &Dataset) -> Labels {
        known_labels(dataset, &self.targets).iter().filter(|&(_, class)| class != self.target_class).collect()
    }

    pub(super) fn in_target_class(&self, labels: &Labels, predicted: &[usize]) -> Vec<bool> {
        labels.nodes.iter().map(|&node| predicted[node] == self.target_class).collect()
    }
}

/// Those of `nodes` that have a label, with it.
pub(super) fn known_labels(dataset: &Dataset, nodes: &[usize]) -> Labels {
    nodes.iter().filter_map(|&node| Some((node, dataset.labels[node]?))).collect()
}

fn right(labels: &Labels, predicted: &[usize]) -> Vec<bool> {
    labels.iter().map(|(node, class)| predicted[node] == class).collect()
}

/// The mean recall of the classes that occur among `labels`.
pub(super) fn balanced_accuracy(labels: &Labels, predicted: &[usize]) -> Option<f64> {
    let mut by_class: BTreeMap<usize, Vec<bool>> = BTreeMap::new();
    labels.iter().for_each(|(node, class)| by_class.entry(class).or_default().push(predicted[node] == class));
    let recalls = by_class.values().filter_map(|outcomes| percent(outcomes));
    (!by_class.is_empty()).then(|| recalls.sum::<f64>() / by_class.len() as f64)
}
