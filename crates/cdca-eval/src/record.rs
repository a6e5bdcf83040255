use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::metrics::Metrics;
use crate::{Config, DataInfo, Experiment, Neighbourhood, Outcome, Poisoning};

/// What is kept of one seed of one config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The resolved config, with `seed` set to this run's and `seeds` to 1.
    #[serde(deserialize_with = "crate::store::config_of_any_release")]
    pub config: Config,
    /// The data set.
    pub data: DataInfo,
    /// Every metric.
    pub metrics: Metrics,
    /// The wall time of each stage and their `total`.
    pub seconds: BTreeMap<String, f64>,
    /// One target's surroundings, for the report's picture.
    #[serde(default)]
    pub neighbourhood: Option<Neighbourhood>,
}

impl Record {
    /// The record of an outcome.
    pub fn new(experiment: &Experiment, outcome: &Outcome) -> Self {
        let Poisoning { case, triggered, .. } = &outcome.poisoning;
        Self {
            config: experiment.config().with_seed(outcome.seed),
            data: experiment.data().info().clone(),
            metrics: outcome.metrics.clone(),
            seconds: outcome.seconds.clone(),
            neighbourhood: Neighbourhood::new(experiment.dataset(), case, triggered.adjacency(), &outcome.predictions),
        }
    }
}
