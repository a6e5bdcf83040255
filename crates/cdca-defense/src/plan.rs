use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_graph::{Graph, Labels, Matrix, Overlay, Row, TrainingSet, mask};
use cdca_models::{Classifier, ModelError, Victim};

/// Turns a graph into the one that the victim reads, with the same nodes.
pub(crate) type Filter = Arc<dyn Fn(&Graph) -> Result<Graph, ModelError> + Send + Sync>;
type Wrapper = Box<dyn FnOnce(Arc<dyn Classifier>) -> Result<Arc<dyn Classifier>, ModelError>>;
type LastStep = Box<dyn FnOnce(&mut Plan) -> Result<(), ModelError>>;

/// A term of the victim's loss, computed from the logits of `nodes`.
pub(crate) struct Penalty {
    pub nodes: Vec<usize>,
    pub loss: Box<dyn Fn(Tensor<2>) -> Tensor<1>>,
}

/// How the victim will be trained and used.
pub struct Plan {
    /// What it will be trained on. A defense may change anything but the numbering of the nodes.
    pub set: TrainingSet,
    /// What will be trained. A defense with a model of its own puts that here.
    pub victim: Arc<dyn Victim>,
    /// The nodes that some defense has found suspect, in any order.
    pub flagged: Vec<usize>,
    pub(crate) filters: Vec<Filter>,
    /// Whether some filter reads more than one row at a time.
    pub(crate) voids_certificate: bool,
    pub(crate) penalties: Vec<Penalty>,
    /// For each node, what its label's share of the loss is multiplied by. It is empty while all are 1.
    pub(crate) label_weights: Vec<f32>,
    pub(crate) keeps_last_epoch: bool,
    pub(crate) wrappers: Vec<Wrapper>,
    pub(crate) last_steps: Vec<LastStep>,
}

impl Plan {
    /// The plan without any defense.
    pub fn new(set: TrainingSet, victim: Arc<dyn Victim>) -> Self {
        Self {
            set,
            victim,
            flagged: Vec::new(),
            filters: Vec::new(),
            voids_certificate: false,
            penalties: Vec::new(),
            label_weights: Vec::new(),
            keeps_last_epoch: false,
            wrappers: Vec::new(),
            last_steps: Vec::new(),
        }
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
    ///
    /// The victim loses any [certificate](Classifier::radii).
    pub fn filter_at_inference(&mut self, filter: impl Fn(&Graph) -> Graph + Send + Sync + 'static) {
        self.try_filter_at_inference(move |graph| Ok(filter(graph)));
    }

    /// The same for a filter that can fail.
    pub fn try_filter_at_inference(
        &mut self,
        filter: impl Fn(&Graph) -> Result<Graph, ModelError> + Send + Sync + 'static,
    ) {
        self.filters.push(Arc::new(filter));
        self.voids_certificate = true;
    }

    /// Replaces each feature row for which `rewrite` has new values, now and before every prediction.
    ///
    /// A new node cannot change what happens to another row, so the victim keeps its [certificate](Classifier::radii).
    pub fn rewrite_rows(
        &mut self,
        rewrite: impl Fn(Row<'_>) -> Option<Vec<f32>> + Send + Sync + 'static,
    ) -> Result<(), ModelError> {
        let filter = move |graph: &Graph| -> Result<Graph, ModelError> {
            let (mut nodes, mut values) = (Vec::new(), Vec::new());
            for (node, row) in graph.features().rows().enumerate() {
                if let Some(new_values) = rewrite(row) {
                    nodes.push(node);
                    values.extend(new_values);
                }
            }
            let rows = Matrix::new(nodes.len(), graph.features().width(), values)?;
            Ok(graph.with(&Overlay::rewrite(nodes, rows))?)
        };
        self.set.graph = filter(&self.set.graph)?;
        self.filters.push(Arc::new(filter));
        Ok(())
    }

    /// Passes the training graph through `filter` now, and every other graph before a prediction.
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

    /// Multiplies each label's share of the victim's loss by the `weight` of its node.
    pub fn weigh_labels(&mut self, weight: impl Fn(usize) -> f32) {
        self.label_weights.resize(self.set.graph.nodes(), 1.0);
        self.label_weights.iter_mut().enumerate().for_each(|(node, factor)| *factor *= weight(node));
    }

    pub(crate) fn label_weight(&self, node: usize) -> f32 {
        self.label_weights.get(node).copied().unwrap_or(1.0)
    }

    /// Has the victim keep its last epoch, if [it can](Victim::without_early_stopping). The best one on the validation
    /// nodes may come before a backdoor is unlearned.
    pub fn keep_last_epoch(&mut self) {
        self.keeps_last_epoch = true;
    }

    /// Hands the trained victim to `wrap`, whose classifier then makes the predictions on the filtered graphs.
    /// Only that classifier's own [certificate](Classifier::radii) counts.
    pub fn wrap_classifier(
        &mut self,
        wrap: impl FnOnce(Arc<dyn Classifier>) -> Result<Arc<dyn Classifier>, ModelError> + 'static,
    ) {
        self.wrappers.push(Box::new(wrap));
    }

    /// Runs `step` once the whole chain has had its turn. It may append nodes that are for training alone.
    pub fn before_training(&mut self, step: impl FnOnce(&mut Self) -> Result<(), ModelError> + 'static) {
        self.last_steps.push(Box::new(step));
    }
}

/// `graph` without the edges of `nodes`.
pub(crate) fn isolated(graph: &Graph, nodes: &[usize]) -> Graph {
    let listed = mask(graph.nodes(), nodes);
    graph.retain(|to, from| !listed[to] && !listed[from])
}
