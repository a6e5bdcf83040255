//! The built-in attacks. Each function gives one with its default settings.

mod anti_vote;
mod cdca;
mod cgba;
mod eumc;
mod none;
mod sba;
mod spear;
mod structure_baselines;

pub use self::cdca::{cdca, cdca_d, cdca_literal, cdca_plus};
pub use self::cgba::{Cgba, CgbaConfig};
pub use self::eumc::{Eumc, EumcConfig};
pub use self::none::NoAttack;
pub use self::sba::{Sba, SbaConfig, SbaRows};
pub use self::spear::{CoordinateGenerator, SpearConfig, SpearRecipe, spear};
pub use self::structure_baselines::{dpgba, gta, ugba};
use crate::AttackKind;

/// Every built-in attack, as a registry holds it.
pub fn attacks() -> Vec<AttackKind> {
    [
        cdca::kinds(),
        structure_baselines::kinds(),
        vec![spear::kind(), cgba::kind(), eumc::kind(), anti_vote::kind(), sba::kind(), none::kind()],
    ]
    .concat()
}

/// `kind` in its version 2. In version 1 its trigger did not start as a chain.
fn revised(kind: AttackKind) -> AttackKind {
    kind.versioned("2")
        .formerly("generator.chain", false)
        .formerly("generator.edge_bias", 1.0)
        .formerly("generator.anchor_scale", 0.4)
}
