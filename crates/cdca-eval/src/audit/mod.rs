//! An [audit](cdca_defense::audit()) in the user's own names: in words and as JSON.

pub mod files;
mod json;
mod words;

use cdca_defense::Audit;
use cdca_graph::{Dataset, memory};
use cdca_models::Context;

use crate::{Data, EvalError};

/// An audit together with the data set that it is about.
#[derive(Debug, Clone)]
pub struct Findings {
    /// The data set as it was read.
    pub dataset: Dataset,
    /// What was found in it.
    pub audit: Audit,
}

impl Findings {
    /// Audits `data` as it was read.
    pub fn new(data: &Data, context: &Context) -> Result<Self, EvalError> {
        let dataset = data.raw().clone();
        memory::ensure_fits(Audit::memory_needed(&dataset), "this audit")?;
        Ok(Self { audit: cdca_defense::audit(&dataset, context)?, dataset })
    }

    /// `clean`, `inconclusive` or `suspicious`.
    pub fn verdict(&self) -> &'static str {
        self.audit.verdict().name()
    }

    /// The evidence of the strongest test, or in a suspicious graph that of the first backdoor.
    pub fn evidence(&self) -> f64 {
        self.audit.backdoor().or(self.audit.strongest.as_ref()).map_or(0.0, |group| group.evidence)
    }

    /// The name of a node's class, if it has one.
    pub fn label(&self, node: usize) -> Option<&str> {
        self.dataset.labels[node].map(|class| self.class_name(class))
    }

    fn class_name(&self, class: usize) -> &str {
        &self.dataset.class_names[class]
    }

    /// The number of flagged nodes whose label is `class`.
    fn flagged_in(&self, class: usize) -> usize {
        self.audit.flagged().filter(|suspect| self.dataset.labels[suspect.node] == Some(class)).count()
    }
}
