//! A folder of results. Every file in it is written atomically and carries a format version.
//!
//! - `cells/KEY.json` is one [`Record`]. The key is a hash of the resolved config, the data and the running program,
//!   so sweeps share the cells that they have in common and nothing else.
//! - `failures/KEY.json` says why a cell has no record. It never stops a new attempt.
//! - `sweeps/NAME.json` lists the cells of a sweep's latest plan. All shards write the same list.
//! - `models/` holds the victims and generators of single runs.

mod format;
mod merge;
mod single;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::format::{CellFile, FailureFile};
pub(crate) use self::format::{Manifest, ManifestCell, read_json, write_json};
pub use self::merge::{StoredCell, StoredSweep, not_fetched, read};
use crate::{EvalError, Experiment, Record};

/// A folder of results, as the running program writes to it.
#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
    build: String,
}

impl Store {
    /// The store in `folder`, which is made by the first write.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, EvalError> {
        let unreadable = |error: io::Error| io::Error::other(format!("cannot read the running program: {error}"));
        Ok(Self { folder: folder.into(), build: build_id().map_err(unreadable)? })
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The sweep called `name`, as far as it has run.
    pub fn sweep(&self, name: &str) -> Result<StoredSweep, EvalError> {
        Ok(merge::with_results(read_json(&self.manifest_path(name))?, std::slice::from_ref(&self.folder)))
    }

    pub(crate) fn key(&self, experiment: &Experiment, seed: u64) -> String {
        let (config, data) = (experiment.config().with_seed(seed), experiment.data().info());
        digest(format!("{config:?} {} {} {}", data.name, data.fingerprint, self.build))
    }

    /// Whether the cell has an undamaged record.
    pub(crate) fn has(&self, key: &str) -> bool {
        record(&self.folder, key).is_ok()
    }

    pub(crate) fn save(&self, key: &str, record: &Record) -> Result<(), EvalError> {
        write_json(&cell_path(&self.folder, key), &CellFile { key: key.into(), build: self.build.clone(), record })?;
        // A record wins over a failure, so one that stays does no harm.
        let _ = fs::remove_file(failure_path(&self.folder, key));
        Ok(())
    }

    pub(crate) fn save_failure(&self, key: &str, reason: &str) -> Result<(), EvalError> {
        write_json(&failure_path(&self.folder, key), &FailureFile { reason: reason.into() })
    }

    /// Saves a sweep's plan. What an earlier call of the same plan and build has stored stays listed, so that other
    /// seeds, or a shard that lacks a data set, hide nothing.
    pub(crate) fn save_plan(&self, mut manifest: Manifest) -> Result<(), EvalError> {
        manifest.build.clone_from(&self.build);
        let earlier = read_json::<Manifest>(&self.manifest_path(&manifest.name)).ok();
        if let Some(mut earlier) =
            earlier.filter(|earlier| earlier.build == self.build && merge::agree(earlier, &manifest))
        {
            let listed: HashSet<_> = manifest.cells.iter().map(|cell| (cell.point, cell.key.clone())).collect();
            earlier.cells.retain(|cell| cell.key.is_some() && !listed.contains(&(cell.point, cell.key.clone())));
            merge::join(&mut manifest, earlier);
        }
        self.save_manifest(&manifest.name, &manifest)
    }

    pub(crate) fn save_manifest(&self, file_stem: &str, manifest: &Manifest) -> Result<(), EvalError> {
        write_json(&self.manifest_path(file_stem), manifest)
    }

    fn manifest_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("sweeps/{name}.json"))
    }
}

fn cell_path(folder: &Path, key: &str) -> PathBuf {
    folder.join(format!("cells/{key}.json"))
}

fn failure_path(folder: &Path, key: &str) -> PathBuf {
    folder.join(format!("failures/{key}.json"))
}

fn record(folder: &Path, key: &str) -> Result<Record, EvalError> {
    let path = cell_path(folder, key);
    let file: CellFile<Record> = read_json(&path)?;
    if file.key != key {
        return Err(EvalError::invalid(&path, "holds another cell"));
    }
    Ok(file.record.completed())
}

/// The first 128 bits of a text's SHA-256, in hexadecimal.
pub(crate) fn digest(text: String) -> String {
    shortened(Sha256::new_with_prefix(text))
}

fn shortened(hash: Sha256) -> String {
    format!("{:032x}", hash.finalize()[..16].iter().fold(0, |number, &byte| number << 8 | u128::from(byte)))
}

/// A hash of the running program. Unlike a version number, it covers local edits and a user's own methods.
pub fn build_id() -> io::Result<String> {
    let (mut program, mut hash, mut buffer) = (File::open(std::env::current_exe()?)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match program.read(&mut buffer)? {
            0 => return Ok(shortened(hash)),
            length => hash.update(&buffer[..length]),
        }
    }
}
