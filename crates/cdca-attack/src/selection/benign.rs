//! The attacker's own 2-layer GCN on the clean graph. It is trained when first asked for, as some attacks never do.

use std::sync::Arc;

use cdca_graph::Matrix;
use cdca_models::ops::download;
use cdca_models::{Context, ModelError, Network, Trainer, VictimConfig};

use super::HostSelection;
use crate::Task;

/// The benign model, and what it makes of each node.
pub(crate) struct BenignView {
    pub network: Network,
    pub embedding: Matrix,
    pub logits: Matrix,
    /// The pseudo-labels y′.
    pub predicted: Vec<usize>,
}

impl HostSelection {
    pub(crate) fn benign_trainer(&self) -> Result<Trainer, ModelError> {
        let config = VictimConfig { epochs: self.benign_epochs, hidden: self.benign_hidden, ..VictimConfig::default() };
        Ok(Trainer::gcn(config)?)
    }

    pub(crate) fn benign_view(&self, task: &Task, context: &Context) -> Result<Arc<BenignView>, ModelError> {
        let context = context.stage("selecting hosts");
        let key = format!("benign {:?}", (context.seed, self.benign_epochs, self.benign_hidden, self.embedding));
        task.shared_models.get_or_make(key, || {
            let network = self.benign_trainer()?.fit(task.set(), &context)?;
            let field = network.whole_field(&task.set().graph)?;
            let states = network.states(&field);
            let embedding = download(self.embedding.of(&field, &states))?;
            let logits = download(states[1].clone())?;
            Ok(BenignView { predicted: logits.argmax(), embedding, logits, network })
        })
    }
}
