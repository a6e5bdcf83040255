//! Tells the format of a path, and reads it.

mod array;
mod classes;
mod csv_folder;
mod decimals;
mod fault;
mod feature_rows;
mod linqs;
mod node_rows;
mod npz;
mod number_file;
mod ogb;
mod parts;
mod pickle;
mod planetoid;
mod predictions;
mod row_count;
mod table;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use fault::{Fault, ensure, fault, parse_file, shown};
pub use predictions::read_predictions;

use crate::io::write::folder_of;
use crate::{Columns, Dataset, LoadError};

/// A file with this name, beside a data set's files, marks it as generated.
pub const SYNTHETIC_MARKER: &str = "SYNTHETIC";
/// The real arXiv edges with generated features.
const STAND_IN: &str = "arxiv-standin";

/// A data set in a folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum FileFormat {
    Csv,
    /// With the name that its two files share.
    Linqs(String),
    Ogb,
    /// With the `ind.NAME` that its files start with.
    Planetoid(String),
    /// With the file's name.
    Npz(String),
}

impl FileFormat {
    /// The layout that a file of this name belongs to.
    fn of(file: &str) -> Option<Self> {
        let (stem, extension) = file.rsplit_once('.')?;
        match (&*stem.to_lowercase(), &*extension.to_lowercase()) {
            ("nodes" | "edges", "csv") => Some(Self::Csv),
            (_, "content" | "cites") => Some(Self::Linqs(stem.to_owned())),
            ("edge" | "node-feat", "csv") | ("edge.csv" | "node-feat.csv", "gz") => Some(Self::Ogb),
            (_, "graph" | "allx") if stem.starts_with("ind.") => Some(Self::Planetoid(stem.to_owned())),
            (_, "npz") => Some(Self::Npz(file.to_owned())),
            _ => None,
        }
    }

    fn read(&self, folder: &Path, columns: &Columns) -> Result<Dataset, LoadError> {
        let parts = match self {
            Self::Csv => csv_folder::read(folder, columns),
            Self::Linqs(stem) => linqs::read(folder, stem),
            Self::Ogb => ogb::read(folder),
            Self::Planetoid(stem) => planetoid::read(folder, stem),
            Self::Npz(file) => return parse_file(&folder.join(file), npz::read),
        }?;
        parse_file(folder, |_| parts.assemble())
    }
}

/// Reads the data set in a folder, or the one that a file belongs to. It is named after its npz file or its folder.
pub(crate) fn read_path(path: &Path, columns: &Columns) -> Result<Dataset, LoadError> {
    let (folder, layout) =
        parse_file(path, |path| if path.is_dir() { find_layout(path) } else { layout_around(path) })?;
    let dataset = layout.read(&folder, columns)?;
    let name = match layout {
        FileFormat::Npz(file) => file,
        _ => {
            let full = parse_file(&folder, |folder| Ok(folder.canonicalize()?))?;
            full.iter().rfind(|&name| name != "raw").unwrap_or_default().to_string_lossy().into_owned()
        }
    };
    let synthetic = dataset.synthetic || is_marked_synthetic(&folder) || is_marked_synthetic(path);
    Ok(Dataset { name, synthetic, ..dataset })
}

fn layout_around(file: &Path) -> Result<(PathBuf, FileFormat), Fault> {
    ensure!(fs::metadata(file)?.is_file(), "is neither a file nor a folder");
    let layout = file.file_name().and_then(|name| FileFormat::of(name.to_str()?));
    Ok((folder_of(file).to_owned(), layout.ok_or_else(|| fault!("is not a known kind of file: expected {FORMATS}"))?))
}

/// Whether the files in `folder` were generated.
pub(crate) fn is_marked_synthetic(folder: &Path) -> bool {
    let is_stand_in = |folder: &Path| folder.ends_with(STAND_IN) || folder.ends_with(Path::new(STAND_IN).join("raw"));
    folder.join(SYNTHETIC_MARKER).exists()
        || is_stand_in(folder)
        || folder.canonicalize().is_ok_and(|f| is_stand_in(&f))
}

/// Looks in `path`, then in `path/raw`, then in `path/*/raw`, where PyG and OGB put a set below the root they are given.
fn find_layout(path: &Path) -> Result<(PathBuf, FileFormat), Fault> {
    let below = entries(path)?.into_iter().map(|name| path.join(name).join("raw")).collect();
    for folders in [vec![path.to_owned()], vec![path.join("raw")], below] {
        let mut found = BTreeMap::new();
        for folder in folders {
            for file in entries(&folder).unwrap_or_default() {
                found.extend(FileFormat::of(&file).map(|layout| ((folder.clone(), layout), folder.join(&file))));
            }
        }
        if let [first, second, ..] = Vec::from_iter(found.values().map(|file| file.display()))[..].as_ref() {
            return Err(fault!("holds several data sets: give the path of one file, such as {first} or {second}"));
        }
        if let Some((found, _)) = found.pop_first() {
            return Ok(found);
        }
    }
    Err(fault!("holds no data set: expected {FORMATS}"))
}

const FORMATS: &str = "nodes.csv and edges.csv, an npz file, NAME.content and NAME.cites, \
                       Planetoid's ind.NAME.graph and its siblings, or OGB's raw/edge.csv.gz and its siblings";

/// The names in a folder that are not hidden, sorted.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort_unstable();
    Ok(names)
}
