//! Prune and Isolate (Dai et al., 2023, who call the second Prune+LD).
//!
//! Prune deletes every edge whose ends have a feature cosine of at most τ, in training and at inference. τ is fitted
//! once, on the training graph. Isolate also takes both ends of each deleted edge out of the training loss.

use std::sync::Arc;

use cdca_graph::Graph;
use cdca_models::{Context, IdleSetting, Method, ModelError, SettingError, Source, Trainer};
use serde::{Deserialize, Serialize};

use crate::{Defense, DefenseKind, Plan};

/// The `[defense.prune]` and `[defense.isolate]` tables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

pub(crate) fn kind() -> DefenseKind {
    kind_of("prune", "Deletes the edges between the least similar nodes", false)
}

pub(crate) fn isolating_kind() -> DefenseKind {
    kind_of("isolate", "Prune, and drops the labels at both ends of each deleted edge", true)
}

fn kind_of(name: &str, about: &str, drops_labels: bool) -> DefenseKind {
    let build = move |config| Ok(Arc::new(Prune { config, drops_labels }) as Arc<dyn Defense>);
    DefenseKind::with_builder(name, about, |_| PruneConfig::default(), build).sourced(Source::paper("Dai et al. 2023"))
}

impl Method for Prune {
    fn check(&self) -> Result<(), SettingError> {
        if let Threshold::Absolute(threshold) = self.config.threshold {
            SettingError::within("threshold", threshold, -1.0..=1.0)?;
        }
        SettingError::within("share", self.config.share, 0.0..=1.0)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        let is_given = self.config.threshold != Threshold::Fitted;
        IdleSetting::when(is_given, &["share"], "the fitted threshold, and the threshold is given")
    }
}

impl PruneConfig {
    fn threshold_for(&self, graph: &Graph) -> f32 {
        if let Threshold::Absolute(threshold) = self.threshold {
            return threshold as f32;
        }
        let mut cosines = graph.features().cosines(graph.adjacency().edges());
        let count = (self.share * cosines.len() as f64).round() as usize;
        count.checked_sub(1).map_or(f32::NEG_INFINITY, |last| *cosines.select_nth_unstable_by(last, f32::total_cmp).1)
    }
}

/// `graph` without the edges whose ends have a cosine of at most `threshold`.
pub(crate) fn pruned(graph: &Graph, threshold: f32) -> Graph {
    let mut cosines = graph.features().cosines(graph.adjacency().all_messages()).into_iter();
    graph.retain(|_, _| cosines.next().is_some_and(|cosine| cosine > threshold))
}

impl Defense for Prune {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let before = plan.set.graph.clone();
        let threshold = self.config.threshold_for(&before);
        plan.filter_always(move |graph| pruned(graph, threshold));
        if self.drops_labels {
            let lost_an_edge =
                |&node: &usize| plan.set.graph.adjacency().degree(node) < before.adjacency().degree(node);
            plan.drop_labels(&Vec::from_iter((0..before.nodes()).filter(lost_an_edge)));
        }
        Ok(())
    }
}
