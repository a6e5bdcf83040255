//! Defenses against backdoors in graph neural networks.
//!
//! A [`Defense`] amends a [`Plan`]: it may clean the training set, add a term to the training loss, or add a filter
//! that every graph passes before a prediction. [`defend`] runs a chain of them and trains the victim. No defense
//! is told the hosts or the target class. For a graph with no ground truth, [`audit()`] says whether it looks poisoned.
//!
//! ```
//! use cdca_defense::{Defense, Plan, defend};
//! use cdca_graph::{Graph, Seed, Split, SplitPreset};
//! use cdca_models::{Backend, Context, ModelError, Trainer, VictimConfig};
//!
//! /// Nobody listens to a node with a single neighbour.
//! #[derive(Debug)]
//! struct MuteLeaves;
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
//! let defended = defend(&[std::sync::Arc::new(MuteLeaves)], &split.training, &trainer, &context)?;
//! assert_eq!(defended.predict(&dataset.graph)?.len(), dataset.graph.nodes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod config;
mod defended;
mod footprint;
mod guard;
mod losplit;
mod outliers;
mod plan;
mod prune;
mod range;
mod rigbd;
mod statistics;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use audit::{Audit, AuditVerdict, Carrier, Doubt, FALSE_ALARM_LEVEL, Group, Oddity, Reason, Suspect, audit};
pub use config::{DEFENSES, DefenseConfig, DefenseKind};
pub use defended::{Defended, defend, defend_with};
pub use footprint::{Footprints, footprints};
pub use guard::GuardConfig;
pub use losplit::LoSplitConfig;
pub use outliers::{OdConfig, OdMlpConfig};
pub use plan::{Defense, Plan};
pub use prune::{PruneConfig, Threshold};
pub use rigbd::RigbdConfig;
