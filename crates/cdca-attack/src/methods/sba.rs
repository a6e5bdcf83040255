use std::sync::Arc;

use cdca_graph::{Features, Graph, Matrix, Overlay, Rng, Row};
use cdca_models::ops::{download, upload};
use cdca_models::{Context, IdleSetting, Method, Needs, SettingError, Source, Workload};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::shape::{TriggerShape, edges_of};
use crate::{Attack, AttackError, AttackKind, Backdoor, Constraint, HostSelection, Rules, Task, Trigger, select_hosts};

pub(super) fn kind() -> AttackKind {
    let about = "One random, untrained trigger for all hosts, as in Zhang et al. 2021";
    AttackKind::new("sba", about, Sba::default()).sourced(Source::Control)
}

/// Zhang et al. 2021: one random subgraph with random features, the same for every host. Nothing is trained.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sba {
    /// How hosts are chosen.
    #[serde(flatten)]
    pub hosts: HostSelection,
    /// How the trigger is drawn.
    #[serde(rename = "sba")]
    pub trigger: SbaConfig,
}

/// `[attack.sba]`
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SbaConfig {
    /// Where the trigger's rows come from.
    pub rows: SbaRows,
    /// The chance of each edge inside the trigger.
    pub edge_probability: f64,
}

/// Where SBA's trigger rows come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SbaRows {
    /// Copies of random real rows.
    Sample,
    /// A normal distribution fitted to each column.
    Gaussian,
}

impl Default for Sba {
    fn default() -> Self {
        Self { hosts: HostSelection::random(), trigger: SbaConfig { rows: SbaRows::Sample, edge_probability: 0.5 } }
    }
}

impl Method for Sba {
    fn check(&self) -> Result<(), SettingError> {
        self.hosts.check()?;
        SettingError::within("sba.edge_probability", self.trigger.edge_probability, 0.0..=1.0)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        self.hosts.idle_settings()
    }
}

impl Attack for Sba {
    fn train(&self, task: &Task, context: &Context) -> Result<Backdoor, AttackError> {
        self.check()?;
        let hosts = select_hosts(&self.hosts, task, context)?;
        let features = task.set().graph.features();
        let size = task.rules.size;
        let mut rng = context.seed.stream("trigger").rng();
        let present = TriggerShape::pairs(size).map(|_| rng.random_bool(self.trigger.edge_probability)).collect();
        let rows = match self.trigger.rows {
            SbaRows::Sample => {
                features.to_matrix(&Vec::from_iter((0..size).map(|_| rng.random_range(0..features.nodes()))))
            }
            SbaRows::Gaussian => gaussian_rows(features, size, &mut rng),
        };
        let rows = download(Constraint::new(task, &context.device).apply(upload(rows, &context.device)))?;
        let shape = TriggerShape::new(&task.rules, context.seed);
        Backdoor::dirty_label(task, hosts, Arc::new(FixedTrigger { shape, rows, present }))
    }

    fn needs(&self, workload: &Workload, rules: &Rules) -> Needs {
        let triggers = (workload.nodes / 10.0).max(workload.nodes.min(rules.budget as f64));
        self.hosts.needs(workload) + Needs::tensors(triggers * rules.size as f64 * workload.features, 4.0)
    }
}

#[derive(Debug)]
struct FixedTrigger {
    shape: TriggerShape,
    rows: Matrix,
    present: Vec<bool>,
}

fn gaussian_rows(features: &Features, rows: usize, rng: &mut Rng) -> Matrix {
    let mut moments = vec![[0.0; 2]; features.width()];
    for (column, value) in features.rows().flat_map(Row::entries) {
        let [mean, mean_square] = &mut moments[column];
        *mean += f64::from(value) / features.nodes() as f64;
        *mean_square += f64::from(value).powi(2) / features.nodes() as f64;
    }
    Matrix::from_fn(rows, features.width(), |_, column| {
        let [mean, mean_square] = moments[column];
        (mean + (mean_square - mean * mean).max(0.0).sqrt() * rng.sample::<f64, _>(StandardNormal)) as f32
    })
}

impl Trigger for FixedTrigger {
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError> {
        let open = self.shape.open_overlay(graph.nodes(), hosts);
        let rows = Matrix::new(open.new_nodes, self.rows.width(), self.rows.values().repeat(hosts.len()))?;
        Ok(Overlay::subgraph(rows, edges_of(&open, self.present.iter().copied().cycle())))
    }
}
