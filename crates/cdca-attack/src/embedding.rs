use burn::tensor::Tensor;
use cdca_models::Field;
use serde::{Deserialize, Serialize};

/// What a node's embedding z is, in a GCN of two or more layers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Embedding {
    /// The input of the last weight matrix, `Â H^(L-1)`.
    Propagated,
    /// The last hidden state, `H^(L-1)`.
    Hidden,
}

impl Embedding {
    /// The embeddings from a network's `states` on `field`, with the field's outputs in the first rows.
    pub fn of(self, field: &Field, states: &[Tensor<2>]) -> Tensor<2> {
        let hidden = states[states.len() - 2].clone();
        match self {
            Self::Propagated => field.hops()[states.len() - 1].propagate(hidden),
            Self::Hidden => hidden,
        }
    }
}
