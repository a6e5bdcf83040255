//! The gradient of each op, written once for all backends.

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn::backend::autodiff::{grads::Gradients, ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, TensorMetadata};

use super::{Backward, Differentiable, Gate};
use crate::Sparse;
use crate::ops::Transposed::{self, Left, Neither, Right};

impl<B: Differentiable + Backward, C: CheckpointStrategy> Differentiable for Autodiff<B, C> {
    fn sparse_product(x: FloatTensor<Self>, matrix: &Sparse) -> FloatTensor<Self> {
        let (x, node) = x.into_parts();
        let matrix = matrix.clone();
        record::<B, C, 1>([node], B::sparse_product(x, &matrix), move |grad, _| {
            [Some(B::sparse_product(grad, matrix.transposed()))]
        })
    }

    fn weighted_product(x: FloatTensor<Self>, weights: FloatTensor<Self>, pattern: &Sparse) -> FloatTensor<Self> {
        let ((x, x_node), (weights, weights_node)) = (x.into_parts(), weights.into_parts());
        let (output, pattern) = (B::weighted_product(x.clone(), weights.clone(), pattern), pattern.clone());
        record::<B, C, 2>([x_node, weights_node], output, move |grad, wanted| {
            let heads = weights.shape()[1];
            [
                wanted[0].then(|| transposed_weighted_product::<B>(grad.clone(), weights, &pattern)),
                wanted[1].then(|| B::sampled_dots(grad, x, &pattern, heads)),
            ]
        })
    }

    fn add_weighted_product(
        sum: FloatTensor<Self>,
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        pattern: &Sparse,
    ) -> FloatTensor<Self> {
        let [(sum, sum_node), (x, x_node), (weights, weights_node)] = [sum, x, weights].map(|input| input.into_parts());
        let output = B::add_weighted_product(sum, x.clone(), weights.clone(), pattern);
        let pattern = pattern.clone();
        record::<B, C, 3>([sum_node, x_node, weights_node], output, move |grad, wanted| {
            let of_x = wanted[1].then(|| transposed_weighted_product::<B>(grad.clone(), weights, &pattern));
            let of_weights = wanted[2].then(|| B::sampled_dots(grad.clone(), x, &pattern, 1));
            [Some(grad), of_x, of_weights]
        })
    }

    fn partly_weighted_product(
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        constant: &Sparse,
        pattern: &Sparse,
    ) -> FloatTensor<Self> {
        let ((x, x_node), (weights, weights_node)) = (x.into_parts(), weights.into_parts());
        let output = B::partly_weighted_product(x.clone(), weights.clone(), constant, pattern);
        let (constant, pattern) = (constant.clone(), pattern.clone());
        record::<B, C, 2>([x_node, weights_node], output, move |grad, wanted| {
            let of_x = wanted[0].then(|| {
                let weights = B::sparse_product(weights, pattern.entries_by_column());
                B::partly_weighted_product(grad.clone(), weights, constant.transposed(), pattern.transposed())
            });
            [of_x, wanted[1].then(|| B::sampled_dots(grad, x, &pattern, 1))]
        })
    }

    fn row_dots(a: FloatTensor<Self>, b: FloatTensor<Self>) -> FloatTensor<Self> {
        let ((a, a_node), (b, b_node)) = (a.into_parts(), b.into_parts());
        record::<B, C, 2>([a_node, b_node], B::row_dots(a.clone(), b.clone()), move |grad, wanted| {
            [wanted[0].then(|| B::scale_rows(b, grad.clone())), wanted[1].then(|| B::scale_rows(a, grad))]
        })
    }

    fn scale_rows(x: FloatTensor<Self>, factors: FloatTensor<Self>) -> FloatTensor<Self> {
        let ((x, x_node), (factors, factors_node)) = (x.into_parts(), factors.into_parts());
        record::<B, C, 2>([x_node, factors_node], B::scale_rows(x.clone(), factors.clone()), move |grad, wanted| {
            [wanted[0].then(|| B::scale_rows(grad.clone(), factors)), wanted[1].then(|| B::row_dots(grad, x))]
        })
    }

    fn sampled_dots(a: FloatTensor<Self>, b: FloatTensor<Self>, pattern: &Sparse, heads: usize) -> FloatTensor<Self> {
        let ((a, a_node), (b, b_node)) = (a.into_parts(), b.into_parts());
        let (output, pattern) = (B::sampled_dots(a.clone(), b.clone(), pattern, heads), pattern.clone());
        record::<B, C, 2>([a_node, b_node], output, move |grad, wanted| {
            [
                wanted[0].then(|| B::weighted_product(b, grad.clone(), &pattern)),
                wanted[1].then(|| transposed_weighted_product::<B>(a, grad, &pattern)),
            ]
        })
    }

    fn row_softmax(scores: FloatTensor<Self>, pattern: &Sparse) -> FloatTensor<Self> {
        let (scores, node) = scores.into_parts();
        let (output, pattern) = (B::row_softmax(scores, pattern), pattern.clone());
        record::<B, C, 1>([node], output.clone(), move |grad, _| {
            [Some(B::row_softmax_backward(grad, output, &pattern))]
        })
    }

    fn dense_product(a: FloatTensor<Self>, b: FloatTensor<Self>, transposed: Transposed) -> FloatTensor<Self> {
        let ((a, a_node), (b, b_node)) = (a.into_parts(), b.into_parts());
        record::<B, C, 2>([a_node, b_node], B::dense_product(a.clone(), b.clone(), transposed), move |grad, wanted| {
            let products = match transposed {
                Neither => [(grad.clone(), b, Right), (a, grad, Left)],
                Left => [(b, grad.clone(), Right), (a, grad, Neither)],
                Right => [(grad.clone(), b, Neither), (grad, a, Left)],
            };
            std::array::from_fn(|input| {
                let (left, right, transposed) = products[input].clone();
                wanted[input].then(|| B::dense_product(left, right, transposed))
            })
        })
    }

    fn activate(x: FloatTensor<Self>, bias: FloatTensor<Self>, gate: Gate) -> FloatTensor<Self> {
        let ((x, x_node), (bias, bias_node)) = (x.into_parts(), bias.into_parts());
        let output = B::activate(x, bias, gate);
        record::<B, C, 2>([x_node, bias_node], output.clone(), move |grad, wanted| {
            let grad = B::activate_backward(grad, output, gate);
            [Some(grad.clone()), wanted[1].then(|| B::column_sums(grad))]
        })
    }

    fn cross_entropy(logits: FloatTensor<Self>, classes: FloatTensor<Self>) -> FloatTensor<Self> {
        let ((logits, node), classes) = (logits.into_parts(), classes.into_primitive());
        let losses = B::cross_entropy(logits.clone(), classes.clone());
        record::<B, C, 1>([node], losses.clone(), move |grad, _| {
            [Some(B::cross_entropy_backward(grad, logits, classes, losses))]
        })
    }
}

fn transposed_weighted_product<B: Differentiable>(
    x: FloatTensor<B>,
    weights: FloatTensor<B>,
    pattern: &Sparse,
) -> FloatTensor<B> {
    B::weighted_product(x, B::sparse_product(weights, pattern.entries_by_column()), pattern.transposed())
}

/// Puts `output` on the tape. `gradients` gets the output's gradient, and which inputs want one.
fn record<B: Backend, C: CheckpointStrategy, const N: usize>(
    inputs: [ops::NodeGuard; N],
    output: FloatTensor<B>,
    gradients: impl FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send + 'static,
) -> FloatTensor<Autodiff<B, C>> {
    ops::Backward::<B, N>::prepare::<C>(BackwardStep(gradients), inputs).compute_bound().stateless(output)
}

struct BackwardStep<F>(F);

impl<F> std::fmt::Debug for BackwardStep<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("BackwardStep")
    }
}

impl<B: Backend, F, const N: usize> ops::Backward<B, N> for BackwardStep<F>
where
    F: FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send + 'static,
{
    type State = ();

    fn backward(self, ops: ops::Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let results = self.0(grads.consume::<B>(&ops.node), ops.parents.each_ref().map(Option::is_some));
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let (Some(parent), Some(result)) = (parent, result) {
                grads.register::<B>(parent.id, result);
            }
        }
    }
}
