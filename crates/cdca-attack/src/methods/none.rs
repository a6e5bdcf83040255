use std::sync::Arc;

use cdca_graph::{Graph, Overlay};
use cdca_models::{Context, Method, Source};
use serde::{Deserialize, Serialize};

use crate::{Attack, AttackError, AttackKind, Backdoor, Labelling, Task, ThreatModel, Trigger, TriggerForm};

pub(super) fn kind() -> AttackKind {
    AttackKind::new("none", "Leaves the graph as it is", NoAttack).sourced(Source::Control)
}

/// No hosts and no triggers, to see what a defense costs on a clean graph.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct NoAttack;

impl Method for NoAttack {}

impl Attack for NoAttack {
    fn threat_model(&self) -> ThreatModel {
        ThreatModel { labels: Labelling::Clean, trigger: TriggerForm::Absent }
    }

    fn train(&self, task: &Task, _: &Context) -> Result<Backdoor, AttackError> {
        Backdoor::clean_label(task, Vec::new(), Arc::new(Self))
    }
}

impl Trigger for NoAttack {
    fn attach(&self, _: &Graph, _: &[usize]) -> Result<Overlay, AttackError> {
        Ok(Overlay::default())
    }
}
