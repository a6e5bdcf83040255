//! Cross-entropy, and the softmax over the entries of each row of a sparse pattern.

use burn::cubecl::{self, prelude::*};
use burn_cubecl::tensor::CubeTensor;

use super::sparse::segments;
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

/// Each thread takes one head of one segment of a row. It sums that, and in a second kernel merges its row's sums.
pub(super) fn by_row(pattern: &Sparse, scores: &CubeTensor) -> CubeTensor {
    let ([starts, siblings], heads) = (segments(pattern, scores), dims(scores)[1]);
    let threads = (dims(starts)[0] - 1) * heads;
    let (tops, sums, out) = (empty(scores, [threads, 1]), empty(scores, [threads, 1]), empty(scores, dims(scores)));
    let [first, source, top_target, sum_target] = [starts, scores, &tops, &sums].map(buffer);
    launch!(segment_sums_kernel, scores, threads, first, source, top_target, sum_target, heads as u32);
    let [starts, siblings, tops, sums, source, target] = [starts, siblings, &tops, &sums, scores, &out].map(buffer);
    launch!(by_row_kernel, scores, threads, starts, siblings, tops, sums, source, target, heads as u32);
    out
}

#[cube(launch)]
fn segment_sums_kernel(threads: u32, starts: &[u32], scores: &[f32], tops: &mut [f32], sums: &mut [f32], heads: u32) {
    if ABSOLUTE_POS < threads as usize {
        let (first, count) = entries_of(starts, heads as usize);
        if count > 0 {
            let (largest, sum) = largest_and_sum(scores, first, count, heads as usize);
            tops[ABSOLUTE_POS] = largest;
            sums[ABSOLUTE_POS] = sum;
        }
    }
}

#[cube(launch)]
fn by_row_kernel(
    threads: u32,
    starts: &[u32],
    siblings: &[u32],
    tops: &[f32],
    sums: &[f32],
    scores: &[f32],
    out: &mut [f32],
    heads: u32,
) {
    if ABSOLUTE_POS < threads as usize {
        let heads = heads as usize;
        let (first_part, part_count) = siblings_of(siblings, heads);
        let mut largest = tops[first_part];
        let mut sum = 0.0f32;
        for at in 0..part_count {
            let part = first_part + at * heads;
            let top = largest.max(tops[part]);
            sum = sum * (largest - top).exp() + sums[part] * (tops[part] - top).exp();
            largest = top;
        }
        let (first, count) = entries_of(starts, heads);
        for at in 0..count {
            out[first + at * heads] = (scores[first + at * heads] - largest).exp() / sum;
        }
    }
}

pub(super) fn by_row_backward(pattern: &Sparse, output: &CubeTensor, grad: &CubeTensor) -> CubeTensor {
    let ([starts, siblings], heads) = (segments(pattern, grad), dims(grad)[1]);
    let threads = (dims(starts)[0] - 1) * heads;
    let (parts, out) = (empty(grad, [threads, 1]), empty(grad, dims(grad)));
    let [first, left, right, target] = [starts, output, grad, &parts].map(buffer);
    launch!(segment_dots_kernel, grad, threads, first, left, right, target, heads as u32);
    let [starts, siblings, parts, output, source, target] = [starts, siblings, &parts, output, grad, &out].map(buffer);
    launch!(by_row_backward_kernel, grad, threads, starts, siblings, parts, output, source, target, heads as u32);
    out
}

#[cube(launch)]
fn segment_dots_kernel(threads: u32, starts: &[u32], output: &[f32], grad: &[f32], parts: &mut [f32], heads: u32) {
    if ABSOLUTE_POS < threads as usize {
        let heads = heads as usize;
        let (first, count) = entries_of(starts, heads);
        let mut sum = 0.0f32;
        for at in 0..count {
            sum += grad[first + at * heads] * output[first + at * heads];
        }
        parts[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch)]
fn by_row_backward_kernel(
    threads: u32,
    starts: &[u32],
    siblings: &[u32],
    parts: &[f32],
    output: &[f32],
    grad: &[f32],
    out: &mut [f32],
    heads: u32,
) {
    if ABSOLUTE_POS < threads as usize {
        let heads = heads as usize;
        let (first_part, part_count) = siblings_of(siblings, heads);
        let mut mean = 0.0f32;
        for at in 0..part_count {
            mean += parts[first_part + at * heads];
        }
        let (first, count) = entries_of(starts, heads);
        for at in 0..count {
            out[first + at * heads] = output[first + at * heads] * (grad[first + at * heads] - mean);
        }
    }
}

/// Where this thread's segment and head start, and how many entries the segment has.
#[cube]
fn entries_of(starts: &[u32], heads: usize) -> (usize, usize) {
    let segment = ABSOLUTE_POS / heads;
    (starts[segment] as usize * heads + ABSOLUTE_POS % heads, (starts[segment + 1] - starts[segment]) as usize)
}

/// The first thread that has this one's row and head, and how many do.
#[cube]
fn siblings_of(siblings: &[u32], heads: usize) -> (usize, usize) {
    let at = 2 * (ABSOLUTE_POS / heads);
    (siblings[at] as usize * heads + ABSOLUTE_POS % heads, (siblings[at + 1] - siblings[at]) as usize)
}
