//! How features are scaled before a model sees them.

mod column;
mod default;
mod standard;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Features, Norm};

/// A matrix with fewer columns is a table, however many zeros it has.
pub(crate) const FEWEST_WORDS: usize = 100;

/// A way to scale features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// The values as they are.
    None,
    /// Each row's absolute values sum to 1.
    L1,
    /// Each row has a Euclidean length of 1.
    L2,
    /// Each column has mean 0 and standard deviation 1. A constant column becomes 0.
    ///
    /// A sparse matrix of 100 columns or more stays sparse: a column of it that is mostly zeros keeps them, and its
    /// other values get a root mean square of 1. So words that are 0 or 1 do not change.
    Standard,
}

impl fmt::Display for Scaling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::None => "none",
            Self::L1 => "l1",
            Self::L2 => "l2",
            Self::Standard => "standard",
        })
    }
}

impl Features {
    /// These features under `scaling`.
    pub fn scaled(&self, scaling: Scaling) -> Self {
        match scaling {
            Scaling::None => self.clone(),
            Scaling::L1 => self.normalised(Norm::L1),
            Scaling::L2 => self.normalised(Norm::L2),
            Scaling::Standard => standard::standardised(self),
        }
    }
}
