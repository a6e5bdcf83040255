//! Configs: every key with its value, from a user's settings laid over the defaults.

mod dataset_defaults;
mod description;
mod keys;
mod resolve;
mod settings;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use cdca_attack::Rules;
use cdca_graph::{Columns, Dataset, Loader, SplitPreset, whole_number};
use cdca_models::Backend;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

pub(crate) use self::dataset_defaults::DataTraits;
pub use self::description::{Description, MethodInfo, MethodRole, plain_value};
pub use self::keys::KeyIndex;
pub(crate) use self::resolve::{Methods, Resolved};
pub use self::settings::Settings;
pub(crate) use self::settings::{parse_toml, parse_toml_file};
use crate::{Data, EvalError, Registry};

/// Everything that decides the result of a run. `docs/settings.md` explains each key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// A data set's name or path.
    pub dataset: String,
    /// Which columns of its table are read.
    pub columns: Columns,
    /// What is done to its features.
    pub normalize: Normalize,
    /// Whether all classes count alike in training. A stored config without this key was run without that.
    #[serde(default = "Balance::off")]
    pub balance: Balance,
    /// Where the tensors live.
    pub backend: Backend,
    /// The first seed.
    pub seed: u64,
    /// How many seeds are run.
    pub seeds: u64,
    /// Whether to measure `footprint_auroc`, which takes 17 more passes over the graph.
    pub footprint: bool,
    /// How the nodes are divided.
    pub split: SplitConfig,
    /// The attack.
    pub attack: AttackChoice,
    /// The defenses: their names in order, with commas between them, and a table of settings under each name.
    pub defense: Choice,
    /// The model under attack.
    pub victim: Choice,
}

/// A method by name, with a value for each of its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// Its name in a [`Registry`].
    pub name: String,
    /// Its own settings.
    #[serde(flatten)]
    pub settings: Table,
}

/// The `[attack]` table: a [`Choice`], and what all attacks are given alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AttackChoice {
    /// Its name in a [`Registry`].
    pub name: String,
    /// The class that triggers should lead to.
    pub target_class: ClassName,
    /// The limits that the referee holds it to.
    #[serde(flatten)]
    pub rules: Rules,
    /// Its own settings.
    #[serde(flatten)]
    pub settings: Table,
}

/// A class as the user's files name it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a class's name or number")]
pub enum ClassName {
    /// A class that goes by a number.
    Number(i64),
    /// A class that goes by a name.
    Name(String),
}

/// What is done to the features of a data set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Normalize {
    /// `l1` if no value is negative, and `none` otherwise.
    #[default]
    Auto,
    /// The absolute values of each row sum to 1.
    L1,
    /// Each row has a Euclidean length of 1.
    L2,
    /// Each column has a mean of 0 and a standard deviation of 1.
    Standard,
    /// They stay as they are.
    None,
}

/// Whether every class counts alike in training, however few nodes it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Balance {
    /// If the training labels [are imbalanced](cdca_graph::Labels::are_imbalanced).
    Auto,
    /// Always.
    On,
    /// Never: every node counts alike.
    Off,
}

/// The `[split]` table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SplitConfig {
    /// The shares of the parts.
    pub preset: SplitPreset,
}

/// The keys that belong to no method. [`Config::preview`] adds those of the methods.
impl Default for Config {
    fn default() -> Self {
        Self {
            dataset: "demo".into(),
            columns: Columns::default(),
            normalize: Normalize::Auto,
            balance: Balance::Auto,
            backend: Backend::Cpu,
            seed: 0,
            seeds: 1,
            footprint: false,
            split: SplitConfig::default(),
            attack: AttackChoice::default(),
            defense: Choice::named("none"),
            victim: Choice::named("gcn"),
        }
    }
}

impl Default for AttackChoice {
    fn default() -> Self {
        Self {
            name: "cdca".into(),
            target_class: ClassName::Number(0),
            rules: Rules::default(),
            settings: Table::new(),
        }
    }
}

impl Config {
    /// Checks `settings` before any data is read. The result lacks the defaults that depend on the data set.
    pub fn preview(registry: &Registry, settings: &Settings) -> Result<Self, EvalError> {
        Ok(Resolved::strictly(registry, settings, None)?.config)
    }

    /// The methods' defaults, under the data set's, under `settings`.
    pub fn resolve(registry: &Registry, settings: &Settings, dataset: &Dataset) -> Result<Self, EvalError> {
        Ok(Resolved::strictly(registry, settings, Some(Data::from(dataset.clone()).traits()))?.config)
    }

    /// The config of a call that only reads `dataset`. Any setting but those of its columns is an error.
    pub fn for_reading(dataset: String, settings: &Settings) -> Result<Self, EvalError> {
        let config = Self::preview(&Registry::default(), settings)?;
        if let Some((key, _)) = settings.iter().find(|(key, _)| !key.starts_with("columns.")) {
            return Err(EvalError::Unread { key: key.into(), owner: "the commands run, sweep and export".into() });
        }
        Ok(Self { dataset, ..config })
    }

    /// The loader of its data set: that of the environment, with its columns.
    pub fn loader(&self) -> Loader {
        Loader { columns: self.columns.clone(), ..Loader::from_env() }
    }

    /// The victim's depth.
    pub fn layers(&self) -> usize {
        self.victim.settings.get("layers").and_then(Value::as_integer).map_or(0, |layers| layers as usize)
    }

    /// The links of the chain of defenses.
    pub fn defense_names(&self) -> impl Iterator<Item = &str> {
        self.defense.name.split(',').map(str::trim)
    }

    /// The config of one seed's run.
    pub(crate) fn with_seed(&self, seed: u64) -> Self {
        Self { seed, seeds: 1, ..self.clone() }
    }

    /// The seeds to run.
    pub fn seed_range(&self) -> Range<u64> {
        self.seed..self.seed.saturating_add(self.seeds)
    }
}

impl Choice {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), settings: Table::new() }
    }
}

impl Balance {
    fn off() -> Self {
        Self::Off
    }
}

impl From<&str> for ClassName {
    fn from(name: &str) -> Self {
        whole_number(name).map_or_else(|| Self::Name(name.into()), Self::Number)
    }
}

impl fmt::Display for ClassName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}
