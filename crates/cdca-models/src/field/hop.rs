use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use cdca_graph::Csr;

use super::open_overlay::JoinedEdges;
use crate::Sparse;
use crate::ops::{column, sparse_product, weighted_product};

/// The messages of one layer: from the rows that it reads to the rows that it writes.
#[derive(Debug, Clone)]
pub struct Hop {
    /// The constant entries of Â. Without an open overlay, each row starts with any self-loop.
    constant: Sparse,
    /// Where the written nodes start among the read ones.
    first_output: usize,
    open: Option<Arc<OpenEntries>>,
    open_values: Option<Tensor<2>>,
    derived: Arc<Derived>,
}

#[derive(Debug, Default)]
struct Derived {
    mean: OnceLock<Sparse>,
    senders: OnceLock<Sparse>,
    receivers: OnceLock<Sparse>,
}

/// The entries of Â that depend on a soft edge, through its weight or through the degree of one of their ends.
#[derive(Debug)]
struct OpenEntries {
    pattern: Sparse,
    /// For the nodes at their ends: the degree without soft edges, and which soft edges they have.
    fixed_degrees: Tensor<2>,
    incidence: Sparse,
    /// For each entry: its two ends among those nodes, and its soft edge or else a weight of 1.
    ends: [Sparse; 2],
    soft_edge: Sparse,
    fixed_weight: Tensor<2>,
}

impl Hop {
    pub(super) fn new(
        joined: &JoinedEdges<'_>,
        outputs: &[usize],
        inputs: usize,
        positions: &[u32],
        device: &Device,
    ) -> Self {
        let (mut constant, mut pattern, mut open) = (Csr::new(inputs), Csr::new(inputs), Vec::new());
        let (mut senders, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for &to in outputs {
            let first_open = open.len();
            senders.clear();
            columns.clear();
            values.clear();
            joined.has_self_loops.then_some((to, None)).into_iter().chain(joined.senders(to)).for_each(
                |(from, soft)| {
                    if joined.soft_edges > 0 && (joined.is_soft[to] || joined.is_soft[from]) {
                        open.push(([to, from], soft));
                    } else {
                        senders.push(from);
                    }
                },
            );
            // In a large graph each look-up misses the cache. In loops this short, the misses overlap.
            columns.extend(senders.iter().map(|&from| positions[from]));
            values.extend(senders.iter().map(|&from| joined.scales[to] * joined.scales[from]));
            constant.push_slices(&columns, &values);
            pattern.push_row(open[first_open..].iter().map(|&([_, from], _)| (positions[from] as usize, 1.0)));
        }
        let open = (!open.is_empty()).then(|| Arc::new(OpenEntries::new(joined, pattern, &open, device)));
        Self { constant: constant.into(), first_output: 0, open, open_values: None, derived: Arc::default() }
    }

    pub(super) fn weighted(&self, edge_weights: &Tensor<2>) -> Self {
        Self { open_values: self.open.as_ref().map(|open| open.values(edge_weights)), ..self.clone() }
    }

    pub(super) fn narrowed(&self, outputs: Range<usize>) -> Self {
        let (matrix, first_output) = (self.edges().csr(), self.first_output + outputs.start);
        let constant = Csr::from_rows(matrix.width(), outputs.map(|row| matrix.entries(row))).into();
        Self { constant, first_output, open: None, open_values: None, derived: Arc::default() }
    }

    /// `Â · x` with `Â = D^-1/2 (A + I) D^-1/2`.
    pub fn propagate(&self, x: Tensor<2>) -> Tensor<2> {
        let Some(open) = &self.open else { return sparse_product(&self.constant, x) };
        let values = self.open_values.clone().expect("a field with soft edges is filled before it is used");
        sparse_product(&self.constant, x.clone()) + weighted_product(&open.pattern, values, x)
    }

    /// The mean of `x` over each written node's neighbours, and zero for a node that has none.
    pub fn neighbour_mean(&self, x: Tensor<2>) -> Tensor<2> {
        let mean = self.derived.mean.get_or_init(|| {
            let edges = self.edges().csr();
            let rows = (0..edges.rows()).map(|row| {
                let share = 1.0 / (edges.entries(row).len() - 1) as f32;
                edges.entries(row).skip(1).map(move |(sender, _)| (sender, share))
            });
            Csr::from_rows(edges.width(), rows).into()
        });
        sparse_product(mean, x)
    }

    /// The rows of `x` that belong to the written nodes.
    pub fn own(&self, x: Tensor<2>) -> Tensor<2> {
        x.narrow(0, self.first_output, self.constant.csr().rows())
    }

    /// One entry per message, self-loops included: the pattern for attention. Soft edges are for `propagate` alone.
    pub fn edges(&self) -> &Sparse {
        assert!(self.open.is_none(), "only `propagate` supports soft edges");
        &self.constant
    }

    /// For each entry of [`Hop::edges`], the sender's row of `x`.
    pub fn at_senders(&self, x: Tensor<2>) -> Tensor<2> {
        let edges = self.edges().csr();
        let senders = edges.columns().iter().map(|&sender| sender as usize);
        sparse_product(self.derived.senders.get_or_init(|| Sparse::gather(edges.width(), senders)), x)
    }

    /// For each entry of [`Hop::edges`], the receiver's row of `x`, which has a row for every node that is read.
    pub fn at_receivers(&self, x: Tensor<2>) -> Tensor<2> {
        let receivers = self.messages().map(|(receiver, _)| receiver);
        sparse_product(self.derived.receivers.get_or_init(|| Sparse::gather(self.edges().csr().width(), receivers)), x)
    }

    /// The receiver and the sender of each entry of [`Hop::edges`], by their rows among those that are read.
    pub(super) fn messages(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let edges = self.edges().csr();
        (0..edges.rows()).flat_map(move |row| edges.entries(row).map(move |(from, _)| (self.first_output + row, from)))
    }

    /// Whether both are the same constant matrix.
    pub(super) fn is(&self, other: &Self) -> bool {
        self.open.is_none() && Arc::ptr_eq(&self.derived, &other.derived)
    }
}

impl OpenEntries {
    fn new(joined: &JoinedEdges<'_>, pattern: Csr, entries: &[([usize; 2], Option<usize>)], device: &Device) -> Self {
        let mut nodes: Vec<usize> = entries.iter().flat_map(|entry| entry.0).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let index: HashMap<usize, usize> = nodes.iter().copied().zip(0..).collect();
        let one = |edge: Option<usize>| edge.map(|edge| (edge, 1.0));
        let incidence = nodes.iter().map(|&node| joined.senders(node).filter_map(|(_, soft)| one(soft)));
        Self {
            pattern: pattern.into(),
            fixed_degrees: column(nodes.iter().map(|&node| joined.scales[node].powi(-2).round()), device),
            incidence: Csr::from_rows(joined.soft_edges, incidence).into(),
            ends: [0, 1].map(|end| Sparse::gather(nodes.len(), entries.iter().map(|entry| index[&entry.0[end]]))),
            soft_edge: Csr::from_rows(joined.soft_edges, entries.iter().map(|entry| one(entry.1))).into(),
            fixed_weight: column(entries.iter().map(|entry| f32::from(entry.1.is_none())), device),
        }
    }

    /// `weight / sqrt(degree of one end × degree of the other)` for each entry.
    fn values(&self, edge_weights: &Tensor<2>) -> Tensor<2> {
        let degrees = sparse_product(&self.incidence, edge_weights.clone()) + self.fixed_degrees.clone();
        let [to, from] = self.ends.each_ref().map(|end| sparse_product(end, degrees.clone()));
        (sparse_product(&self.soft_edge, edge_weights.clone()) + self.fixed_weight.clone()) / (to * from).sqrt()
    }
}
