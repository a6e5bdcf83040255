//! Threaded, vectorised kernels for the backends whose tensors live in host memory.
//!
//! Work is cut into chunks by shape alone, so results do not depend on the number of threads.

mod allocator;
mod dense;
mod heads;
mod host;
mod memory;
mod pointwise;
mod rows;
mod softmax;
mod sparse;
mod vectors;

use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;
use rayon::prelude::*;

pub use self::allocator::CacheAligned;
use self::host::Host;
use self::vectors::vectorised;
use super::{AdamStep, Backward, Differentiable, Gate, product_layout};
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

    fn add_weighted_product(
        sum: FloatTensor<B>,
        x: FloatTensor<B>,
        weights: FloatTensor<B>,
        pattern: &Sparse,
    ) -> FloatTensor<B> {
        let [x, weights] = [x, weights].map(B::contiguous);
        B::updated(sum, |sum| sparse::add_product(pattern.csr(), B::view(&weights).values, B::view(&x), sum))
    }

    fn partly_weighted_product(
        x: FloatTensor<B>,
        weights: FloatTensor<B>,
        constant: &Sparse,
        pattern: &Sparse,
    ) -> FloatTensor<B> {
        B::add_weighted_product(B::sparse_product(x.clone(), constant), x, weights, pattern)
    }

    fn row_dots(a: FloatTensor<B>, b: FloatTensor<B>) -> FloatTensor<B> {
        let [a, b] = [a, b].map(B::contiguous);
        B::output([a.shape()[0], 1], |out| rows::dots(B::view(&a), B::view(&b), out))
    }

    fn scale_rows(x: FloatTensor<B>, factors: FloatTensor<B>) -> FloatTensor<B> {
        let [x, factors] = [x, factors].map(B::contiguous);
        B::matrix(x.shape().dims(), rows::scaled(B::view(&x), B::view(&factors).values))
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
        let ([rows, _, columns], ..) = product_layout(a.shape().dims(), b.shape().dims(), transposed);
        B::matrix([rows, columns], dense::product(B::view(&a), B::view(&b), transposed))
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
        B::matrix([1, x.shape()[1]], rows::sum(B::view(&x).values, x.shape()[1]))
    }

    fn cross_entropy_backward(
        grad: FloatTensor<B>,
        logits: FloatTensor<B>,
        classes: FloatTensor<B>,
        losses: FloatTensor<B>,
    ) -> FloatTensor<B> {
        let (logits, per_row) = (B::contiguous(logits), [grad, classes, losses].map(B::contiguous));
        let per_row = per_row.each_ref().map(|column| B::view(column).values);
        B::matrix(logits.shape().dims(), softmax::cross_entropy_backward(B::view(&logits), per_row))
    }

    fn attend(queries: FloatTensor<B>, keys: FloatTensor<B>, mask: FloatTensor<B>) -> (FloatTensor<B>, FloatTensor<B>) {
        let [queries, keys, mask] = [queries, keys, mask].map(B::contiguous);
        let (log_sums, means) = softmax::attend(B::view(&queries), B::view(&keys), B::view(&mask).values);
        (B::matrix([log_sums.len(), 1], log_sums), B::matrix(queries.shape().dims(), means))
    }

    fn choose(condition: FloatTensor<B>, a: FloatTensor<B>, b: FloatTensor<B>) -> FloatTensor<B> {
        if B::values(&B::contiguous(condition))[0] != 0.0 { a } else { b }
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
