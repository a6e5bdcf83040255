//! LoSplit (NeurIPS 2025): poisoned labels are learned first, so early on the target class's losses split in two.
//!
//! A network like the victim trains for a few epochs on reverse cross-entropy, `23.03 (1 − p_y)`. In each epoch the
//! class whose losses vary most is taken for the target, and a mixture of two Gaussians is fitted to them. In the epoch
//! whose two clusters lie furthest apart, the nodes of the lower one are the suspects, and get random other labels. The
//! victim minimises `(Σ cross-entropy of the others + γ Σ cross-entropy of the suspects) / labels`, and its last epoch
//! is kept.
//!
//! The authors tune the epochs, the learning rate and γ for each attack and data set. Here one setting serves all.

use burn::tensor::Tensor;
use cdca_graph::{Labels, TrainingSet};
use cdca_models::ops::{Classes, Dropout, cross_entropy, download};
use cdca_models::{Adam, Context, Field, Method, ModelError, SettingError, Source, Trainer};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::statistics::moments;
use crate::{Defense, DefenseKind, Plan};

/// `−ln 1e-10`, which stands in for the logarithm of a one-hot label's zeros.
const REVERSE_SCALE: f32 = 23.03;
const MIXTURE_STEPS: usize = 30;
/// The losses of so many epochs are read back together, as a GPU stands still meanwhile.
const EPOCHS_PER_READ: usize = 50;

/// The `[defense.losplit]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoSplitConfig {
    /// The number of early epochs that are searched for a split.
    pub epochs: usize,
    /// Adam's learning rate in them.
    pub learning_rate: f64,
    /// The weight of a suspect's random label in the victim's loss, where any other label has 1.
    pub gamma: f64,
}

impl Default for LoSplitConfig {
    fn default() -> Self {
        Self { epochs: 15, learning_rate: 0.01, gamma: 0.2 }
    }
}

/// The low-loss part of one class in one epoch.
struct Cluster {
    class: usize,
    nodes: Vec<usize>,
    /// The distance between its mean loss and that of the rest of the class.
    gap: f32,
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Unlearns the labels that are learned suspiciously early";
    DefenseKind::new("losplit", about, LoSplitConfig::default())
        .sourced(Source::paper("LoSplit, NeurIPS 2025"))
        .versioned("2")
        .formerly("gamma", 0.05)
}

impl Method for LoSplitConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("epochs", self.epochs, 1..=1_000_000)?;
        SettingError::positive("learning_rate", self.learning_rate)?;
        SettingError::non_negative("gamma", self.gamma)
    }
}

impl LoSplitConfig {
    fn search(&self, set: &TrainingSet, trainer: &Trainer, context: &Context) -> Result<Option<Cluster>, ModelError> {
        let recipe = trainer.config();
        let field = Field::new(&set.graph, &set.labelled.nodes, recipe.layers, &context.device);
        let classes = Classes::new(&set.labelled.classes, &context.device);
        let losses = |logits| (cross_entropy(logits, &classes).neg().exp().neg() + 1.0) * REVERSE_SCALE;

        let mut network = trainer.init(set.graph.features().width(), set.classes, context);
        let mut adam = Adam::new("LoSplit probe", self.learning_rate, recipe.weight_decay);
        let (mut rng, mut clusters) = (context.seed.stream("dropout").rng(), Vec::new());
        let mut unread = Vec::new();
        for epoch in context.steps(self.epochs) {
            adam.step(&mut network, |network| {
                let dropout = || Dropout::draw(recipe.dropout as f32, &mut rng);
                Ok(losses(network.logits_from(network.first_layer(&field), &field, dropout)).mean())
            })?;
            unread.push(losses(network.logits(&field)).reshape([1, set.labelled.nodes.len()]));
            if unread.len() == EPOCHS_PER_READ || epoch + 1 == self.epochs {
                let by_epoch = download(Tensor::cat(std::mem::take(&mut unread), 0))?;
                let low = |row| low_cluster(&set.labelled, by_epoch.row(row), set.classes);
                clusters.extend((0..by_epoch.rows()).filter_map(low));
            }
        }
        adam.check()?;
        Ok(clusters.into_iter().max_by(|a, b| a.gap.total_cmp(&b.gap)))
    }
}

impl Defense for LoSplitConfig {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError> {
        let (context, classes) = (context.stage("losplit"), plan.set.classes);
        if classes < 2 || plan.set.labelled.nodes.is_empty() {
            return Ok(());
        }
        let Some(Cluster { class, nodes, .. }) = self.search(&plan.set, trainer, &context)? else { return Ok(()) };
        let mut rng = context.seed.stream("labels").rng();
        let others = Vec::from_iter(nodes.iter().map(|_| (class + rng.random_range(1..classes)) % classes));
        relabel(plan, &Labels { nodes, classes: others }, self.gamma, &context);
        plan.keep_last_epoch();
        Ok(())
    }
}

/// Puts the labels of `suspects` in the place of their own, at weight `gamma` in the one mean over all labels.
fn relabel(plan: &mut Plan, suspects: &Labels, gamma: f64, context: &Context) {
    let labels = plan.set.labelled.nodes.len() as f64;
    plan.drop_labels(&suspects.nodes);
    let trusted_share = plan.set.labelled.nodes.len() as f64 / labels;
    plan.weigh_labels(|_| trusted_share as f32);
    let classes = Classes::new(&suspects.classes, &context.device);
    plan.penalise(suspects.nodes.clone(), move |logits| cross_entropy(logits, &classes).sum() * (gamma / labels));
}

/// Splits the class whose losses vary most, halfway between its two clusters. It may have only one.
fn low_cluster(labelled: &Labels, losses: &[f32], classes: usize) -> Option<Cluster> {
    let mut by_class = vec![Vec::new(); classes];
    labelled.classes.iter().zip(losses).for_each(|(&class, &loss)| by_class[class].push(loss));
    let variances = by_class.iter().map(|losses| moments(losses.iter().map(|&loss| (loss, 1.0))).1);
    let (class, _) =
        variances.enumerate().filter(|(_, variance)| *variance > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let members = Vec::from_iter(labelled.iter().filter(|&(_, label)| label == class).map(|(node, _)| node));
    let losses = &by_class[class];
    let is_low = in_lower_component(losses);
    let cluster = |low: bool| losses.iter().zip(&is_low).filter(move |(_, is)| **is == low).map(|(&loss, _)| loss);
    let cut = cluster(true).max_by(f32::total_cmp)?.midpoint(cluster(false).min_by(f32::total_cmp)?);
    let mean = |low: bool| moments(cluster(low).map(|loss| (loss, 1.0))).0;
    let below = members.into_iter().zip(losses).filter(|&(_, &loss)| loss <= cut);
    Some(Cluster { class, nodes: below.map(|(node, _)| node).collect(), gap: mean(false) - mean(true) })
}

/// Fits a mixture of two Gaussians by expectation-maximisation from a split at the mean, and says for each value
/// whether the one with the lower mean is its likelier source.
fn in_lower_component(values: &[f32]) -> Vec<bool> {
    let (mean, variance) = moments(values.iter().map(|&value| (value, 1.0)));
    let mut shares = Vec::from_iter(values.iter().map(|&value| [f32::from(value < mean), f32::from(value >= mean)]));
    let mut means = [mean; 2];
    for _ in 0..MIXTURE_STEPS {
        let parts = [0, 1].map(|part| {
            let weights = shares.iter().map(|shares| shares[part]);
            let (mean, spread) = moments(values.iter().copied().zip(weights.clone()));
            (weights.sum::<f32>(), mean, spread + 1e-4 * variance)
        });
        means = parts.map(|(_, mean, _)| mean);
        for (shares, value) in shares.iter_mut().zip(values) {
            let [low, high] =
                parts.map(|(weight, mean, spread)| weight.ln() - 0.5 * (spread.ln() + (value - mean).powi(2) / spread));
            let share = 1.0 / (1.0 + (high - low).exp());
            *shares = [share, 1.0 - share];
        }
    }
    let lower = usize::from(means[1] < means[0]);
    shares.iter().map(|shares| shares[lower] > 0.5).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use cdca_graph::{FeatureDomain, Matrix};
    use cdca_models::ops::upload;
    use cdca_models::{Classifier, Loss, Victim, VictimConfig};

    use super::*;
    use crate::defend;
    use crate::testing::{context, random_graph};

    /// Gives node 3 the label 1.
    #[derive(Debug)]
    struct Relabelling;

    impl Method for Relabelling {}

    impl Defense for Relabelling {
        fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
            relabel(plan, &Labels::from_iter([(3, 1)]), 0.2, context);
            Ok(())
        }
    }

    /// Notes its loss if every node had the probabilities 0.75 and 0.25.
    #[derive(Debug, Default)]
    struct LossProbe(Mutex<f32>);

    impl Method for LossProbe {}

    impl Victim for LossProbe {
        fn layers(&self) -> usize {
            1
        }

        fn train(&self, set: &TrainingSet, loss: Loss, context: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
            let logits = Matrix::from_fn(set.labelled.nodes.len(), 2, |_, class| [3f32.ln(), 0.0][class]);
            *self.0.lock().unwrap() = download(loss(upload(logits, &context.device)).unsqueeze())?.values()[0];
            Ok(Arc::new(Trainer::gcn(VictimConfig::default())?.init(8, 2, context)))
        }
    }

    #[test]
    fn gamma_weighs_each_suspect_in_one_mean_over_all_labels() {
        let set = TrainingSet {
            graph: random_graph(5, 5, 0),
            classes: 2,
            labelled: Labels::default().extended(&[0, 1, 2, 3], 0),
            validation: Labels::from_iter([(4, 0)]),
            domain: FeatureDomain::Simplex,
            balanced: false,
        };
        let probe = Arc::new(LossProbe::default());
        defend(&[Arc::new(Relabelling)], &set, probe.clone(), &context()).unwrap();
        let expected = -(3.0 * 0.75f32.ln() + 0.2 * 0.25f32.ln()) / 4.0;
        assert!((*probe.0.lock().unwrap() - expected).abs() < 1e-6);
    }

    #[test]
    fn the_cut_lies_between_the_clusters_and_not_between_their_means() {
        // The wide low cluster reaches past 14, the midpoint of the two means.
        let losses = [0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 20.0, 20.1, 20.2, 19.9, 19.8, 20.0, 20.1, 19.9];
        let labelled = Labels::default().extended(&Vec::from_iter(0..losses.len()), 0);
        assert_eq!(low_cluster(&labelled, &losses, 1).unwrap().nodes, Vec::from_iter(0..9));
    }

    #[test]
    fn the_low_losses_of_the_most_varied_class_are_split_off() {
        let labelled = Labels { nodes: (10..19).collect(), classes: vec![0, 0, 0, 1, 1, 1, 1, 1, 1] };
        let losses = [1.0, 2.0, 3.0, 1.0, 19.0, 2.0, 20.0, 21.0, 20.0];
        let cluster = low_cluster(&labelled, &losses, 3).unwrap();
        assert_eq!((cluster.class, cluster.nodes), (1, vec![13, 15]));
        assert!((cluster.gap - 18.5).abs() < 1e-3);
        assert!(low_cluster(&labelled, &[4.0; 9], 3).is_none());
    }
}
