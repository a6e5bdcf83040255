//! Outlier detection: an autoencoder is fitted to the training graph, and the nodes that it reconstructs worst lose
//! their edges. Their features and labels stay, and nothing happens at inference.

mod dominant;
mod mlp;

use burn::tensor::Tensor;
use cdca_graph::scores::ranking;
use cdca_models::ops::{Activation, Dropout, activate};
use cdca_models::{SettingError, Weights};

pub use self::{dominant::OdConfig, mlp::OdMlpConfig};
use crate::Plan;

fn isolate_highest(plan: &mut Plan, scores: &[f32], share: f64) {
    let count = (share * scores.len() as f64).round() as usize;
    plan.isolate(&ranking(scores)[..count]);
}

/// `activation(x + bias)` with the bias of the layer `name`.
fn biased(x: Tensor<2>, weights: &Weights, name: &str, activation: Activation) -> Tensor<2> {
    activate(x, weights[&format!("{name}.bias")].clone(), activation, Dropout::NONE)
}

fn check(table: &str, share: f64, hidden: usize, epochs: usize, learning_rate: f64) -> Result<(), SettingError> {
    SettingError::within(&format!("{table}.share"), share, 0.0..=1.0)?;
    SettingError::within(&format!("{table}.hidden"), hidden, 1..=65_536)?;
    SettingError::within(&format!("{table}.epochs"), epochs, 1..=1_000_000)?;
    SettingError::positive(&format!("{table}.learning_rate"), learning_rate)
}
