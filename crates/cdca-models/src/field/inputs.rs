use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::OnceLock;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Csr, Features, Graph, Row};

use super::{Hop, OpenOverlay};
use crate::Sparse;
use crate::ops::{column, product, sampled_dots, sparse_product, unit_rows, upload};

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
    /// Multiplies `[W; dense · W]`: a sparse row is stored as it is, and a dense row is a 1 that picks its product.
    /// A part that no row uses is left out, and so is this matrix if all rows are dense.
    mixer: Option<Sparse>,
    has_sparse: bool,
    dense: Option<Tensor<2>>,
}

impl FeatureRows {
    /// Uploads the rows of `nodes`.
    pub fn new(features: &Features, nodes: &[usize], device: &Device) -> Self {
        Self::with_gaps(features, nodes.iter().copied().map(Some), device)
    }

    /// The same, with a row of zeros for each `None`.
    fn with_gaps(features: &Features, nodes: impl Iterator<Item = Option<usize>> + Clone, device: &Device) -> Self {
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
            return Self { mixer: None, has_sparse, dense };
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
        Self { mixer: Some(mixer.into()), has_sparse, dense }
    }
}

impl Rows for FeatureRows {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        let stacked = match &self.dense {
            Some(dense) if self.has_sparse => Tensor::cat(vec![weights.clone(), dense.project(weights)], 0),
            Some(dense) => dense.project(weights),
            None => weights.clone(),
        };
        match &self.mixer {
            Some(mixer) => sparse_product(mixer, stacked),
            None => stacked,
        }
    }
}

/// The features of a field's nodes, uploaded in whichever form a layer first asks for.
#[derive(Debug)]
pub(super) struct FirstInput {
    features: Features,
    nodes: Vec<usize>,
    /// Puts each of the rows that an open overlay leaves open in its place among `nodes`.
    live: Option<Sparse>,
    device: Device,
    rows: OnceLock<FeatureRows>,
    /// `Â · X`, if the features are dense and constant, and the hop that it is for.
    propagated: OnceLock<Option<(Hop, Tensor<2>)>>,
    /// The cosines along the edges of a hop, and that hop.
    cosines: OnceLock<(Hop, Tensor<2>)>,
}

impl FirstInput {
    pub fn new(graph: &Graph, overlay: &OpenOverlay, nodes: Vec<usize>, device: &Device) -> Self {
        let new_nodes = graph.nodes()..graph.nodes() + overlay.new_nodes;
        let open: HashMap<usize, usize> = overlay.changed_nodes.iter().copied().chain(new_nodes).zip(0..).collect();
        let place = |node: &usize| {
            (*node >= graph.nodes() || !overlay.changed_nodes.is_empty()).then(|| open.get(node)).flatten()
        };
        let live = (!open.is_empty())
            .then(|| Csr::from_rows(open.len(), nodes.iter().map(|node| place(node).map(|&row| (row, 1.0)))).into());
        let features = graph.features().clone();
        Self {
            features,
            nodes,
            live,
            device: device.clone(),
            rows: OnceLock::new(),
            propagated: OnceLock::new(),
            cosines: OnceLock::new(),
        }
    }

    fn rows(&self) -> &FeatureRows {
        let is_fixed = |position| self.live.as_ref().is_none_or(|live| live.csr().entries(position).len() == 0);
        let fixed = self.nodes.iter().enumerate().map(|(position, &node)| is_fixed(position).then_some(node));
        self.rows.get_or_init(|| FeatureRows::with_gaps(&self.features, fixed, &self.device))
    }

    fn neighbour_cosines(&self, hop: &Hop) -> Tensor<2> {
        assert!(self.live.is_none(), "the cosines of features need a field without an open overlay");
        let row = |position: usize| self.features.row(self.nodes[position]);
        let compute = || {
            let cosine = |(to, from)| if to == from { 0.0 } else { row(to).cosine(row(from)) };
            column(hop.messages().map(cosine), &self.device)
        };
        let (cached_hop, cached) = self.cosines.get_or_init(|| (hop.clone(), compute()));
        if hop.is(cached_hop) { cached.clone() } else { compute() }
    }

    fn propagated(&self, hop: &Hop) -> Option<&Tensor<2>> {
        let cached = self.propagated.get_or_init(|| {
            let is_dense = |&node: &usize| matches!(self.features.row(node), Row::Dense(_));
            (self.live.is_none() && self.nodes.iter().all(is_dense))
                .then(|| (hop.clone(), hop.propagate(upload(self.features.to_matrix(&self.nodes), &self.device))))
        });
        cached.as_ref().filter(|(cached_hop, _)| hop.is(cached_hop)).map(|(_, propagated)| propagated)
    }
}

/// What a layer reads: node features or the hidden state of the layer before.
#[derive(Debug, Clone)]
pub struct Input<'a>(InputState<'a>);

#[derive(Debug, Clone)]
enum InputState<'a> {
    Features(&'a FirstInput, Option<&'a dyn Rows>),
    Hidden(Tensor<2>),
}

impl From<Tensor<2>> for Input<'_> {
    fn from(hidden: Tensor<2>) -> Self {
        Self(InputState::Hidden(hidden))
    }
}

impl<'a> Input<'a> {
    pub(super) fn features(input: &'a FirstInput, live: Option<&'a dyn Rows>) -> Self {
        Self(InputState::Features(input, live))
    }

    /// `self · weights`.
    pub fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        match &self.0 {
            InputState::Features(input, live) => {
                let fixed = input.rows().project(weights);
                let Some(places) = &input.live else { return fixed };
                let live = live.expect("a field with an open overlay is filled before it is used");
                fixed + sparse_product(places, live.project(weights))
            }
            InputState::Hidden(hidden) => hidden.project(weights),
        }
    }

    /// For each entry of [`Hop::edges`], the cosine between the receiver's row and the sender's, or 0 for a self-loop.
    /// It carries no gradient.
    pub fn neighbour_cosines(&self, hop: &Hop) -> Tensor<2> {
        match &self.0 {
            InputState::Features(input, _) => input.neighbour_cosines(hop),
            InputState::Hidden(hidden) => {
                let unit = unit_rows(hidden.clone().without_autodiff());
                let is_neighbour = column(hop.messages().map(|(to, from)| f32::from(to != from)), &unit.device());
                sampled_dots(hop.edges(), hop.own(unit.clone()), unit) * is_neighbour
            }
        }
    }

    /// `Â · self · weights`, multiplied in the cheaper order.
    pub fn convolve(&self, hop: &Hop, weights: &Tensor<2>) -> Tensor<2> {
        let [inputs, outputs] = weights.dims();
        let propagated = match &self.0 {
            InputState::Features(input, _) => input.propagated(hop).cloned(),
            InputState::Hidden(hidden) => (inputs <= outputs).then(|| hop.propagate(hidden.clone())),
        };
        propagated.map_or_else(|| hop.propagate(self.project(weights)), |propagated| propagated.project(weights))
    }
}
