use std::path::{Path, PathBuf};

use crate::read::read_path;
use crate::synthetic::Citation;
use crate::{Dataset, LoadError, Seed};

/// Loads a named data set or the one at a path. Features come as they are in the files, not normalised.
pub fn load(name_or_path: &str) -> Result<Dataset, LoadError> {
    if name_or_path == "demo" {
        return Ok(Dataset { name: "demo".into(), ..Citation::default().generate(Seed(0)) });
    }
    let named = std::env::var_os("CDCA_DATA_DIR").map(|folder| PathBuf::from(folder).join(name_or_path));
    read_path(named.as_deref().filter(|folder| folder.exists()).unwrap_or(Path::new(name_or_path)))
}
