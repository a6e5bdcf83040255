//! Each victim against PyTorch Geometric. `peer/make_fixtures.py` writes `pyg.json`.

use std::collections::HashMap;

use burn::tensor::Device;
use cdca_graph::{Adjacency, Graph, Matrix, Seed};
use cdca_models::ops::{Classes, cross_entropy, download, upload};
use cdca_models::{Context, Field, Network, Trainable};

use crate::support::{assert_close, layers};

type NestedRows = Vec<Vec<f32>>;

#[derive(serde::Deserialize)]
struct Fixtures {
    edges: Vec<(usize, usize)>,
    features: NestedRows,
    heads: usize,
    outputs: Vec<usize>,
    labels: Vec<usize>,
    cases: Vec<PygCase>,
}

#[derive(serde::Deserialize)]
struct PygCase {
    kind: String,
    widths: Vec<usize>,
    weights: HashMap<String, NestedRows>,
    logits: NestedRows,
    gradients: HashMap<String, NestedRows>,
}

fn matrix(table: &NestedRows) -> Matrix {
    Matrix::new(table.len(), table[0].len(), table.concat()).unwrap()
}

pub fn outputs_and_gradients_match_pyg(device: &Device) {
    let Fixtures { edges, features, heads, outputs, labels, cases } =
        serde_json::from_str(include_str!("pyg.json")).unwrap();
    let graph = Graph::new(Adjacency::from_edges(features.len(), edges).unwrap(), matrix(&features).into()).unwrap();
    assert_eq!(cases.len(), 3 * layers(heads).len());
    for case in cases {
        let (_, layer) = layers(heads).into_iter().find(|(name, _)| *name == case.kind).unwrap();
        let mut network = Network::new(layer, &case.widths, &Context::new(device.clone(), Seed(0)));
        let names = network.weights().names().to_vec();
        *network.weights_mut().tensors_mut() =
            names.iter().map(|name| upload(matrix(&case.weights[name]), device)).collect();
        let what = format!("{} {:?}", case.kind, case.widths);
        assert_close(&network.scores(&graph).unwrap(), &matrix(&case.logits), 1e-5, &what);

        // As in training, the loss reads a run of the outputs of a larger field.
        let field = Field::new(&graph, &[&[3], &outputs[..]].concat(), network.depth(), device).narrowed(1..5);
        let tracked = network.tracked();
        let gradients = cross_entropy(tracked.logits(&field), &Classes::new(&labels, device)).mean().backward();
        for name in &names {
            let gradient = download(tracked.weights()[name].grad(&gradients).unwrap()).unwrap();
            assert_close(&gradient, &matrix(&case.gradients[name]), 2e-5, &format!("{what} {name}"));
        }
    }
}
