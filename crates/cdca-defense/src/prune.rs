//! Prune and Isolate (Dai et al., 2023, who call the second Prune+LD).
//!
//! Prune deletes every edge whose ends have a feature cosine of at most τ, in training and at inference. τ is fitted
//! once, on the training graph. Isolate also takes both ends of each deleted edge out of the training loss.

use std::sync::Arc;

use cdca_graph::Graph;
use cdca_models::{Context, ModelError, SettingError, Trainer};
use serde::{Deserialize, Serialize};

use crate::{Defense, Plan};

/// The `[defense.prune]` and `[defense.isolate]` tables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PruneConfig {
    /// The share of the training graph's edges to delete. Edges that tie with the last of them go too.
    pub share: f64,
    /// `"fitted"` to take τ from `share`, or τ itself.
    pub threshold: Threshold,
}

impl Default for PruneConfig {
    fn default() -> Self {
        Self { share: 0.1, threshold: Threshold::Fitted }
    }
}

/// The largest cosine similarity that is pruned.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"fitted\" or a number")]
pub enum Threshold {
    /// The quantile of the training graph's edges that `share` names.
    Fitted,
    /// This value.
    #[serde(untagged)]
    Absolute(f64),
}

#[derive(Debug)]
struct Prune {
    config: PruneConfig,
    drops_labels: bool,
}

impl PruneConfig {
    pub(crate) fn prune(&self) -> Result<Arc<dyn Defense>, SettingError> {
        self.check("defense.prune")?;
        Ok(Arc::new(Prune { config: self.clone(), drops_labels: false }))
    }

    pub(crate) fn isolate(&self) -> Result<Arc<dyn Defense>, SettingError> {
        self.check("defense.isolate")?;
        Ok(Arc::new(Prune { config: self.clone(), drops_labels: true }))
    }

    fn check(&self, table: &str) -> Result<(), SettingError> {
        if let Threshold::Absolute(threshold) = self.threshold {
            SettingError::within(&format!("{table}.threshold"), threshold, -1.0..=1.0)?;
        }
        SettingError::within(&format!("{table}.share"), self.share, 0.0..=1.0)
    }

    fn threshold_for(&self, graph: &Graph) -> f32 {
        if let Threshold::Absolute(threshold) = self.threshold {
            return threshold as f32;
        }
        let mut cosines: Vec<f32> = graph.adjacency().edges().map(|(a, b)| cosine(graph, a, b)).collect();
        let count = (self.share * cosines.len() as f64).round() as usize;
        count.checked_sub(1).map_or(f32::NEG_INFINITY, |last| *cosines.select_nth_unstable_by(last, f32::total_cmp).1)
    }
}

/// The same number for both directions of an edge, to the last bit.
fn cosine(graph: &Graph, a: usize, b: usize) -> f32 {
    graph.features().row(a.min(b)).cosine(graph.features().row(a.max(b)))
}

impl Defense for Prune {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let before = plan.set.graph.clone();
        let threshold = self.config.threshold_for(&before);
        plan.filter_always(move |graph| graph.retain(|to, from| cosine(graph, to, from) > threshold));
        if self.drops_labels {
            let lost_an_edge =
                |&node: &usize| plan.set.graph.adjacency().degree(node) < before.adjacency().degree(node);
            plan.drop_labels(&Vec::from_iter((0..before.nodes()).filter(lost_an_edge)));
        }
        Ok(())
    }
}
