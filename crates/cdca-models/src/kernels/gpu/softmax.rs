//! Cross-entropy, and the softmax over the entries of each row of a sparse pattern.

use burn::cubecl::{self, prelude::*};
use burn_cubecl::tensor::CubeTensor;

use super::sparse::uploaded;
use super::{buffer, dims, empty, launch};
use crate::Sparse;

/// The largest of `count` values that lie `stride` apart from `first` on, and the sum of `e^(value − largest)`.
#[cube]
fn largest_and_sum(values: &[f32], first: usize, count: usize, stride: usize) -> (f32, f32) {
    let mut largest = values[first];
    for at in 1..count {
        largest = largest.max(values[first + at * stride]);
    }
    let mut sum = 0.0f32;
    for at in 0..count {
        sum += (values[first + at * stride] - largest).exp();
    }
    (largest, sum)
}

pub(super) fn cross_entropy(logits: &CubeTensor, classes: &CubeTensor) -> CubeTensor {
    let [rows, width] = dims(logits);
    let out = empty(logits, [rows, 1]);
    launch!(cross_entropy_kernel, logits, rows, buffer(logits), buffer(classes), buffer(&out), width as u32);
    out
}

#[cube(launch)]
fn cross_entropy_kernel(threads: u32, logits: &[f32], classes: &[f32], out: &mut [f32], width: u32) {
    if ABSOLUTE_POS < threads as usize {
        let first = ABSOLUTE_POS * width as usize;
        let (largest, sum) = largest_and_sum(logits, first, width as usize, 1usize);
        out[ABSOLUTE_POS] = largest - logits[first + classes[ABSOLUTE_POS] as usize] + sum.ln();
    }
}

pub(super) fn cross_entropy_backward(logits: &CubeTensor, per_row: [&CubeTensor; 3]) -> CubeTensor {
    let ([rows, width], [grad, classes, losses]) = (dims(logits), per_row.map(buffer));
    let out = empty(logits, [rows, width]);
    launch!(slope_kernel, logits, rows * width, buffer(logits), grad, classes, losses, buffer(&out), width as u32);
    out
}

#[cube(launch)]
fn slope_kernel(
    threads: u32,
    logits: &[f32],
    grad: &[f32],
    classes: &[f32],
    losses: &[f32],
    out: &mut [f32],
    width: u32,
) {
    if ABSOLUTE_POS < threads as usize {
        let row = ABSOLUTE_POS / width as usize;
        let at_class = row * width as usize + classes[row] as usize;
        let probability = (logits[ABSOLUTE_POS] - logits[at_class] - losses[row]).exp();
        out[ABSOLUTE_POS] = (probability - select(ABSOLUTE_POS == at_class, 1.0f32, 0.0f32)) * grad[row];
    }
}

pub(super) fn by_row(pattern: &Sparse, scores: &CubeTensor) -> CubeTensor {
    let (heads, out) = (dims(scores)[1], empty(scores, dims(scores)));
    let [offsets, source, target] = [&uploaded(pattern, scores).offsets, scores, &out].map(buffer);
    launch!(by_row_kernel, scores, pattern.csr().rows() * heads, offsets, source, target, heads as u32);
    out
}

/// One thread for each row and head.
#[cube(launch)]
fn by_row_kernel(threads: u32, offsets: &[u32], scores: &[f32], out: &mut [f32], heads: u32) {
    if ABSOLUTE_POS < threads as usize {
        let heads = heads as usize;
        let (first, count) = entries_of(offsets, heads);
        let (largest, sum) = largest_and_sum(scores, first, count, heads);
        for at in 0..count {
            out[first + at * heads] = (scores[first + at * heads] - largest).exp() / sum;
        }
    }
}

pub(super) fn by_row_backward(pattern: &Sparse, output: &CubeTensor, grad: &CubeTensor) -> CubeTensor {
    let (heads, out) = (dims(grad)[1], empty(grad, dims(grad)));
    let [offsets, output, source, target] = [&uploaded(pattern, grad).offsets, output, grad, &out].map(buffer);
    launch!(by_row_backward_kernel, grad, pattern.csr().rows() * heads, offsets, output, source, target, heads as u32);
    out
}

#[cube(launch)]
fn by_row_backward_kernel(threads: u32, offsets: &[u32], output: &[f32], grad: &[f32], out: &mut [f32], heads: u32) {
    if ABSOLUTE_POS < threads as usize {
        let heads = heads as usize;
        let (first, count) = entries_of(offsets, heads);
        let mut mean = 0.0f32;
        for at in 0..count {
            mean += grad[first + at * heads] * output[first + at * heads];
        }
        for at in 0..count {
            out[first + at * heads] = output[first + at * heads] * (grad[first + at * heads] - mean);
        }
    }
}

/// Where this thread's row and head start, and how many entries the row has.
#[cube]
fn entries_of(offsets: &[u32], heads: usize) -> (usize, usize) {
    let row = ABSOLUTE_POS / heads;
    (offsets[row] as usize * heads + ABSOLUTE_POS % heads, (offsets[row + 1] - offsets[row]) as usize)
}
