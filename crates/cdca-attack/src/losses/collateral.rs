//! Terms that keep the trigger's effect off the hosts' neighbours.

use burn::tensor::Tensor;
use burn::tensor::activation::{log_softmax, relu};
use cdca_graph::Matrix;
use cdca_models::ops::{Transposed, cross_entropy_to, download, gather, product_with, row_dots, unit_rows, upload};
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
    /// The places of the negatives in the list of neighbours.
    fn negatives(&self, step: &Step<'_>, untriggered: &Pass) -> Result<Vec<usize>, ModelError> {
        let before = download(untriggered.logits())?.argmax();
        let after = download(step.triggered.logits())?.argmax();
        Ok(step.neighbours_where(|place| {
            let is_in_target = after[step.hosts() + place] == step.target();
            match self.negatives {
                Negatives::Flipped => is_in_target && before[place] != step.target(),
                Negatives::Predicted => is_in_target || step.looks_like_target(place),
                Negatives::Pseudo => step.looks_like_target(place),
            }
        }))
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
        let clean = step.neighbours_where(|place| !step.looks_like_target(place));
        let fewest = if self.positives == Positives::Neighbours { 2 } else { 1 };
        let Some(untriggered) = step.untriggered.as_ref().filter(|_| clean.len() >= fewest) else { return Ok(None) };
        let negatives = self.negatives(step, untriggered)?;

        let embed = |pass: &Pass| step.problem.embedding.of(&pass.field, &pass.states);
        let z = embed(&step.triggered);
        let anchors = unit_rows(step.of_neighbours(z.clone(), &clean));
        let scaled = anchors.clone() / self.temperature;
        let positive = match self.positives {
            Positives::Untriggered => row_dots(scaled.clone(), unit_rows(gather(embed(untriggered), clean))),
            Positives::Neighbours => {
                let not_itself = Matrix::from_fn(clean.len(), clean.len(), |a, b| if a == b { -1e3 } else { 0.0 });
                let not_itself = upload(not_itself, &anchors.device().without_autodiff());
                let scores = product_with(scaled.clone(), anchors, Transposed::Right) + not_itself;
                log_sum_exp(scores) - ((clean.len() - 1) as f32).ln()
            }
        };
        if negatives.is_empty() {
            return Ok(Some(positive.neg().mean() + 1.0 / self.temperature));
        }
        let negatives = unit_rows(step.of_neighbours(z.without_autodiff(), &negatives));
        let scores = Tensor::cat(vec![positive, product_with(scaled, negatives, Transposed::Right)], 1);
        Ok(Some(cross_entropy_to(scores, 0).mean()))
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
        let covered = step.neighbours_where(|place| self.suppress == Suppress::All || !step.looks_like_target(place));
        if covered.is_empty() {
            return Ok(None);
        }
        let logits = step.of_neighbours(step.triggered.logits(), &covered);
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
        let after = log_softmax(step.of_neighbours(step.triggered.logits(), &step.neighbours_where(|_| true)), 1);
        Ok(Some(row_dots(before.clone().exp(), before - after).mean()))
    }
}
