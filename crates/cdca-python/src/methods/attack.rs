use std::collections::BTreeMap;
use std::sync::Arc;

use cdca_attack::{Attack, AttackError, Backdoor, Labelling, Task, ThreatModel, Trigger, TriggerForm};
use cdca_graph::{Graph, Overlay, Seed};
use cdca_models::toml::Value;
use cdca_models::{Context, Method, ModelError, to_table};
use pyo3::prelude::*;

use super::{Configured, PythonFunction, unlabelled};
use crate::arrays::{matrix_of, node_array};
use crate::graph::GraphContents;

pub(super) fn build(method: Configured) -> Result<Arc<dyn Attack>, ModelError> {
    let flag = |key: &str| match method.settings.get(key) {
        Some(&Value::Boolean(flag)) => Ok(flag),
        _ => Err(ModelError::Malformed("expected a boolean".into())),
    };
    let threat_model = ThreatModel {
        labels: if flag("clean_label")? { Labelling::Clean } else { Labelling::Dirty },
        trigger: if flag("rewrites_features")? { TriggerForm::Features } else { TriggerForm::Subgraph },
    };
    Ok(Arc::new(PythonAttack { method, threat_model }))
}

#[derive(Debug)]
struct PythonAttack {
    method: Configured,
    threat_model: ThreatModel,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ReturnedBackdoor {
    hosts: Vec<usize>,
    #[pyo3(from_py_with = overlay_of)]
    changes: Overlay,
    labels: Vec<(usize, usize)>,
    triggers: BTreeMap<usize, Py<PyAny>>,
}

impl Method for PythonAttack {}

impl Attack for PythonAttack {
    fn threat_model(&self) -> ThreatModel {
        self.threat_model
    }

    fn train(&self, task: &Task, context: &Context) -> Result<Backdoor, AttackError> {
        let mut fields = to_table(task.rules)?;
        fields.insert("target_class".into(), Value::Integer(task.target as i64));
        fields.insert("candidates".into(), Vec::from_iter(task.candidates().iter().map(|&node| node as i64)).into());
        let graph = GraphContents::Training(task.set().clone());
        let returned: ReturnedBackdoor = self.method.start(graph, fields, context, |returned| returned.extract())?;

        let mut triggers = BTreeMap::<usize, Arc<dyn Trigger>>::new();
        for (class, function) in returned.triggers {
            let function = self.method.function.beside(function);
            let seed = context.seed.stream(&format!("trigger {class}"));
            triggers.insert(class, Arc::new(PythonTrigger { function, classes: task.set().classes, seed }));
        }
        let labels = returned.labels.into_iter().collect();
        Ok(Backdoor { hosts: returned.hosts, overlay: returned.changes, labels, triggers })
    }
}

#[derive(Debug)]
struct PythonTrigger {
    function: PythonFunction,
    classes: usize,
    seed: Seed,
}

impl Trigger for PythonTrigger {
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError> {
        let (graph, hosts) = (unlabelled(graph, self.classes), hosts.to_vec());
        let attach =
            move |trigger: &Bound<'_, PyAny>| overlay_of(&trigger.call1((graph, node_array(trigger.py(), &hosts)?))?);
        Ok(self.function.call(self.seed, attach)?)
    }
}

fn overlay_of(changes: &Bound<'_, PyAny>) -> PyResult<Overlay> {
    Ok(Overlay {
        new_rows: matrix_of(&changes.get_item("new_rows")?)?,
        edges: changes.get_item("edges")?.extract()?,
        changed_nodes: changes.get_item("changed_nodes")?.extract()?,
        changed_rows: matrix_of(&changes.get_item("changed_rows")?)?,
    })
}
