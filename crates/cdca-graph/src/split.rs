use std::collections::HashSet;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::{Dataset, FeatureDomain, GivenSplit, GraphError, Labels, Seed, TrainingSet};

/// How the nodes that have a label are divided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitPreset {
    /// 20% labelled, 10% validation, 10% test.
    #[default]
    Paper,
    /// 20% labelled, 10% validation, 20% test, as in the baselines' code.
    Ugba,
    /// The split that came with the data set.
    Given,
}

/// One inductive split of a data set.
#[derive(Debug, Clone)]
pub struct Split {
    /// The graph without the test nodes, in a numbering of its own.
    pub training: TrainingSet,
    /// For each node of the training graph, its number in the data set.
    pub original: Vec<usize>,
    /// The half of the test nodes that get triggers, by their number in the data set.
    pub targets: Vec<usize>,
    /// The other half.
    pub clean_test: Vec<usize>,
}

impl Split {
    /// Draws a split. Nodes without a label stay in the training graph, in no part but the pool.
    pub fn draw(dataset: &Dataset, preset: SplitPreset, seed: Seed) -> Result<Self, GraphError> {
        dataset.check()?;
        let mut rng = seed.stream("split").rng();
        let mut known: Vec<usize> = (0..dataset.labels.len()).filter(|&node| dataset.labels[node].is_some()).collect();
        known.shuffle(&mut rng);
        let parts = match preset {
            SplitPreset::Paper => by_tenths(&known, 1),
            SplitPreset::Ugba => by_tenths(&known, 2),
            SplitPreset::Given => with_validation(dataset.split.clone().ok_or(GraphError::NoGivenSplit)?, &known),
        };

        let held_out = crate::mask(dataset.graph.nodes(), &parts.test);
        let original: Vec<usize> = (0..held_out.len()).filter(|&node| !held_out[node]).collect();
        let labels = |nodes: &[usize]| -> Labels {
            let renumbered = |&node: &usize| Some((original.binary_search(&node).ok()?, dataset.labels[node]?));
            Labels::from_iter(nodes.iter().filter_map(renumbered)).sorted()
        };
        let (labelled, validation) = (labels(&parts.train), labels(&parts.validation));
        let mut targets: Vec<usize> = known.iter().copied().filter(|&node| held_out[node]).collect();
        let clean_test = targets.split_off(targets.len() / 2);
        for (part, nodes) in [("training", &labelled.nodes), ("validation", &validation.nodes), ("target", &targets)] {
            if nodes.is_empty() {
                return Err(GraphError::EmptyPart { part, labelled: known.len() });
            }
        }

        let graph = dataset.graph.induced(&original);
        let domain = FeatureDomain::of(graph.features());
        let classes = dataset.class_names.len();
        let training = TrainingSet { graph, classes, labelled, validation, domain, balanced: false };
        Ok(Self { training, original, targets, clean_test })
    }
}

/// A split that has no validation nodes gets a fifth of its training nodes, the first in `shuffled`.
fn with_validation(mut split: GivenSplit, shuffled: &[usize]) -> GivenSplit {
    if split.validation.is_empty() {
        let training: HashSet<usize> = split.train.iter().copied().collect();
        split.train = shuffled.iter().copied().filter(|node| training.contains(node)).collect();
        split.validation = split.train.drain(..split.train.len().div_ceil(5)).collect();
    }
    split
}

fn by_tenths(shuffled: &[usize], test_tenths: usize) -> GivenSplit {
    let (train, rest) = shuffled.split_at(shuffled.len() * 2 / 10);
    let (validation, rest) = rest.split_at(shuffled.len() / 10);
    let test = &rest[..shuffled.len() * test_tenths / 10];
    GivenSplit { train: train.to_vec(), validation: validation.to_vec(), test: test.to_vec() }
}
