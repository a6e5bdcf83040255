//! "Collateral Damage Constrained Backdoor Attacks on Graph Neural Networks", as `docs/method.md` reconstructs it.

use cdca_models::Source;

use super::revised;
use crate::losses::{Negatives, Positives, Suppress};
use crate::{AttackKind, Embedding, LearnedAttack};

pub(super) fn kinds() -> Vec<AttackKind> {
    let paper = || Source::paper("the CDCA paper");
    let literal = "CDCA as the paper's prose reads, without this project's departures";
    let against_defenses = "CDCA against defenses, with a detector and a similarity hinge";
    let plus = "CDCA with extra hosts, a KL term on the neighbours and a similarity hinge";
    vec![
        revised(cdca().into_kind("cdca", "Learned triggers that spare their host's neighbours")).sourced(paper()),
        revised(cdca_literal().into_kind("cdca-literal", literal)).sourced(paper()),
        revised(cdca_d().into_kind("cdca-d", against_defenses))
            .formerly("extra_hosts", 0)
            .formerly("detector.weight", 0.02)
            .sourced(paper()),
        cdca_plus().into_kind("cdca-plus", plus).sourced(Source::Extension),
    ]
}

/// Local outliers of low degree as hosts, and a generator trained on `L_t + β L_c + γ L_p`.
pub fn cdca() -> LearnedAttack {
    LearnedAttack::default()
}

/// CDCA with this project's departures from the paper's prose turned back.
pub fn cdca_literal() -> LearnedAttack {
    let mut attack = cdca();
    attack.hosts.embedding = Embedding::Hidden;
    attack.hosts.hosts_in_target_class = true;
    attack.losses.contrast.positives = Positives::Neighbours;
    attack.losses.contrast.negatives = Negatives::Pseudo;
    attack.losses.contrast.temperature = 0.5;
    attack.losses.suppression.suppress = Suppress::All;
    attack
}

/// CDCA with DPGBA's detector (Eq. 13), and UGBA's hinge, without which it does not survive Prune. Extra hosts teach
/// the generator to resemble nodes that it has not seen.
pub fn cdca_d() -> LearnedAttack {
    let mut attack = cdca();
    attack.bilevel.extra_hosts = 64;
    attack.losses.detector.weight = 0.02;
    attack.losses.similarity.weight = 20.0;
    attack
}

/// This project's extension, which is not in the paper.
pub fn cdca_plus() -> LearnedAttack {
    let mut attack = cdca();
    attack.bilevel.extra_hosts = 128;
    attack.losses.consistency.weight = 5.0;
    attack.losses.similarity.weight = 20.0;
    attack
}
