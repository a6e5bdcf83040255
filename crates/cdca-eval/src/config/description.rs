//! What a result says of itself: its methods, and every setting in which it departs from their defaults.

use std::collections::BTreeMap;
use std::fmt;

use cdca_models::{Kind, Source};
use serde::{Deserialize, Serialize};
use toml::Value;

use super::{DataTraits, Resolved};
use crate::{Config, DataInfo, EvalError, Record, Registry, Settings};

/// The keys that choose what is run, or where and how often. They are no departure from anything.
const CHOICES: [&str; 8] =
    ["dataset", "backend", "seed", "seeds", "footprint", "attack.name", "defense.name", "victim.name"];

/// The methods of a config, and how it departs from their defaults on its data set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The victim, the attack, and each defense in order.
    pub methods: Vec<MethodInfo>,
    /// Each setting that is in effect and is not at its default, by its full key.
    pub departures: BTreeMap<String, Value>,
}

/// One method of a config.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// The part that it plays.
    pub role: MethodRole,
    /// Its name.
    pub name: String,
    /// Where it comes from.
    pub source: Source,
    /// Its version.
    pub version: String,
}

/// The part that a method plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum MethodRole {
    Attack,
    Defense,
    Victim,
}

impl Description {
    pub(super) fn new(methods: Vec<MethodInfo>, defaults: &Settings, values: &Settings) -> Self {
        let departures =
            values.iter().filter(|&(key, value)| !CHOICES.contains(&key) && defaults.get(key) != Some(value));
        Self { methods, departures: departures.map(|(key, value)| (key.into(), value.clone())).collect() }
    }

    /// The description of a config that was stored without one, on `data` if that is known.
    ///
    /// A method that `registry` lacks is a user's, and is compared with the defaults of the first of its role.
    pub fn of(registry: &Registry, config: &Config, data: Option<&DataInfo>) -> Self {
        let mut registry = registry.clone();
        stand_in(&mut registry.attacks, &config.attack.name);
        stand_in(&mut registry.victims, &config.victim.name);
        config.defense_names().for_each(|name| stand_in(&mut registry.defenses, name));

        let traits = data.map(|data| DataTraits::of_stored(data, config));
        let described =
            Settings::of(config).and_then(|settings| Self::in_version_1(&registry, &settings, traits.as_ref()));
        described.unwrap_or_else(|_| Self::of_names(config))
    }

    /// The description that `settings` get from the built-in methods in their versions of `record`, on its data.
    pub fn expected(settings: &Settings, record: &Record) -> Result<Self, EvalError> {
        let registry = Registry::default();
        let traits = DataTraits::of_stored(&record.data, &record.config);
        let present = Resolved::new(&registry, settings, Some(&traits))?.description;
        let was_revised = |then: &MethodInfo| {
            then.version == "1" && present.methods.iter().any(|now| now.name == then.name && now.version != "1")
        };
        let is_older = record.description.methods.iter().any(was_revised);
        if is_older { Self::in_version_1(&registry, settings, Some(&traits)) } else { Ok(present) }
    }

    /// What `settings` meant when every method had version 1, as departures from the present defaults.
    fn in_version_1(registry: &Registry, settings: &Settings, data: Option<&DataTraits>) -> Result<Self, EvalError> {
        let first_defaults = Resolved::new(registry, settings, data)?.first_defaults;
        let mut description = Resolved::new(registry, &first_defaults.and(settings), data)?.description;
        description.methods.iter_mut().for_each(|method| method.version = "1".into());
        Ok(description)
    }

    /// For a config with a value that this release refuses.
    fn of_names(config: &Config) -> Self {
        let single = [(MethodRole::Victim, &*config.victim.name), (MethodRole::Attack, &*config.attack.name)];
        let all = single.into_iter().chain(config.defense_names().map(|name| (MethodRole::Defense, name)));
        Self { methods: all.map(|(role, name)| MethodInfo::foreign(role, name)).collect(), departures: BTreeMap::new() }
    }

    /// This description with `replacement` in place of the methods of its role, and none of that role's departures.
    pub(crate) fn replacing(mut self, replacement: MethodInfo) -> Self {
        let role = replacement.role;
        self.departures.retain(|key, _| !key.starts_with(&format!("{role}.")));
        self.methods.retain(|method| method.role != role);
        self.methods.push(replacement);
        self
    }

    /// This description without its defenses.
    pub(crate) fn undefended(self) -> Self {
        let none = MethodInfo::foreign(MethodRole::Defense, &Config::default().defense.name);
        self.replacing(MethodInfo { source: Source::Control, ..none })
    }

    /// The attack with its departures, such as `gta (beta = 2)`.
    pub fn attack(&self) -> String {
        self.named(MethodRole::Attack, &[])
    }

    /// The chain of defenses, each with its departures.
    pub fn defense(&self) -> String {
        self.named(MethodRole::Defense, &[])
    }

    /// The victim with its departures.
    pub fn victim(&self) -> String {
        self.named(MethodRole::Victim, &[])
    }

    /// The departures that belong to no method, such as `normalize = l2`. It is empty if there are none.
    pub fn protocol(&self) -> String {
        let of_methods = Vec::from_iter(self.methods.iter().map(|method| method.role.prefix(&method.name)));
        self.listed("", |key| !of_methods.iter().any(|prefix| key.starts_with(prefix)))
    }

    /// The methods of `role` with their departures, except for the keys that are `shown_elsewhere`.
    pub fn named(&self, role: MethodRole, shown_elsewhere: &[&str]) -> String {
        let name = |method: &MethodInfo| match self
            .listed(&role.prefix(&method.name), |key| !shown_elsewhere.contains(&key))
        {
            departures if departures.is_empty() => method.name.clone(),
            departures => format!("{} ({departures})", method.name),
        };
        Vec::from_iter(self.methods.iter().filter(|method| method.role == role).map(name)).join(",")
    }

    fn listed(&self, prefix: &str, keep: impl Fn(&str) -> bool) -> String {
        let kept = self.departures.iter().filter(|(key, _)| keep(key));
        let listed =
            kept.filter_map(|(key, value)| Some(format!("{} = {}", key.strip_prefix(prefix)?, plain_value(value))));
        Vec::from_iter(listed).join(", ")
    }
}

/// A value as a person would write it.
pub fn plain_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) => number.to_string(),
        other => other.to_string(),
    }
}

fn stand_in<R: ?Sized>(kinds: &mut Vec<Kind<R>>, name: &str) {
    if let Some(mut kind) = kinds.first().filter(|_| kinds.iter().all(|kind| kind.name != name)).cloned() {
        kind.name = name.into();
        kind.source = Source::User;
        kinds.push(kind);
    }
}

impl MethodInfo {
    pub(super) fn of<R: ?Sized>(role: MethodRole, kind: &Kind<R>) -> Self {
        Self { role, name: kind.name.clone(), source: kind.source.clone(), version: kind.version.clone() }
    }

    /// A method that cdca knows only by name.
    pub(crate) fn foreign(role: MethodRole, name: &str) -> Self {
        Self { role, name: name.into(), source: Source::User, version: String::new() }
    }
}

impl MethodRole {
    /// What the keys of the method `name` start with.
    pub fn prefix(self, name: &str) -> String {
        if self == Self::Defense { format!("defense.{name}.") } else { format!("{self}.") }
    }
}

impl fmt::Display for MethodRole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Attack => "attack",
            Self::Defense => "defense",
            Self::Victim => "victim",
        })
    }
}
