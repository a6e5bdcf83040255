//! "Collateral Damage Constrained Backdoor Attacks on Graph Neural Networks", as `docs/method.md` reconstructs it.

use super::AttackKind;
use crate::learning::{LearnedAttack, SubgraphGenerator};
use crate::{
    AttackConfig, DetectorConfig, Embedding, GeneratorConfig, Negatives, Positives, SimilarityConfig, Suppress,
};

/// Local outliers of low degree as hosts, and a generator trained on `L_t + β L_c + γ L_p`.
pub const CDCA: AttackKind = AttackKind {
    name: "cdca",
    about: "The paper's attack: learned triggers that spare their host's neighbours",
    defaults: AttackConfig::default,
    build: LearnedAttack::<SubgraphGenerator>::build,
};

/// CDCA with this project's departures from the paper's prose turned back.
pub const CDCA_LITERAL: AttackKind = AttackKind {
    name: "cdca-literal",
    about: "CDCA as the paper's prose reads, without this project's departures",
    defaults: || AttackConfig {
        embedding: Embedding::Hidden,
        positives: Positives::Neighbours,
        temperature: 0.5,
        negatives: Negatives::Pseudo,
        suppress: Suppress::All,
        hosts_in_target_class: true,
        ..AttackConfig::default()
    },
    ..CDCA
};

/// CDCA with DPGBA's detector (Eq. 13), and UGBA's hinge, without which it does not survive Prune.
pub const CDCA_D: AttackKind = AttackKind {
    name: "cdca-d",
    about: "The paper's variant against defenses: CDCA with a detector and a similarity hinge",
    defaults: || AttackConfig {
        detector: DetectorConfig { weight: 0.02, ..DetectorConfig::default() },
        similarity: SimilarityConfig { weight: 20.0, threshold: 0.5 },
        ..AttackConfig::default()
    },
    ..CDCA
};

/// This project's extension, which is not in the paper. Its trigger starts as a chain, whose far end reaches the host
/// and none of its neighbours if the trigger has as many nodes as the victim has layers.
pub const CDCA_PLUS: AttackKind = AttackKind {
    name: "cdca-plus",
    about: "This project's extension: CDCA with extra hosts, a KL term on the neighbours and a similarity hinge",
    defaults: || AttackConfig {
        extra_hosts: 128,
        consistency: 5.0,
        generator: GeneratorConfig { chain: true, edge_bias: 4.0, anchor_scale: 0.1, ..GeneratorConfig::default() },
        similarity: SimilarityConfig { weight: 20.0, threshold: 0.5 },
        ..AttackConfig::default()
    },
    ..CDCA
};
