use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::{Layer, LayerShape};
use crate::{Hop, Input};

/// A plain linear layer, `h_v W`, which ignores the edges. A stack of them is an MLP, and no new node can reach it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct OwnRow;

impl Layer for OwnRow {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        vec![("weight", [shape.inputs, shape.outputs])]
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        hop.own(input.project(&weights[0]))
    }

    fn reads_neighbours(&self) -> bool {
        false
    }
}
