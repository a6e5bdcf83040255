use std::sync::Arc;

use cdca_defense::{Defense, Plan};
use cdca_graph::{Graph, TrainingSet};
use cdca_models::toml::Table;
use cdca_models::{Classifier, Context, Loss, Method, ModelError, Trainer, Victim};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::{Configured, PythonClassifier, unlabelled};
use crate::graph::GraphContents;

pub(super) fn build(method: Configured) -> Result<Arc<dyn Defense>, ModelError> {
    Ok(Arc::new(PythonDefense(method)))
}

#[derive(Debug)]
struct PythonDefense(Configured);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ReturnedPlan {
    keep_edges: Option<PyBackedBytes>,
    drop_labels: Vec<usize>,
    isolate: Vec<usize>,
    flag: Vec<usize>,
    filter: Option<Py<PyAny>>,
    model: Option<Py<PyAny>>,
}

impl Method for PythonDefense {}

impl Defense for PythonDefense {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError> {
        let (Self(method), classes, seed) = (self, plan.set.classes, context.seed);
        let graph = GraphContents::Training(plan.set.clone());
        let returned: ReturnedPlan = method.start(graph, Table::new(), context, |returned| returned.extract())?;

        if let Some(marks) = returned.keep_edges {
            plan.set.graph = retained(&plan.set.graph, &marks);
        }
        plan.isolate(&returned.isolate);
        plan.drop_labels(&returned.drop_labels);
        plan.flagged.extend(returned.flag);
        if let Some(filter) = returned.filter.map(|filter| method.function.beside(filter)) {
            plan.try_filter_at_inference(move |graph| {
                let shown = unlabelled(graph, classes);
                let ask = move |filter: &Bound<'_, PyAny>| Ok(filter.call1((shown,))?.extract::<PyBackedBytes>()?);
                Ok(retained(graph, &filter.call(seed.stream("filter"), ask)?))
            });
        }
        if let Some(function) = returned.model.map(|model| method.function.beside(model)) {
            plan.victim = Arc::new(TrainedByDefense {
                owner: function.owner.clone(),
                classifier: Arc::new(PythonClassifier { function, classes, seed }),
                trained_for: plan.set.clone(),
                trainer: trainer.clone(),
            });
        }
        Ok(())
    }
}

/// `marks` has a byte for each column of the graph's `edge_index`.
fn retained(graph: &Graph, marks: &[u8]) -> Graph {
    let mut marks = marks.iter();
    graph.retain(|_, _| marks.next().is_some_and(|&mark| mark != 0))
}

/// A model that a defense has trained, in the victim's place. It refuses what other defenses ask of its training.
#[derive(Debug)]
struct TrainedByDefense {
    owner: String,
    classifier: Arc<PythonClassifier>,
    trained_for: TrainingSet,
    trainer: Trainer,
}

impl TrainedByDefense {
    fn refusal(&self, what: &str) -> ModelError {
        ModelError::Malformed(format!("{} trains a model of its own, so {what}", self.owner))
    }
}

impl Method for TrainedByDefense {}

impl Victim for TrainedByDefense {
    fn layers(&self) -> usize {
        self.trainer.layers()
    }

    fn train(&self, _: &TrainingSet, _: Loss<'_>, _: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        Err(self.refusal("no other defense in its chain can add to the training loss"))
    }

    fn fit(&self, set: &TrainingSet, _: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        let known = &self.trained_for;
        if set.labelled != known.labelled || set.graph.adjacency() != known.graph.adjacency() {
            return Err(self.refusal("no defense can change the training graph after it"));
        }
        Ok(self.classifier.clone())
    }

    fn trainer(&self) -> Result<Trainer, ModelError> {
        Ok(self.trainer.clone())
    }
}
