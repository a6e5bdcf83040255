//! Activations with dropout, the choice between two tensors, and Adam.

use burn::cubecl::{self, prelude::*};
use burn_cubecl::tensor::CubeTensor;

use super::{buffer, dims, empty, launch};
use crate::kernels::{AdamStep, Gate, HASH, MOMENTUM};
use crate::ops::Activation;

/// Forwards, `x` is the input and `other` the bias. Backwards, `x` is the gradient and `other` the output.
pub(super) fn activate(x: &CubeTensor, other: &CubeTensor, gate: Gate, backwards: bool) -> CubeTensor {
    let ([rows, width], out) = (dims(x), empty(x, dims(x)));
    let [source, other, target] = [x, other, &out].map(buffer);
    let Gate { activation, key, threshold, scale } = gate;
    let (relu, elu) = (u32::from(activation == Activation::Relu), u32::from(activation == Activation::Elu));
    launch!(
        activate_kernel,
        x,
        rows * width,
        source,
        other,
        target,
        width as u32,
        key,
        threshold,
        scale,
        relu,
        elu,
        backwards
    );
    out
}

#[cube(launch)]
fn activate_kernel(
    threads: u32,
    x: &[f32],
    other: &[f32],
    out: &mut [f32],
    width: u32,
    key: u32,
    threshold: u32,
    scale: f32,
    relu: u32,
    elu: u32,
    #[comptime] backwards: bool,
) {
    if ABSOLUTE_POS < threads as usize {
        let mut value = x[ABSOLUTE_POS];
        if comptime![backwards] {
            let output = other[ABSOLUTE_POS];
            if relu == 1 && output <= 0.0 {
                value = 0.0;
            } else if elu == 1 && output < 0.0 {
                value *= output / scale + 1.0;
            }
        } else {
            value += other[ABSOLUTE_POS % width as usize];
            if relu == 1 && value < 0.0 {
                value = 0.0;
            } else if elu == 1 && value < 0.0 {
                value = value.exp() - 1.0;
            }
        }
        let mut hash = key + ABSOLUTE_POS as u32;
        hash = (hash ^ (hash >> 16)) * comptime![HASH[0]];
        hash = (hash ^ (hash >> 15)) * comptime![HASH[1]];
        out[ABSOLUTE_POS] = value * select(hash ^ (hash >> 16) >= threshold, scale, 0.0f32);
    }
}

pub(super) fn choose(condition: &CubeTensor, a: &CubeTensor, b: &CubeTensor) -> CubeTensor {
    let ([rows, width], out) = (dims(a), empty(a, dims(a)));
    launch!(choose_kernel, a, rows * width, buffer(condition), buffer(a), buffer(b), buffer(&out));
    out
}

#[cube(launch)]
fn choose_kernel(threads: u32, condition: &[f32], a: &[f32], b: &[f32], out: &mut [f32]) {
    if ABSOLUTE_POS < threads as usize {
        out[ABSOLUTE_POS] = select(condition[0] != 0.0, a[ABSOLUTE_POS], b[ABSOLUTE_POS]);
    }
}

pub(super) fn adam(state: [&CubeTensor; 3], grad: &CubeTensor, step: AdamStep) -> [CubeTensor; 3] {
    let (shape, AdamStep { rate, epsilon, decay }) = (dims(grad), step);
    let updated = state.map(|_| empty(grad, shape));
    let ([w, m, v], [new_w, new_m, new_v]) = (state.map(buffer), updated.each_ref().map(buffer));
    launch!(adam_kernel, grad, shape[0] * shape[1], buffer(grad), w, m, v, new_w, new_m, new_v, rate, epsilon, decay);
    updated
}

#[cube(launch)]
fn adam_kernel(
    threads: u32,
    grad: &[f32],
    weights: &[f32],
    mean: &[f32],
    variance: &[f32],
    new_weights: &mut [f32],
    new_mean: &mut [f32],
    new_variance: &mut [f32],
    rate: f32,
    epsilon: f32,
    decay: f32,
) {
    let at = ABSOLUTE_POS;
    if at < threads as usize {
        let grad = grad[at] + decay * weights[at];
        let mean = mean[at] * comptime![MOMENTUM[0]] + grad * comptime![1.0 - MOMENTUM[0]];
        let variance = variance[at] * comptime![MOMENTUM[1]] + grad * grad * comptime![1.0 - MOMENTUM[1]];
        new_weights[at] = weights[at] - rate * mean / (variance.sqrt() + epsilon);
        new_mean[at] = mean;
        new_variance[at] = variance;
    }
}
