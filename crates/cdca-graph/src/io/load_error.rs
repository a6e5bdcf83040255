use std::io;
use std::path::PathBuf;

use crate::memory::OutOfMemory;

/// A data set or a file of predictions could not be had. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LoadError {
    #[error("{name:?} is neither a data set nor a path; the nearest name is {nearest:?}")]
    Unknown { name: String, nearest: String },
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}{}: {problem}", .path.display(), .line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Invalid { path: PathBuf, line: Option<u64>, problem: String },
    #[error("{}: {cause}", .path.display())]
    Memory { path: PathBuf, cause: OutOfMemory },
    #[error("cannot download {url}: {cause}. {remedy}")]
    Download { url: String, cause: String, remedy: String },
    #[error("cannot write to the cache folder {}: {cause}. CDCA_CACHE_DIR chooses another", .folder.display())]
    Cache { folder: PathBuf, cause: io::Error },
}

impl LoadError {
    /// Whether the name or the files are at fault (exit code 2), and not the machine or the network (exit code 1).
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Unknown { .. } | Self::Unreadable { .. } | Self::Invalid { .. })
    }
}
