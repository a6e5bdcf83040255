//! Terms that keep the trigger's effect off the hosts' neighbours.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::{log_softmax, relu};
use cdca_graph::Matrix;
use cdca_models::ops::{
    Transposed, column, cross_entropy_to, log_sum_exp_of_dots, product_with, row_dots, unit_rows, upload,
};
use cdca_models::{IdleSetting, Method, ModelError, Needs, SettingError, Workload};
use serde::{Deserialize, Serialize};

use super::log_sum_exp;
use crate::learning::{LossTerm, Pass, Reads, Step};

/// L_c (Eq. 9). With `s = cosine / τ`, the mean over the clean neighbours `u` of
/// `−log[ e^s(u, positive) / (e^s(u, positive) + Σ_w e^s(u, w)) ]`, for the negatives `w`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NeighbourContrast {
    /// Its weight β.
    pub beta: f64,
    /// The temperature τ.
    pub temperature: f64,
    /// What it pulls a neighbour towards.
    pub positives: Positives,
    /// What it pushes a neighbour from.
    pub negatives: Negatives,
}

/// What the contrast pulls a neighbour towards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Positives {
    /// Its own embedding without triggers.
    Untriggered,
    /// The other clean neighbours: `e^s(u, positive)` is the mean of their `e^s`.
    Neighbours,
}

/// What the contrast pushes a neighbour from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Negatives {
    /// Neighbours that the surrogate puts in the target class only because of the triggers.
    Flipped,
    /// Neighbours whose pseudo-label or present prediction is the target class.
    Predicted,
    /// Neighbours whose pseudo-label is the target class.
    Pseudo,
}

impl Default for NeighbourContrast {
    fn default() -> Self {
        Self { beta: 1.0, temperature: 0.1, positives: Positives::Untriggered, negatives: Negatives::Flipped }
    }
}

impl NeighbourContrast {
    /// 1 for each neighbour that is a negative and 0 for the others, as a column.
    fn negatives(&self, step: &Step<'_>, untriggered: &Pass) -> Tensor<2> {
        let neighbours = step.inputs.neighbours.len();
        let is_in_target = |logits: Tensor<2>| logits.argmax(1).equal_elem(step.target() as i64).float();
        let after = || is_in_target(step.of_neighbours(step.triggered.logits().without_autodiff(), neighbours));
        let looks_like_target = || {
            let is_not_clean = (0..neighbours).map(|place| f32::from(place >= step.inputs.clean_neighbours));
            let device = untriggered.logits().device();
            Arc::unwrap_or_clone(step.inputs.constants.kept("like the target", || column(is_not_clean, &device)))
        };
        match self.negatives {
            Negatives::Flipped => relu(after() - is_in_target(untriggered.logits())),
            Negatives::Predicted => after().max_pair(looks_like_target()),
            Negatives::Pseudo => looks_like_target(),
        }
    }

    /// It compares pairs of neighbours: all of them for the literal positives, and otherwise the few negatives.
    pub(super) fn needs(self, workload: &Workload, hosts: f64) -> Needs {
        let neighbours = (hosts * (workload.messages / workload.nodes - 1.0)).min(workload.nodes);
        let compared = if self.positives == Positives::Neighbours { neighbours } else { neighbours / workload.classes };
        Needs::tensors(neighbours * compared, if self.beta > 0.0 { 6.0 } else { 0.0 })
    }
}

impl Method for NeighbourContrast {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("beta", self.beta)?;
        SettingError::positive("temperature", self.temperature)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        let keys = ["temperature", "positives", "negatives"];
        IdleSetting::when(self.beta == 0.0, &keys, "the neighbour contrast, whose weight attack.beta is 0")
    }
}

impl LossTerm for NeighbourContrast {
    fn weight(&self) -> f64 {
        self.beta
    }

    fn reads(&self) -> Reads {
        Reads { untriggered: true, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let clean = step.inputs.clean_neighbours;
        let fewest = if self.positives == Positives::Neighbours { 2 } else { 1 };
        let Some(untriggered) = step.untriggered.as_ref().filter(|_| clean >= fewest) else { return Ok(None) };

        let embed = |pass: &Pass| step.problem.embedding.of(&pass.field, &pass.states);
        let neighbours = unit_rows(step.of_neighbours(embed(&step.triggered), step.inputs.neighbours.len()));
        let anchors = neighbours.clone().narrow(0, 0, clean);
        let scaled = anchors.clone() / self.temperature;
        let positive = match self.positives {
            Positives::Untriggered => row_dots(scaled.clone(), unit_rows(embed(untriggered).narrow(0, 0, clean))),
            Positives::Neighbours => {
                let not_itself = step.inputs.constants.kept("not itself", || {
                    let penalties = Matrix::from_fn(clean, clean, |a, b| if a == b { -1e3 } else { 0.0 });
                    upload(penalties, &anchors.device().without_autodiff())
                });
                let scores = product_with(scaled.clone(), anchors, Transposed::Right) + (*not_itself).clone();
                log_sum_exp(scores) - ((clean - 1) as f32).ln()
            }
        };

        let is_negative = self.negatives(step, untriggered);
        let against = log_sum_exp_of_dots(scaled, neighbours, is_negative.clone());
        let contrast = cross_entropy_to(Tensor::cat(vec![positive.clone(), against], 1), 0).mean();
        // Without a negative the contrast is 0, and the pull towards the positive takes its place.
        let has_no_negative = is_negative.max().neg() + 1.0;
        Ok(Some(contrast + (positive.neg().mean() + 1.0 / self.temperature) * has_no_negative))
    }
}

/// L_p (Eq. 10): the mean of `max(0, P(target | u) − ε)` over neighbours `u`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ProbabilitySuppression {
    /// Its weight γ.
    pub gamma: f64,
    /// The margin ε.
    pub margin: f64,
    /// Which neighbours it covers.
    pub suppress: Suppress,
}

/// Which neighbours the suppression covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suppress {
    /// Those whose pseudo-label is not the target class.
    Clean,
    /// All of them.
    All,
}

impl Default for ProbabilitySuppression {
    fn default() -> Self {
        Self { gamma: 0.5, margin: 0.1, suppress: Suppress::Clean }
    }
}

impl Method for ProbabilitySuppression {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("gamma", self.gamma)?;
        SettingError::within("margin", self.margin, 0.0..=1.0)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        let owner = "the probability suppression, whose weight attack.gamma is 0";
        IdleSetting::when(self.gamma == 0.0, &["margin", "suppress"], owner)
    }
}

impl LossTerm for ProbabilitySuppression {
    fn weight(&self) -> f64 {
        self.gamma
    }

    fn reads(&self) -> Reads {
        Reads { neighbours: true, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let inputs = step.inputs;
        let covered = if self.suppress == Suppress::All { inputs.neighbours.len() } else { inputs.clean_neighbours };
        if covered == 0 {
            return Ok(None);
        }
        let logits = step.of_neighbours(step.triggered.logits(), covered);
        let probabilities = cross_entropy_to(logits, step.target()).neg().exp();
        Ok(Some(relu(probabilities - self.margin).mean()))
    }
}

/// This project's extension: the mean of KL(untriggered ‖ triggered prediction) over all neighbours.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Consistency {
    /// Its weight.
    #[serde(rename = "consistency")]
    pub weight: f64,
}

impl Method for Consistency {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("consistency", self.weight)
    }
}

impl LossTerm for Consistency {
    fn weight(&self) -> f64 {
        self.weight
    }

    fn reads(&self) -> Reads {
        Reads { untriggered: true, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let Some(untriggered) = &step.untriggered else { return Ok(None) };
        let before = log_softmax(untriggered.logits(), 1);
        let after = log_softmax(step.of_neighbours(step.triggered.logits(), step.inputs.neighbours.len()), 1);
        Ok(Some(row_dots(before.clone().exp(), before - after).mean()))
    }
}
