//! Writers of data sets, and the one way in which any file is written.

mod atomic;
mod csv_folder;
mod draft;
mod npz;
mod output;

pub(crate) use atomic::folder_of;
pub use atomic::write_atomic;
pub use csv_folder::write_csv_folder;
pub(crate) use npz::NPZ_VERSION;
pub use npz::write_npz;
pub use output::ensure_writable;

use crate::Dataset;

/// For each node, 0 if it is trained on, 1 if it validates and 2 if it is a test node.
fn split_parts(dataset: &Dataset) -> Option<Vec<Option<usize>>> {
    let split = dataset.split.as_ref()?;
    let mut parts = vec![None; dataset.graph.nodes()];
    for (part, nodes) in [&split.train, &split.validation, &split.test].into_iter().enumerate() {
        nodes.iter().for_each(|&node| parts[node] = Some(part));
    }
    Some(parts)
}
