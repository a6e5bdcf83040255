//! Defenses against backdoors in graph neural networks.
//!
//! A [`Defense`] amends a [`Plan`]: it may clean the training set, add a term to the training loss, add a filter that
//! every graph passes before a prediction, or wrap or replace the victim. [`defend`] runs a chain of them and trains
//! the victim. No defense is told the hosts or the target class.
//! For a graph with no ground truth, [`audit()`] says whether it looks poisoned.
//!
//! ```
//! use std::sync::Arc;
//!
//! use cdca_defense::{Defense, Plan, defend};
//! use cdca_graph::{Graph, Seed, Split, SplitPreset};
//! use cdca_models::{Backend, Classifier, Context, Method, ModelError, Trainer, VictimConfig};
//!
//! /// Nobody listens to a node with a single neighbour.
//! #[derive(Debug)]
//! struct MuteLeaves;
//!
//! impl Method for MuteLeaves {}
//!
//! impl Defense for MuteLeaves {
//!     fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
//!         plan.filter_always(|graph: &Graph| graph.retain(|_, from| graph.adjacency().degree(from) > 1));
//!         Ok(())
//!     }
//! }
//!
//! let dataset = cdca_graph::load("demo")?;
//! let split = Split::draw(&dataset, SplitPreset::Paper, Seed(0))?;
//! let context = Context::new(Backend::Cpu.open()?.device, Seed(0));
//! let trainer = Trainer::gcn(VictimConfig::default())?;
//!
//! let defended = defend(&[Arc::new(MuteLeaves)], &split.training, Arc::new(trainer), &context)?;
//! assert_eq!(defended.predict(&dataset.graph)?.len(), dataset.graph.nodes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abl;
mod agnncert;
mod audit;
mod bounded;
mod built_in;
mod defended;
mod footprint;
mod gnnguard;
mod guard;
mod losplit;
mod outliers;
mod plan;
mod prune;
mod range;
mod rigbd;
mod scrub;
mod statistics;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use audit::{Audit, AuditVerdict, Carrier, Doubt, FALSE_ALARM_LEVEL, Group, Oddity, Reason, Suspect, audit};
use std::sync::Arc;

use cdca_models::{Context, Kind, Method, ModelError, Needs, Role, Trainer, Workload};

pub use abl::AblConfig;
pub use built_in::defenses;
pub use defended::{Defended, defend, defend_with};
pub use footprint::{Footprints, footprints};
pub use gnnguard::GnnGuardConfig;
pub use guard::{CoveredSize, Guard, GuardConfig};
pub use losplit::LoSplitConfig;
pub use outliers::{CoGbdConfig, OdConfig, OdMlpConfig};
pub use plan::Plan;
pub use prune::{PruneConfig, Threshold};
pub use rigbd::RigbdConfig;

/// One link of a chain of defenses.
pub trait Defense: Method {
    /// Amends the plan that the links before it left. `trainer` is the victim's recipe, for models that study the data,
    /// and `context` has a random stream of this link's own.
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError>;

    /// What it takes beside the victim's training.
    fn needs(&self, _workload: &Workload) -> Needs {
        Needs::default()
    }
}

/// A defense as a registry holds it. Its settings are the keys of `[defense.NAME]`.
pub type DefenseKind = Kind<dyn Defense>;

impl<D: Defense + 'static> Role<D> for dyn Defense {
    fn cast(defense: D) -> Arc<Self> {
        Arc::new(defense)
    }
}
