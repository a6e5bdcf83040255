mod importance;

use cdca_models::ops::unit_rows;
use cdca_models::{
    Adam, Context, Method, Mlp, ModelError, Needs, Network, OpenOverlay, SettingError, Source, Trainable, Weights,
    Workload,
};
use serde::{Deserialize, Serialize};

use crate::chosen_columns::ChosenColumns;
use crate::learning::{BilevelConfig, Generated, Generator, Hosts};
use crate::losses::{Losses, SimilarityHinge};
use crate::{
    AttackKind, GeneratorNetwork, GeneratorRecipe, GeneratorSetup, HostSelection, LearnedAttack, NoTerm, Rules,
    Selection, TriggerForm,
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
        let widths = [setup.surrogate.hidden, self.generator.hidden, chosen.len()];
        let mlp = Mlp::new(&widths, &mut context.seed.rng(), &context.device);
        Ok(CoordinateGenerator { mlp, columns: ChosenColumns::new(&chosen, setup.task, &context.device) })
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
    columns: ChosenColumns,
}

impl Generator for CoordinateGenerator {
    fn open_overlay(&self, _: usize, hosts: &[usize]) -> OpenOverlay {
        ChosenColumns::open_overlay(hosts)
    }

    fn generate(&self, hosts: &Hosts, surrogate: &Network) -> Generated {
        let embedding = surrogate.first_state(hosts.clean_field()).narrow(0, 0, hosts.nodes.len());
        let standardised =
            unit_rows(embedding.clone() - embedding.clone().mean_dim(1)) * (embedding.dims()[1] as f32).sqrt();
        self.columns.overwrite(hosts, self.mlp.forward(&standardised))
    }

    fn stored(&mut self) -> Vec<&mut Weights> {
        vec![self.mlp.weights_mut(), &mut self.columns.one_hot]
    }
}

impl Trainable for CoordinateGenerator {
    fn weights_mut(&mut self) -> &mut Weights {
        self.mlp.weights_mut()
    }
}
