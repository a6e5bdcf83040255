//! Threaded, vectorised kernels for the backends whose tensors live in host memory.
//!
//! Work is cut into chunks by shape alone, so results do not depend on the number of threads.

mod dense;
mod heads;
mod host;
mod memory;
mod pointwise;
mod softmax;
mod sparse;

use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use rayon::prelude::*;

use self::host::Host;
use super::{AdamStep, Backward, Differentiable, Gate};
use crate::Sparse;
use crate::ops::Transposed;

/// A contiguous row-major matrix.
#[derive(Clone, Copy)]
struct MatrixView<'a> {
    values: &'a [f32],
    rows: usize,
    width: usize,
}

impl<'a> MatrixView<'a> {
    #[inline(always)]
    fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.width..][..self.width]
    }
}

/// Multiply-adds that are worth a task of their own: some tens of microseconds.
const TASK_COST: usize = 1 << 17;

/// Calls `work(first_row, rows)` on chunks of `out`, in parallel and compiled for the CPU's widest vectors.
/// `work` must be `#[inline(always)]` to get those.
fn for_rows<T: Send>(out: &mut [T], width: usize, cost: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    let rows = (out.len() / width.max(1)).div_ceil(cost.div_ceil(TASK_COST).max(1));
    let chunk = |(index, out): (usize, &mut [T])| {
        vectorised(
            #[inline(always)]
            || work(index * rows, out),
        )
    };
    match out.len() {
        0 => {}
        all if all <= rows * width => chunk((0, out)),
        _ => out.par_chunks_mut(rows * width).enumerate().for_each(chunk),
    }
}

#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

impl<B: Host> Differentiable for B {
    fn sparse_product(x: FloatTensor<B>, matrix: &Sparse) -> FloatTensor<B> {
        let x = B::contiguous(x);
        B::matrix([matrix.csr().rows(), x.shape()[1]], sparse::product(matrix, B::view(&x)))
    }

    fn weighted_product(x: FloatTensor<B>, weights: FloatTensor<B>, pattern: &Sparse) -> FloatTensor<B> {
        let ([x, weights], pattern) = ([x, weights].map(B::contiguous), pattern.csr());
        let shape = [pattern.rows(), x.shape()[1]];
        match B::view(&weights) {
            MatrixView { values, width: 1, .. } => {
                B::matrix(shape, sparse::product_with_values(pattern, values, B::view(&x)))
            }
            weights => B::output(shape, |out| heads::product(pattern, weights, B::view(&x), out)),
        }
    }

    fn sampled_dots(a: FloatTensor<B>, b: FloatTensor<B>, pattern: &Sparse, heads: usize) -> FloatTensor<B> {
        let [a, b] = [a, b].map(B::contiguous);
        B::output([pattern.entries(), heads], |out| heads::dots(pattern.csr(), B::view(&a), B::view(&b), heads, out))
    }

    fn row_softmax(scores: FloatTensor<B>, pattern: &Sparse) -> FloatTensor<B> {
        let heads = scores.shape()[1];
        B::updated(scores, |scores| softmax::by_row(pattern.csr(), heads, scores))
    }

    fn dense_product(a: FloatTensor<B>, b: FloatTensor<B>, transposed: Transposed) -> FloatTensor<B> {
        let [a, b] = [a, b].map(B::contiguous);
        let product = dense::Product::new(B::view(&a), B::view(&b), transposed);
        B::matrix(product.shape(), product.compute())
    }

    fn activate(x: FloatTensor<B>, bias: FloatTensor<B>, gate: Gate) -> FloatTensor<B> {
        let [x, bias] = [x, bias].map(B::contiguous);
        B::matrix(x.shape().dims(), pointwise::activate(B::view(&x), B::view(&bias).values, gate))
    }

    fn cross_entropy(logits: FloatTensor<B>, classes: FloatTensor<B>) -> FloatTensor<B> {
        let [logits, classes] = [logits, classes].map(B::contiguous);
        B::output([logits.shape()[0], 1], |out| softmax::cross_entropy(B::view(&logits), B::view(&classes).values, out))
    }
}

impl<B: Host> Backward for B {
    fn row_softmax_backward(grad: FloatTensor<B>, output: FloatTensor<B>, pattern: &Sparse) -> FloatTensor<B> {
        let output = B::contiguous(output);
        B::updated(grad, |grad| softmax::by_row_backward(pattern.csr(), B::view(&output), grad))
    }

    fn activate_backward(grad: FloatTensor<B>, output: FloatTensor<B>, gate: Gate) -> FloatTensor<B> {
        let output = B::contiguous(output);
        B::updated(grad, |grad| pointwise::activate_backward(B::view(&output).values, gate, grad))
    }

    fn column_sums(x: FloatTensor<B>) -> FloatTensor<B> {
        let x = B::contiguous(x);
        B::matrix([1, x.shape()[1]], dense::sum_of_rows(B::view(&x).values, x.shape()[1]))
    }

    fn cross_entropy_backward(
        grad: FloatTensor<B>,
        logits: FloatTensor<B>,
        classes: FloatTensor<B>,
        losses: FloatTensor<B>,
    ) -> FloatTensor<B> {
        let (logits, per_row) = (B::contiguous(logits), [grad, classes, losses].map(B::contiguous));
        let per_row = per_row.each_ref().map(|column| B::view(column).values);
        B::output(logits.shape().dims(), |out| softmax::cross_entropy_backward(B::view(&logits), per_row, out))
    }

    fn adam(
        weights: FloatTensor<B>,
        mean: FloatTensor<B>,
        variance: FloatTensor<B>,
        grad: FloatTensor<B>,
        step: AdamStep,
    ) -> (FloatTensor<B>, FloatTensor<B>, FloatTensor<B>) {
        let (mut state, grad) = ([weights, mean, variance].map(B::contiguous), B::contiguous(grad));
        pointwise::adam(state.each_mut().map(B::values_mut), B::view(&grad).values, step);
        state.into()
    }
}
