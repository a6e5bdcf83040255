//! Whether a result can show anything at all.

use cdca_graph::{Dataset, Labels};

use super::test_case::{balanced_accuracy, known_labels};
use super::{TestCase, percent};

/// The standard errors by which a model must beat guessing: a one-sided test at 5%.
const STANDARD_ERRORS: f64 = 1.645;
/// The flip rate without any trigger from which an attack's success means nothing.
const HIGHEST_FLOOR: f64 = 50.0;

impl TestCase {
    /// Why the metrics of this case show nothing, if they do not. `unpoisoned` is what a model that was trained without
    /// poison predicts without triggers.
    pub fn caveat(&self, dataset: &Dataset, unpoisoned: &[usize]) -> Option<String> {
        let test = known_labels(dataset, &[&self.targets[..], &self.clean_test].concat());
        let accuracy = balanced_accuracy(&test, unpoisoned)?;
        let nodes = test.nodes.len();
        if test.class_sizes().len() == 1 {
            return Some(format!("all {nodes} test nodes are in one class, so no model can beat guessing on them"));
        }
        let chance = 100.0 / test.class_sizes().len() as f64;
        if accuracy <= chance + STANDARD_ERRORS * error_of_guessing(&test, unpoisoned) + 1e-9 {
            return Some(format!(
                "the unpoisoned model is no better than guessing. On {nodes} test nodes its balanced accuracy is \
                 {accuracy:.1}%, and chance is {chance:.1}%"
            ));
        }
        let floor = percent(&self.in_target_class(&self.flippable(dataset), unpoisoned))?;
        (floor >= HIGHEST_FLOOR).then(|| {
            format!("with no trigger, the unpoisoned model puts {floor:.0}% of the other classes' targets in the target class")
        })
    }
}

/// The standard error of the balanced accuracy of a model that names each class as often as `predicted` does, at random.
fn error_of_guessing(test: &Labels, predicted: &[usize]) -> f64 {
    let guesses = Labels::from_iter(test.nodes.iter().map(|&node| (node, predicted[node]))).class_sizes();
    let sizes = test.class_sizes();
    let variance_of_recall = |(class, &size): (&usize, &usize)| {
        let share = guesses.get(class).copied().unwrap_or(0) as f64 / test.nodes.len() as f64;
        share * (1.0 - share) / size as f64
    };
    100.0 * sizes.iter().map(variance_of_recall).sum::<f64>().sqrt() / sizes.len() as f64
}
