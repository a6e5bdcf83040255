//! Outlier detection: an autoencoder is fitted to the training graph, and the nodes that it reconstructs worst lose
//! their edges. Their features and labels stay, and nothing happens at inference.

pub(crate) mod dominant;
pub(crate) mod mlp;

use cdca_graph::scores::ranking;
use cdca_models::SettingError;

pub use self::{dominant::OdConfig, mlp::OdMlpConfig};
use crate::Plan;

fn isolate_highest(plan: &mut Plan, scores: &[f32], share: f64) {
    let count = (share * scores.len() as f64).round() as usize;
    plan.isolate(&ranking(scores)[..count]);
}

fn check(share: f64, hidden: usize, epochs: usize, learning_rate: f64) -> Result<(), SettingError> {
    SettingError::within("share", share, 0.0..=1.0)?;
    SettingError::within("hidden", hidden, 1..=65_536)?;
    SettingError::within("epochs", epochs, 1..=1_000_000)?;
    SettingError::positive("learning_rate", learning_rate)
}
