//! The largest inputs that the readers accept. Each is checked before the memory for it is taken.

use crate::io::read::{Fault, ensure};

/// The most there can be of something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    /// The largest count that is accepted.
    pub most: usize,
    /// What is counted.
    pub what: &'static str,
}

/// Nodes in a graph.
pub const NODES: Limit = Limit { most: 100_000_000, what: "nodes" };
/// Edges as a file lists them, duplicates included.
pub const EDGES: Limit = Limit { most: 1_000_000_000, what: "edges" };
/// Features of a node.
pub const FEATURES: Limit = Limit { most: 1_000_000, what: "features" };
/// Feature values held in memory, which leaves out the zeros of sparse features.
pub const FEATURE_VALUES: Limit = Limit { most: 4_000_000_000, what: "feature values" };
/// Classes in a data set.
pub const CLASSES: Limit = Limit { most: 10_000, what: "classes" };
/// Megabytes in one file or array once it is unpacked.
pub const UNPACKED_MB: Limit = Limit { most: 64_000, what: "MB of unpacked data" };
/// Bytes in one line of text, or in one name.
pub const LINE_BYTES: Limit = Limit { most: 32_000_000, what: "bytes in a line" };
/// Bytes in a pickle.
pub const PICKLE_BYTES: Limit = Limit { most: 256_000_000, what: "bytes in a pickle" };
/// Instructions in a pickle.
pub const PICKLE_STEPS: Limit = Limit { most: 4_000_000, what: "pickle instructions" };
/// Containers that a pickle has open at once.
pub const PICKLE_DEPTH: Limit = Limit { most: 64, what: "levels of nesting" };

impl Limit {
    pub(crate) fn check(self, count: usize) -> Result<usize, Fault> {
        ensure!(count <= self.most, "has more than {} {}, which is the limit", self.most, self.what);
        Ok(count)
    }
}

pub(crate) fn check_unpacked(bytes: u64) -> Result<(), Fault> {
    UNPACKED_MB.check(usize::try_from(bytes.div_ceil(1_000_000)).unwrap_or(usize::MAX)).map(drop)
}
