//! LoSplit (NeurIPS 2025): poisoned labels are learned first, so early on the target class's losses split in two.
//!
//! A network like the victim trains for a few epochs on reverse cross-entropy, `23.03 (1 − p_y)`. In each epoch the
//! class whose losses vary most is taken for the target, and a mixture of two Gaussians is fitted to them. In the epoch
//! whose two means lie furthest apart, the nodes below their midpoint are the suspects. The victim is trained on the
//! other labels, and with weight γ on random non-target labels for the suspects.
//!
//! The authors tune the epochs, the learning rate and γ for each attack and data set. Here one setting serves all.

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

/// The `[defense.losplit]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoSplitConfig {
    /// The number of early epochs that are searched for a split.
    pub epochs: usize,
    /// Adam's learning rate in them.
    pub learning_rate: f64,
    /// The weight of the suspects' random labels in the victim's loss.
    pub gamma: f64,
}

impl Default for LoSplitConfig {
    fn default() -> Self {
        Self { epochs: 15, learning_rate: 0.01, gamma: 0.05 }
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
    DefenseKind::new("losplit", about, LoSplitConfig::default()).sourced(Source::paper("LoSplit, NeurIPS 2025"))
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
        for _ in context.steps(self.epochs) {
            adam.step(&mut network, |network| {
                let dropout = || Dropout::draw(recipe.dropout as f32, &mut rng);
                Ok(losses(network.logits_from(network.first_layer(&field), &field, dropout)).mean())
            })?;
            clusters.extend(low_cluster(
                &set.labelled,
                download(losses(network.logits(&field)))?.values(),
                set.classes,
            ));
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
        let (others, gamma) = (Classes::new(&others, &context.device), self.gamma);
        plan.drop_labels(&nodes);
        plan.penalise(nodes, move |logits| cross_entropy(logits, &others).mean() * gamma);
        Ok(())
    }
}

/// Splits the class whose losses vary most, unless none varies at all.
fn low_cluster(labelled: &Labels, losses: &[f32], classes: usize) -> Option<Cluster> {
    let mut by_class = vec![Vec::new(); classes];
    labelled.classes.iter().zip(losses).for_each(|(&class, &loss)| by_class[class].push(loss));
    let variances = by_class.iter().map(|losses| moments(losses.iter().map(|&loss| (loss, 1.0))).1);
    let (class, _) =
        variances.enumerate().filter(|(_, variance)| *variance > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let [low, high] = mixture_means(&by_class[class]);
    let below = labelled.iter().zip(losses).filter(|&((_, label), &loss)| label == class && loss < low.midpoint(high));
    Some(Cluster { class, nodes: below.map(|((node, _), _)| node).collect(), gap: (high - low).abs() })
}

/// The means of a mixture of two Gaussians, fitted by expectation-maximisation from a split at the mean.
fn mixture_means(values: &[f32]) -> [f32; 2] {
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
    means
}

#[cfg(test)]
mod tests {
    use super::*;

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
