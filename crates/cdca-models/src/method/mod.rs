//! What attacks, defenses and victims have in common: each is a [`Method`], and is registered as a [`Kind`].

mod kind;
mod needs;

use std::fmt::Debug;

pub use self::kind::{Kind, Role, Source, from_table, to_table};
pub use self::needs::{Needs, Workload};
use crate::SettingError;

/// An attack, a defense, a victim or a part of one, with its settings.
///
/// It names a setting as its own struct does, such as `share`. The user's table, `defense.prune`, is put in front.
pub trait Method: Debug + Send + Sync {
    /// Checks each setting against its rule.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// The settings that have no effect, given the others. A user who changes one of them is told so.
    fn idle_settings(&self) -> Vec<IdleSetting> {
        Vec::new()
    }
}

/// A setting that nothing reads, such as the temperature of a loss term whose weight is 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdleSetting {
    /// Its key.
    pub key: String,
    /// What would read it and why that does not, to follow "it belongs to".
    pub owner: String,
}

impl IdleSetting {
    /// One for each of `keys` if `is_idle`, and none otherwise.
    pub fn when(is_idle: bool, keys: &[&str], owner: &str) -> Vec<Self> {
        let idle = keys.iter().filter(|_| is_idle);
        idle.map(|&key| Self { key: key.into(), owner: owner.into() }).collect()
    }
}
