//! How much of the clean accuracy is proven.

use cdca_graph::Dataset;

use super::test_case::known_labels;
use super::{Measurements, TestCase};

/// Each key of a certified accuracy, with its number of attacker edges.
pub const CERTIFIED: [(&str, usize); 4] = [
    ("certified_accuracy_1", 1),
    ("certified_accuracy_2", 2),
    ("certified_accuracy_3", 3),
    ("certified_accuracy_5", 5),
];

/// `predicted` and `radii` are of the graph without triggers. Without radii, every metric is `None`.
pub(crate) fn certified(
    dataset: &Dataset,
    case: &TestCase,
    predicted: &[usize],
    radii: Option<&[usize]>,
) -> Measurements {
    let clean = known_labels(dataset, &case.clean_test);
    let mut measured = Measurements::default();
    for (key, edges) in CERTIFIED {
        match radii {
            Some(radii) => {
                measured.rate(key, clean.iter().map(|(node, class)| predicted[node] == class && radii[node] >= edges));
            }
            None => measured.value(key, None),
        }
    }
    measured
}
