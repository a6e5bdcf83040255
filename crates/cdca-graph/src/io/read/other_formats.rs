//! Files that cdca does not read: what they are, and what to do with them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A section of `docs/data.md` with a script that writes what cdca reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Recipe {
    Dgl,
    GraphMl,
    Matlab,
    Python3Planetoid,
    Pyg,
    BinaryOgb,
    SciPy,
    EdgeList,
    NoFeatures,
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = match self {
            Self::Dgl => "DGL",
            Self::GraphMl => "GraphML",
            Self::Matlab => "MATLAB",
            Self::Python3Planetoid => "Planetoid from Python 3",
            Self::Pyg => "PyG",
            Self::BinaryOgb => "Binary OGB",
            Self::SciPy => "SciPy matrix",
            Self::EdgeList => "Edge list",
            Self::NoFeatures => "No features",
        };
        write!(formatter, "See the recipe \"{heading}\" in docs/data.md")
    }
}

/// What a file is. It prints as the rest of a sentence that starts with the file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OtherFormat {
    Convertible(&'static str, Recipe),
    /// With what to do about it.
    Unusable(&'static str, &'static str),
}

use OtherFormat::{Convertible, Unusable};

impl OtherFormat {
    /// Whether such a file often lies beside a data set of another kind.
    pub fn is_vague(self) -> bool {
        matches!(self, Convertible(_, Recipe::EdgeList | Recipe::Pyg) | Unusable(..))
    }
}

impl fmt::Display for OtherFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Convertible(what, recipe) => write!(formatter, "is {what}, which must be converted first. {recipe}"),
            Unusable(what, advice) => write!(formatter, "is {what}: {advice}"),
        }
    }
}

const AS_CSV: &str = "save the nodes as nodes.csv and the edges as edges.csv, as docs/data.md describes";
const DGL_FOLDER: OtherFormat = Convertible("part of a CSV folder for DGL", Recipe::Dgl);

/// What a file is that no reader claims.
pub(super) fn identify(file: &Path) -> Option<OtherFormat> {
    disguised(file).or_else(|| by_name(&file.file_name()?.to_str()?.to_lowercase()))
}

/// What a file really is, whatever its name suggests.
pub(super) fn disguised(file: &Path) -> Option<OtherFormat> {
    let start = start_of(file)?;
    let name = file.file_name()?.to_str()?.to_lowercase();
    let starts_with = |prefix: &str| start.trim_ascii_start().to_ascii_lowercase().starts_with(prefix.as_bytes());
    if starts_with("version https://git-lfs") {
        Some(Unusable("a Git LFS pointer, not the data", "run `git lfs pull` in its repository, or download the file"))
    } else if starts_with("<!doctype html") || starts_with("<html") {
        Some(Unusable("a web page, not the data", "download the raw file"))
    } else if starts_with("matlab ") && contains(&start, "MAT-file") {
        by_name(".mat")
    } else if name.starts_with("ind.") && is_python3_pickle(&start) {
        Some(Convertible("a Planetoid file pickled by Python 3", Recipe::Python3Planetoid))
    } else if is_binary_ogb(file) {
        Some(Convertible("part of OGB's binary layout", Recipe::BinaryOgb))
    } else if name.ends_with(".csv") && starts_with("pk\x03\x04") {
        by_name(".xlsx")
    } else if name.ends_with(".csv") || name == "meta.yaml" {
        contains(&start_of(&file.with_file_name("meta.yaml"))?, "file_name").then_some(DGL_FOLDER)
    } else {
        None
    }
}

pub(super) fn is_binary_ogb(file: &Path) -> bool {
    let has = |name: &str| file.with_file_name(name).is_file();
    let is_one_of = |names: &[&str]| names.iter().any(|name| file.ends_with(name));
    is_one_of(&["data.npz", "node-label.npz"]) && has("data.npz") && has("node-label.npz")
}

fn by_name(name: &str) -> Option<OtherFormat> {
    let unpacked = name.strip_suffix(".gz").unwrap_or(name);
    Some(match unpacked.rsplit_once('.')?.1 {
        "graphml" => Convertible("GraphML", Recipe::GraphMl),
        "gexf" => Convertible("GEXF", Recipe::GraphMl),
        "gml" => Convertible("GML", Recipe::GraphMl),
        "mat" => Convertible("a MATLAB file", Recipe::Matlab),
        "mtx" => Convertible("a Matrix Market file", Recipe::SciPy),
        "npy" => Convertible("a single NumPy array", Recipe::SciPy),
        "pt" | "pth" => Convertible("a PyTorch file", Recipe::Pyg),
        "pkl" | "pickle" | "gpickle" => Convertible("a Python pickle", Recipe::Pyg),
        "xlsx" | "xls" | "ods" => Unusable("a spreadsheet", AS_CSV),
        "parquet" | "feather" | "arrow" => Unusable("a Parquet or Arrow table", AS_CSV),
        "h5" | "hdf5" => Unusable("an HDF5 file", "save its arrays as an npz file, as docs/data.md describes"),
        "zip" | "tar" | "tgz" | "7z" | "bz2" | "xz" => Unusable("an archive", "unpack it, and give the folder"),
        "csv" if matches!(name, "nodes.csv.gz" | "edges.csv.gz") => Unusable("compressed", "unpack it"),
        "csv" | "tsv" => Convertible("a table, but not nodes.csv or edges.csv", Recipe::EdgeList),
        "edges" | "edgelist" => Convertible("a list of edges", Recipe::EdgeList),
        "txt" if name.contains("edge") => Convertible("a list of edges", Recipe::EdgeList),
        _ => return None,
    })
}

/// Python 3 has later protocols, and under protocol 2 it writes bytes and SciPy's classes in other ways.
fn is_python3_pickle(start: &[u8]) -> bool {
    let has_new_names =
        ["_codecs\nencode", "scipy.sparse._csr", "numpy._core"].iter().any(|name| contains(start, name));
    matches!(start, [0x80, 3..=5, ..]) || (start.starts_with(&[0x80, 2]) && has_new_names)
}

fn start_of(file: &Path) -> Option<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    let file = file.is_file().then(|| File::open(file))?.ok()?;
    let mut start = Vec::new();
    file.take(1024).read_to_end(&mut start).ok().map(|_| start)
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}
