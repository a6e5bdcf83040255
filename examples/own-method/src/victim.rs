//! A victim: a GCN layer with a second path for the node's own state, `Â H W + skip × H W_skip`.

use cdca_models::burn::tensor::Tensor;
use cdca_models::layers::{Layer, LayerShape};
use cdca_models::{Hop, Input, VictimKind};
use serde::{Deserialize, Serialize};

pub fn kind() -> VictimKind {
    VictimKind::of_layers("residual", "GCN with a learned skip connection", Residual { skip: 1.0 })
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Residual {
    /// `victim.skip`: what the second path is multiplied by.
    skip: f64,
}

impl Layer for Residual {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        ["convolution", "skip"].map(|name| (name, [shape.inputs, shape.outputs])).into()
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        input.convolve(hop, &weights[0]) + hop.own(input.project(&weights[1])) * self.skip
    }
}
