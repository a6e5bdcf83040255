//! A torch model as the victim. The loss is taken here, so that it has the terms that built-in defenses add: in each
//! epoch Python hands over the logits, and gets their gradient back.

use std::sync::Arc;

use cdca_eval::EvalError;
use cdca_graph::{Matrix, TrainingSet};
use cdca_models::ops::{download, upload};
use cdca_models::toml::Table;
use cdca_models::{
    Classifier, Context, Loss, Method, ModelError, Needs, SettingError, Trainer, Victim, VictimConfig, Workload,
    from_table, to_table,
};
use pyo3::prelude::*;

use super::{Configured, PythonClassifier, PythonKind};
use crate::arrays::{array_of, matrix_of};
use crate::graph::GraphContents;

/// The settings that a Python victim shares with the built-in ones.
const RECIPE_KEYS: [&str; 4] = ["layers", "learning_rate", "weight_decay", "epochs"];

/// `kind` with the built-in defaults of those settings, where it has none of its own.
pub(super) fn with_recipe(mut kind: PythonKind) -> Result<PythonKind, EvalError> {
    let built_in = to_table(VictimConfig::default())?;
    for (key, default) in built_in.into_iter().filter(|(key, _)| RECIPE_KEYS.contains(&key.as_str())) {
        kind.defaults.entry(key).or_insert(default);
    }
    Ok(kind)
}

pub(super) fn build(method: Configured) -> Result<Arc<dyn Victim>, ModelError> {
    let mut recipe = to_table(VictimConfig::default())?;
    recipe.extend(method.settings.clone().into_iter().filter(|(key, _)| RECIPE_KEYS.contains(&key.as_str())));
    Ok(Arc::new(PythonVictim { trainer: Trainer::gcn(from_table(recipe)?)?, method }))
}

#[derive(Debug)]
struct PythonVictim {
    method: Configured,
    /// A GCN with the same recipe, for defenses that study the data.
    trainer: Trainer,
}

impl Method for PythonVictim {}

impl Victim for PythonVictim {
    fn layers(&self) -> usize {
        self.trainer.layers()
    }

    fn train(&self, set: &TrainingSet, loss: Loss<'_>, context: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        let labelled = set.labelled.nodes.len();
        SettingError::check(labelled > 0, "the number of labelled nodes left after any defense", "at least 1", 0)?;
        let order = Vec::from_iter(set.labelled.nodes.iter().map(|&node| node as i64));
        let order = Table::from_iter([("labelled".into(), order.into())]);
        let read = |steps: Bound<'_, PyAny>| steps.extract::<(Py<PyAny>, Py<PyAny>, Py<PyAny>)>();
        let steps = self.method.start(GraphContents::Training(set.clone()), order, context, read)?;
        let [forward, backward, finish] = <[_; 3]>::from(steps).map(|step| self.method.function.beside(step));

        for epoch in context.steps(self.trainer.config().epochs) {
            // Trainings take turns in Python, so each step brings a seed of its own.
            let seed = context.seed.stream(&format!("epoch {epoch}"));
            let logits = forward.call(seed, |forward| matrix_of(&forward.call0()?))?;
            let gradient = gradient(loss, logits, context)?;
            backward.call(seed.stream("backward"), move |backward| {
                let shape = [gradient.rows(), gradient.width()];
                backward.call1((array_of(backward.py(), &shape, gradient.values().iter().copied())?,)).map(drop)
            })?;
        }
        let scores = finish.call(context.seed, |finish| Ok(finish.call0()?.unbind()))?;
        Ok(Arc::new(PythonClassifier { function: finish.beside(scores), classes: set.classes, seed: context.seed }))
    }

    fn trainer(&self) -> Result<Trainer, ModelError> {
        Ok(self.trainer.clone())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        // torch gets dense features, and the unpoisoned control trains at the same time.
        self.trainer.needs(workload) + Needs::tensors(workload.nodes * workload.features, 2.0)
    }
}

fn gradient(loss: Loss<'_>, logits: Matrix, context: &Context) -> Result<Matrix, ModelError> {
    if !logits.values().iter().all(|logit| logit.is_finite()) {
        return Err(ModelError::Diverged("node classifier"));
    }
    let logits = upload(logits, &context.device).autodiff().require_grad();
    let gradient = logits.grad(&loss(logits.clone()).backward());
    download(gradient.unwrap_or_else(|| logits.zeros_like()))
}
