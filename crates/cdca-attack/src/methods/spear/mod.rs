mod importance;

use std::sync::Arc;

use cdca_graph::{Matrix, TrainingSet};
use cdca_models::ops::{Transposed, gather, product, product_with, unit_rows};
use cdca_models::{Context, Mlp, ModelError, Network, Scaffold, Trainable, Weights};

use super::AttackKind;
use super::structure_baselines::unconstrained;
use crate::constraint::Constraint;
use crate::learning::{Generated, Generator, LearnedAttack, Site, TriggerRows};
use crate::{AttackConfig, Selection, SimilarityConfig};

/// Ding et al. 2025: no new nodes or edges. The most important features of uncertain hosts are overwritten.
///
/// The generator reads the host's first hidden state in the surrogate. It always reads it on the clean graph, where
/// the authors' code trains on the poisoned one and attacks on the clean one.
pub const SPEAR: AttackKind = AttackKind {
    name: "spear",
    about: "Overwrites a few features of the host, and adds no node (Ding et al. 2025)",
    defaults: || AttackConfig {
        selection: Selection::Entropy,
        extra_hosts: 128,
        similarity: SimilarityConfig { weight: 0.1, threshold: 1.0 },
        ..unconstrained()
    },
    build: LearnedAttack::<CoordinateGenerator>::build,
};

#[derive(Debug, Clone)]
struct CoordinateGenerator {
    mlp: Mlp,
    /// `coordinates`: a one-hot row for each feature that is overwritten.
    fixed: Weights,
    constraint: Constraint,
}

impl Generator for CoordinateGenerator {
    fn new(config: &AttackConfig, set: &TrainingSet, context: &Context) -> Result<Self, ModelError> {
        let mut chosen = importance::features_by_importance(config, set, &context.stage("ranking features"))?;
        chosen.truncate(config.spear.coordinates);
        let mut fixed = Weights::default();
        let one_hot =
            Matrix::from_fn(chosen.len(), set.graph.features().width(), |row, column| f32::from(chosen[row] == column));
        fixed.push("coordinates", one_hot, &context.device);
        let widths = [config.surrogate.hidden, config.generator.hidden, chosen.len()];
        let mlp = Mlp::new(&widths, &mut context.seed.rng(), &context.device);
        Ok(Self { mlp, fixed, constraint: Constraint::new(config, set, &context.device) })
    }

    fn scaffold(&self, _: usize, hosts: &[usize]) -> Scaffold {
        Scaffold { changed_nodes: hosts.to_vec(), ..Scaffold::default() }
    }

    fn generate(&self, site: &Site, surrogate: &Network) -> Generated {
        let embedding = gather(surrogate.states(site.clean_field()).swap_remove(0), 0..site.hosts.len());
        let standardised =
            unit_rows(embedding.clone() - embedding.clone().mean_dim(1)) * (embedding.dims()[1] as f32).sqrt();
        let values = self.mlp.forward(&standardised);

        let (originals, coordinates) = (site.dense_rows(), self.fixed["coordinates"].clone());
        let overwritten = product_with(originals.clone(), coordinates.clone(), Transposed::Right);
        let rows = product(values - overwritten, coordinates) + originals;
        Generated { rows: Arc::new(TriggerRows::Dense(self.constraint.apply(rows))), edges: None }
    }

    fn stored(&mut self) -> Vec<&mut Weights> {
        vec![self.mlp.weights_mut(), &mut self.fixed]
    }
}

impl Trainable for CoordinateGenerator {
    fn weights_mut(&mut self) -> &mut Weights {
        self.mlp.weights_mut()
    }
}
