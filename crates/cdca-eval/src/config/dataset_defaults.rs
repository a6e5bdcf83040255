//! The defaults that depend on the data set.

use cdca_attack::ClassName;
use cdca_graph::{Dataset, Norm};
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

/// Bags of words are scaled, as triggers that weight decay holds back cannot outweigh raw counts.
///
/// L1 is the paper's protocol, for graphs like its own: 18 to 50 of at most 3,703 words in a row, and edges mostly
/// within a class. Elsewhere its values are so small that weight decay can leave the victim guessing.
fn normalize_for(dataset: &Dataset) -> Normalize {
    let features = dataset.graph.features();
    let (nodes, width) = (features.nodes(), features.width());
    let words = || features.rows().map(|row| row.entries().count()).sum::<usize>() / nodes.max(1);
    let is_scaled_by =
        |norm: Norm| 2 * features.rows().filter(|&row| (norm.of(row) - 1.0).abs() < 1e-3).count() > nodes;
    if width < 100
        || !features.is_non_negative()
        || 2 * words() > width
        || [Norm::L1, Norm::L2].into_iter().any(is_scaled_by)
    {
        Normalize::None
    } else if words() <= 60 && width <= 4000 && dataset.homophily() >= 0.5 {
        Normalize::L1
    } else {
        Normalize::L2
    }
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
        return Ok(Config { normalize: normalize_for(dataset), ..config });
    };
    let mut preset: Table = text.parse().map_err(|error: toml::de::Error| EvalError::Syntax(error.to_string()))?;
    let for_attack = preset.remove("attacks").and_then(|attacks| attacks.get(&config.attack.name).cloned());
    let mut settings = Settings::from(preset);
    if let Some(keys) = for_attack {
        settings.set("attack", keys);
    }
    settings.over(&config)
}
