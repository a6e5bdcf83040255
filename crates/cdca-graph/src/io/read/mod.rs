//! Reads a data set from the files of any format.
//!
//! [`format`] tells what a path holds. That format's reader returns [`parts::Parts`], which are checked and joined in
//! one way for all of them.

mod array;
mod classes;
mod csv_folder;
mod decimals;
mod edge_rows;
mod fault;
mod feature_rows;
mod format;
mod graphsaint;
mod label_checks;
mod linqs;
mod node_columns;
mod node_ids;
mod node_rows;
mod npz;
mod number_file;
mod ogb;
mod other_formats;
mod parts;
mod pickle;
mod planetoid;
mod predictions;
mod row_count;
mod row_numbers;
mod table;
mod text;
mod text_labels;

use std::path::Path;
use std::{fs, io};

pub(crate) use fault::{Fault, ensure, fault, listed, parse_file, shown};
use format::FileFormat;
pub(crate) use node_columns::are_plain_feature_names;
pub use npz::{NamedArrays, read_arrays};
pub use predictions::read_predictions;

use crate::{Columns, Dataset, LoadError};

/// A file with this name, beside a data set's files, marks it as generated.
pub const SYNTHETIC_MARKER: &str = "SYNTHETIC";
/// The real arXiv edges with generated features.
const STAND_IN: &str = "arxiv-standin";

/// Reads the data set in a folder, or the one that a file belongs to. It is named after its npz file or its folder.
pub(crate) fn read_path(path: &Path, columns: &Columns) -> Result<Dataset, LoadError> {
    let (folder, format) = parse_file(path, FileFormat::find)?;
    let dataset = format.read(&folder, columns)?;
    let name = match format {
        FileFormat::Npz(file) => file,
        _ => {
            let full = parse_file(&folder, |folder| Ok(folder.canonicalize()?))?;
            full.iter().rfind(|&name| name != "raw").unwrap_or_default().to_string_lossy().into_owned()
        }
    };
    let synthetic = dataset.synthetic || is_marked_synthetic(&folder) || is_marked_synthetic(path);
    Ok(Dataset { name, synthetic, ..dataset })
}

/// Whether the files in `folder` were generated.
pub(crate) fn is_marked_synthetic(folder: &Path) -> bool {
    let is_stand_in = |folder: &Path| folder.ends_with(STAND_IN) || folder.ends_with(Path::new(STAND_IN).join("raw"));
    folder.join(SYNTHETIC_MARKER).exists()
        || is_stand_in(folder)
        || folder.canonicalize().is_ok_and(|f| is_stand_in(&f))
}

/// The names in a folder that are not hidden, sorted.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort_unstable();
    Ok(names)
}
