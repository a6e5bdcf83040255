//! Errors of a reconstruction that has low rank, without writing it out.

use burn::tensor::{Device, Tensor};
use cdca_graph::Graph;
use cdca_models::ops::{Transposed, column, product, product_with, row_dots};

/// The squared distance between each row of a matrix `T` and that of `L Rᵀ`, given `‖t‖²` and `T R`:
/// `‖t − l Rᵀ‖² = ‖t‖² − 2 l · (t R) + l (Rᵀ R) lᵀ`. It stays above 0, so that its root has a gradient.
pub(super) fn squared_distances(
    squared_norms: &Tensor<2>,
    projected: Tensor<2>,
    left: Tensor<2>,
    right: &Tensor<2>,
) -> Tensor<2> {
    let gram = product_with(right.clone(), right.clone(), Transposed::Left);
    (row_dots(product(left.clone(), gram) - projected * 2.0, left) + squared_norms.clone()).clamp_min(1e-12)
}

/// `‖x‖²` of each node's features.
pub(super) fn squared_feature_norms(graph: &Graph, device: &Device) -> Tensor<2> {
    column(graph.features().rows().map(|row| row.norm().powi(2)), device)
}

/// `rows` with a column of ones, for the bias of the layer that reads them.
pub(super) fn with_ones(rows: Tensor<2>) -> Tensor<2> {
    let ones = Tensor::ones([rows.dims()[0], 1], &rows.device());
    Tensor::cat(vec![rows, ones], 1)
}
