//! Anti-backdoor learning (Li et al., 2021), as RIGBD's and LoSplit's authors run it on graphs.
//!
//! A network like the victim trains for a few epochs. The labels with the lowest loss are then the suspects. The victim
//! is trained on the other labels, plus the suspects' mean of `max(0, margin − cross-entropy)`, which unlearns theirs.
//!
//! Their code takes a step on each of the two losses in turn, and this takes one step on their sum.

use burn::tensor::{Tensor, activation::relu};
use cdca_graph::TrainingSet;
use cdca_models::ops::{Classes, cross_entropy, download};
use cdca_models::{Context, Field, Method, ModelError, SettingError, Source, Trainer, VictimConfig};
use serde::{Deserialize, Serialize};

use crate::outliers::highest;
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.abl]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AblConfig {
    /// The share of the labels that are unlearned.
    pub share: f64,
    /// The epochs after which their losses are compared.
    pub epochs: usize,
    /// The cross-entropy up to which they are unlearned.
    pub margin: f64,
}

impl Default for AblConfig {
    fn default() -> Self {
        Self { share: 0.01, epochs: 20, margin: 1.4 }
    }
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Unlearns the labels that have the lowest loss early in training";
    DefenseKind::new("abl", about, AblConfig::default()).sourced(Source::paper("Li et al. 2021"))
}

impl Method for AblConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("share", self.share, 0.0..=1.0)?;
        SettingError::within("epochs", self.epochs, 1..=1_000_000)?;
        SettingError::positive("margin", self.margin)
    }
}

impl AblConfig {
    fn suspects(&self, set: &TrainingSet, trainer: &Trainer, context: &Context) -> Result<Vec<usize>, ModelError> {
        let recipe = VictimConfig { epochs: self.epochs, ..trainer.config().clone() };
        let probe = trainer.with_config(recipe)?.keeping_last_epoch().fit(set, context)?;
        let field = Field::new(&set.graph, &set.labelled.nodes, probe.depth(), &context.device).for_one_use();
        let logits = probe.logits(&field);
        let fits = download(cross_entropy(logits, &Classes::new(&set.labelled.classes, &context.device)).neg())?;
        Ok(highest(fits.values(), self.share).into_iter().map(|row| set.labelled.nodes[row]).collect())
    }
}

impl Defense for AblConfig {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError> {
        let suspects = self.suspects(&plan.set, trainer, &context.stage("abl"))?;
        if suspects.is_empty() {
            return Ok(());
        }
        let dropped = plan.drop_labels(&suspects);
        let classes = Classes::new(&dropped.classes, &context.device);
        let margin = self.margin;
        plan.penalise(dropped.nodes, move |logits| unlearning(logits, &classes, margin));
        Ok(())
    }
}

fn unlearning(logits: Tensor<2>, classes: &Classes, margin: f64) -> Tensor<1> {
    relu(cross_entropy(logits, classes).neg() + margin).mean()
}
