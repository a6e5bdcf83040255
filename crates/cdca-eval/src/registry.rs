use cdca_attack::{ATTACKS, AttackKind};
use cdca_defense::{DEFENSES, DefenseKind};
use cdca_models::{VICTIMS, VictimKind};

use crate::EvalError;

/// The methods that configs can name. The default holds the built-in ones; push your own onto it.
#[derive(Debug, Clone)]
pub struct Registry {
    /// The values of `attack.name`.
    pub attacks: Vec<AttackKind>,
    /// The links of `defense.name`.
    pub defenses: Vec<DefenseKind>,
    /// The values of `victim.name`.
    pub victims: Vec<VictimKind>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { attacks: ATTACKS.into(), defenses: DEFENSES.into(), victims: VICTIMS.into() }
    }
}

impl Registry {
    /// The attack called `name`.
    pub fn attack(&self, name: &str) -> Result<AttackKind, EvalError> {
        find("attack", name, &self.attacks, |kind| kind.name)
    }

    /// The defense called `name`.
    pub fn defense(&self, name: &str) -> Result<DefenseKind, EvalError> {
        find("defense", name, &self.defenses, |kind| kind.0)
    }

    /// The victim called `name`.
    pub fn victim(&self, name: &str) -> Result<VictimKind, EvalError> {
        find("victim", name, &self.victims, |kind| kind.0)
    }
}

/// The last of a name wins, so that a user's method can stand in for a built-in one.
fn find<K: Copy>(what: &'static str, name: &str, kinds: &[K], name_of: fn(&K) -> &'static str) -> Result<K, EvalError> {
    let found = kinds.iter().rfind(|kind| name_of(kind) == name);
    found.copied().ok_or_else(|| EvalError::unknown(what, name, kinds.iter().map(name_of)))
}
