//! Outlier detection: an autoencoder is fitted to the training graph, and the nodes that it reconstructs worst lose
//! their edges. Under the two forms of OD their features and labels stay, and by default nothing
//! happens at inference.

pub(crate) mod cogbd;
pub(crate) mod dominant;
mod low_rank;
pub(crate) mod mlp;

use cdca_graph::scores::ranking;
use cdca_models::SettingError;

pub use self::{cogbd::CoGbdConfig, dominant::OdConfig, mlp::OdMlpConfig};

/// The positions of the highest `share` of `scores`.
pub(crate) fn highest(scores: &[f32], share: f64) -> Vec<usize> {
    let mut nodes = ranking(scores);
    nodes.truncate((share * scores.len() as f64).round() as usize);
    nodes
}

fn check(share: f64, hidden: usize, epochs: usize, learning_rate: f64) -> Result<(), SettingError> {
    SettingError::within("share", share, 0.0..=1.0)?;
    SettingError::within("hidden", hidden, 1..=65_536)?;
    SettingError::within("epochs", epochs, 1..=1_000_000)?;
    SettingError::positive("learning_rate", learning_rate)
}
