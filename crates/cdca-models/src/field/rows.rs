use std::collections::HashMap;
use std::fmt::Debug;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Csr, Features, Row};

use crate::Sparse;
use crate::ops::{product, scale_rows, sparse_product, upload};

/// A matrix that is only ever multiplied by weights, so that it can stay sparse or factored.
pub trait Rows: Debug + Send + Sync {
    /// `self · weights`.
    fn project(&self, weights: &Tensor<2>) -> Tensor<2>;
}

impl Rows for Tensor<2> {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        product(self.clone(), weights.clone())
    }
}

/// Rows that are each multiplied by a factor.
#[derive(Debug, Clone)]
pub struct ScaledRows<R> {
    /// The rows as they were.
    pub rows: R,
    /// `[rows, 1]`
    pub factors: Tensor<2>,
}

impl<R: Rows> Rows for ScaledRows<R> {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        scale_rows(self.rows.project(weights), self.factors.clone())
    }
}

/// The feature rows of some nodes on a device. Sparse rows stay sparse, even beside dense ones.
#[derive(Debug, Clone)]
pub struct FeatureRows {
    /// Multiplies `[W; dense · W]`: a sparse row is stored as it is, and a dense row is a 1 that picks its product.
    /// A part that no row uses is left out, and so is this matrix if all rows are dense.
    mixer: Option<Sparse>,
    has_sparse: bool,
    dense: Option<Tensor<2>>,
    /// If the fields above hold each distinct row only once, this deals their products out to the nodes.
    copies: Option<Sparse>,
}

impl FeatureRows {
    /// Uploads the rows of `nodes`.
    pub fn new(features: &Features, nodes: &[usize], device: &Device) -> Self {
        Self::with_gaps(features, nodes.iter().copied().map(Some), device)
    }

    /// The same, with a row of zeros for each `None`.
    pub(super) fn with_gaps(
        features: &Features,
        nodes: impl Iterator<Item = Option<usize>> + Clone,
        device: &Device,
    ) -> Self {
        if !features.is_mostly_copies() {
            return Self::of_each(features, nodes, device);
        }
        let (mut distinct, mut places) = (Vec::new(), HashMap::new());
        let mut place_of = |node: Option<usize>| {
            *places.entry(node.map(|node| features.origin_of(node))).or_insert_with(|| {
                distinct.push(node);
                distinct.len() - 1
            })
        };
        let rows = Vec::from_iter(nodes.map(&mut place_of));
        let copies = Some(Sparse::gather(distinct.len(), rows));
        Self { copies, ..Self::of_each(features, distinct.into_iter(), device) }
    }

    fn of_each(features: &Features, nodes: impl Iterator<Item = Option<usize>> + Clone, device: &Device) -> Self {
        let (mut dense_nodes, mut entries, mut rows, mut has_sparse) = (Vec::new(), 0, 0, false);
        for node in nodes.clone() {
            match node.map(|node| (node, features.row(node))) {
                Some((node, Row::Dense(_))) => dense_nodes.push(node),
                Some((_, Row::Sparse(columns, _))) => (entries, has_sparse) = (entries + columns.len(), true),
                None => {}
            }
            rows += 1;
        }
        let dense = (!dense_nodes.is_empty()).then(|| upload(features.to_matrix(&dense_nodes), device));
        let has_sparse = has_sparse || dense.is_none();
        if !has_sparse && dense_nodes.len() == rows {
            return Self { mixer: None, has_sparse, dense, copies: None };
        }
        let first_dense = if has_sparse { features.width() } else { 0 };
        let mut mixer = Csr::with_capacity(first_dense + dense_nodes.len(), entries + dense_nodes.len());
        let mut next_dense = first_dense..;
        for node in nodes {
            match node.map(|node| features.row(node)) {
                Some(Row::Sparse(columns, values)) => mixer.push_slices(columns, values),
                Some(Row::Dense(_)) => mixer.push_row(next_dense.next().map(|column| (column, 1.0))),
                None => mixer.push_row(None),
            }
        }
        Self { mixer: Some(mixer.into()), has_sparse, dense, copies: None }
    }
}

impl Rows for FeatureRows {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        let stacked = match &self.dense {
            Some(dense) if self.has_sparse => Tensor::cat(vec![weights.clone(), dense.project(weights)], 0),
            Some(dense) => dense.project(weights),
            None => weights.clone(),
        };
        self.mixer.iter().chain(&self.copies).fold(stacked, |rows, matrix| sparse_product(matrix, rows))
    }
}
