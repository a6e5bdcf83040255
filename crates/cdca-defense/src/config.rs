use std::sync::Arc;

use cdca_models::{Context, ModelError, SettingError, Trainer};
use serde::{Deserialize, Serialize};

use crate::range::Range;
use crate::{Defense, GuardConfig, LoSplitConfig, OdConfig, OdMlpConfig, Plan, PruneConfig, RigbdConfig};

/// The `[defense]` table of a config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DefenseConfig {
    /// The defenses to apply, in order, with commas between them.
    pub name: String,
    /// The settings of `prune`.
    pub prune: PruneConfig,
    /// The settings of `isolate`.
    pub isolate: PruneConfig,
    /// The settings of `od`.
    pub od: OdConfig,
    /// The settings of `od-mlp`.
    pub od_mlp: OdMlpConfig,
    /// The settings of `rigbd`.
    pub rigbd: RigbdConfig,
    /// The settings of `losplit`.
    pub losplit: LoSplitConfig,
    /// The settings of `guard`.
    pub guard: GuardConfig,
}

impl Default for DefenseConfig {
    fn default() -> Self {
        Self {
            name: "none".into(),
            prune: PruneConfig::default(),
            isolate: PruneConfig::default(),
            od: OdConfig::default(),
            od_mlp: OdMlpConfig::default(),
            rigbd: RigbdConfig::default(),
            losplit: LoSplitConfig::default(),
            guard: GuardConfig::default(),
        }
    }
}

impl DefenseConfig {
    /// The links of the chain in `name`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.split(',').map(str::trim)
    }
}

/// A kind of defense: its name, a line about it, and a constructor that checks its settings.
pub type DefenseKind = (&'static str, &'static str, fn(&DefenseConfig) -> Result<Arc<dyn Defense>, SettingError>);

/// The built-in defenses.
pub const DEFENSES: [DefenseKind; 9] = [
    ("none", "No defense", |_| Ok(Arc::new(Undefended))),
    ("prune", "Deletes the edges between the least similar nodes", |config| config.prune.prune()),
    ("isolate", "Prune, and drops the labels at both ends of each deleted edge", |config| config.isolate.isolate()),
    ("od", "Isolates the nodes that DOMINANT, a graph autoencoder, finds oddest", |config| config.od.build()),
    ("od-mlp", "The same with the feature autoencoder of DPGBA and SPEAR", |config| config.od_mlp.build()),
    ("range", "Isolates nodes whose features no real node could have", |_| Ok(Arc::new(Range))),
    ("rigbd", "Unlearns the labels whose predictions swing when edges are dropped", |config| config.rigbd.build()),
    ("losplit", "Unlearns the labels that are learned suspiciously early", |config| config.losplit.build()),
    ("guard", "Mutes every piece that could be a trigger, with a guarantee (our extension)", |config| {
        config.guard.build()
    }),
];

#[derive(Debug)]
struct Undefended;

impl Defense for Undefended {
    fn apply(&self, _: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        Ok(())
    }
}
