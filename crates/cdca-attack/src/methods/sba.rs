use std::sync::Arc;

use cdca_graph::{Features, Graph, Matrix, Overlay, Rng, Row, TrainingSet};
use cdca_models::Context;
use cdca_models::ops::{download, upload};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::AttackKind;
use super::structure_baselines::unconstrained;
use crate::constraint::Constraint;
use crate::shape::{TriggerShape, edges_of};
use crate::{Attack, AttackConfig, AttackError, Backdoor, SbaRows, Trigger, select_hosts};

/// Zhang et al. 2021: one random subgraph with random features, the same for every host. Nothing is trained.
pub const SBA: AttackKind = AttackKind {
    name: "sba",
    about: "One random, untrained trigger for all hosts: the control (Zhang et al. 2021)",
    defaults: unconstrained,
    build: |config| config.validate().map(|()| Arc::new(Sba(config.clone())) as _),
};

#[derive(Debug)]
struct Sba(AttackConfig);

#[derive(Debug)]
struct FixedTrigger {
    shape: TriggerShape,
    rows: Matrix,
    present: Vec<bool>,
}

impl Attack for Sba {
    fn train(&self, set: &TrainingSet, target: usize, context: &Context) -> Result<Backdoor, AttackError> {
        let (config, features) = (&self.0, set.graph.features());
        let hosts = select_hosts(config, set, target, context)?;
        let mut rng = context.seed.stream("trigger").rng();
        let present = TriggerShape::pairs(config.size).map(|_| rng.random_bool(config.sba.edge_probability)).collect();
        let rows = match config.sba.rows {
            SbaRows::Sample => {
                features.to_matrix(&Vec::from_iter((0..config.size).map(|_| rng.random_range(0..features.nodes()))))
            }
            SbaRows::Gaussian => gaussian_rows(features, config.size, &mut rng),
        };
        let rows = download(Constraint::new(config, set, &context.device).apply(upload(rows, &context.device)))?;
        Ok(Backdoor {
            hosts,
            trigger: Arc::new(FixedTrigger { shape: TriggerShape::new(config, context.seed), rows, present }),
        })
    }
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
        let scaffold = self.shape.scaffold(graph.nodes(), hosts);
        let rows = Matrix::new(scaffold.new_nodes, self.rows.width(), self.rows.values().repeat(hosts.len()))?;
        Ok(Overlay::subgraph(rows, edges_of(&scaffold, self.present.iter().copied().cycle())))
    }
}
