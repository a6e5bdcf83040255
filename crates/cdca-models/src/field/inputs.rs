use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::OnceLock;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Csr, Features, Graph, Row};

use super::{Hop, Scaffold};
use crate::Sparse;
use crate::ops::{product, sparse_product, upload};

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

/// The feature rows of some nodes on a device. Sparse rows stay sparse, even beside dense ones.
#[derive(Debug, Clone)]
pub struct FeatureRows {
    /// Multiplies `[W; dense · W; live · W]`: a sparse row is stored as it is, and any other row is a 1 that picks
    /// its product. Parts that no row uses are left out, and so is this matrix if all rows are dense.
    mixer: Option<Sparse>,
    has_sparse: bool,
    dense: Option<Tensor<2>>,
}

impl FeatureRows {
    /// Uploads the rows of `nodes`.
    pub fn new(features: &Features, nodes: &[usize], device: &Device) -> Self {
        Self::with_live(features, nodes, &HashMap::new(), device)
    }

    /// `live` maps the nodes whose rows come later to their place among those rows.
    fn with_live(features: &Features, nodes: &[usize], live: &HashMap<usize, usize>, device: &Device) -> Self {
        let row = |node: usize| live.get(&node).map_or_else(|| Ok(features.row(node)), Err);
        let (mut dense_nodes, mut entries, mut has_sparse) = (Vec::new(), nodes.len(), false);
        for &node in nodes {
            match row(node) {
                Ok(Row::Dense(_)) => dense_nodes.push(node),
                Ok(Row::Sparse(columns, _)) => (entries, has_sparse) = (entries + columns.len(), true),
                Err(_) => {}
            }
        }
        let dense = (!dense_nodes.is_empty()).then(|| upload(features.to_matrix(&dense_nodes), device));
        if dense_nodes.len() == nodes.len() && live.is_empty() {
            return Self { mixer: None, has_sparse, dense };
        }
        let first_dense = if has_sparse { features.width() } else { 0 };
        let first_live = first_dense + dense_nodes.len();
        let (mut mixer, mut next_dense) = (Csr::with_capacity(first_live + live.len(), entries), first_dense..);
        for &node in nodes {
            match row(node) {
                Ok(Row::Sparse(columns, values)) => mixer.push_slices(columns, values),
                Ok(Row::Dense(_)) => mixer.push_row(next_dense.next().map(|column| (column, 1.0))),
                Err(place) => mixer.push_row([(first_live + place, 1.0)]),
            }
        }
        Self { mixer: Some(mixer.into()), has_sparse, dense }
    }

    fn project_with(&self, live: Option<&dyn Rows>, weights: &Tensor<2>) -> Tensor<2> {
        let dense = self.dense.as_ref().map(|dense| dense.project(weights));
        let parts = [self.has_sparse.then(|| weights.clone()), dense, live.map(|live| live.project(weights))];
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        let stacked = if parts.len() == 1 { parts.remove(0) } else { Tensor::cat(parts, 0) };
        match &self.mixer {
            Some(mixer) => sparse_product(mixer, stacked),
            None => stacked,
        }
    }
}

impl Rows for FeatureRows {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        self.project_with(None, weights)
    }
}

/// The features of a field's nodes, uploaded in whichever form a layer first asks for.
#[derive(Debug)]
pub(super) struct FirstInput {
    features: Features,
    nodes: Vec<usize>,
    live: HashMap<usize, usize>,
    device: Device,
    rows: OnceLock<FeatureRows>,
    /// `Â · X`, if the features are dense and constant, and the hop that it is for.
    propagated: OnceLock<Option<(Hop, Tensor<2>)>>,
}

impl FirstInput {
    pub fn new(graph: &Graph, scaffold: &Scaffold, nodes: Vec<usize>, device: &Device) -> Self {
        let new_nodes = graph.nodes()..graph.nodes() + scaffold.new_nodes;
        let live = scaffold.changed_nodes.iter().copied().chain(new_nodes).zip(0..).collect();
        let features = graph.features().clone();
        Self { features, nodes, live, device: device.clone(), rows: OnceLock::new(), propagated: OnceLock::new() }
    }

    fn rows(&self) -> &FeatureRows {
        self.rows.get_or_init(|| FeatureRows::with_live(&self.features, &self.nodes, &self.live, &self.device))
    }

    fn propagated(&self, hop: &Hop) -> Option<&Tensor<2>> {
        let cached = self.propagated.get_or_init(|| {
            let is_dense = |&node: &usize| matches!(self.features.row(node), Row::Dense(_));
            (self.live.is_empty() && self.nodes.iter().all(is_dense))
                .then(|| (hop.clone(), hop.propagate(upload(self.features.to_matrix(&self.nodes), &self.device))))
        });
        cached.as_ref().filter(|(cached_hop, _)| hop.is(cached_hop)).map(|(_, propagated)| propagated)
    }
}

/// What a layer reads: node features or the hidden state of the layer before.
#[derive(Debug, Clone)]
pub struct Input<'a>(Source<'a>);

#[derive(Debug, Clone)]
enum Source<'a> {
    Features(&'a FirstInput, Option<&'a dyn Rows>),
    Hidden(Tensor<2>),
}

impl From<Tensor<2>> for Input<'_> {
    fn from(hidden: Tensor<2>) -> Self {
        Self(Source::Hidden(hidden))
    }
}

impl<'a> Input<'a> {
    pub(super) fn features(input: &'a FirstInput, live: Option<&'a dyn Rows>) -> Self {
        Self(Source::Features(input, live))
    }

    /// `self · weights`.
    pub fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            Source::Features(input, live) => input.rows().project_with(*live, weights),
            Source::Hidden(hidden) => hidden.project(weights),
        }
    }

    /// `Â · self · weights`, multiplied in the cheaper order.
    pub fn convolve(&self, hop: &Hop, weights: &Tensor<2>) -> Tensor<2> {
        let [inputs, outputs] = weights.dims();
        let propagated = match &self.0 {
            Source::Features(input, _) => input.propagated(hop).cloned(),
            Source::Hidden(hidden) => (inputs <= outputs).then(|| hop.propagate(hidden.clone())),
        };
        propagated.map_or_else(|| hop.propagate(self.project(weights)), |propagated| propagated.project(weights))
    }
}
