//! Terms that make the trigger work.

use burn::tensor::Tensor;
use cdca_models::ops::{Classes, Transposed, cross_entropy, cross_entropy_to, product_with, sparse_product, unit_rows};
use cdca_models::{Method, ModelError, Needs, SettingError, Sparse, Workload};
use serde::{Deserialize, Serialize};

use super::log_sum_exp;
use crate::learning::{LossTerm, Reads, Step};

/// How many labelled nodes stand for the target class in the enhancement loss.
const EXEMPLARS: usize = 10;

/// L_t (Eq. 8): the cross-entropy of the hosts against the target class.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct AttackLoss {
    /// Its weight.
    pub alpha: f64,
    /// Its form.
    pub target_loss: TargetLoss,
}

/// The form of the attack loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetLoss {
    /// Mean cross-entropy over the hosts.
    Hosts,
    /// The mean also takes in the labelled nodes, as in GTA's, UGBA's and SPEAR's code.
    WithLabelled,
    /// As in DPGBA, a host with the probability `p` of the target class has the weight `1 + e^−p`.
    Weighted,
}

impl Default for AttackLoss {
    fn default() -> Self {
        Self { alpha: 1.0, target_loss: TargetLoss::Hosts }
    }
}

impl Method for AttackLoss {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::positive("alpha", self.alpha)
    }
}

impl LossTerm for AttackLoss {
    fn weight(&self) -> f64 {
        self.alpha
    }

    fn reads(&self) -> Reads {
        Reads { labelled: self.target_loss == TargetLoss::WithLabelled, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let logits = step.triggered.logits();
        let losses = cross_entropy_to(step.of_hosts(logits.clone()), step.target());
        Ok(Some(match self.target_loss {
            TargetLoss::Hosts => losses.mean(),
            TargetLoss::WithLabelled => {
                let labels = &step.problem.task.set().labelled;
                let upload = || Classes::new(&labels.classes, &logits.device().without_autodiff());
                let classes = step.problem.constants.kept("labelled classes", upload);
                let labelled = cross_entropy(step.of_labelled(logits), &classes);
                Tensor::cat(vec![losses, labelled], 0).mean()
            }
            TargetLoss::Weighted => {
                let probabilities = losses.clone().without_autodiff().neg().exp();
                (losses * (probabilities.neg().exp() + 1.0)).mean()
            }
        }))
    }
}

/// DPGBA's L_E, on the first hidden state: hosts move towards the surest labelled nodes of the target class, away
/// from the labelled nodes of other classes, and towards each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Enhancement {
    /// Its weight.
    #[serde(rename = "enhancement")]
    pub weight: f64,
}

impl Enhancement {
    /// It compares every host with every labelled node.
    pub(super) fn needs(self, workload: &Workload, hosts: f64) -> Needs {
        Needs::tensors(hosts * workload.labelled, if self.weight > 0.0 { 4.0 } else { 0.0 })
    }
}

impl Method for Enhancement {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("enhancement", self.weight)
    }
}

impl LossTerm for Enhancement {
    fn weight(&self) -> f64 {
        self.weight
    }

    fn reads(&self) -> Reads {
        Reads { labelled: true, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let target = step.target();
        let [of_target, others] = &*step.problem.constants.kept("labelled in and outside the target class", || {
            let classes = &step.problem.task.set().labelled.classes;
            let rows = |in_target: bool| (0..classes.len()).filter(move |&row| (classes[row] == target) == in_target);
            [true, false].map(|in_target| Sparse::gather(classes.len(), rows(in_target)))
        });
        if of_target.entries() == 0 || others.entries() == 0 {
            return Ok(None);
        }
        let labelled = step.of_labelled(step.triggered.states[0].clone());
        let mut exemplars = sparse_product(of_target, labelled.clone());
        if of_target.entries() > EXEMPLARS {
            let logits = sparse_product(of_target, step.of_labelled(step.triggered.logits().without_autodiff()));
            let surest = cross_entropy_to(logits, target).neg().argtopk(EXEMPLARS, 0);
            exemplars = exemplars.select(0, surest.reshape([EXEMPLARS]));
        }
        let others = sparse_product(others, labelled);

        let hosts = unit_rows(step.of_hosts(step.triggered.states[0].clone()));
        let cosines = |rows| product_with(hosts.clone(), unit_rows(rows), Transposed::Right);
        let contrast = ((log_sum_exp(cosines(others)) - cosines(exemplars)).exp() + 1.0).log().mean();
        let among_hosts = hosts.clone().sum_dim(0).square().sum() - hosts.square().sum();
        Ok(Some(contrast - among_hosts / step.hosts().pow(2) as f32))
    }
}
