//! The built-in terms of the generator's loss. Each is a [`LossTerm`] whose fields are its settings.

mod collateral;
mod detector;
mod similarity;
mod success;
#[cfg(test)]
mod tests;

use burn::tensor::Tensor;
use cdca_models::ops::cross_entropy_to;
use cdca_models::{Context, IdleSetting, Method, ModelError, Needs, SettingError, Workload};
use serde::{Deserialize, Serialize};

pub use self::collateral::{Consistency, Negatives, NeighbourContrast, Positives, ProbabilitySuppression, Suppress};
pub use self::detector::DetectorConfig;
pub use self::similarity::SimilarityHinge;
pub use self::success::{AttackLoss, Enhancement, TargetLoss};
use crate::Task;
use crate::learning::{LossTerm, Reads};

/// The terms that the built-in attacks weigh, each in its own way. The default is CDCA's `L_t + β L_c + γ L_p`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// L_t.
    #[serde(flatten)]
    pub attack: AttackLoss,
    /// L_c.
    #[serde(flatten)]
    pub contrast: NeighbourContrast,
    /// L_p.
    #[serde(flatten)]
    pub suppression: ProbabilitySuppression,
    /// CDCA+'s KL term.
    #[serde(flatten)]
    pub consistency: Consistency,
    /// UGBA's hinge.
    pub similarity: SimilarityHinge,
    /// DPGBA's detector.
    pub detector: DetectorConfig,
    /// DPGBA's L_E.
    #[serde(flatten)]
    pub enhancement: Enhancement,
}

impl Losses {
    /// The attack loss alone.
    pub fn unconstrained() -> Self {
        let mut losses = Self::default();
        losses.contrast.beta = 0.0;
        losses.suppression.gamma = 0.0;
        losses
    }

    /// The terms, ready for one training.
    pub fn terms(&self, task: &Task, context: &Context) -> Result<Vec<Box<dyn LossTerm>>, ModelError> {
        let mut terms: Vec<Box<dyn LossTerm>> = vec![
            Box::new(self.attack),
            Box::new(self.contrast),
            Box::new(self.suppression),
            Box::new(self.consistency),
            Box::new(self.similarity),
        ];
        if self.detector.weight > 0.0 {
            terms.push(Box::new(detector::Detector::new(self.detector, task, context)?));
        }
        terms.push(Box::new(self.enhancement));
        Ok(terms)
    }

    /// What the terms read of a step.
    pub fn reads(&self) -> Reads {
        let terms: [&dyn LossTerm; 6] =
            [&self.attack, &self.contrast, &self.suppression, &self.consistency, &self.similarity, &self.enhancement];
        Reads::of(terms)
    }

    /// What the terms take in a step with so many `hosts`, and so many trigger `rows` in all.
    pub fn needs(&self, workload: &Workload, hosts: f64, rows: f64) -> Needs {
        self.contrast.needs(workload, hosts)
            + self.enhancement.needs(workload, hosts)
            + self.detector.needs(workload, rows)
    }

    fn parts(&self) -> [&dyn Method; 7] {
        [
            &self.attack,
            &self.contrast,
            &self.suppression,
            &self.consistency,
            &self.similarity,
            &self.detector,
            &self.enhancement,
        ]
    }
}

impl Method for Losses {
    fn check(&self) -> Result<(), SettingError> {
        self.parts().into_iter().try_for_each(Method::check)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        self.parts().into_iter().flat_map(Method::idle_settings).collect()
    }
}

/// `log Σ_j exp(scores[i, j])` for each row.
fn log_sum_exp(scores: Tensor<2>) -> Tensor<2> {
    cross_entropy_to(scores.clone(), 0) + scores.narrow(1, 0, 1)
}
