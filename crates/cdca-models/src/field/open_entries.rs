//! The entries of Â that change with the weights of an overlay's soft edges.

use burn::tensor::{Device, Tensor};
use cdca_graph::Csr;

use super::open_overlay::JoinedEdges;
use crate::Sparse;
use crate::ops::{column, sparse_product};

pub(super) struct OpenEntry {
    /// Its receiver and its sender.
    pub ends: [usize; 2],
    /// Which soft edge it is, unless it only ends at one.
    pub soft_edge: Option<usize>,
}

/// How the values of some open entries follow from those weights.
#[derive(Debug)]
pub(super) struct OpenValues {
    /// For the nodes at their ends: the degree without soft edges, and which soft edges they have.
    fixed_degrees: Tensor<2>,
    incidence: Sparse,
    /// For each entry: its two ends among those nodes, and its soft edge or else a weight of 1.
    ends: [Sparse; 2],
    soft_edge: Sparse,
    fixed_weight: Tensor<2>,
}

impl OpenValues {
    pub fn new(joined: &JoinedEdges<'_>, entries: &[OpenEntry], device: &Device) -> Self {
        let mut nodes = Vec::new();
        let mut places = vec![u32::MAX; joined.nodes()];
        for node in entries.iter().flat_map(|entry| entry.ends) {
            if places[node] == u32::MAX {
                places[node] = nodes.len() as u32;
                nodes.push(node);
            }
        }
        let one = |edge: Option<usize>| edge.map(|edge| (edge, 1.0));
        let incidence = nodes.iter().map(|&node| joined.senders(node).filter_map(|(_, soft)| one(soft)));
        let at_end = |end: usize| entries.iter().map(|entry| places[entry.ends[end]] as usize).collect::<Vec<_>>();
        Self {
            fixed_degrees: column(nodes.iter().map(|&node| joined.scales[node].powi(-2).round()), device),
            incidence: Csr::from_rows(joined.soft_edges, incidence).into(),
            ends: [0, 1].map(|end| Sparse::gather(nodes.len(), at_end(end))),
            soft_edge: Csr::from_rows(joined.soft_edges, entries.iter().map(|entry| one(entry.soft_edge))).into(),
            fixed_weight: column(entries.iter().map(|entry| f32::from(entry.soft_edge.is_none())), device),
        }
    }

    /// `weight / sqrt(degree of one end × degree of the other)` for each entry.
    pub fn of(&self, edge_weights: &Tensor<2>) -> Tensor<2> {
        let degrees = sparse_product(&self.incidence, edge_weights.clone()) + self.fixed_degrees.clone();
        let [to, from] = self.ends.each_ref().map(|end| sparse_product(end, degrees.clone()));
        (sparse_product(&self.soft_edge, edge_weights.clone()) + self.fixed_weight.clone()) / (to * from).sqrt()
    }
}
