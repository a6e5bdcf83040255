use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_graph::TrainingSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::layers::{Gat, Gcn, Layer, OwnRow, Sage};
use crate::{
    Classifier, Context, Kind, LabelLoss, Method, ModelError, Needs, Role, Source, Trainer, VictimConfig, Workload,
};

/// A loss to train on, from the logits of a training set's labelled nodes in their order.
pub type Loss<'a> = &'a dyn Fn(Tensor<2>) -> Tensor<1>;

/// The model under attack: anything that fits a [`Classifier`] to a training set.
///
/// For a stack of message-passing layers, [`VictimKind::of_layers`] is the short way.
pub trait Victim: Method {
    /// How many hops a prediction reads. Damage is measured that far around the targets.
    fn layers(&self) -> usize;

    /// Trains a fresh model down `loss`. A defense may have added terms to it, so the labels alone are not enough.
    fn train(&self, set: &TrainingSet, loss: Loss<'_>, context: &Context) -> Result<Arc<dyn Classifier>, ModelError>;

    /// Trains a fresh model on the labels.
    fn fit(&self, set: &TrainingSet, context: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        let loss = LabelLoss::new(&set.labelled, set.balanced, &context.device);
        self.train(set, &|logits| loss.of(logits), context)
    }

    /// The recipe of the networks that a defense trains to study the data. By default it is a GCN of this depth.
    fn trainer(&self) -> Result<Trainer, ModelError> {
        Ok(Trainer::gcn(VictimConfig { layers: self.layers(), ..VictimConfig::default() })?)
    }

    /// The same victim, if it can be told to keep its last epoch instead of the best on the validation nodes.
    fn without_early_stopping(&self) -> Option<Arc<dyn Victim>> {
        None
    }

    /// The model whose [weights](Classifier::saved_weights) are in a safetensors file.
    fn restore(&self, _set: &TrainingSet, _file: &[u8], _context: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        Err(ModelError::Weights("this victim has none".into()))
    }

    /// What training takes.
    fn needs(&self, workload: &Workload) -> Needs {
        workload.network(workload.victim_layers, workload.victim_hidden)
    }
}

/// A victim as a registry holds it. Its settings are the keys of `[victim]`.
pub type VictimKind = Kind<dyn Victim>;

impl<V: Victim + 'static> Role<V> for dyn Victim {
    fn cast(victim: V) -> Arc<Self> {
        Arc::new(victim)
    }
}

#[derive(Serialize, Deserialize)]
struct StackSettings<L> {
    #[serde(flatten)]
    recipe: VictimConfig,
    #[serde(flatten)]
    layer: L,
}

impl VictimKind {
    /// The kind of a stack of one [`Layer`]. Its settings are those of [`VictimConfig`] and the fields of `layer`.
    pub fn of_layers<L>(name: &str, about: &str, layer: L) -> Self
    where
        L: Layer + Serialize + DeserializeOwned + Clone + 'static,
    {
        let defaults = move |_: &Workload| StackSettings { recipe: VictimConfig::default(), layer: layer.clone() };
        Self::with_builder(name, about, defaults, |StackSettings { recipe, layer }| {
            Ok(Arc::new(Trainer::new(Arc::new(layer), recipe)?))
        })
    }
}

/// The built-in victims.
pub fn victims() -> Vec<VictimKind> {
    vec![
        VictimKind::of_layers("gcn", "Graph convolutional network", Gcn)
            .sourced(Source::paper("Kipf and Welling 2017")),
        VictimKind::of_layers("gat", "Graph attention network", Gat { heads: 8 })
            .sourced(Source::paper("Veličković et al. 2018")),
        VictimKind::of_layers("sage", "GraphSAGE with mean aggregation", Sage)
            .sourced(Source::paper("Hamilton et al. 2017")),
        VictimKind::of_layers("mlp", "A perceptron that ignores the edges, which no subgraph trigger reaches", OwnRow)
            .sourced(Source::Control),
    ]
}
