//! The learned structure attacks that CDCA is compared with. They share its generator, its loop and its recipe, and
//! differ in host selection and loss terms. `configs/baselines.toml` has their authors' own settings.

use cdca_models::Source;

use super::revised;
use crate::losses::{Losses, TargetLoss};
use crate::{AttackKind, HostSelection, LearnedAttack, Selection};

pub(super) fn kinds() -> Vec<AttackKind> {
    vec![
        revised(gta().into_kind("gta", "Learned triggers on random hosts")).sourced(Source::paper("Xi et al. 2021")),
        revised(ugba().into_kind("ugba", "Learned triggers that resemble their host"))
            .sourced(Source::paper("Dai et al. 2023")),
        revised(dpgba().into_kind("dpgba", "Learned triggers that resemble real rows"))
            .sourced(Source::paper("Zhang et al. 2024"))
            .versioned("3")
            .formerly("generator.norm_quantile", 0.0)
            .formerly("enhancement", 1.0)
            .formerly("detector.weight", 0.1),
    ]
}

/// Xi et al. 2021, in its node-level form: random hosts and the attack loss alone.
pub fn gta() -> LearnedAttack {
    LearnedAttack { hosts: HostSelection::random(), losses: Losses::unconstrained(), ..LearnedAttack::default() }
}

/// Dai et al. 2023: hosts near the centres of clusters, extra hosts, and a hinge on the similarity of trigger edges.
pub fn ugba() -> LearnedAttack {
    let mut attack = gta();
    attack.hosts.selection = Selection::Cluster;
    attack.hosts.hosts_in_target_class = false;
    attack.bilevel.extra_hosts = 128;
    attack.losses.similarity.weight = 20.0;
    attack
}

/// Zhang et al. 2024: random hosts, extra hosts, a detector to fool, and a loss that sharpens the hosts' embeddings.
///
/// The bound on the rows' norm is this project's. The detector judges a row's direction, and lets through rows that
/// are several times as long as a real one, which any outlier detector finds.
pub fn dpgba() -> LearnedAttack {
    let mut attack = gta();
    attack.bilevel.extra_hosts = 128;
    attack.losses.attack.target_loss = TargetLoss::Weighted;
    attack.losses.enhancement.weight = 0.1;
    attack.losses.detector.weight = 0.01;
    attack.recipe.generator.norm_quantile = 0.95;
    attack
}
