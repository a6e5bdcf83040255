//! The features that a field's first layer reads. Most are fixed, and those that an overlay leaves open are *live*.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use cdca_graph::{Csr, Features, Matrix, Row};

use super::{FeatureRows, Hop, Rows};
use crate::Sparse;
use crate::ops::{add_weighted_product, column, sparse_product, upload};

const COLUMNS_AT_A_TIME: usize = 32;
const VALUES_AT_A_TIME: usize = 1 << 20;
const UNFILLED: &str = "a field with an open overlay is filled before it is used";

/// The features of a field's nodes, uploaded in whichever form a layer first asks for.
#[derive(Debug)]
pub(super) struct FirstInput {
    features: Features,
    nodes: Vec<usize>,
    /// For each of `nodes`, which of the live rows it has. It is empty if there are none.
    live_rows: Vec<Option<u32>>,
    live_count: usize,
    /// Whether `Â · X` of dense features is worth computing ahead.
    pub is_reused: bool,
    device: Device,
    all: OnceLock<Senders>,
    /// Tells its values apart in the memo of a hop.
    id: usize,
}

/// The rows of some of the nodes.
#[derive(Debug)]
struct Senders {
    /// With zeros for the live ones.
    fixed: FeatureRows,
    /// Puts each live row in its place.
    live_places: Option<Sparse>,
}

impl Senders {
    fn project(&self, projected_live: Option<Tensor<2>>, weights: &Tensor<2>) -> Tensor<2> {
        let fixed = self.fixed.project(weights);
        let Some(places) = &self.live_places else { return fixed };
        fixed + sparse_product(places, projected_live.expect(UNFILLED))
    }
}

impl FirstInput {
    /// `live` has the position among `nodes` of each live row, unless the field does not reach it.
    pub fn new(features: &Features, nodes: Vec<usize>, live: &[Option<usize>], device: &Device) -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let mut live_rows = vec![None; if live.is_empty() { 0 } else { nodes.len() }];
        for (row, position) in (0..).zip(live) {
            position.iter().for_each(|&position| live_rows[position] = Some(row));
        }
        Self {
            features: features.clone(),
            nodes,
            live_rows,
            live_count: live.len(),
            is_reused: true,
            device: device.clone(),
            all: OnceLock::new(),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// `X · weights`.
    pub fn project(&self, live: Option<&dyn Rows>, weights: &Tensor<2>) -> Tensor<2> {
        self.all().project(self.project_live(live, weights), weights)
    }

    /// `Â · X · weights`. `projected` is the product of `weights` with the features of the whole graph, if it is known.
    ///
    /// The few messages that an overlay touches are added last, so that their gradient does not pass through the rest.
    pub fn convolve(
        &self,
        hop: &Hop,
        live: Option<&dyn Rows>,
        projected: Option<&Tensor<2>>,
        weights: &Tensor<2>,
    ) -> Tensor<2> {
        let mut sum = match (&*self.propagated(hop), projected) {
            (Some(propagated), _) => propagated.project(weights),
            (None, Some(projected)) => sparse_product(&self.by_node_number(hop), projected.clone()),
            (None, None) => sparse_product(hop.constant(), self.project_fixed(weights)),
        };
        let live = self.project_live(live, weights);
        if let Some((pattern, values)) = &*self.entries_from_live(hop) {
            sum = add_weighted_product(sum, pattern, values.clone(), live.clone().expect(UNFILLED));
        }
        if let Some((pattern, values)) = hop.open() {
            let (pattern, senders) = &*self.kept(hop, "open senders", || self.narrowed_to_senders(pattern.csr()));
            sum = add_weighted_product(sum, pattern, values, senders.project(live, weights));
        }
        sum
    }

    pub fn neighbour_cosines(&self, hop: &Hop) -> Tensor<2> {
        assert!(self.live_count == 0, "the cosines of features need a field without an open overlay");
        let cosines = self.kept(hop, "cosines", || {
            let cosines = self.features.cosines(hop.messages().map(|(to, from)| (self.nodes[to], self.nodes[from])));
            let of_neighbours = hop.messages().zip(cosines).map(|((to, from), cosine)| f32::from(to != from) * cosine);
            column(of_neighbours, &self.device)
        });
        Arc::unwrap_or_clone(cosines)
    }

    fn kept<T: Send + Sync + 'static>(&self, hop: &Hop, name: &str, make: impl FnOnce() -> T) -> Arc<T> {
        hop.memo().kept(format!("{name} of input {}", self.id), make)
    }

    fn live_row(&self, position: usize) -> Option<usize> {
        self.live_rows.get(position).copied().flatten().map(|row| row as usize)
    }

    fn fixed_node(&self, position: usize) -> Option<usize> {
        self.live_row(position).is_none().then(|| self.nodes[position])
    }

    fn project_live(&self, live: Option<&dyn Rows>, weights: &Tensor<2>) -> Option<Tensor<2>> {
        (self.live_count > 0).then(|| live.expect(UNFILLED).project(weights))
    }

    fn all(&self) -> &Senders {
        self.all.get_or_init(|| self.senders(0..self.nodes.len()))
    }

    fn senders(&self, positions: impl Iterator<Item = usize> + Clone) -> Senders {
        let fixed = positions.clone().map(|position| self.fixed_node(position));
        let places = positions.map(|position| self.live_row(position).map(|row| (row, 1.0)));
        Senders {
            fixed: FeatureRows::with_gaps(&self.features, fixed, &self.device),
            live_places: (self.live_count > 0).then(|| Csr::from_rows(self.live_count, places).into()),
        }
    }

    /// `pattern` without its empty columns, and the nodes of the others.
    fn narrowed_to_senders(&self, pattern: &Csr) -> (Sparse, Senders) {
        let senders = Vec::from_iter(BTreeSet::from_iter(pattern.columns().iter().map(|&sender| sender as usize)));
        let narrowed = pattern.with_columns(senders.len(), |sender| senders.binary_search(&sender).ok());
        (narrowed.into(), self.senders(senders.iter().copied()))
    }

    /// The constant entries whose sender is live, with a column for each live row, and their values.
    fn entries_from_live(&self, hop: &Hop) -> Arc<Option<(Sparse, Tensor<2>)>> {
        self.kept(hop, "entries from live rows", || {
            let constant = hop.constant().csr();
            let has_any =
                self.live_count > 0 && constant.columns().iter().any(|&at| self.live_row(at as usize).is_some());
            has_any.then(|| {
                let entries = constant.with_columns(self.live_count, |position| self.live_row(position));
                let values = column(entries.values().iter().copied(), &self.device);
                (entries.into(), values)
            })
        })
    }

    /// The constant entries whose sender is fixed, with a column for each node of the graph.
    fn by_node_number(&self, hop: &Hop) -> Arc<Sparse> {
        let renumbered = || hop.constant().csr().with_columns(self.features.nodes(), |at| self.fixed_node(at)).into();
        self.kept(hop, "entries by node number", renumbered)
    }

    /// The constant entries times the fixed rows, if those are dense and distinct, and the field is reused.
    fn propagated(&self, hop: &Hop) -> Arc<Option<Tensor<2>>> {
        self.kept(hop, "propagated features", || {
            let nodes = (0..self.nodes.len()).map(|position| self.fixed_node(position));
            let is_dense = |node: usize| matches!(self.features.row(node), Row::Dense(_));
            let is_worth_it = self.is_reused && !self.features.is_mostly_copies();
            (is_worth_it && nodes.flatten().all(is_dense)).then(|| self.propagate_fixed(hop))
        })
    }

    /// A few columns at a time, so that no copy of all the rows is made.
    fn propagate_fixed(&self, hop: &Hop) -> Tensor<2> {
        let (written, width) = (hop.constant().csr().rows(), self.features.width());
        let mut propagated = Tensor::zeros([written, width], &self.device);
        for first in (0..width).step_by(COLUMNS_AT_A_TIME) {
            let columns = first..width.min(first + COLUMNS_AT_A_TIME);
            let mut block = Matrix::zeros(self.nodes.len(), columns.len());
            for position in 0..self.nodes.len() {
                if let Some(node) = self.fixed_node(position) {
                    block.row_mut(position).copy_from_slice(&self.features.row(node).values()[columns.clone()]);
                }
            }
            let block = sparse_product(hop.constant(), upload(block, &self.device));
            propagated = propagated.slice_assign([0..written, columns], block);
        }
        propagated
    }

    /// The fixed rows times `weights`. For one use, the rows are uploaded a part at a time and not kept.
    fn project_fixed(&self, weights: &Tensor<2>) -> Tensor<2> {
        let rows_at_a_time = (VALUES_AT_A_TIME / self.features.width().max(1)).max(1);
        let is_dense = self.features.rows().take(1).any(|row| matches!(row, Row::Dense(_)));
        if self.is_reused || !is_dense || self.nodes.len() <= rows_at_a_time {
            return self.all().fixed.project(weights);
        }
        let part =
            |first: usize| self.senders(first..self.nodes.len().min(first + rows_at_a_time)).fixed.project(weights);
        Tensor::cat((0..self.nodes.len()).step_by(rows_at_a_time).map(part).collect(), 0)
    }
}
