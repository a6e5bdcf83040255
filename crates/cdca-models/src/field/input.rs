use burn::tensor::Tensor;

use super::first_input::FirstInput;
use super::{Hop, Rows};
use crate::ops::{column, sampled_dots, unit_rows};

/// A row of fewer values than this takes as long to multiply as one of this many.
const NARROWEST: usize = 32;
/// How many multiply-adds of a dense product take as long as one of a sparse product.
const DENSE_SPEED: usize = 4;

/// What a layer reads: node features or the hidden state of the layer before.
#[derive(Debug, Clone)]
pub struct Input<'a>(InputState<'a>);

#[derive(Debug, Clone)]
enum InputState<'a> {
    Features { input: &'a FirstInput, live: Option<&'a dyn Rows>, projected: Option<&'a Tensor<2>> },
    Hidden(Tensor<2>),
}

impl From<Tensor<2>> for Input<'_> {
    fn from(hidden: Tensor<2>) -> Self {
        Self(InputState::Hidden(hidden))
    }
}

impl<'a> Input<'a> {
    pub(super) fn features(
        input: &'a FirstInput,
        live: Option<&'a dyn Rows>,
        projected: Option<&'a Tensor<2>>,
    ) -> Self {
        Self(InputState::Features { input, live, projected })
    }

    /// `self · weights`.
    pub fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            InputState::Features { input, live, .. } => input.project(*live, weights),
            InputState::Hidden(hidden) => hidden.project(weights),
        }
    }

    /// For each entry of [`Hop::edges`], the cosine between the receiver's row and the sender's, or 0 for a self-loop.
    /// It carries no gradient.
    pub fn neighbour_cosines(&self, hop: &Hop) -> Tensor<2> {
        match &self.0 {
            InputState::Features { input, .. } => input.neighbour_cosines(hop),
            InputState::Hidden(hidden) => {
                let unit = unit_rows(hidden.clone().without_autodiff());
                let is_neighbour = hop.memo().kept("is neighbour", || {
                    column(hop.messages().map(|(to, from)| f32::from(to != from)), &unit.device())
                });
                sampled_dots(hop.edges(), hop.own(unit.clone()), unit) * (*is_neighbour).clone()
            }
        }
    }

    /// `Â · self · weights`, multiplied in the cheaper order.
    pub fn convolve(&self, hop: &Hop, weights: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            InputState::Features { input, live, projected } => input.convolve(hop, *live, *projected, weights),
            InputState::Hidden(hidden) if propagating_first_is_cheaper(hop, weights) => {
                hop.propagate(hidden.clone()).project(weights)
            }
            InputState::Hidden(hidden) => hop.propagate(hidden.project(weights)),
        }
    }
}

fn propagating_first_is_cheaper(hop: &Hop, weights: &Tensor<2>) -> bool {
    let [inputs, outputs] = weights.dims().map(|width| width.max(NARROWEST));
    let matrix = hop.constant();
    let cost = |rows: usize, width: usize| rows * inputs * outputs + DENSE_SPEED * matrix.entries() * width;
    cost(matrix.csr().rows(), inputs) <= cost(matrix.csr().width(), outputs)
}
