use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::{Layer, LayerShape};
use crate::{Hop, Input};

/// GraphSAGE (Hamilton, Ying and Leskovec 2017) with the mean of all neighbours: `h_v W_own + mean(h_u) W_neighbours`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sage;

impl Layer for Sage {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        ["own", "neighbours"].map(|name| (name, [shape.inputs, shape.outputs])).into()
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        hop.own(input.project(&weights[0])) + hop.neighbour_mean(input.project(&weights[1]))
    }
}
