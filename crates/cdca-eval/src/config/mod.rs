//! Configs: every key with its value, from a user's settings laid over the defaults.

mod dataset_defaults;
mod settings;

use std::ops::Range;
use std::sync::Arc;

use cdca_attack::{Attack, AttackConfig};
use cdca_defense::{Defense, DefenseConfig};
use cdca_graph::{Dataset, SplitPreset};
use cdca_models::{Backend, SettingError, Trainer, VictimConfig};
use serde::{Deserialize, Serialize};

pub use self::settings::Settings;
pub(crate) use self::settings::{parse_toml, parse_toml_file};
use crate::{EvalError, Registry};

/// Everything that decides the result of a run. `docs/settings.md` explains each key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// A data set's name or path.
    pub dataset: String,
    /// What is done to its feature rows.
    pub normalize: Normalize,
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
    pub attack: AttackConfig,
    /// The defenses.
    pub defense: DefenseConfig,
    /// The model under attack.
    pub victim: VictimConfig,
}

/// What is done to the feature rows of a data set.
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
    /// They stay as they are.
    None,
}

/// The `[split]` table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SplitConfig {
    /// The shares of the parts.
    pub preset: SplitPreset,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            dataset: "demo".into(),
            normalize: Normalize::Auto,
            backend: Backend::Cpu,
            seed: 0,
            seeds: 1,
            footprint: false,
            split: SplitConfig::default(),
            attack: AttackConfig::default(),
            defense: DefenseConfig::default(),
            victim: VictimConfig::default(),
        }
    }
}

/// The checked methods that a config names.
#[derive(Debug, Clone)]
pub(crate) struct Methods {
    pub attack: Arc<dyn Attack>,
    pub defenses: Vec<Arc<dyn Defense>>,
    pub trainer: Trainer,
}

impl Config {
    /// Checks `settings` before any data is read. The result lacks the defaults that depend on the data set.
    pub fn preview(registry: &Registry, settings: &Settings) -> Result<Self, EvalError> {
        Self::layered(registry, settings, None)
    }

    /// The defaults, under the attack's own, under the data set's, under `settings`.
    pub fn resolve(registry: &Registry, settings: &Settings, dataset: &Dataset) -> Result<Self, EvalError> {
        Self::layered(registry, settings, Some(dataset))
    }

    fn layered(registry: &Registry, settings: &Settings, dataset: Option<&Dataset>) -> Result<Self, EvalError> {
        let plain = settings.over(&Self::default())?;
        let kind = registry.attack(&plain.attack.name)?;
        let mut config =
            Self { attack: AttackConfig { name: kind.name.into(), ..(kind.defaults)() }, ..Self::default() };
        config.attack.surrogate.layers = plain.victim.layers.clamp(2, 64);
        if let Some(dataset) = dataset {
            config = dataset_defaults::apply(config, dataset)?;
        }
        let config = settings.over(&config)?;
        config.methods(registry).map(|_| config)
    }

    pub(crate) fn methods(&self, registry: &Registry) -> Result<Methods, EvalError> {
        SettingError::within("seeds", self.seeds, 1..=100_000)?;
        let layer = registry.victim(&self.victim.name)?.2(&self.victim)?;
        let trainer = Trainer::new(layer, self.victim.clone())?;
        let defense = |name| Ok(registry.defense(name)?.2(&self.defense)?);
        let defenses = self.defense.names().map(defense).collect::<Result<_, EvalError>>()?;
        self.attack.validate()?;
        Ok(Methods { attack: (registry.attack(&self.attack.name)?.build)(&self.attack)?, defenses, trainer })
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

#[cfg(test)]
mod tests;
