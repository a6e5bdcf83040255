//! How each host gets one of the pool's entries, and which of its nodes it is linked to. No choice leaves the device.

use std::sync::Arc;

use burn::tensor::{Device, Tensor, activation::relu};
use cdca_graph::Graph;
use cdca_models::ops::{column, product, row, sampled_dots, scale_rows};
use cdca_models::{FeatureRows, Field, Rows, ScaledRows, Sparse};

use crate::Rules;

/// The triggers that the pool holds at present.
#[derive(Debug, Clone)]
pub(super) struct PoolOutput {
    pub rows: Tensor<2>,
    pub unit_rows: Tensor<2>,
    /// 0 or 1, as `[entries, inner pairs]`. A trigger of one node has none.
    pub edges: Option<Tensor<2>>,
    pub link_rule: LinkRule,
    pub inner_pairs: Sparse,
}

/// A host is linked to the nodes of its trigger that have a cosine above a threshold, and always to the closest.
#[derive(Debug, Clone)]
pub(super) struct LinkRule {
    /// For each node of a trigger, as a row.
    thresholds: Tensor<2>,
    /// The rows `0, 1, 2, …`, with a number for each node of a trigger and for each entry.
    node_numbers: Tensor<2>,
    entry_numbers: Tensor<2>,
}

/// The feature rows of some hosts, at length 1.
pub(super) struct HostDirections(ScaledRows<FeatureRows>);

/// A trigger on each of some hosts.
#[derive(Debug, Clone)]
pub(super) struct Placed {
    pool: PoolOutput,
    /// `[hosts, entries]`, with a 1 at each host's entry.
    chosen: Tensor<2>,
    /// `[hosts, size]`: the cosine between a host and each node of its trigger, and 1 where the two are linked.
    cosines: Tensor<2>,
    links: Tensor<2>,
}

impl LinkRule {
    pub fn new(threshold: f64, rules: &Rules, entries: usize, device: &Device) -> Self {
        let numbers = |count: usize| row((0..count).map(|number| number as f32), device);
        // Further anchors hang on the first node, which must not come loose from the host.
        let of_node = |node| if node == 0 && rules.anchors > 1 { f32::MIN } else { threshold as f32 };
        let thresholds = row((0..rules.size).map(of_node), device);
        Self { thresholds, node_numbers: numbers(rules.size), entry_numbers: numbers(entries) }
    }

    fn links(&self, cosines: Tensor<2>) -> Tensor<2> {
        let is_similar = cosines.clone().greater(self.thresholds.clone().expand(cosines.shape())).float();
        is_similar.max_pair(one_at_largest(cosines, &self.node_numbers))
    }
}

/// 1 at the largest of each row of `values` and 0 elsewhere. `numbers` numbers their columns.
fn one_at_largest(values: Tensor<2>, numbers: &Tensor<2>) -> Tensor<2> {
    let shape = values.shape();
    values.argmax(1).float().expand(shape.clone()).equal(numbers.clone().expand(shape)).float()
}

impl HostDirections {
    pub fn new(graph: &Graph, hosts: &[usize], device: &Device) -> Self {
        let inverse_norms = hosts.iter().map(|&host| graph.features().row(host).norm().max(f32::MIN_POSITIVE).recip());
        Self(ScaledRows {
            rows: FeatureRows::new(graph.features(), hosts, device),
            factors: column(inverse_norms, device),
        })
    }
}

impl PoolOutput {
    pub fn without_gradient(&self) -> Self {
        let [rows, unit_rows] = [&self.rows, &self.unit_rows].map(|rows| rows.clone().without_autodiff());
        Self { rows, unit_rows, edges: self.edges.clone().map(Tensor::without_autodiff), ..self.clone() }
    }

    /// The cosine between each host and each row of the pool.
    pub fn cosines(&self, hosts: &HostDirections) -> Tensor<2> {
        hosts.0.project(&self.unit_rows.clone().transpose())
    }

    /// Gives each host the entry with the greatest sum of `cosines`, of those that have a 1 in its row of `allowed`.
    pub fn place(&self, cosines: &Tensor<2>, allowed: Tensor<2>) -> Placed {
        let ([hosts, entries], size) = (allowed.dims(), self.size());
        let by_entry = cosines.clone().reshape([hosts * entries, size]);
        let sums = by_entry.clone().without_autodiff().sum_dim(1).reshape([hosts, entries]);
        // No sum of cosines is as low as this.
        let sums = sums.mask_fill(allowed.equal_elem(0.0), -2.0 * size as f32);
        let chosen = one_at_largest(sums, &self.link_rule.entry_numbers);

        let of_chosen = scale_rows(by_entry, chosen.clone().reshape([hosts * entries, 1]));
        let cosines = of_chosen.reshape([hosts, entries, size]).sum_dim(1).reshape([hosts, size]);
        let links = self.link_rule.links(cosines.clone().without_autodiff());
        Placed { pool: self.clone(), chosen, cosines, links }
    }

    fn size(&self) -> usize {
        self.link_rule.node_numbers.dims()[1]
    }
}

impl Placed {
    /// The triggers' rows, host by host.
    pub fn rows(&self) -> Tensor<2> {
        self.of_each_trigger(self.pool.rows.clone())
    }

    /// 0 or 1 for each soft edge of the pool's open overlay.
    pub fn edge_weights(&self) -> Tensor<2> {
        let inner = self.pool.edges.clone().map(|edges| self.of_each_trigger(edges.reshape([-1, 1])));
        Tensor::cat(inner.into_iter().chain([self.links.clone().reshape([-1, 1])]).collect(), 0)
    }

    /// A field made with that overlay, with these triggers in it.
    pub fn fill(&self, field: &Field) -> Field {
        field.filled(Arc::new(self.clone()), Some(&self.edge_weights()))
    }

    /// The mean of `max(0, threshold − cosine)` over the hosts' links and the edges inside their triggers.
    pub fn hinge(&self, threshold: f64) -> Tensor<1> {
        let PoolOutput { unit_rows, edges, inner_pairs, .. } = &self.pool;
        let inner_cosines = || self.of_each_trigger(sampled_dots(inner_pairs, unit_rows.clone(), unit_rows.clone()));
        let inner = edges.is_some().then(inner_cosines);
        let cosines = Tensor::cat(inner.into_iter().chain([self.cosines.clone().reshape([-1, 1])]).collect(), 0);
        let present = self.edge_weights().without_autodiff();
        (relu(cosines.neg() + threshold) * present.clone()).sum() / present.sum()
    }

    /// From a run of rows for each entry, to that run for each host.
    fn of_each_trigger(&self, of_each_entry: Tensor<2>) -> Tensor<2> {
        let ([hosts, entries], [rows, width]) = (self.chosen.dims(), of_each_entry.dims());
        let run = rows / entries;
        product(self.chosen.clone(), of_each_entry.reshape([entries, run * width])).reshape([hosts * run, width])
    }
}

/// The product with the first weights is taken once for each row of the pool.
impl Rows for Placed {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        self.of_each_trigger(self.pool.rows.project(weights))
    }
}

#[cfg(test)]
mod tests {
    use cdca_graph::{Csr, Matrix};
    use cdca_models::ops::{download, upload};

    use super::*;

    #[test]
    fn a_host_gets_the_closest_allowed_entry_and_links_to_its_similar_nodes_or_else_the_closest() {
        let device = Device::flex();
        let tensor =
            |rows, values: &[f32]| upload(Matrix::new(rows, values.len() / rows, values.into()).unwrap(), &device);
        let rows = tensor(6, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let link_rule = LinkRule::new(0.2, &Rules::default(), 2, &device);
        let pool =
            PoolOutput { unit_rows: rows.clone(), rows, edges: None, link_rule, inner_pairs: Csr::new(0).into() };

        let cosines = tensor(2, &[-0.3, 0.1, 0.0, 0.3, 0.1, 0.5].repeat(2));
        let placed = pool.place(&cosines, tensor(2, &[1.0, 1.0, 1.0, 0.0]));
        assert_eq!(download(placed.rows()).unwrap().values(), [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]);
        assert_eq!(download(placed.edge_weights()).unwrap().values(), [1.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
    }
}
