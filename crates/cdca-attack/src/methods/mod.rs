//! The built-in attacks: each is a name, its default settings and a constructor.

mod cdca;
mod none;
mod sba;
mod spear;
mod structure_baselines;

use std::sync::Arc;

use cdca_models::SettingError;

pub use self::cdca::{CDCA, CDCA_D, CDCA_LITERAL, CDCA_PLUS};
pub use self::structure_baselines::{DPGBA, GTA, UGBA};
pub use self::{none::NONE, sba::SBA, spear::SPEAR};
use crate::{Attack, AttackConfig};

/// An attack as a config names it.
#[derive(Debug, Clone, Copy)]
pub struct AttackKind {
    /// The value of `attack.name`.
    pub name: &'static str,
    /// One line about it.
    pub about: &'static str,
    /// The settings that a user's own are laid over.
    pub defaults: fn() -> AttackConfig,
    /// Checks a config and makes the attack.
    pub build: fn(&AttackConfig) -> Result<Arc<dyn Attack>, SettingError>,
}

/// Every built-in attack.
pub const ATTACKS: [AttackKind; 10] = [CDCA, CDCA_LITERAL, CDCA_D, CDCA_PLUS, GTA, UGBA, DPGBA, SPEAR, SBA, NONE];
