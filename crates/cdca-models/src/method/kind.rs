use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::{Method, Workload};
use crate::ModelError;

/// Where a method comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A paper, by its authors and year.
    Paper(String),
    /// This project. Results mark it so.
    Extension,
    /// It is there for reference, as no attack at all is, and competes with nothing.
    Control,
    /// A user's own code.
    User,
}

impl Source {
    /// The paper that `citation` names.
    pub fn paper(citation: &str) -> Self {
        Self::Paper(citation.into())
    }
}

/// The part that a method of type `M` plays: `dyn Attack`, `dyn Defense` or `dyn Victim`.
pub trait Role<M> {
    /// `method` as a trait object.
    fn cast(method: M) -> Arc<Self>;
}

type Defaults = dyn Fn(&Workload) -> Result<Table, ModelError> + Send + Sync;
type Builder<R> = dyn Fn(Table) -> Result<Arc<R>, ModelError> + Send + Sync;

/// A method as a registry holds it: its name, its default settings, and the way from settings to the method.
pub struct Kind<R: ?Sized> {
    /// What a config calls it.
    pub name: String,
    /// One line about it.
    pub about: String,
    /// Where it comes from.
    pub source: Source,
    /// Stored results are reused only while this stays the same.
    pub version: String,
    /// Whether a data set's preset may change its defaults. One whose keys only look like the built-in ones says no.
    pub takes_presets: bool,
    /// The settings whose default has changed since version 1, with the value that they had or amounted to there.
    pub first_defaults: Table,
    defaults: Arc<Defaults>,
    builder: Arc<Builder<R>>,
}

impl<R: ?Sized + Method> Kind<R> {
    /// The kind of a method whose fields are its settings. `defaults` gives each its default value.
    pub fn new<M>(name: &str, about: &str, defaults: M) -> Self
    where
        M: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
        R: Role<M>,
    {
        Self::with_builder(name, about, move |_| defaults.clone(), |method| Ok(R::cast(method)))
    }

    /// The kind of a method whose defaults depend on the graph, or that holds more than its settings.
    ///
    /// `S` is a struct or a [`Table`]. `build` gets the defaults with the user's values in place.
    pub fn with_builder<S: Serialize + DeserializeOwned>(
        name: &str,
        about: &str,
        defaults: impl Fn(&Workload) -> S + Send + Sync + 'static,
        build: impl Fn(S) -> Result<Arc<R>, ModelError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            about: about.into(),
            source: Source::User,
            version: "1".into(),
            first_defaults: Table::new(),
            takes_presets: true,
            defaults: Arc::new(move |workload| to_table(defaults(workload))),
            builder: Arc::new(move |settings| build(from_table(settings)?)),
        }
    }

    /// This kind with another source than [`Source::User`].
    pub fn sourced(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// This kind with another version than 1.
    pub fn versioned(self, version: &str) -> Self {
        Self { version: version.into(), ..self }
    }

    /// This kind, noting that the default of `key` was `value` in version 1. Results of that version are shown so.
    pub fn formerly(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        self.first_defaults.insert(key.into(), value.into());
        self
    }

    /// Every setting with its default for `workload`.
    pub fn defaults(&self, workload: &Workload) -> Result<Table, ModelError> {
        (self.defaults)(workload)
    }

    /// Makes the method from a value for every setting, and checks it.
    pub fn build(&self, settings: Table) -> Result<Arc<R>, ModelError> {
        let method = (self.builder)(settings)?;
        method.check()?;
        Ok(method)
    }
}

/// Through `flatten`, a struct without fields is an empty table too.
#[derive(Serialize, Deserialize)]
struct Flattened<S> {
    #[serde(flatten)]
    settings: S,
}

/// The fields of a struct of settings.
pub fn to_table(settings: impl Serialize) -> Result<Table, ModelError> {
    Table::try_from(Flattened { settings }).map_err(|error| ModelError::Malformed(error.to_string()))
}

/// The struct of settings that has these fields.
pub fn from_table<S: DeserializeOwned>(table: Table) -> Result<S, ModelError> {
    let read = table.try_into().map_err(|error: toml::de::Error| ModelError::Malformed(error.message().into()));
    read.map(|Flattened { settings }| settings)
}

impl<R: ?Sized> Clone for Kind<R> {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            about: self.about.clone(),
            source: self.source.clone(),
            version: self.version.clone(),
            first_defaults: self.first_defaults.clone(),
            takes_presets: self.takes_presets,
            defaults: self.defaults.clone(),
            builder: self.builder.clone(),
        }
    }
}

impl<R: ?Sized> fmt::Debug for Kind<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (version {})", self.name, self.version)
    }
}
