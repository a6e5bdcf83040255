use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::{Layer, LayerShape};
use crate::{Hop, Input};

/// The graph convolution of Kipf and Welling (2017): `Â H W`, with `Â = D^-1/2 (A + I) D^-1/2`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Gcn;

impl Layer for Gcn {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        vec![("weight", [shape.inputs, shape.outputs])]
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        input.convolve(hop, &weights[0])
    }
}
