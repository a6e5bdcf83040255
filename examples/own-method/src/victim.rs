//! A victim: a GCN layer with a second path for the node's own state, `Â H W + H W_skip`.

use std::sync::Arc;

use cdca_models::burn::tensor::Tensor;
use cdca_models::layers::{Layer, LayerShape};
use cdca_models::{Hop, Input, VictimKind};

pub const RESIDUAL: VictimKind = ("residual", "GCN with a learned skip connection", |_| Ok(Arc::new(Residual)));

#[derive(Debug)]
struct Residual;

impl Layer for Residual {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        ["convolution", "skip"].map(|name| (name, [shape.inputs, shape.outputs])).into()
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        input.convolve(hop, &weights[0]) + hop.own(input.project(&weights[1]))
    }
}
