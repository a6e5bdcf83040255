//! The learned structure attacks that CDCA is compared with. They share its generator, its loop and its recipe, and
//! differ in host selection and loss terms. `configs/baselines.toml` has their authors' own settings.

use super::{AttackKind, CDCA};
use crate::{AttackConfig, DetectorConfig, Selection, SimilarityConfig, TargetLoss};

/// CDCA's recipe without its two collateral terms, on hosts drawn at random.
pub(super) fn unconstrained() -> AttackConfig {
    AttackConfig {
        beta: 0.0,
        gamma: 0.0,
        selection: Selection::Random,
        hosts_in_target_class: true,
        ..AttackConfig::default()
    }
}

/// Xi et al. 2021, in its node-level form: random hosts and the attack loss alone.
pub const GTA: AttackKind = AttackKind {
    name: "gta",
    about: "Learned triggers on random hosts (Xi et al. 2021)",
    defaults: unconstrained,
    ..CDCA
};

/// Dai et al. 2023: hosts near the centres of clusters, extra hosts, and a hinge on the similarity of trigger edges.
pub const UGBA: AttackKind = AttackKind {
    name: "ugba",
    about: "Learned triggers that resemble their host (Dai et al. 2023)",
    defaults: || AttackConfig {
        selection: Selection::Cluster,
        hosts_in_target_class: false,
        extra_hosts: 128,
        similarity: SimilarityConfig { weight: 20.0, threshold: 0.5 },
        ..unconstrained()
    },
    ..CDCA
};

/// Zhang et al. 2024: random hosts, extra hosts, a detector to fool, and a loss that sharpens the hosts' embeddings.
pub const DPGBA: AttackKind = AttackKind {
    name: "dpgba",
    about: "Learned triggers that resemble real rows (Zhang et al. 2024)",
    defaults: || AttackConfig {
        extra_hosts: 128,
        target_loss: TargetLoss::Weighted,
        enhancement: 1.0,
        detector: DetectorConfig { weight: 0.1, ..DetectorConfig::default() },
        ..unconstrained()
    },
    ..CDCA
};
