use cdca_attack::AttackKind;
use cdca_defense::DefenseKind;
use cdca_models::{Kind, VictimKind};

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
        Self { attacks: cdca_attack::attacks(), defenses: cdca_defense::defenses(), victims: cdca_models::victims() }
    }
}

impl Registry {
    /// The attack called `name`.
    pub fn attack(&self, name: &str) -> Result<&AttackKind, EvalError> {
        find("attack", name, &self.attacks)
    }

    /// The defense called `name`.
    pub fn defense(&self, name: &str) -> Result<&DefenseKind, EvalError> {
        find("defense", name, &self.defenses)
    }

    /// The victim called `name`.
    pub fn victim(&self, name: &str) -> Result<&VictimKind, EvalError> {
        find("victim", name, &self.victims)
    }
}

/// The last of a name wins, so that a user's method can stand in for a built-in one.
fn find<'a, R: ?Sized>(what: &'static str, name: &str, kinds: &'a [Kind<R>]) -> Result<&'a Kind<R>, EvalError> {
    let found = kinds.iter().rfind(|kind| kind.name == name);
    found.ok_or_else(|| EvalError::unknown(what, name, kinds.iter().map(|kind| kind.name.as_str())))
}
