//! Activations with dropout, and Adam: one pass over memory each.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use rayon::prelude::*;

use super::memory::written;
use super::softmax::exp;
use super::{MatrixView, TASK_COST, for_rows, vectorised};
use crate::kernels::{AdamStep, Gate, HASH, MOMENTUM, NEGLIGIBLE};
use crate::ops::Activation;

/// What one element costs, in multiply-adds.
const ELEMENT_COST: usize = 4;

impl Gate {
    /// What dropout multiplies element `index` by.
    #[inline(always)]
    fn factor(self, index: u32) -> f32 {
        let mut hash = self.key.wrapping_add(index);
        hash = (hash ^ (hash >> 16)).wrapping_mul(HASH[0]);
        hash = (hash ^ (hash >> 15)).wrapping_mul(HASH[1]);
        if hash ^ (hash >> 16) >= self.threshold { self.scale } else { 0.0 }
    }

    /// Replaces each value by `map(value, other)` times its dropout factor. `first` is the first value's index.
    #[inline(always)]
    fn apply(self, first: usize, values: &mut [f32], others: &[f32], map: impl Fn(f32, f32) -> f32) {
        let pairs = values.iter_mut().zip(others);
        if self.threshold == 0 {
            pairs.for_each(|(value, &other)| *value = map(*value, other));
        } else {
            for (at, (value, &other)) in pairs.enumerate() {
                *value = map(*value, other) * self.factor((first as u32).wrapping_add(at as u32));
            }
        }
    }
}

/// Unlike `max`, the comparison lets a NaN through to where it is reported.
#[inline(always)]
fn relu(x: f32) -> f32 {
    if x < 0.0 { 0.0 } else { x }
}

pub(super) fn activate(x: MatrixView<'_>, bias: &[f32], gate: Gate) -> Vec<f32> {
    // SAFETY: `activate_into` copies `x` over all of the values before it changes them.
    unsafe { written(x.values.len(), |out| activate_into(x, bias, gate, out)) }
}

fn activate_into(x: MatrixView<'_>, bias: &[f32], gate: Gate, out: &mut [MaybeUninit<f32>]) {
    // Rows are too short to vectorise over one by one, so the bias is repeated to the length of a run of them.
    let biases = bias.repeat((1024 / x.width.max(1)).max(1));
    for_rows(
        out,
        x.width,
        x.values.len() * ELEMENT_COST,
        #[inline(always)]
        |row, out| {
            for (first, out) in (row * x.width..).step_by(biases.len()).zip(out.chunks_mut(biases.len())) {
                let out = out.write_copy_of_slice(&x.values[first..][..out.len()]);
                match gate.activation {
                    Activation::Identity => gate.apply(first, out, &biases, |x, bias| x + bias),
                    Activation::Relu => gate.apply(first, out, &biases, |x, bias| relu(x + bias)),
                    Activation::Elu => {
                        gate.apply(first, out, &biases, |x, b| relu(x + b) + (exp((x + b).min(0.0)) - 1.0));
                    }
                }
            }
        },
    );
}

pub(super) fn activate_backward(output: &[f32], gate: Gate, grad: &mut [f32]) {
    for_rows(
        grad,
        1,
        output.len() * ELEMENT_COST,
        #[inline(always)]
        |first, grad| {
            let (output, kept) = (&output[first..], gate.scale.recip());
            match gate.activation {
                Activation::Identity => gate.apply(first, grad, output, |grad, _| grad),
                // A dropped element has an output of zero too, so no hash is needed.
                Activation::Relu => {
                    let open = Gate { threshold: 0, ..gate };
                    open.apply(first, grad, output, |grad, out| grad * if out > 0.0 { open.scale } else { 0.0 });
                }
                Activation::Elu => gate.apply(first, grad, output, |grad, out| grad * (out.min(0.0) * kept + 1.0)),
            }
        },
    );
}

pub(super) fn adam([weights, mean, variance]: [&mut [f32]; 3], grad: &[f32], step: AdamStep) {
    let chunk = TASK_COST / (2 * ELEMENT_COST);
    let flushed = |value: f32, floor: f32| if value.abs() < floor { 0.0 } else { value };
    let chunks = (
        weights.par_chunks_mut(chunk),
        mean.par_chunks_mut(chunk),
        variance.par_chunks_mut(chunk),
        grad.par_chunks(chunk),
    );
    chunks.into_par_iter().for_each(|(weights, mean, variance, grad)| {
        vectorised(
            #[inline(always)]
            move || {
                for (((weight, mean), variance), grad) in weights.iter_mut().zip(mean).zip(variance).zip(grad) {
                    let grad = grad + step.decay * *weight;
                    let new_mean = flushed(MOMENTUM[0] * *mean + (1.0 - MOMENTUM[0]) * grad, NEGLIGIBLE[1]);
                    let new_variance = MOMENTUM[1] * *variance + (1.0 - MOMENTUM[1]) * grad * grad;
                    let change = step.rate * new_mean / (new_variance.sqrt() + step.epsilon);
                    *weight = flushed(*weight - change, NEGLIGIBLE[0]);
                    (*mean, *variance) = (new_mean, flushed(new_variance, NEGLIGIBLE[2]));
                }
            },
        );
    });
}
