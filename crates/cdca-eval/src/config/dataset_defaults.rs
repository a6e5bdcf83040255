//! The defaults that depend on the data set.

use cdca_attack::ClassName;
use cdca_graph::Dataset;
use toml::Table;

use crate::data::whole_number;
use crate::{Config, EvalError, Normalize, Settings};

/// The settings of the named data sets, with their number of nodes, which tells them from a user's folder of that name.
/// A table `[attacks.NAME]` in one holds attack keys for that attack alone.
const PRESETS: [(&str, usize, &str); 6] = [
    ("demo", 1500, include_str!("../../presets/demo.toml")),
    ("cora", 2708, include_str!("../../presets/cora.toml")),
    ("citeseer", 3327, include_str!("../../presets/citeseer.toml")),
    ("pubmed", 19_717, include_str!("../../presets/pubmed.toml")),
    ("ogbn-arxiv", 169_343, include_str!("../../presets/ogbn-arxiv.toml")),
    ("arxiv-standin", 169_343, include_str!("../../presets/ogbn-arxiv.toml")),
];

/// The citation graphs, which L1 rows suit, have 18 to 50 words in a row. In much longer L1 rows the values are so
/// small that weight decay leaves the victim guessing.
fn has_short_sparse_rows(dataset: &Dataset) -> bool {
    let features = dataset.graph.features();
    let non_zeros: usize = features.rows().map(|row| row.entries().count()).sum();
    non_zeros <= features.nodes() * (features.width() / 4).min(60)
}

pub(super) fn apply(mut config: Config, dataset: &Dataset) -> Result<Config, EvalError> {
    // The paper's budgets are 1.5% of its small graphs and 0.33% of its large one.
    let nodes = dataset.graph.nodes();
    config.attack.budget = (nodes * 15 / 1000).clamp(1, 40).max(nodes / 300);
    // SPEAR's authors overwrite about 2% of the features, and at least 5.
    config.attack.spear.coordinates = (dataset.graph.features().width() / 50).max(5);
    if let Some(first) = dataset.class_sizes().iter().position(|&size| size > 0) {
        let name = &dataset.class_names[first];
        config.attack.target_class =
            whole_number(name).map_or_else(|| ClassName::Name(name.clone()), ClassName::Number);
    }

    let Some((.., text)) = PRESETS.iter().find(|preset| (preset.0, preset.1) == (&dataset.name, nodes)) else {
        let normalize = if has_short_sparse_rows(dataset) { Normalize::Auto } else { Normalize::None };
        return Ok(Config { normalize, ..config });
    };
    let mut preset: Table = text.parse().map_err(|error: toml::de::Error| EvalError::Syntax(error.to_string()))?;
    let for_attack = preset.remove("attacks").and_then(|attacks| attacks.get(&config.attack.name).cloned());
    let mut settings = Settings::from(preset);
    if let Some(keys) = for_attack {
        settings.set("attack", keys);
    }
    settings.over(&config)
}
