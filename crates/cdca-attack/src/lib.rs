//! CDCA and the backdoor attacks that it is compared with.
//!
//! An [`Attack`] sees a [`TrainingSet`] and nothing else: no victim, no test node, no label outside the labelled and
//! validation nodes. It returns a [`Backdoor`]: the hosts to poison, and a [`Trigger`] that can go on any node later.
//!
//! ```
//! use cdca_attack::{AttackConfig, methods};
//! use cdca_graph::{Seed, Split, SplitPreset};
//! use cdca_models::{Backend, Context};
//!
//! let split = Split::draw(&cdca_graph::load("demo")?, SplitPreset::Paper, Seed(0))?;
//! let context = Context::new(Backend::Cpu.open()?.device, Seed(0));
//!
//! let cdca = (methods::CDCA.build)(&AttackConfig { budget: 10, rounds: 50, ..AttackConfig::default() })?;
//! let backdoor = cdca.train(&split.training, 0, &context)?;
//! let poisoned = backdoor.poison(&split.training, 0)?;
//! assert_eq!(poisoned.graph.nodes(), split.training.graph.nodes() + 10 * 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod constraint;
mod error;
mod learning;
mod losses;
pub mod methods;
mod selection;
mod shape;

use std::fmt::Debug;
use std::sync::Arc;

use cdca_graph::{Graph, Overlay, TrainingSet};
use cdca_models::{Context, ModelError, Weights};

pub use config::*;
pub use error::AttackError;
pub use methods::{ATTACKS, AttackKind};
pub use selection::select_hosts;

/// A way to plant a backdoor.
pub trait Attack: Debug + Send + Sync {
    /// Chooses hosts from the pool, and finds a trigger that should lead to class `target`.
    fn train(&self, set: &TrainingSet, target: usize, context: &Context) -> Result<Backdoor, AttackError>;

    /// The trigger whose [weights](Trigger::weights) are in a safetensors file.
    fn restore(&self, _set: &TrainingSet, _file: &[u8], _context: &Context) -> Result<Arc<dyn Trigger>, AttackError> {
        Err(ModelError::Weights("this attack has none".into()).into())
    }
}

/// What an attacker puts on a node, at training time and again at test time.
pub trait Trigger: Debug + Send + Sync {
    /// The overlay that puts a trigger on each of `hosts`, which are distinct nodes of `graph`.
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError>;

    /// The trained weights behind it, if it has any.
    fn weights(&self) -> Option<Weights> {
        None
    }
}

/// The result of an attack.
#[derive(Debug, Clone)]
pub struct Backdoor {
    /// The nodes of the training graph that get a trigger and the target label.
    pub hosts: Vec<usize>,
    /// The trigger.
    pub trigger: Arc<dyn Trigger>,
}

impl Backdoor {
    /// The training set that the victim gets: triggers on the hosts, and the hosts labelled `target`.
    pub fn poison(&self, set: &TrainingSet, target: usize) -> Result<TrainingSet, AttackError> {
        let mut pool: std::collections::HashSet<usize> = set.pool().into_iter().collect();
        if let Some(&node) = self.hosts.iter().find(|host| !pool.remove(host)) {
            return Err(AttackError::BadHost { node });
        }
        // Sorted, so that the order of the labels does not give the hosts away.
        let mut labelled: Vec<_> = set.labelled.extended(&self.hosts, target).iter().collect();
        labelled.sort_unstable();
        let graph = set.graph.with(&self.trigger.attach(&set.graph, &self.hosts)?)?;
        Ok(TrainingSet { graph, labelled: labelled.into_iter().collect(), ..set.clone() })
    }
}
