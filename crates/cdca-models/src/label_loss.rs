use burn::tensor::{Device, Tensor};
use cdca_graph::Labels;

use crate::ops::{Classes, column, cross_entropy};

/// How well logits fit some labels. With `balanced` every class counts alike, and otherwise every node does.
#[derive(Debug, Clone)]
pub struct LabelLoss {
    classes: Classes,
    /// One for each node.
    weights: Option<Tensor<2>>,
}

impl LabelLoss {
    /// Uploads the labels.
    pub fn new(labels: &Labels, balanced: bool, device: &Device) -> Self {
        let weights = balanced.then(|| column(labels.balancing_weights(), device));
        Self { classes: Classes::new(&labels.classes, device), weights }
    }

    /// This loss with each label's share multiplied by its value in the `[labels, 1]` tensor `factors`.
    pub fn scaled(self, factors: Tensor<2>) -> Self {
        Self { weights: Some(self.weighted(factors)), ..self }
    }

    /// The mean cross-entropy of `logits`, which has a row for each label.
    pub fn of(&self, logits: Tensor<2>) -> Tensor<1> {
        self.weighted(cross_entropy(logits, &self.classes)).mean()
    }

    /// The count of the rows whose largest logit is at their label, as `[1, 1]`.
    pub fn hits(&self, logits: Tensor<2>) -> Tensor<2> {
        self.weighted(self.classes.are_predicted_by(logits)).sum_dim(0)
    }

    fn weighted(&self, values: Tensor<2>) -> Tensor<2> {
        match &self.weights {
            Some(weights) => values * weights.clone(),
            None => values,
        }
    }
}
