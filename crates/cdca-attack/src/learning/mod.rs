//! The one training loop behind every learned trigger, and what it works on.

mod bilevel;
mod generated;
mod scene;
mod subgraph;

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use cdca_graph::{Graph, Overlay, TrainingSet};
use cdca_models::layers::Gcn;
use cdca_models::ops::download;
use cdca_models::{Context, ModelError, Network, Scaffold, SettingError, Trainable, Weights};

pub(crate) use self::generated::{Generated, Site, TriggerRows};
pub(crate) use self::scene::Scene;
pub(crate) use self::subgraph::SubgraphGenerator;
use crate::selection::{Benign, select_with};
use crate::shape::edges_of;
use crate::{Attack, AttackConfig, AttackError, Backdoor, Trigger};

/// A network that makes a trigger for any host.
pub(crate) trait Generator: Trainable + Debug + Send + Sync + 'static {
    /// An untrained generator.
    fn new(config: &AttackConfig, set: &TrainingSet, context: &Context) -> Result<Self, ModelError>;

    /// Where its triggers go in a graph of `nodes` nodes.
    fn scaffold(&self, nodes: usize, hosts: &[usize]) -> Scaffold;

    /// What fills that scaffold.
    fn generate(&self, site: &Site, surrogate: &Network) -> Generated;

    /// Everything that a file must hold, trained or not.
    fn stored(&mut self) -> Vec<&mut Weights> {
        vec![self.weights_mut()]
    }
}

/// The attack that selects hosts and then trains a `G` against a surrogate.
#[derive(Debug)]
pub(crate) struct LearnedAttack<G>(AttackConfig, PhantomData<G>);

impl<G: Generator> LearnedAttack<G> {
    pub fn build(config: &AttackConfig) -> Result<Arc<dyn Attack>, SettingError> {
        config.validate()?;
        Ok(Arc::new(Self(config.clone(), PhantomData)))
    }
}

impl<G: Generator> Attack for LearnedAttack<G> {
    fn train(&self, set: &TrainingSet, target: usize, context: &Context) -> Result<Backdoor, AttackError> {
        let config = &self.0;
        SettingError::within("the target class", target, 0..=set.classes.saturating_sub(1))?;
        let benign = Benign::new(config, set, context);
        let hosts = select_with(&benign, config, set, target, context)?;
        let pseudo_labels = &if config.protects_neighbours() { benign.view()?.predicted.clone() } else { Vec::new() };
        let problem = Problem { config, set, target, hosts: &hosts, pseudo_labels };
        let trigger = bilevel::train(&problem, LearnedTrigger::<G>::new(config, set, context)?, context)?;
        Ok(Backdoor { hosts, trigger: Arc::new(trigger) })
    }

    fn restore(&self, set: &TrainingSet, file: &[u8], context: &Context) -> Result<Arc<dyn Trigger>, AttackError> {
        let mut trigger = LearnedTrigger::<G>::new(&self.0, set, context)?;
        Weights::load_parts(trigger.stored(), file)?;
        Ok(Arc::new(trigger))
    }
}

/// What stays the same through the loop.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub config: &'a AttackConfig,
    pub set: &'a TrainingSet,
    pub target: usize,
    pub hosts: &'a [usize],
    /// The benign model's predictions, if a loss term needs them.
    pub pseudo_labels: &'a [usize],
}

/// A generator, and the surrogate that it is trained against and may read embeddings from.
#[derive(Debug, Clone)]
pub(crate) struct LearnedTrigger<G> {
    pub generator: G,
    pub surrogate: Network,
}

impl<G: Generator> LearnedTrigger<G> {
    pub fn new(config: &AttackConfig, set: &TrainingSet, context: &Context) -> Result<Self, ModelError> {
        let hidden = vec![config.surrogate.hidden; config.surrogate.layers - 1];
        let widths = [vec![set.graph.features().width()], hidden, vec![set.classes]].concat();
        let surrogate = Network::new(Arc::new(Gcn), &widths, &context.stage("surrogate"));
        Ok(Self { generator: G::new(config, set, &context.stage("generator"))?, surrogate })
    }

    fn stored(&mut self) -> Vec<&mut Weights> {
        let mut parts = self.generator.stored();
        parts.push(self.surrogate.weights_mut());
        parts
    }
}

impl<G: Generator> Trigger for LearnedTrigger<G> {
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError> {
        self.surrogate.expect_features_of(graph)?;
        if let Some(&node) = hosts.iter().find(|&&host| host >= graph.nodes()) {
            return Err(AttackError::BadHost { node });
        }
        if hosts.is_empty() {
            return Ok(Overlay::default());
        }
        let scaffold = self.generator.scaffold(graph.nodes(), hosts);
        let generated = self.generator.generate(&Site::new(graph, hosts, &self.surrogate), &self.surrogate);
        let rows = download(generated.dense())?;
        if !rows.values().iter().all(|value| value.is_finite()) {
            return Err(ModelError::Diverged("trigger generator").into());
        }
        if scaffold.new_nodes == 0 {
            return Ok(Overlay::rewrite(scaffold.changed_nodes, rows));
        }
        let weights = generated.edges.map(download).transpose()?.unwrap_or_default();
        Ok(Overlay::subgraph(rows, edges_of(&scaffold, weights.values().iter().map(|&weight| weight > 0.5))))
    }

    fn weights(&self) -> Option<Weights> {
        Some(self.clone().stored().into_iter().map(|part| &*part).collect())
    }
}
