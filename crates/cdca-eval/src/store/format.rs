//! The files of a store. Fields may be added here, with defaults; any other change needs a new [`VERSION`].

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use cdca_graph::{LoadError, write_atomic};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Config, DataInfo, EvalError};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct CellFile<R> {
    pub key: String,
    pub build: String,
    pub record: R,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FailureFile {
    pub reason: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub name: String,
    pub title: String,
    pub quick: bool,
    /// A hash of all settings but the seeds. Only manifests that agree on it can be merged.
    pub plan: String,
    /// The program that planned it.
    #[serde(default)]
    pub build: String,
    pub datasets: Vec<DataInfo>,
    pub cells: Vec<ManifestCell>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ManifestCell {
    /// Cells that differ only in their seed have the same point.
    pub point: usize,
    pub label: Option<String>,
    pub dataset: String,
    pub attack: String,
    pub defense: String,
    pub seed: u64,
    pub axes: BTreeMap<String, Value>,
    pub key: Option<String>,
    /// Why there is no key.
    pub reason: Option<String>,
}

impl ManifestCell {
    pub fn of(config: &Config) -> Self {
        let (attack, defense) = (config.attack.name.clone(), config.defense.name.clone());
        Self { dataset: config.dataset.clone(), attack, defense, seed: config.seed, ..Self::default() }
    }
}

/// Writes an object with the format's `version` as its first key.
pub(crate) fn write_json(path: &Path, contents: &impl Serialize) -> Result<(), EvalError> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        contents: T,
    }
    Ok(write_atomic(path, |file| {
        serde_json::to_writer_pretty(&mut *file, &Versioned { version: VERSION, contents })?;
        writeln!(file)
    })?)
}

/// Reads what [`write_json`] wrote.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, EvalError> {
    let bytes = std::fs::read(path).map_err(|cause| LoadError::Unreadable { path: path.into(), cause })?;
    let damaged = |error| EvalError::invalid(path, format!("is damaged: {error}"));
    let contents: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    let version = &contents["version"];
    if *version != VERSION {
        return Err(EvalError::invalid(path, format!("has format version {version}, and this cdca reads {VERSION}")));
    }
    serde_json::from_value(contents).map_err(damaged)
}
