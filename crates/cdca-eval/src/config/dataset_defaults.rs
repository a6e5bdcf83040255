//! The defaults that depend on the data set. None of them reads which node has which label.

use cdca_graph::{Dataset, Scaling};
use cdca_models::Workload;

use super::{ClassName, parse_toml};
use crate::{Config, DataInfo, EvalError, Normalize, Settings};

/// The settings of the paper's data sets and of `demo`. Each is known by its numbers of nodes, edges and features, so
/// that it gets the same defaults under any name and in any format.
///
/// A table `[attacks.NAME]` in one holds attack keys for that attack alone, and `[formerly.NAME]` what it held in
/// version 1 of that method.
const PRESETS: [([usize; 3], &str); 5] = [
    ([1500, 2969, 300], include_str!("../../presets/demo.toml")),
    ([2708, 5278, 1433], include_str!("../../presets/cora.toml")),
    ([3327, 4552, 3703], include_str!("../../presets/citeseer.toml")),
    ([19_717, 44_324, 500], include_str!("../../presets/pubmed.toml")),
    ([169_343, 1_157_799, 128], include_str!("../../presets/ogbn-arxiv.toml")),
];

/// All that the defaults know of a data set.
#[derive(Debug, Clone)]
pub(crate) struct DataTraits {
    pub workload: Workload,
    preset: Option<&'static str>,
    first_class: ClassName,
    normalize: Normalize,
}

impl DataTraits {
    pub fn of(dataset: &Dataset) -> Self {
        let features = dataset.graph.features();
        let adjacency = dataset.graph.adjacency();
        let preset = preset_for([adjacency.nodes(), adjacency.messages() / 2, features.width()]);
        let first = dataset.class_sizes().iter().position(|&size| size > 0);
        let workload = Workload {
            nodes: adjacency.nodes() as f64,
            messages: (adjacency.nodes() + adjacency.messages()) as f64,
            features: features.width() as f64,
            stored_values: features.stored_values() as f64,
            classes: dataset.class_names.len() as f64,
            ..Workload::default()
        };
        Self {
            workload,
            preset,
            first_class: first.map_or(ClassName::Number(0), |class| dataset.class_names[class].as_str().into()),
            normalize: if preset.is_some() { Normalize::Auto } else { Scaling::suited_to(features).into() },
        }
    }

    /// As far as a stored result tells them. What it does not tell is taken to be as in its `config`.
    pub fn of_stored(data: &DataInfo, config: &Config) -> Self {
        let preset = preset_for([data.nodes, data.edges, data.features]);
        Self {
            workload: Workload { nodes: data.nodes as f64, features: data.features as f64, ..Workload::default() },
            preset,
            first_class: ClassName::Number(0),
            normalize: if preset.is_some() { Normalize::Auto } else { config.normalize },
        }
    }

    /// The keys that belong to no method, with their defaults for this data set.
    pub(super) fn general_defaults(&self) -> Config {
        let mut config = Config { normalize: self.normalize, ..Config::default() };
        // The paper's budgets are 1.5% of its small graphs and 0.33% of its large one.
        let nodes = self.workload.nodes as usize;
        config.attack.rules.budget = (nodes * 15 / 1000).clamp(1, 40).max(nodes / 300);
        config.attack.target_class = self.first_class.clone();
        config
    }

    /// What its preset, if it has one, changes for `attack`.
    pub(super) fn preset(&self, attack: &str) -> Result<Settings, EvalError> {
        let mut preset = parse_toml(self.preset.unwrap_or_default())?;
        let for_attack = preset.remove("attacks").and_then(|attacks| attacks.get(attack).cloned());
        let mut settings = Settings::from(preset);
        if let Some(keys) = for_attack {
            settings.set("attack", keys);
        }
        Ok(settings)
    }
}

/// The keys that some preset changes for all attacks.
pub(super) fn preset_keys() -> Result<Vec<String>, EvalError> {
    let mut keys = Vec::new();
    for (_, text) in PRESETS {
        keys.extend(Settings::from_toml(text)?.iter().map(|(key, _)| key.to_owned()));
    }
    Ok(keys)
}

fn preset_for(counts: [usize; 3]) -> Option<&'static str> {
    PRESETS.iter().find(|(known, _)| *known == counts).map(|&(_, text)| text)
}

impl From<Scaling> for Normalize {
    fn from(scaling: Scaling) -> Self {
        match scaling {
            Scaling::None => Self::None,
            Scaling::L1 => Self::L1,
            Scaling::L2 => Self::L2,
            Scaling::Standard => Self::Standard,
        }
    }
}
