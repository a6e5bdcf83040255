//! What an attacker may do: the rules are the same for all attacks, and each attack declares its threat model.

use cdca_models::{IdleSetting, SettingError};
use serde::{Deserialize, Serialize};

/// The limits that every attack is held to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// The most hosts to poison.
    pub budget: usize,
    /// The most nodes in a trigger.
    pub size: usize,
    /// The most original nodes that a trigger is tied to, its host among them.
    pub anchors: usize,
    /// What trigger rows may look like.
    pub features: FeatureMode,
    /// The largest norm of a trigger row, in mean norms of real rows. 0 leaves it free.
    pub norm_cap: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self { budget: 40, size: 3, anchors: 1, features: FeatureMode::Free, norm_cap: 0.0 }
    }
}

impl Rules {
    /// Checks each value against its range.
    pub fn check(&self) -> Result<(), SettingError> {
        SettingError::within("attack.budget", self.budget, 1..=u32::MAX as usize)?;
        SettingError::within("attack.size", self.size, 1..=64)?;
        SettingError::within("attack.anchors", self.anchors, 1..=64)?;
        SettingError::non_negative("attack.norm_cap", self.norm_cap)?;
        let is_compatible = self.norm_cap == 0.0 || self.features == FeatureMode::Free;
        SettingError::check(is_compatible, "attack.norm_cap", "0 when attack.features is \"valid\"", self.norm_cap)
    }
}

/// What trigger rows may look like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureMode {
    /// Anything, as in all the baselines' code.
    Free,
    /// Like the data's own rows.
    Valid,
}

/// The kinds of change that an attack claims to make.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreatModel {
    /// What it does to labels.
    pub labels: Labelling,
    /// What it does to a host.
    pub trigger: TriggerForm,
}

/// What an attack does to labels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Labelling {
    /// Hosts may get a target class as their label.
    #[default]
    Dirty,
    /// No label is added or changed.
    Clean,
}

/// What an attack does to a host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TriggerForm {
    /// New nodes are tied to it. Original rows, and edges between original nodes, stay as they are.
    #[default]
    Subgraph,
    /// Its own features are rewritten.
    Features,
    /// Nothing.
    Absent,
}

impl ThreatModel {
    /// The [`Rules`] that have no bearing on an attack of this kind.
    pub fn idle_rules(self) -> Vec<IdleSetting> {
        let adds_no_node = self.trigger != TriggerForm::Subgraph;
        let is_absent = self.trigger == TriggerForm::Absent;
        [
            IdleSetting::when(adds_no_node, &["size", "anchors"], "the attacks that add nodes, and this one adds none"),
            IdleSetting::when(
                is_absent,
                &["budget", "features", "norm_cap"],
                "the attacks that poison, and this one does not",
            ),
        ]
        .concat()
    }
}
