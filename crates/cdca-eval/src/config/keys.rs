//! Every key that some method of a registry has, and whose it is.

use std::collections::BTreeMap;

use cdca_models::{Kind, Method, Workload};
use toml::Value;

use super::MethodRole;
use super::resolve::Unread;
use super::settings::like;
use crate::{Config, EvalError, Registry, Settings};

/// The keys whose default is worked out from the data set.
const FROM_THE_DATA: [&str; 3] = ["normalize", "attack.budget", "attack.target_class"];

/// Every key of a registry, with its owners and their defaults.
#[derive(Debug, Clone)]
pub struct KeyIndex(BTreeMap<String, Ownership>);

#[derive(Debug, Clone)]
struct Ownership {
    /// Its first owner's default.
    default: Value,
    /// What that was in version 1, if it has changed. Files written by `cdca list --settings` still have it.
    first_default: Option<Value>,
    /// Whether another owner, data set or victim has another default.
    varies: bool,
    /// A key that belongs to no method has neither.
    role: Option<MethodRole>,
    owners: Vec<String>,
}

impl KeyIndex {
    /// Asks each method for its settings.
    pub fn new(registry: &Registry) -> Result<Self, EvalError> {
        let mut index = Self(BTreeMap::new());
        for (key, default) in Settings::of(&Config::default())?.iter() {
            let varies = FROM_THE_DATA.contains(&key);
            index.0.insert(key.into(), Ownership { varies, ..Ownership::new(default) });
        }
        index.add(MethodRole::Attack, &registry.attacks)?;
        index.add(MethodRole::Defense, &registry.defenses)?;
        index.add(MethodRole::Victim, &registry.victims)?;
        for key in super::dataset_defaults::preset_keys()? {
            index.0.entry(key).and_modify(|ownership| ownership.varies = true);
        }
        Ok(index)
    }

    fn add<R: ?Sized + Method>(&mut self, role: MethodRole, kinds: &[Kind<R>]) -> Result<(), EvalError> {
        // A default that follows the graph or the victim shows by being another one here.
        let other_workload =
            Workload { nodes: 1e6, features: 1e5, classes: 100.0, victim_layers: 7, ..Workload::default() };
        for kind in kinds {
            let prefix = role.prefix(&kind.name);
            let first_defaults = Settings::under(&prefix, kind.first_defaults.clone());
            let elsewhere = Settings::under(&prefix, kind.defaults(&other_workload)?);
            for (key, default) in Settings::under(&prefix, kind.defaults(&Workload::default())?).iter() {
                let first_default = first_defaults.get(key).cloned();
                let first = || Ownership { first_default, role: Some(role), ..Ownership::new(default) };
                let ownership = self.0.entry(key.into()).or_insert_with(first);
                ownership.varies |= ownership.default != *default || elsewhere.get(key) != Some(default);
                ownership.owners.push(kind.name.clone());
            }
        }
        Ok(())
    }

    /// A file of settings with every key, which changes nothing as it stands: a key with several defaults is commented out.
    pub fn listing(&self) -> String {
        let mut lines = vec![
            "# A key with a # has another default for some method or data set, and setting it overrides them all."
                .into(),
            "# `cdca run --json` shows what a run used.".into(),
        ];
        for (key, Ownership { default, varies, owners, .. }) in &self.0 {
            let comment = if *varies { "# " } else { "" };
            let owners = if owners.is_empty() { String::new() } else { format!("  # {}", owners.join(", ")) };
            lines.push(format!("{comment}{key} = {default}{owners}"));
        }
        lines.join("\n")
    }

    /// An error if no method has this key.
    pub(crate) fn check_known(&self, key: &str) -> Result<(), EvalError> {
        self.ownership(key).map(drop)
    }

    /// An error that names the owner, unless the setting only repeats its default.
    pub(crate) fn check(&self, unread: &Unread) -> Result<(), EvalError> {
        let ownership = self.ownership(&unread.key)?;
        let mut defaults = [&ownership.default].into_iter().chain(&ownership.first_default);
        if defaults.any(|default| like(default, &unread.value) == *default) {
            return Ok(());
        }
        let owner = unread.idle_owner.clone().unwrap_or_else(|| ownership.in_words());
        Err(EvalError::Unread { key: unread.key.clone(), owner })
    }

    fn ownership(&self, key: &str) -> Result<&Ownership, EvalError> {
        self.0.get(key).ok_or_else(|| EvalError::unknown("key", key, self.0.keys().map(String::as_str)))
    }
}

impl Ownership {
    fn new(default: &Value) -> Self {
        Self { default: default.clone(), first_default: None, varies: false, role: None, owners: Vec::new() }
    }

    fn in_words(&self) -> String {
        let plural = if self.owners.len() > 1 { "s" } else { "" };
        self.role.map(|role| format!("the {role}{plural} {}", self.owners.join(", "))).unwrap_or_default()
    }
}
