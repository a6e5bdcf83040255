use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Graph, GraphError, Matrix};

use crate::layers::{Layer, LayerShape};
use crate::ops::{Activation, Dropout, activate, download};
use crate::{Classifier, Context, FeatureRows, Field, Init, ModelError, Rows, Trainable, Weights};

/// A stack of message-passing layers: `H' = dropout(activation(layer(H) + b))`, with plain logits after the last.
#[derive(Debug, Clone)]
pub struct Network {
    layer: Arc<dyn Layer>,
    widths: Vec<usize>,
    weights: Weights,
    /// Where each layer's matrices are in `weights`. Its bias follows them.
    spans: Vec<Range<usize>>,
    /// The features of one graph times its first matrix, until that changes.
    projected: Option<Tensor<2>>,
}

impl Network {
    /// Fresh weights for a layer between each two neighbouring `widths`: features first, classes last.
    pub fn new(layer: Arc<dyn Layer>, widths: &[usize], context: &Context) -> Self {
        let (mut weights, mut spans) = (Weights::default(), Vec::new());
        let mut rng = context.seed.stream("weights").rng();
        for (index, pair) in widths.windows(2).enumerate() {
            let first = weights.names().len();
            let shape = LayerShape { inputs: pair[0], outputs: pair[1], is_last: index + 2 == widths.len() };
            for (name, shape) in layer.weights(shape) {
                weights.push(format!("layers.{index}.{name}"), Init::Glorot.draw(shape, &mut rng), &context.device);
            }
            spans.push(first..weights.names().len());
            weights.push(format!("layers.{index}.bias"), Matrix::zeros(1, shape.outputs), &context.device);
        }
        Self { layer, widths: widths.to_vec(), weights, spans, projected: None }
    }

    /// The number of layers.
    pub fn depth(&self) -> usize {
        self.spans.len()
    }

    /// The widths that it was made with.
    pub fn widths(&self) -> &[usize] {
        &self.widths
    }

    /// Its weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Where they live.
    pub fn device(&self) -> Device {
        self.weights.tensors()[0].device().without_autodiff()
    }

    /// This GCN for the fields of one graph alone, which share one product of that graph's `features` with its first
    /// weights. `features` has the row of every node.
    pub fn on_graph_with(self, features: &FeatureRows) -> Self {
        Self { projected: Some(features.project(&self.weights.tensors()[0])), ..self }
    }

    /// A copy that no gradient flows to.
    pub fn detached(&self) -> Self {
        let mut detached = self.clone();
        for tensor in detached.weights.tensors_mut().iter_mut().chain(&mut detached.projected) {
            *tensor = tensor.clone().without_autodiff();
        }
        detached
    }

    /// The first layer's output before its bias. No dropout precedes it, so several passes can share it.
    pub fn first_layer(&self, field: &Field) -> Tensor<2> {
        assert_eq!(field.hops().len(), self.depth(), "a field has one hop per layer");
        let features = field.features_with(self.projected.as_ref());
        self.layer.forward(&self.weights.tensors()[self.spans[0].clone()], &field.hops()[0], &features)
    }

    /// What the first layer writes without dropout.
    pub fn first_state(&self, field: &Field) -> Tensor<2> {
        self.state(0, self.first_layer(field), || Dropout::NONE)
    }

    /// What a layer writes, from its `output` before the bias.
    fn state(&self, layer: usize, output: Tensor<2>, dropout: impl FnOnce() -> Dropout) -> Tensor<2> {
        let bias = self.weights.tensors()[self.spans[layer].end].clone();
        if layer + 1 == self.depth() {
            return activate(output, bias, Activation::Identity, Dropout::NONE);
        }
        activate(output, bias, self.layer.activation(), dropout())
    }

    /// What each layer writes, the logits last, going on from [`Network::first_layer`].
    pub fn states_from(&self, first: Tensor<2>, field: &Field, mut dropout: impl FnMut() -> Dropout) -> Vec<Tensor<2>> {
        let mut states: Vec<Tensor<2>> = Vec::new();
        for (span, hop) in self.spans.iter().zip(field.hops()) {
            let output = match states.last() {
                None => first.clone(),
                Some(state) => self.layer.forward(&self.weights.tensors()[span.clone()], hop, &state.clone().into()),
            };
            states.push(self.state(states.len(), output, &mut dropout));
        }
        states
    }

    /// The logits of a field's outputs, going on from [`Network::first_layer`].
    pub fn logits_from(&self, first: Tensor<2>, field: &Field, dropout: impl FnMut() -> Dropout) -> Tensor<2> {
        self.states_from(first, field, dropout).swap_remove(self.depth() - 1)
    }

    /// What each layer writes without dropout, the logits last.
    pub fn states(&self, field: &Field) -> Vec<Tensor<2>> {
        self.states_from(self.first_layer(field), field, || Dropout::NONE)
    }

    /// The logits of a field's outputs, without dropout.
    pub fn logits(&self, field: &Field) -> Tensor<2> {
        self.logits_from(self.first_layer(field), field, || Dropout::NONE)
    }

    /// An error unless `graph` has as many features as the first layer reads.
    pub fn expect_features_of(&self, graph: &Graph) -> Result<(), GraphError> {
        GraphError::expect_count("features for this model", self.widths[0], graph.features().width())
    }

    /// The field of every node of `graph`, [for one use](Field::for_one_use).
    pub fn whole_field(&self, graph: &Graph) -> Result<Field, ModelError> {
        self.expect_features_of(graph)?;
        Ok(Field::new(graph, &Vec::from_iter(0..graph.nodes()), self.depth(), &self.device()).for_one_use())
    }

    /// The logits of every node of `graph`.
    pub fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        let scores = download(self.logits(&self.whole_field(graph)?))?;
        let broken = scores.values().iter().position(|score| !score.is_finite());
        broken.map(|at| ModelError::NotFinite { node: at / scores.width() }).map_or(Ok(scores), Err)
    }

    /// The predicted class of every node of `graph`.
    pub fn predict(&self, graph: &Graph) -> Result<Vec<usize>, ModelError> {
        Ok(self.scores(graph)?.argmax())
    }
}

impl Classifier for Network {
    fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        Network::scores(self, graph)
    }

    fn radii(&self, graph: &Graph) -> Result<Option<Vec<usize>>, ModelError> {
        Ok((!self.layer.reads_neighbours()).then(|| vec![usize::MAX; graph.nodes()]))
    }

    fn saved_weights(&self) -> Option<Weights> {
        Some(self.weights.clone())
    }
}

impl Trainable for Network {
    fn weights_mut(&mut self) -> &mut Weights {
        self.projected = None;
        &mut self.weights
    }
}
