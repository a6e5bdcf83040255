mod importance;

use std::sync::Arc;

use cdca_graph::Matrix;
use cdca_models::ops::{Transposed, gather, product, product_with, unit_rows};
use cdca_models::{
    Adam, Context, Method, Mlp, ModelError, Needs, Network, OpenOverlay, SettingError, Source, Trainable, Weights,
    Workload,
};
use serde::{Deserialize, Serialize};

use crate::learning::{BilevelConfig, Generated, Generator, Hosts, TriggerRows};
use crate::losses::{Losses, SimilarityHinge};
use crate::{
    AttackKind, Constraint, GeneratorNetwork, GeneratorRecipe, GeneratorSetup, HostSelection, LearnedAttack, NoTerm,
    Rules, Selection, TriggerForm,
};

pub(super) fn kind() -> AttackKind {
    let about = "Overwrites a few features of the host, and adds no node";
    spear().into_kind("spear", about).sourced(Source::paper("Ding et al. 2025"))
}

/// Ding et al. 2025: no new nodes or edges. The most important features of uncertain hosts are overwritten.
///
/// The generator reads the host's first hidden state in the surrogate. It always reads it on the clean graph, where
/// the authors' code trains on the poisoned one and attacks on the clean one.
pub fn spear() -> LearnedAttack<SpearRecipe> {
    LearnedAttack {
        hosts: HostSelection { selection: Selection::Entropy, ..HostSelection::random() },
        recipe: SpearRecipe { generator: GeneratorNetwork::default(), spear: SpearConfig { coordinates: 30 } },
        bilevel: BilevelConfig { extra_hosts: 128, ..BilevelConfig::default() },
        losses: Losses { similarity: SimilarityHinge { weight: 0.1, threshold: 1.0 }, ..Losses::unconstrained() },
        own_term: NoTerm,
    }
}

/// The recipe of a [`CoordinateGenerator`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SpearRecipe {
    /// Its network.
    pub generator: GeneratorNetwork,
    /// What it writes.
    pub spear: SpearConfig,
}

/// `[attack.spear]`
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpearConfig {
    /// How many features of a host are overwritten, if it has that many.
    pub coordinates: usize,
}

impl Method for SpearRecipe {
    fn check(&self) -> Result<(), SettingError> {
        self.generator.check()?;
        SettingError::within("spear.coordinates", self.spear.coordinates, 1..=u32::MAX as usize)
    }
}

impl GeneratorRecipe for SpearRecipe {
    type Generator = CoordinateGenerator;
    const FORM: TriggerForm = TriggerForm::Features;
    const TRAINS_BENIGN_MODEL: bool = true;

    fn init(&self, setup: &GeneratorSetup<'_>, context: &Context) -> Result<CoordinateGenerator, ModelError> {
        let set = setup.task.set();
        let trainer = setup.hosts.benign_trainer()?;
        let mut chosen = importance::features_by_importance(&trainer, set, &context.stage("ranking features"))?;
        chosen.truncate(self.spear.coordinates);
        let mut fixed = Weights::default();
        let one_hot =
            Matrix::from_fn(chosen.len(), set.graph.features().width(), |row, column| f32::from(chosen[row] == column));
        fixed.push("coordinates", one_hot, &context.device);
        let widths = [setup.surrogate.hidden, self.generator.hidden, chosen.len()];
        let mlp = Mlp::new(&widths, &mut context.seed.rng(), &context.device);
        Ok(CoordinateGenerator { mlp, fixed, constraint: Constraint::new(setup.task, &context.device) })
    }

    fn adam(&self) -> Adam {
        self.generator.adam()
    }

    fn needs(&self, workload: &Workload, _: &Rules, hosts: f64) -> Needs {
        let coordinates = workload.features.min(self.spear.coordinates as f64);
        self.generator.needs(workload, workload.features, hosts) + Needs::tensors(coordinates * workload.features, 3.0)
    }

    /// The authors overwrite about 2% of the features, and at least 5.
    fn suited_to(mut self, workload: &Workload) -> Self {
        if workload.features > 0.0 {
            self.spear.coordinates = (workload.features as usize / 50).max(5);
        }
        self
    }
}

/// SPEAR's generator, which gives new values to the same few features of any host.
#[derive(Debug, Clone)]
pub struct CoordinateGenerator {
    mlp: Mlp,
    /// `coordinates`: a one-hot row for each feature that is overwritten.
    fixed: Weights,
    constraint: Constraint,
}

impl Generator for CoordinateGenerator {
    fn open_overlay(&self, _: usize, hosts: &[usize]) -> OpenOverlay {
        OpenOverlay { changed_nodes: hosts.to_vec(), ..OpenOverlay::default() }
    }

    fn generate(&self, hosts: &Hosts, surrogate: &Network) -> Generated {
        let embedding = gather(surrogate.states(hosts.clean_field()).swap_remove(0), 0..hosts.nodes.len());
        let standardised =
            unit_rows(embedding.clone() - embedding.clone().mean_dim(1)) * (embedding.dims()[1] as f32).sqrt();
        let values = self.mlp.forward(&standardised);

        let originals = hosts.dense_rows();
        let coordinates = self.fixed["coordinates"].clone();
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
