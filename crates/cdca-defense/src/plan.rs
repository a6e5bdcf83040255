use std::fmt::Debug;
use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_graph::{Graph, Labels, TrainingSet, mask};
use cdca_models::{Context, ModelError, Trainer};

/// One link of a chain of defenses.
pub trait Defense: Send + Sync + Debug {
    /// Amends the plan that the links before it left. `trainer` is the victim's recipe, and `context` has a random
    /// stream of this link's own.
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError>;
}

/// Turns a graph into the one that the victim reads, with the same nodes.
pub(crate) type Filter = Arc<dyn Fn(&Graph) -> Graph + Send + Sync>;

/// A term of the victim's loss, computed from the logits of `nodes`.
pub(crate) struct Penalty {
    pub nodes: Vec<usize>,
    pub loss: Box<dyn Fn(Tensor<2>) -> Tensor<1>>,
}

/// How the victim will be trained and used.
pub struct Plan {
    /// What it will be trained on. A defense may change anything but the numbering of the nodes.
    pub set: TrainingSet,
    /// The nodes that some defense has found suspect, in any order.
    pub flagged: Vec<usize>,
    pub(crate) filters: Vec<Filter>,
    pub(crate) penalties: Vec<Penalty>,
    /// The weight of a second cross-entropy of the labelled nodes, in which they have no edges.
    pub(crate) lone_weight: f64,
}

impl Plan {
    /// The plan without any defense.
    pub fn new(set: TrainingSet) -> Self {
        Self { set, flagged: Vec::new(), filters: Vec::new(), penalties: Vec::new(), lone_weight: 0.0 }
    }

    /// Flags `nodes` and cuts all their edges in the training graph.
    pub fn isolate(&mut self, nodes: &[usize]) {
        self.set.graph = isolated(&self.set.graph, nodes);
        self.flagged.extend(nodes);
    }

    /// Takes `nodes` out of the training loss, flags those that were in it, and returns the labels that they had.
    pub fn drop_labels(&mut self, nodes: &[usize]) -> Labels {
        let listed = mask(self.set.graph.nodes(), nodes);
        let part = |is_listed: bool| self.set.labelled.iter().filter(|&(node, _)| listed[node] == is_listed).collect();
        let (dropped, kept): (Labels, Labels) = (part(true), part(false));
        self.set.labelled = kept;
        self.flagged.extend(&dropped.nodes);
        dropped
    }

    /// Passes every graph through `filter` before a prediction. Filters run in the order in which they were added.
    pub fn filter_at_inference(&mut self, filter: impl Fn(&Graph) -> Graph + Send + Sync + 'static) {
        self.filters.push(Arc::new(filter));
    }

    /// The same, and passes the training graph through it now.
    pub fn filter_always(&mut self, filter: impl Fn(&Graph) -> Graph + Send + Sync + 'static) {
        self.set.graph = filter(&self.set.graph);
        self.filter_at_inference(filter);
    }

    /// Adds a term to the victim's loss. `loss` gets the logits of `nodes`, and is never called if there are none.
    pub fn penalise(&mut self, nodes: Vec<usize>, loss: impl Fn(Tensor<2>) -> Tensor<1> + 'static) {
        if !nodes.is_empty() {
            self.penalties.push(Penalty { nodes, loss: Box::new(loss) });
        }
    }
}

/// `graph` without the edges of `nodes`.
pub(crate) fn isolated(graph: &Graph, nodes: &[usize]) -> Graph {
    let listed = mask(graph.nodes(), nodes);
    graph.retain(|to, from| !listed[to] && !listed[from])
}
