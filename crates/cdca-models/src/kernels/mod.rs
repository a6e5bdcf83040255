//! The only per-backend code of the workspace: two Burn backend extensions and their implementations.
//!
//! All tensors are two-dimensional and `f32`. [`crate::ops`] checks their shapes before they get here.

// Upstream has deprecated burn-ndarray, which the macro below names.
#![allow(deprecated)]

mod autodiff;
mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, backend_extension};

pub use self::cpu::CacheAligned;
use crate::Sparse;
use crate::ops::{Activation, Transposed};

/// The ops that gradients flow through. Their namesakes in [`crate::ops`] say what they compute.
#[backend_extension(Autodiff, Flex, NdArray: cfg(feature = "ndarray"), Cube: cfg(feature = "wgpu"))]
pub trait Differentiable: Backend {
    fn sparse_product(x: FloatTensor<Self>, matrix: &Sparse) -> FloatTensor<Self>;
    fn weighted_product(x: FloatTensor<Self>, weights: FloatTensor<Self>, pattern: &Sparse) -> FloatTensor<Self>;
    fn add_weighted_product(
        sum: FloatTensor<Self>,
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        pattern: &Sparse,
    ) -> FloatTensor<Self>;
    fn partly_weighted_product(
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        constant: &Sparse,
        pattern: &Sparse,
    ) -> FloatTensor<Self>;
    fn row_dots(a: FloatTensor<Self>, b: FloatTensor<Self>) -> FloatTensor<Self>;
    fn scale_rows(x: FloatTensor<Self>, factors: FloatTensor<Self>) -> FloatTensor<Self>;
    fn sampled_dots(a: FloatTensor<Self>, b: FloatTensor<Self>, pattern: &Sparse, heads: usize) -> FloatTensor<Self>;
    fn row_softmax(scores: FloatTensor<Self>, pattern: &Sparse) -> FloatTensor<Self>;
    fn dense_product(a: FloatTensor<Self>, b: FloatTensor<Self>, transposed: Transposed) -> FloatTensor<Self>;
    fn activate(x: FloatTensor<Self>, bias: FloatTensor<Self>, gate: Gate) -> FloatTensor<Self>;
    fn cross_entropy(logits: FloatTensor<Self>, classes: FloatTensor<Self>) -> FloatTensor<Self>;
}

/// The ops that no gradient flows through: mostly those of backward passes and of the optimiser.
#[backend_extension(Flex, NdArray: cfg(feature = "ndarray"), Cube: cfg(feature = "wgpu"))]
pub trait Backward: Backend {
    fn row_softmax_backward(grad: FloatTensor<Self>, output: FloatTensor<Self>, pattern: &Sparse) -> FloatTensor<Self>;
    fn activate_backward(grad: FloatTensor<Self>, output: FloatTensor<Self>, gate: Gate) -> FloatTensor<Self>;
    fn column_sums(x: FloatTensor<Self>) -> FloatTensor<Self>;
    fn cross_entropy_backward(
        grad: FloatTensor<Self>,
        logits: FloatTensor<Self>,
        classes: FloatTensor<Self>,
        losses: FloatTensor<Self>,
    ) -> FloatTensor<Self>;
    /// For each query, the log-sum-exp of its dot products with the keys whose mask is not 0, and the mean of those
    /// keys under the softmax of the same products.
    fn attend(
        queries: FloatTensor<Self>,
        keys: FloatTensor<Self>,
        mask: FloatTensor<Self>,
    ) -> (FloatTensor<Self>, FloatTensor<Self>);
    /// `a` if the one value of `condition` is not 0, and otherwise `b`.
    fn choose(condition: FloatTensor<Self>, a: FloatTensor<Self>, b: FloatTensor<Self>) -> FloatTensor<Self>;
    /// Returns the new weights and moments.
    fn adam(
        weights: FloatTensor<Self>,
        mean: FloatTensor<Self>,
        variance: FloatTensor<Self>,
        grad: FloatTensor<Self>,
        step: AdamStep,
    ) -> (FloatTensor<Self>, FloatTensor<Self>, FloatTensor<Self>);
}

/// An activation followed by dropout. Element `i` is kept if `hash(key + i) >= threshold`, on every backend.
#[derive(Debug, Clone, Copy)]
pub struct Gate {
    pub activation: Activation,
    pub key: u32,
    pub threshold: u32,
    pub scale: f32,
}

/// The multipliers of that hash, which is Chris Wellons's `lowbias32`.
const HASH: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

/// The scalars of one Adam update, bias corrections folded in.
#[derive(Debug, Clone, Copy)]
pub struct AdamStep {
    pub rate: f32,
    pub epsilon: f32,
    pub decay: f32,
}

/// How much of Adam's two moments one step keeps.
pub const MOMENTUM: [f32; 2] = [0.9, 0.999];

/// Weight decay drives unused weights and their moments towards denormal numbers, which slow some CPUs many times
/// over. Below these sizes a weight, a mean and a variance become zero instead.
const NEGLIGIBLE: [f32; 3] = [1e-12, 1e-20, 1e-35];

/// Stands for the logarithm of an empty sum. Unlike −∞ it gives 0 when it is multiplied by 0.
pub const LOG_OF_NOTHING: f32 = -1e30;

/// The `(rows, inner, columns)` of a dense product, and the `(row, column)` strides of its two operands.
fn product_layout(a: [usize; 2], b: [usize; 2], transposed: Transposed) -> ([usize; 3], [usize; 2], [usize; 2]) {
    match transposed {
        Transposed::Neither => ([a[0], a[1], b[1]], [a[1], 1], [b[1], 1]),
        Transposed::Left => ([a[1], a[0], b[1]], [1, a[1]], [b[1], 1]),
        Transposed::Right => ([a[0], a[1], b[0]], [a[1], 1], [1, b[1]]),
    }
}
