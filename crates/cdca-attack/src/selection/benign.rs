use std::sync::Arc;

use cdca_graph::{Matrix, TrainingSet};
use cdca_models::ops::download;
use cdca_models::{Context, Memo, ModelError, Trainer, VictimConfig};

use crate::AttackConfig;
use crate::losses::embedding;

/// The attacker's own 2-layer GCN on the clean graph. It is trained when first asked for, as some attacks never do.
pub(crate) struct Benign<'a> {
    config: &'a AttackConfig,
    set: &'a TrainingSet,
    context: Context,
    memo: Memo,
}

/// What that model makes of each node.
pub(crate) struct View {
    pub embedding: Matrix,
    pub logits: Matrix,
    /// The pseudo-labels y′.
    pub predicted: Vec<usize>,
}

impl<'a> Benign<'a> {
    pub fn new(config: &'a AttackConfig, set: &'a TrainingSet, context: &Context) -> Self {
        Self { config, set, context: context.stage("selecting hosts"), memo: context.memo.clone().unwrap_or_default() }
    }

    pub fn trainer(config: &AttackConfig) -> Result<Trainer, ModelError> {
        Ok(Trainer::gcn(VictimConfig {
            epochs: config.benign_epochs,
            hidden: config.benign_hidden,
            ..VictimConfig::default()
        })?)
    }

    pub fn view(&self) -> Result<Arc<View>, ModelError> {
        let key = format!(
            "benign {:?}",
            (self.context.seed, self.config.benign_epochs, self.config.benign_hidden, self.config.embedding)
        );
        self.memo.get_or_make(key, || self.train())
    }

    fn train(&self) -> Result<View, ModelError> {
        let network = Self::trainer(self.config)?.fit(self.set, &self.context)?;
        let field = network.whole_field(&self.set.graph)?;
        let states = network.states(&field);
        let (embedding, logits) = (download(embedding(self.config, &field, &states))?, download(states[1].clone())?);
        Ok(View { predicted: logits.argmax(), embedding, logits })
    }
}
