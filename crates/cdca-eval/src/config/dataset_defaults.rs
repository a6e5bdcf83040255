//! The defaults that depend on the data set.

use cdca_attack::ClassName;
use cdca_graph::Dataset;
use toml::Table;

use crate::{Config, EvalError, Settings};

/// The settings of the named data sets. A table `[attacks.NAME]` in one holds attack keys for that attack alone.
const PRESETS: [(&str, &str); 6] = [
    ("demo", include_str!("../../presets/demo.toml")),
    ("cora", include_str!("../../presets/cora.toml")),
    ("citeseer", include_str!("../../presets/citeseer.toml")),
    ("pubmed", include_str!("../../presets/pubmed.toml")),
    ("ogbn-arxiv", include_str!("../../presets/ogbn-arxiv.toml")),
    ("arxiv-standin", include_str!("../../presets/ogbn-arxiv.toml")),
];

pub(super) fn apply(mut config: Config, dataset: &Dataset) -> Result<Config, EvalError> {
    // The paper's budgets are 1.5% of its small graphs and 0.33% of its large one.
    let nodes = dataset.graph.nodes();
    config.attack.budget = (nodes * 15 / 1000).clamp(1, 40).max(nodes / 300);
    // SPEAR's authors overwrite about 2% of the features, and at least 5.
    config.attack.spear.coordinates = (dataset.graph.features().width() / 50).max(5);
    if let Some(first) = dataset.class_sizes().iter().position(|&size| size > 0) {
        let name = &dataset.class_names[first];
        let number = name.parse().ok().filter(|number: &i64| number.to_string() == *name);
        config.attack.target_class = number.map_or_else(|| ClassName::Name(name.clone()), ClassName::Number);
    }

    let Some((_, text)) = PRESETS.iter().find(|(name, _)| *name == dataset.name) else { return Ok(config) };
    let mut preset: Table = text.parse().map_err(|error: toml::de::Error| EvalError::Syntax(error.to_string()))?;
    let for_attack = preset.remove("attacks").and_then(|attacks| attacks.get(&config.attack.name).cloned());
    let mut settings = Settings::from(preset);
    if let Some(keys) = for_attack {
        settings.set("attack", keys);
    }
    settings.over(&config)
}
