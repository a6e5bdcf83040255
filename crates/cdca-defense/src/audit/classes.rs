//! The classes that the audit tests. Its time grows with their number, so it leaves out those that it could not judge.

use cdca_graph::{Dataset, Labels};

use super::Doubt;

/// A class with fewer labels has too few hosts for any test, and too few labels for each fold.
const FEWEST_LABELS: usize = 8;
/// The most classes that are tested.
pub(super) const MOST_CLASSES: usize = 128;
/// With a larger share of the labels in classes that are too small, the rest no longer stands for the graph.
const LARGEST_UNTESTED_SHARE: f64 = 0.1;

/// The tested classes, which the model numbers from 0.
pub(super) struct TestedClasses {
    /// Each one's number in the data set.
    pub originals: Vec<usize>,
    /// The labels of those classes, in the model's numbers.
    pub labels: Labels,
    /// Set if what is left out could hide a backdoor.
    pub doubt: Option<Doubt>,
}

impl TestedClasses {
    pub fn of(dataset: &Dataset) -> Self {
        let sizes = dataset.class_sizes();
        let mut originals = Vec::from_iter((0..sizes.len()).filter(|&class| sizes[class] >= FEWEST_LABELS));
        let are_too_many = originals.len() > MOST_CLASSES;
        originals.sort_by_key(|&class| std::cmp::Reverse(sizes[class]));
        originals.truncate(if originals.len() > 1 { MOST_CLASSES } else { 0 });
        originals.sort_unstable();

        let tested =
            |(node, label): (usize, &Option<usize>)| Some((node, originals.binary_search(label.as_ref()?).ok()?));
        let labels: Labels = dataset.labels.iter().enumerate().filter_map(tested).collect();

        let all: usize = sizes.iter().sum();
        let untested = all - labels.nodes.len();
        let is_doubtful = are_too_many || untested as f64 > LARGEST_UNTESTED_SHARE * all as f64;
        Self { originals, labels, doubt: is_doubtful.then_some(Doubt::UntestedLabels { labels: untested }) }
    }
}
