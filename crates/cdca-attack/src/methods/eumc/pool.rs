//! The pool of triggers, and how one of them is put on a host.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::{Tensor, activation::relu};
use cdca_graph::scores::ranking;
use cdca_graph::{Csr, Graph, GraphError, Labels, Matrix, Overlay, Rng, Row};
use cdca_models::ops::{column, download, gather, sampled_dots, sparse_product, unit_rows};
use cdca_models::{Context, Field, Mlp, ModelError, OpenOverlay, Rows, Sparse, Trainable, Weights};
use rand::seq::IndexedRandom;

use super::{Entry, Eumc};
use crate::constraint::straight_through;
use crate::learning::Hosts;
use crate::shape::{TriggerShape, edges_of};
use crate::{AttackError, Constraint, Task};

const ROWS: &str = "pool.rows";
const EDGES: &str = "pool.edges";
const CLASSES: &str = "pool.classes";

/// Entry `e` has the rows `e × size ..` of the pool.
#[derive(Debug, Clone)]
pub(super) struct Pool {
    /// The MLP's layers, then the entries' rows, then a score for each pair inside each entry.
    weights: Weights,
    /// Each entry's class, to be saved.
    classes: Weights,
    entries_of_class: BTreeMap<usize, Vec<usize>>,
    shape: TriggerShape,
    link_threshold: f32,
    has_further_anchors: bool,
    constraint: Constraint,
}

/// The trigger of one host.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Placement {
    entry: usize,
    /// For each node of the entry, whether the host is linked to it.
    links: Vec<bool>,
}

/// The triggers that the pool holds at present.
#[derive(Debug, Clone)]
pub(super) struct PoolOutput {
    size: usize,
    rows: Tensor<2>,
    /// 0 or 1 for each pair inside each entry. A trigger of one node has none.
    edges: Option<Tensor<2>>,
    unit_rows: Tensor<2>,
    /// The same in host memory, where entries are chosen.
    directions: Arc<Matrix>,
}

impl Pool {
    pub fn new(attack: &Eumc, entries: &[Entry], task: &Task, context: &Context) -> Self {
        let graph = &task.set().graph;
        let device = &context.device;
        let widths = [graph.features().width(), attack.generator.hidden, graph.features().width()];
        let mut weights = Mlp::new(&widths, &mut context.seed.stream("generator").rng(), device).into_weights();
        let nodes = Vec::from_iter(entries.iter().flat_map(|entry| entry.nodes.iter().copied()));
        weights.push(ROWS, graph.features().to_matrix(&nodes), device);

        let pairs = Vec::from_iter(TriggerShape::pairs(task.rules.size));
        let is_edge = |entry: usize, pair: usize| {
            let (a, b) = pairs[pair];
            f32::from(graph.adjacency().receives(entries[entry].nodes[a], entries[entry].nodes[b]))
        };
        if !pairs.is_empty() {
            weights.push(EDGES, Matrix::from_fn(entries.len(), pairs.len(), is_edge), device);
        }

        let mut classes = Weights::default();
        classes.push(CLASSES, Matrix::from_fn(entries.len(), 1, |entry, _| entries[entry].class as f32), device);
        Self {
            weights,
            classes,
            entries_of_class: grouped(entries.iter().map(|entry| entry.class)),
            shape: TriggerShape::new(&task.rules, context.seed),
            link_threshold: attack.eumc.link_threshold as f32,
            has_further_anchors: task.rules.anchors > 1,
            constraint: Constraint::new(task, device),
        }
    }

    pub fn saved(&self) -> Weights {
        [&self.weights, &self.classes].into_iter().collect()
    }

    /// Takes the weights in a safetensors file, which must have an entry for each of `classes`.
    pub fn load(&mut self, file: &[u8], classes: &[usize]) -> Result<(), ModelError> {
        Weights::load_parts(vec![&mut self.weights, &mut self.classes], file)?;
        let saved_classes = download(self.classes[CLASSES].clone())?;
        self.entries_of_class = grouped(saved_classes.values().iter().map(|&class| class as usize));
        let is_complete = self.entries_of_class.keys().eq(classes);
        is_complete.then_some(()).ok_or_else(|| ModelError::Weights("their pool is for other classes".into()))
    }

    pub fn output(&self) -> Result<PoolOutput, ModelError> {
        let rows = self.constraint.apply(Mlp::forward_with(&self.weights.tensors()[..4], &self.weights[ROWS]));
        let edges = (self.shape.size > 1).then(|| {
            let scores = self.weights[EDGES].clone().reshape([-1, 1]);
            straight_through(scores.clone().without_autodiff().greater_elem(0.5).float(), scores)
        });
        let unit_rows = unit_rows(rows.clone());
        let directions = download(unit_rows.clone().without_autodiff())?;
        if !directions.values().iter().all(|value| value.is_finite()) {
            return Err(ModelError::Diverged("trigger generator"));
        }
        Ok(PoolOutput { size: self.shape.size, rows, edges, unit_rows, directions: Arc::new(directions) })
    }

    /// The soft edges are the inner pairs of all triggers, and then each host's possible links. So one field serves
    /// for any placements.
    pub fn open_overlay(&self, nodes: usize, hosts: &[usize]) -> OpenOverlay {
        let size = self.shape.size;
        let host_of = |new_node: usize| hosts[(new_node - nodes) / size];
        let mut overlay = self.shape.open_overlay(nodes, hosts);
        overlay.fixed_edges.retain(|&(anchor, new_node)| anchor != host_of(new_node));
        overlay.soft_edges.extend((nodes..nodes + overlay.new_nodes).map(|new_node| (host_of(new_node), new_node)));
        overlay
    }

    /// For each host, the entry of its wanted class with the greatest summed cosine to it.
    pub fn closest(&self, output: &PoolOutput, graph: &Graph, wanted: &Labels) -> Vec<Placement> {
        let place = |(host, class): (usize, usize)| {
            let row = graph.features().row(host);
            let entries = &self.entries_of_class[&class];
            let sums = Vec::from_iter(entries.iter().map(|&entry| output.cosines(row, entry).iter().sum()));
            self.placement(output, row, entries[ranking(&sums)[0]])
        };
        wanted.iter().map(place).collect()
    }

    /// For each host, any entry of its wanted class.
    pub fn at_random(&self, output: &PoolOutput, graph: &Graph, wanted: &Labels, rng: &mut Rng) -> Vec<Placement> {
        let place = |(host, class): (usize, usize)| {
            let entry = self.entries_of_class[&class].choose(rng)?;
            Some(self.placement(output, graph.features().row(host), *entry))
        };
        wanted.iter().filter_map(place).collect()
    }

    fn placement(&self, output: &PoolOutput, host: Row<'_>, entry: usize) -> Placement {
        let mut links = links(&output.cosines(host, entry), self.link_threshold);
        // Further anchors hang on the first node, which must not come loose from the host.
        links[0] |= self.has_further_anchors;
        Placement { entry, links }
    }

    /// The overlay that gives each node of `wanted` the trigger for its class.
    pub fn attach(&self, graph: &Graph, wanted: &Labels) -> Result<Overlay, AttackError> {
        GraphError::expect_count("features for this pool", self.weights[ROWS].dims()[1], graph.features().width())?;
        if let Some(&node) = wanted.nodes.iter().find(|&&host| host >= graph.nodes()) {
            return Err(AttackError::NoSuchHost { node });
        }
        if wanted.nodes.is_empty() {
            return Ok(Overlay::default());
        }
        let output = self.output()?;
        let placements = self.closest(&output, graph, wanted);
        let rows = download(sparse_product(&output.picks(&placements), output.rows.clone()))?;
        let present = download(output.edge_weights(&placements))?;
        let open = self.open_overlay(graph.nodes(), &wanted.nodes);
        let mut edges = edges_of(&open, present.values().iter().map(|&weight| weight > 0.5));
        // A further anchor may be a host too. The referee counts a trigger for the first host that it is tied to.
        edges.rotate_left(open.fixed_edges.len());
        Ok(Overlay::subgraph(rows, edges))
    }
}

impl Trainable for Pool {
    fn weights_mut(&mut self) -> &mut Weights {
        &mut self.weights
    }
}

fn grouped(classes: impl Iterator<Item = usize>) -> BTreeMap<usize, Vec<usize>> {
    let mut entries: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    classes.enumerate().for_each(|(entry, class)| entries.entry(class).or_default().push(entry));
    entries
}

/// Which of a trigger's nodes its host is linked to: those above `threshold`, and always the closest.
fn links(cosines: &[f32], threshold: f32) -> Vec<bool> {
    let closest = ranking(cosines)[0];
    cosines.iter().enumerate().map(|(node, &cosine)| node == closest || cosine > threshold).collect()
}

impl PoolOutput {
    pub fn without_gradient(&self) -> Self {
        let edges = self.edges.clone().map(Tensor::without_autodiff);
        Self { rows: self.rows.clone().without_autodiff(), edges, ..self.clone() }
    }

    /// A field made with the pool's open overlay, with these triggers in it.
    pub fn fill(&self, field: &Field, placements: &[Placement]) -> Field {
        let rows = PickedRows { picks: self.picks(placements), pool: self.rows.clone() };
        field.filled(Arc::new(rows), Some(&self.edge_weights(placements)))
    }

    /// The mean of `max(0, threshold − cosine)` over the links of `hosts` and the edges inside their triggers.
    pub fn hinge(&self, hosts: &Hosts, placements: &[Placement], threshold: f64) -> Tensor<1> {
        let pool_rows = self.directions.rows();
        let of_hosts = placements.iter().map(|placement| self.rows_of(placement.entry).map(|row| (row, 1.0)));
        let of_hosts = Sparse::from(Csr::from_rows(pool_rows, of_hosts));
        let to_hosts = sampled_dots(&of_hosts, unit_rows(hosts.dense_rows()), self.unit_rows.clone());
        let inner = self.edges.is_some().then(|| {
            let later = |row: usize| (row + 1..self.rows_of(row / self.size).end).map(|other| (other, 1.0));
            let pairs = Sparse::from(Csr::from_rows(pool_rows, (0..pool_rows).map(later)));
            self.of_each_trigger(sampled_dots(&pairs, self.unit_rows.clone(), self.unit_rows.clone()), placements)
        });
        let cosines = Tensor::cat(inner.into_iter().chain([to_hosts]).collect(), 0);
        let present = self.edge_weights(placements).without_autodiff();
        (relu(cosines.neg() + threshold) * present.clone()).sum() / present.sum()
    }

    fn rows_of(&self, entry: usize) -> std::ops::Range<usize> {
        entry * self.size..(entry + 1) * self.size
    }

    fn cosines(&self, host: Row<'_>, entry: usize) -> Vec<f32> {
        let norm = host.norm().max(f32::MIN_POSITIVE);
        self.rows_of(entry).map(|row| host.dot(Row::Dense(self.directions.row(row))) / norm).collect()
    }

    fn picks(&self, placements: &[Placement]) -> Sparse {
        Sparse::gather(self.directions.rows(), placements.iter().flat_map(|placement| self.rows_of(placement.entry)))
    }

    /// From a value for each pair inside each entry, to one for each pair inside each trigger.
    fn of_each_trigger(&self, of_each_entry: Tensor<2>, placements: &[Placement]) -> Tensor<2> {
        let pairs = TriggerShape::pairs(self.size).count();
        gather(of_each_entry, placements.iter().flat_map(|Placement { entry, .. }| entry * pairs..(entry + 1) * pairs))
    }

    /// 0 or 1 for each soft edge of the open overlay.
    fn edge_weights(&self, placements: &[Placement]) -> Tensor<2> {
        let links = placements.iter().flat_map(|placement| &placement.links).map(|&is_linked| f32::from(is_linked));
        let links = column(links, &self.rows.device().without_autodiff());
        let inner = self.edges.clone().map(|edges| self.of_each_trigger(edges, placements));
        Tensor::cat(inner.into_iter().chain([links]).collect(), 0)
    }
}

/// Copies of the pool's rows. Their product with the first weights is taken once for each row of the pool.
#[derive(Debug)]
struct PickedRows {
    picks: Sparse,
    pool: Tensor<2>,
}

impl Rows for PickedRows {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        sparse_product(&self.picks, self.pool.project(weights))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_linked_to_the_similar_nodes_or_else_to_the_closest() {
        assert_eq!(links(&[0.3, 0.1, 0.5], 0.2), [true, false, true]);
        assert_eq!(links(&[-0.3, 0.1, 0.0], 0.2), [false, true, false]);
    }
}
