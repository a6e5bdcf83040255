use burn::backend::Dispatch;
use burn::tensor::Tensor;

use crate::kernels::{AdamStep, Backward, MOMENTUM};
use crate::ops::download;
use crate::{ModelError, Trainable};

const EPSILON: f64 = 1e-8;

/// Steps between two read-backs. Each one makes the host wait for a GPU.
pub(crate) const READ_BACK_EVERY: usize = 25;

/// Adam with L2 added to the gradient, as in PyTorch, fused into one pass over each matrix.
#[derive(Debug)]
pub struct Adam {
    model: &'static str,
    rate: f64,
    decay: f64,
    steps: usize,
    moments: Vec<(Tensor<2>, Tensor<2>)>,
    unchecked_losses: Vec<Tensor<1>>,
}

impl Adam {
    /// An optimiser for one model. `model` names it in the error that a NaN loss gives.
    pub fn new(model: &'static str, rate: f64, decay: f64) -> Self {
        Self { model, rate, decay, steps: 0, moments: Vec::new(), unchecked_losses: Vec::new() }
    }

    /// One step down the gradient of `loss`, which gets a copy of the model whose weights are tracked.
    pub fn step<M: Trainable>(
        &mut self,
        model: &mut M,
        loss: impl FnOnce(&M) -> Result<Tensor<1>, ModelError>,
    ) -> Result<(), ModelError> {
        let tracked = model.tracked();
        let loss = loss(&tracked)?;
        self.descend(model, tracked, loss)
    }

    /// The same for a loss that was already computed from the [tracked](Trainable::tracked) copy.
    pub fn descend<M: Trainable>(&mut self, model: &mut M, mut tracked: M, loss: Tensor<1>) -> Result<(), ModelError> {
        let mut gradients = loss.backward();
        self.unchecked_losses.push(loss.without_autodiff());
        self.steps += 1;
        let [mean_bias, variance_bias] = MOMENTUM.map(|momentum| 1.0 - f64::from(momentum).powf(self.steps as f64));
        let step = AdamStep {
            rate: (self.rate * variance_bias.sqrt() / mean_bias) as f32,
            epsilon: (EPSILON * variance_bias.sqrt()) as f32,
            decay: self.decay as f32,
        };

        // Tensors are moved, not cloned, so that the kernel can update them in place.
        let mut moments = std::mem::take(&mut self.moments).into_iter();
        let tracked = std::mem::take(tracked.weights_mut().tensors_mut());
        let tensors = model.weights_mut().tensors_mut();
        for (weights, tracked) in std::mem::take(tensors).into_iter().zip(tracked) {
            let grad = tracked.grad_remove(&mut gradients).unwrap_or_else(|| weights.zeros_like());
            drop(tracked);
            let (mean, variance) = moments.next().unwrap_or_else(|| (weights.zeros_like(), weights.zeros_like()));
            let [weights, mean, variance, grad] = [weights, mean, variance, grad].map(Tensor::into_dispatch);
            let (weights, mean, variance) = Dispatch::adam(weights, mean, variance, grad, step);
            tensors.push(Tensor::from_dispatch(weights));
            self.moments.push((Tensor::from_dispatch(mean), Tensor::from_dispatch(variance)));
        }
        if self.steps.is_multiple_of(READ_BACK_EVERY) { self.check() } else { Ok(()) }
    }

    /// An error if a loss or a gradient so far was not finite. Steps check now and then; call this after the last one.
    pub fn check(&mut self) -> Result<(), ModelError> {
        if self.unchecked_losses.is_empty() {
            return Ok(());
        }
        // A gradient whose square overflows leaves the loss finite, but freezes its weight.
        self.unchecked_losses.extend(self.moments.iter().map(|(_, variance)| variance.clone().sum()));
        let losses = download(Tensor::cat(std::mem::take(&mut self.unchecked_losses), 0).unsqueeze())?;
        if losses.values().iter().all(|loss| loss.is_finite()) { Ok(()) } else { Err(ModelError::Diverged(self.model)) }
    }
}
