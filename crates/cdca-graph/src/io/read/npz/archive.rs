//! The arrays in an npz file, by their keys.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use super::source::ArraySource;
use crate::Csr;
use crate::io::read::array::{self, Array};
use crate::io::read::{Fault, ensure, fault, listed, shown};
use crate::limits::{self, Limit};

pub(super) type Member<'a> = Array<&'a mut dyn Read>;

/// An open npz file. Each array can be taken once.
pub(in crate::io::read) struct NpzReader<'a> {
    source: ArraySource<'a>,
    /// The keys of the arrays that are not read yet.
    pub(super) unread: Vec<String>,
    /// The keys of optional arrays that were skipped as pickled.
    pub(super) pickled: Vec<String>,
}

impl<'a> NpzReader<'a> {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        Ok(Self::new(ArraySource::File(ZipArchive::new(BufReader::new(File::open(path)?))?)))
    }

    pub(super) fn new(source: ArraySource<'a>) -> Self {
        Self { unread: source.keys(), source, pickled: Vec::new() }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.unread.iter().any(|name| name == key)
    }

    /// Parses the first of `keys` that is there.
    pub(super) fn get<T>(
        &mut self,
        keys: &[&str],
        parse: impl FnOnce(Member) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let Some(key) = keys.iter().find(|key| self.has(key)) else { return Ok(None) };
        self.unread.retain(|name| name != key);
        let read = || {
            let (mut member, bytes) = self.source.open(key)?;
            parse(Array::from_npy(&mut member as &mut dyn Read, bytes)?)
        };
        read().map(Some).map_err(|fault| fault.within(&format!("array {key}")))
    }

    /// The same for an array that a graph can do without. If it is pickled, it is skipped.
    pub(super) fn optional<T>(
        &mut self,
        keys: &[&str],
        parse: impl FnOnce(Member) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        for key in keys {
            if self.has(key) && self.source.open(key).is_ok_and(|(member, _)| array::is_pickled(member)) {
                self.unread.retain(|name| name != key);
                self.pickled.push((*key).to_owned());
            }
        }
        self.get(keys, parse)
    }

    pub(super) fn scalar(&mut self, key: &str) -> Result<Option<u32>, Fault> {
        self.get(&[key], |array| {
            ensure!(array.len() == 1, "must be a single number");
            Ok(array.indices()?[0])
        })
    }

    /// The fault of a file that has `what` under none of `keys`.
    pub(super) fn missing(&self, what: &str, keys: &str) -> Fault {
        let others = listed(self.unread.iter().map(|key| shown(key)));
        fault!("has no {what}: expected {keys}; its other arrays are {}", others.as_deref().unwrap_or("none"))
    }

    /// The matrix in `NAME_data`, `NAME_indices` and so on, or in `NAME_matrix.data` and so on.
    pub(super) fn csr(&mut self, name: &str, limit: Limit) -> Result<Option<Csr>, Fault> {
        let prefixes = [format!("{name}_"), format!("{name}_matrix.")];
        let prefix = prefixes.iter().find(|prefix| self.has(&format!("{prefix}indptr")));
        prefix.map(|prefix| self.csr_at(prefix, limit)).transpose()
    }

    /// Whether `scipy.sparse.save_npz` wrote this file.
    pub(super) fn is_scipy_matrix(&self) -> bool {
        ["format", "shape", "data"].iter().all(|key| self.has(key))
    }

    /// The square matrix in such a file. Edges have no direction here, so CSC will do as well as CSR.
    pub fn scipy_adjacency(mut self) -> Result<Csr, Fault> {
        ensure!(self.has("indptr"), "is not a CSR matrix: save it with scipy.sparse.save_npz(path, matrix.tocsr())");
        self.csr_at("", limits::EDGES)
    }

    fn csr_at(&mut self, prefix: &str, limit: Limit) -> Result<Csr, Fault> {
        let shape = self.indices(&format!("{prefix}shape"), limits::NODES)?;
        let indptr = self.indices(&format!("{prefix}indptr"), limits::NODES)?;
        let indices = self.indices(&format!("{prefix}indices"), limit)?;
        let data = self.needed(&format!("{prefix}data"), |array| array.floats())?;
        array::csr(&shape, indptr, indices, data).map_err(|fault| fault.within(&format!("{prefix}*")))
    }

    fn indices(&mut self, key: &str, limit: Limit) -> Result<Vec<u32>, Fault> {
        self.needed(key, |array| limit.check(array.len().saturating_sub(1)).and_then(|_| array.indices()))
    }

    fn needed<T>(&mut self, key: &str, parse: impl FnOnce(Member) -> Result<T, Fault>) -> Result<T, Fault> {
        self.get(&[key], parse)?.ok_or_else(|| fault!("has no array {key}"))
    }
}
