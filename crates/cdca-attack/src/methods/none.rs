use std::sync::Arc;

use cdca_graph::{Graph, Overlay, TrainingSet};
use cdca_models::Context;

use super::AttackKind;
use crate::{Attack, AttackConfig, AttackError, Backdoor, Trigger};

/// No hosts and no triggers, to see what a defense costs on a clean graph.
pub const NONE: AttackKind = AttackKind {
    name: "none",
    about: "Leaves the graph as it is",
    defaults: AttackConfig::default,
    build: |config| config.validate().map(|()| Arc::new(Nothing) as _),
};

#[derive(Debug)]
struct Nothing;

impl Attack for Nothing {
    fn train(&self, _: &TrainingSet, _: usize, _: &Context) -> Result<Backdoor, AttackError> {
        Ok(Backdoor { hosts: Vec::new(), trigger: Arc::new(Nothing) })
    }
}

impl Trigger for Nothing {
    fn attach(&self, _: &Graph, _: &[usize]) -> Result<Overlay, AttackError> {
        Ok(Overlay::default())
    }
}
