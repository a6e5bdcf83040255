//! Tells which format a path holds, and hands it to that format's reader.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::io::read::other_formats::{self, Recipe};
use crate::io::read::{
    Fault, csv_folder, ensure, entries, fault, graphsaint, linqs, npz, ogb, parse_file, planetoid, shown,
};
use crate::io::write::folder_of;
use crate::{Columns, Dataset, LoadError};

const EXPECTED: &str = "expected nodes.csv and edges.csv, an npz file, NAME.content and NAME.cites, or a folder as \
                        Planetoid, OGB or GraphSAINT have it. docs/data.md describes them";

/// A data set in a folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FileFormat {
    Csv,
    GraphSaint,
    /// With the name that its two files share.
    Linqs(String),
    Ogb,
    /// With the `ind.NAME` that its files start with.
    Planetoid(String),
    /// With the file's name.
    Npz(String),
}

impl FileFormat {
    /// The folder and the format of the data set that `path` holds or belongs to.
    pub fn find(path: &Path) -> Result<(PathBuf, Self), Fault> {
        if path.is_dir() {
            return Self::find_below(path);
        }
        ensure!(fs::metadata(path)?.is_file(), "is neither a file nor a folder");
        match (Self::of(path), other_formats::identify(path)) {
            (Some(format), _) => Ok((folder_of(path).to_owned(), format)),
            (None, Some(other)) => Err(fault!("{other}")),
            (None, None) => Err(fault!("is not a known kind of file: {EXPECTED}")),
        }
    }

    /// Looks in `root`, then in `root/raw`, then in `root/*/raw`, where PyG and OGB put a set.
    fn find_below(root: &Path) -> Result<(PathBuf, Self), Fault> {
        let below = entries(root)?.into_iter().map(|name| root.join(name).join("raw")).collect();
        let mut unknown = Vec::new();
        for folders in [vec![root.to_owned()], vec![root.join("raw")], below] {
            let mut found = BTreeMap::new();
            for file in folders.iter().flat_map(|folder| files_in(folder)) {
                match Self::of(&file) {
                    Some(format) => _ = found.insert((folder_of(&file).to_owned(), format), file),
                    None => unknown.push(file),
                }
            }
            if let [first, second, ..] = &Vec::from_iter(found.values().map(|file| file.display()))[..] {
                return Err(fault!("holds several data sets: give the path of one file, such as {first} or {second}"));
            }
            if let Some((found, _)) = found.pop_first() {
                return Ok(found);
            }
        }
        let others = unknown.iter().filter_map(|file| Some((file, other_formats::identify(file)?)));
        let Some((file, other)) = others.min_by_key(|(_, other)| other.is_vague()) else {
            return Err(fault!("holds no data set: {EXPECTED}"));
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        Err(fault!("holds no data set that cdca reads. {} {other}", shown(&name)))
    }

    /// The format that `file` belongs to, by its name and its neighbours.
    fn of(file: &Path) -> Option<Self> {
        if graphsaint::owns(file) {
            return Some(Self::GraphSaint);
        }
        let name = file.file_name()?.to_str()?;
        let (stem, extension) = name.rsplit_once('.')?;
        match (&*stem.to_lowercase(), &*extension.to_lowercase()) {
            ("nodes" | "edges", "csv") => Some(Self::Csv),
            (_, "content" | "cites") => Some(Self::Linqs(stem.to_owned())),
            ("edge" | "node-feat", "csv") | ("edge.csv" | "node-feat.csv", "gz") => Some(Self::Ogb),
            (_, "graph" | "allx") if stem.starts_with("ind.") => Some(Self::Planetoid(stem.to_owned())),
            (_, "npz") if !other_formats::is_binary_ogb(file) => Some(Self::Npz(name.to_owned())),
            _ => None,
        }
    }

    /// A data set without a name.
    pub fn read(&self, folder: &Path, columns: &Columns) -> Result<Dataset, LoadError> {
        let place = if let Self::Npz(file) = self { &folder.join(file) } else { folder };
        if !columns.label.is_empty() && !matches!(self, Self::Csv | Self::Npz(_)) {
            return Err(fault!("is in {}, which has no column for columns.label to choose", self.name()).in_file(place));
        }
        let parts = match self {
            Self::Csv => csv_folder::read(folder, columns),
            Self::GraphSaint => graphsaint::read(folder),
            Self::Linqs(stem) => linqs::read(folder, stem),
            Self::Ogb => ogb::read(folder),
            Self::Planetoid(stem) => planetoid::read(folder, stem),
            Self::Npz(_) => parse_file(place, |file| npz::read(file, &columns.label)),
        };
        let mut parts = parts.map_err(|error| self.with_root_cause(error))?;
        parse_file(place, |_| {
            // A table leaves its columns out unread, as they may hold text.
            if *self != Self::Csv {
                parts.drop_named_features(&columns.drop)?;
            }
            parts.assemble(columns)
        })
    }

    /// A parser sees only that a file is absent or that its bytes are wrong. This says why, where that can be told.
    fn with_root_cause(&self, error: LoadError) -> LoadError {
        match &error {
            LoadError::Unreadable { path, cause } if cause.kind() == io::ErrorKind::NotFound => {
                self.lacks(path).in_file(path)
            }
            LoadError::Invalid { path, .. } => {
                other_formats::disguised(path).map(|other| fault!("{other}").in_file(path)).unwrap_or(error)
            }
            _ => error,
        }
    }

    fn lacks(&self, file: &Path) -> Fault {
        match file.file_name().and_then(|name| name.to_str()) {
            Some("nodes.csv") => {
                fault!("is missing: it must give each node's id, label and features. {}", Recipe::EdgeList)
            }
            Some("node-feat.csv.gz") => {
                fault!(
                    "is missing, so the set has no node features, which every model here needs. {}",
                    Recipe::NoFeatures
                )
            }
            _ => fault!("is missing, and {} needs it", self.name()),
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Csv => "the CSV format",
            Self::GraphSaint => "GraphSAINT's format",
            Self::Linqs(_) => "the LINQS format",
            Self::Ogb => "OGB's format",
            Self::Planetoid(_) => "the Planetoid format",
            Self::Npz(_) => "the npz format",
        }
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    entries(folder).unwrap_or_default().into_iter().map(|name| folder.join(name))
}
