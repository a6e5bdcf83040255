//! Tells the format of a path, and reads it.

mod array;
mod classes;
mod fault;
mod feature_rows;
mod number_file;
mod ogb;
mod parts;
mod pickle;
mod planetoid;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use fault::{Fault, ensure, fault, parse_file, shown};

use crate::{Dataset, LoadError};

/// A file with this name, beside a data set's files, marks it as generated.
pub const SYNTHETIC_MARKER: &str = "SYNTHETIC";
/// The real arXiv edges with generated features.
const STAND_IN: &str = "arxiv-standin";

/// A data set in a folder.
enum Layout {
    Ogb,
    /// With the `ind.NAME` that its files start with.
    Planetoid(String),
}

impl Layout {
    /// The layout that a file of this name is the mark of.
    fn marked_by(file: &str) -> Option<Self> {
        match file.rsplit_once('.')? {
            ("edge", "csv") | ("edge.csv", "gz") => Some(Self::Ogb),
            (stem, "graph") if stem.starts_with("ind.") => Some(Self::Planetoid(stem.to_owned())),
            _ => None,
        }
    }

    fn read(&self, folder: &Path) -> Result<Dataset, LoadError> {
        let parts = match self {
            Self::Ogb => ogb::read(folder),
            Self::Planetoid(stem) => planetoid::read(folder, stem),
        }?;
        let dataset = parse_file(folder, |_| parts.assemble())?;
        Ok(Dataset { synthetic: is_marked_synthetic(folder), ..dataset })
    }
}

/// Reads the data set at `path`, and names it after the path's last part.
pub(crate) fn read_path(path: &Path) -> Result<Dataset, LoadError> {
    let full = parse_file(path, |path| Ok(path.canonicalize()?))?;
    let (folder, layout) = parse_file(path, find_layout)?;
    let dataset = layout.read(&folder)?;
    let named = if full.ends_with("raw") { full.parent().unwrap_or(&full) } else { &full };
    Ok(Dataset { name: named.file_name().unwrap_or_default().to_string_lossy().into_owned(), ..dataset })
}

/// Whether the files in `folder` were generated.
pub(crate) fn is_marked_synthetic(folder: &Path) -> bool {
    let is_stand_in = |folder: &Path| folder.ends_with(STAND_IN) || folder.ends_with(Path::new(STAND_IN).join("raw"));
    folder.join(SYNTHETIC_MARKER).exists()
        || is_stand_in(folder)
        || folder.canonicalize().is_ok_and(|f| is_stand_in(&f))
}

/// Looks in `path`, then in `path/raw`, then in `path/*/raw`, where PyG and OGB put a set below the root they are given.
fn find_layout(path: &Path) -> Result<(PathBuf, Layout), Fault> {
    let below = entries(path)?.into_iter().map(|name| path.join(name).join("raw")).collect();
    for folders in [vec![path.to_owned()], vec![path.join("raw")], below] {
        let mut found = Vec::new();
        for folder in folders {
            for file in entries(&folder).unwrap_or_default() {
                found.extend(Layout::marked_by(&file).map(|layout| (folder.join(&file), folder.clone(), layout)));
            }
        }
        if let [(first, ..), (second, ..), ..] = &found[..] {
            let (first, second) = (first.display(), second.display());
            return Err(fault!("holds several data sets: give the path of one file, such as {first} or {second}"));
        }
        if let Some((_, folder, layout)) = found.pop() {
            return Ok((folder, layout));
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
