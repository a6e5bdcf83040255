use burn::tensor::{Device, Tensor};
use cdca_graph::Rng;

use crate::ops::{Activation, Dropout, activate};
use crate::{Init, Rows, Trainable, Weights};

/// Linear layers with a ReLU between each two, initialised as in PyTorch.
#[derive(Debug, Clone)]
pub struct Mlp(Weights);

impl Mlp {
    /// Fresh weights for a layer between each two neighbouring `widths`, of which there must be two or more.
    pub fn new(widths: &[usize], rng: &mut Rng, device: &Device) -> Self {
        let mut weights = Weights::default();
        for (index, &[inputs, outputs]) in widths.array_windows().enumerate() {
            for (name, rows) in [("weight", inputs), ("bias", 1)] {
                weights.push(
                    format!("linear.{index}.{name}"),
                    Init::Linear { inputs }.draw([rows, outputs], rng),
                    device,
                );
            }
        }
        Self(weights)
    }

    /// The last layer's output, without an activation.
    pub fn forward(&self, input: &dyn Rows) -> Tensor<2> {
        Self::forward_with(self.0.tensors(), input)
    }

    /// Its weights, for a model that trains them together with others.
    pub fn into_weights(self) -> Weights {
        self.0
    }

    /// [`Mlp::forward`] with the tensors of [`Mlp::into_weights`]: a matrix and a bias for each layer.
    pub fn forward_with(tensors: &[Tensor<2>], input: &dyn Rows) -> Tensor<2> {
        let layers = tensors.as_chunks::<2>().0;
        let mut output = input.project(&layers[0][0]);
        for [[_, bias], [next, _]] in layers.array_windows() {
            output = activate(output, bias.clone(), Activation::Relu, Dropout::NONE).project(next);
        }
        activate(output, layers[layers.len() - 1][1].clone(), Activation::Identity, Dropout::NONE)
    }
}

impl Trainable for Mlp {
    fn weights_mut(&mut self) -> &mut Weights {
        &mut self.0
    }
}
