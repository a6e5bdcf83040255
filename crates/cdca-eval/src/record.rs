use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::metrics::Metrics;
use crate::{Config, DataInfo, Experiment, Outcome};

/// What is kept of one seed of one config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The resolved config, with `seed` set to this run's and `seeds` to 1.
    pub config: Config,
    /// The data set.
    pub data: DataInfo,
    /// Every metric.
    pub metrics: Metrics,
    /// The wall time of each stage and their `total`.
    pub seconds: BTreeMap<String, f64>,
}

impl Record {
    /// The record of an outcome.
    pub fn new(experiment: &Experiment, outcome: &Outcome) -> Self {
        Self {
            config: Config { seed: outcome.seed, seeds: 1, ..experiment.config().clone() },
            data: experiment.data().info().clone(),
            metrics: outcome.metrics.clone(),
            seconds: outcome.seconds.clone(),
        }
    }
}
