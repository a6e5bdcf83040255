use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::metrics::Metrics;
use crate::{
    Config, DataInfo, Description, Experiment, MethodInfo, MethodRole, Neighbourhood, Outcome, Poisoning, Provenance,
    Registry,
};

/// What is kept of one seed of one config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Why the metrics show nothing, if they do not.
    #[serde(default)]
    pub caveat: Option<String>,
    /// The resolved config, with `seed` set to this run's and `seeds` to 1.
    pub config: Config,
    /// Its methods, and its departures from their defaults.
    #[serde(default)]
    pub description: Description,
    /// The data set.
    pub data: DataInfo,
    /// Every metric.
    pub metrics: Metrics,
    /// What they were measured on. Results of release 0.1 have none.
    #[serde(default)]
    pub provenance: Option<Provenance>,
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
            caveat: outcome.caveat.clone(),
            config: experiment.config().with_seed(outcome.seed),
            description: experiment.description().clone(),
            data: experiment.data().info().clone(),
            metrics: outcome.metrics.clone(),
            provenance: Some(outcome.provenance.clone()),
            seconds: outcome.seconds.clone(),
            neighbourhood: Neighbourhood::new(experiment.dataset(), case, triggered.adjacency(), &outcome.predictions),
        }
    }

    /// This record with a description, if it was stored without one.
    pub fn completed(mut self) -> Self {
        if self.description.methods.is_empty() {
            self.description = Description::of(&Registry::default(), &self.config, Some(&self.data));
            // A score has no timings. Its config has the export's victim settings, which say nothing of the model.
            if self.seconds.is_empty() {
                let model = MethodInfo::foreign(MethodRole::Victim, &self.config.victim.name);
                self.description = self.description.replacing(model);
            }
        }
        self
    }

    /// Its methods and data on one line.
    pub fn title(&self) -> String {
        title(&self.config, &self.description, &self.data)
    }
}

impl Experiment {
    /// Its methods and data on one line.
    pub fn title(&self) -> String {
        title(self.config(), self.description(), self.data().info())
    }
}

fn title(config: &Config, description: &Description, data: &DataInfo) -> String {
    let victim = description.named(MethodRole::Victim, &["victim.layers"]);
    let mut parts = vec![
        format!("Attack {} on {}", description.attack(), data.marked_name()),
        format!("{}-layer {victim}", config.layers()),
        format!("defense {}", description.defense()),
    ];
    parts.extend(Some(description.protocol()).filter(|departures| !departures.is_empty()));
    parts.join(", ")
}
