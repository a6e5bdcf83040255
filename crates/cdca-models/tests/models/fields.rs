//! Receptive fields and overlays against the whole graph written out densely.

use std::sync::Arc;

use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};
use cdca_graph::{Adjacency, Graph, Matrix, Overlay, Rng, Seed};
use cdca_models::layers::Gcn;
use cdca_models::ops::{download, upload};
use cdca_models::{Context, FeatureRows, Field, Network, OpenOverlay, Rows};
use rand::RngExt;
use rand::seq::index::sample;

use crate::support::*;

const FEATURES: usize = 12;

/// A random graph with sparse rows, dense rows or both, one rewritten node and two triggers of three nodes.
struct Case {
    graph: Graph,
    overlay: OpenOverlay,
    outputs: Vec<usize>,
    widths: Vec<usize>,
}

impl Case {
    fn new(nodes: usize, depth: usize, rng: &mut Rng) -> Self {
        let edges: Vec<_> = (0..nodes).map(|_| (rng.random_range(0..nodes), rng.random_range(0..nodes))).collect();
        let density = [0.15, 1.0][rng.random_range(0..2)];
        let graph = Graph::new(
            Adjacency::from_edges(nodes, edges).unwrap(),
            random_sparse(nodes, FEATURES, density, rng).1.into(),
        );
        let graph = graph.unwrap().with(&Overlay::rewrite(vec![0], random(1, FEATURES, rng))).unwrap();
        let outputs = sample(rng, nodes, 5).into_vec();
        let overlay = OpenOverlay {
            changed_nodes: vec![outputs[2]],
            new_nodes: 6,
            fixed_edges: vec![(outputs[0], nodes), (outputs[1], nodes + 3)],
            soft_edges: [nodes, nodes + 3].iter().flat_map(|&t| [(t, t + 1), (t, t + 2), (t + 1, t + 2)]).collect(),
        };
        Self { graph, overlay, outputs, widths: [vec![FEATURES], vec![6; depth - 1], vec![3]].concat() }
    }

    fn network(&self, device: &Device) -> Network {
        Network::new(Arc::new(Gcn), &self.widths, &Context::new(device.clone(), Seed(1)))
    }

    fn inputs(rng: &mut Rng) -> [Matrix; 2] {
        [random(7, FEATURES, rng), Matrix::from_fn(6, 1, |_, _| [0.0, 0.4, 1.0][rng.random_range(0..3)])]
    }

    fn logits(&self, [rows, edges]: [Tensor<2>; 2], device: &Device) -> Tensor<2> {
        let field = Field::under_overlay(&self.graph, &self.overlay, &self.outputs, self.widths.len() - 1, device);
        self.network(device).logits(&field.filled(Arc::new(rows), Some(&edges)))
    }

    fn dense_logits(&self, [rows, edges]: [Tensor<2>; 2]) -> Tensor<2> {
        let (OpenOverlay { changed_nodes, fixed_edges, soft_edges, .. }, nodes) = (&self.overlay, self.graph.nodes());
        let all = nodes + 6;
        let ones = |rows, width, is_one: &dyn Fn(usize, usize) -> bool| {
            on_cpu(Matrix::from_fn(rows, width, |a, b| f32::from(is_one(a, b))))
        };
        let joins = |edge: &(usize, usize), a, b| *edge == (a, b) || *edge == (b, a);

        let is_fixed =
            |a, b| a == b || self.graph.adjacency().edges().chain(fixed_edges.clone()).any(|edge| joins(&edge, a, b));
        let soft = ones(all * all, 6, &|at, edge| joins(&soft_edges[edge], at / all, at % all)).matmul(edges);
        let adjacency = ones(all, all, &is_fixed) + soft.reshape([all, all]);
        let scales = adjacency.clone().sum_dim(1).sqrt().recip();
        let normalised = adjacency * scales.clone().matmul(scales.transpose());

        let kept = ones(all, nodes, &|to, from| to == from && to != changed_nodes[0]);
        let placed = ones(all, 7, &|to, row| to == if row == 0 { changed_nodes[0] } else { nodes + row - 1 });
        let mut state =
            kept.matmul(on_cpu(self.graph.features().to_matrix(&Vec::from_iter(0..nodes)))) + placed.matmul(rows);
        for (layer, [weight, bias]) in
            self.network(&Device::flex()).weights().tensors().as_chunks().0.iter().cloned().enumerate()
        {
            state = normalised.clone().matmul(if layer > 0 { relu(state) } else { state }).matmul(weight) + bias;
        }
        ones(self.outputs.len(), all, &|row, node| self.outputs[row] == node).matmul(state)
    }
}

pub fn a_field_under_a_overlay_matches_the_dense_graph(device: &Device) {
    for_all(16, (6..30usize, 1..5usize), |(nodes, depth), rng| {
        let case = Case::new(nodes, depth, rng);
        assert_matches(
            Case::inputs(rng),
            device,
            |inputs| case.logits(inputs, device),
            |inputs| case.dense_logits(inputs),
        );

        // So does a field for one use, through a network that shares its first product among fields.
        let shared = |[rows, edges]: [Tensor<2>; 2]| {
            let features = FeatureRows::new(case.graph.features(), &Vec::from_iter(0..nodes), device);
            let field = Field::under_overlay(&case.graph, &case.overlay, &case.outputs, depth, device).for_one_use();
            case.network(device).on_graph_with(&features).logits(&field.filled(Arc::new(rows), Some(&edges)))
        };
        assert_matches(Case::inputs(rng), device, shared, |inputs| case.dense_logits(inputs));

        // Once its edges are 0 or 1, the same overlay as a plain graph gives the same logits.
        let [rows, _] = Case::inputs(rng);
        let present = Matrix::from_fn(6, 1, |_, _| f32::from(rng.random_bool(0.6)));
        let inner = case.overlay.soft_edges.iter().zip(present.values()).filter(|(_, weight)| **weight > 0.0);
        let overlay = Overlay {
            changed_nodes: case.overlay.changed_nodes.clone(),
            changed_rows: Matrix::new(1, FEATURES, rows.row(0).into()).unwrap(),
            new_rows: Matrix::new(6, FEATURES, rows.values()[FEATURES..].into()).unwrap(),
            edges: inner.map(|(edge, _)| edge).chain(&case.overlay.fixed_edges).copied().collect(),
        };
        let field = Field::new(&case.graph.with(&overlay).unwrap(), &case.outputs, depth, device);
        let expected = download(case.dense_logits([on_cpu(rows), on_cpu(present)])).unwrap();
        assert_close(&download(case.network(device).logits(&field)).unwrap(), &expected, 2e-5, "logits");
    });
}

pub fn copies_of_rows_project_like_the_rows(device: &Device) {
    for_all(8, 6..30usize, |nodes, rng| {
        let originals = Vec::from_iter((0..3 * nodes).map(|_| rng.random_range(0..nodes)));
        let copies = Case::new(nodes, 2, rng).graph.features().select(&originals);
        assert!(copies.is_mostly_copies());
        let wanted = Vec::from_iter(nodes..3 * nodes);
        assert_matches(
            [random(FEATURES, 5, rng)],
            device,
            |[weights]| FeatureRows::new(&copies, &wanted, device).project(&weights),
            |[weights]| on_cpu(copies.to_matrix(&wanted)).matmul(weights),
        );
    });
}

/// A lasting field takes them some columns at a time, and one for one use some rows at a time.
pub fn large_dense_features_give_the_same_in_parts(device: &Device) {
    let (rng, nodes, width) = (&mut Seed(0).rng(), 15_000, 75);
    let ring = (0..nodes).map(|node| (node, (node + 1) % nodes));
    let rows = random(nodes, width, rng);
    let graph = Graph::new(Adjacency::from_edges(nodes, ring).unwrap(), rows.clone().into()).unwrap();
    let field = || Field::new(&graph, &Vec::from_iter(0..nodes), 1, device);
    let weights = upload(random(width, 4, rng), device);
    let expected = download(field().hops()[0].propagate(upload(rows, device).project(&weights))).unwrap();
    for field in [field(), field().for_one_use()] {
        let found = download(field.features().convolve(&field.hops()[0], &weights)).unwrap();
        assert_close(&found, &expected, 2e-5, "the first layer");
    }
}

pub fn trigger_gradients_match_finite_differences(device: &Device) {
    const STEP: f32 = 2e-3;
    let rng = &mut Seed(3).rng();
    let (case, inputs) = (Case::new(12, 2, rng), Case::inputs(rng));
    let gradients = output_and_gradients(&inputs, device, |inputs| case.logits(inputs, device));
    for (input, gradient) in gradients[1..].iter().enumerate() {
        let moved_by = |step: f32, row: usize, column: usize| -> f32 {
            let mut inputs = inputs.clone();
            inputs[input].row_mut(row)[column] += step;
            let logits = download(case.logits(inputs.map(|input| upload(input, device)), device)).unwrap();
            logits.values().iter().zip(mix([5, 3]).values()).map(|(logit, weight)| logit * weight).sum()
        };
        let slope = |row, column| (moved_by(STEP, row, column) - moved_by(-STEP, row, column)) / (2.0 * STEP);
        assert!(gradient.values().iter().any(|slope| slope.abs() > 0.01), "input {input} has a gradient to check");
        assert_close(gradient, &Matrix::from_fn(gradient.rows(), gradient.width(), slope), 5e-4, "gradient");
    }
}
