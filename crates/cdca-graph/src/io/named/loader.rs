use std::path::{Path, PathBuf};
use std::{env, io};

use etcetera::BaseStrategy;

use crate::io::named::catalogue::Distribution;
use crate::io::named::client::client;
use crate::io::named::download::Download;
use crate::io::read::{entries, read_path};
use crate::synthetic::Citation;
use crate::{CATALOGUE, Columns, Dataset, DownloadProgress, LoadError, NamedSet, Patience, Seed, nearest_name};

/// Loads a named data set, which is downloaded if need be, or the one at a path.
///
/// Features come as they are in the files, not normalised.
pub fn load(name_or_path: &str) -> Result<Dataset, LoadError> {
    Loader::from_env().load(name_or_path)
}

/// Where data sets are looked for and downloaded from.
#[derive(Debug, Clone)]
pub struct Loader {
    /// Searched first, and never written to.
    pub data_dir: Option<PathBuf>,
    /// Searched next. Downloads go here.
    pub cache_dir: PathBuf,
    /// The address of a folder with the official files, to use in place of their own addresses.
    pub base_url: Option<String>,
    /// Time-outs and retries.
    pub patience: Patience,
    /// Which columns of a user's table are the label, and which are left out.
    pub columns: Columns,
}

/// Whether a data set can be loaded without a download.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Presence {
    /// It needs no files.
    BuiltIn,
    /// Its files are here. For a named set that means all of them, with the real features.
    At(PathBuf),
    /// It is nowhere, incomplete, or a generated stand-in.
    Absent,
}

impl Loader {
    /// Follows `CDCA_DATA_DIR`, `CDCA_CACHE_DIR` (by default `cdca` in the user's cache folder) and `CDCA_BASE_URL`.
    pub fn from_env() -> Self {
        let setting = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let user_cache =
            || etcetera::choose_base_strategy().map_or(".cache".into(), |user| user.cache_dir()).join("cdca");
        Self {
            data_dir: setting("CDCA_DATA_DIR").map(PathBuf::from),
            cache_dir: setting("CDCA_CACHE_DIR").map_or_else(user_cache, PathBuf::from),
            base_url: setting("CDCA_BASE_URL").map(|url| url.to_string_lossy().into_owned()),
            patience: Patience::default(),
            columns: Columns::default(),
        }
    }

    /// Looks for a name or a path without reading or downloading it.
    ///
    /// A name in the catalogue wins over a path, and a path over a folder of that name in the data or cache folder.
    pub fn presence(&self, name_or_path: &str) -> Presence {
        let found = match NamedSet::find(name_or_path) {
            Some(set) if set.distribution == Distribution::BuiltIn => return Presence::BuiltIn,
            Some(set) => self.folders(set).find(|folder| lacking(set, folder).is_none() && !set.is_faked_in(folder)),
            None if name_or_path.is_empty() => None,
            None => {
                let below = self.roots().map(|root| root.join(name_or_path));
                [PathBuf::from(name_or_path)].into_iter().chain(below).find(|path| path.exists())
            }
        };
        found.map_or(Presence::Absent, Presence::At)
    }

    /// As [`load`], with these settings.
    pub fn load(&self, name_or_path: &str) -> Result<Dataset, LoadError> {
        self.load_with_progress(name_or_path, |_| {})
    }

    /// The same, calling `progress` as a download goes on.
    pub fn load_with_progress(
        &self,
        name_or_path: &str,
        mut progress: impl FnMut(DownloadProgress<'_>),
    ) -> Result<Dataset, LoadError> {
        if NamedSet::find(name_or_path).is_some() && self.columns != Columns::default() {
            let problem = "is a named data set, and columns.label and columns.drop are for your own graph".into();
            return Err(LoadError::Invalid { path: name_or_path.into(), line: None, problem });
        }
        match (self.presence(name_or_path), NamedSet::find(name_or_path)) {
            (Presence::BuiltIn, _) => {
                Ok(Dataset { name: name_or_path.into(), ..Citation::default().generate(Seed(0)) })
            }
            (Presence::At(folder), Some(set)) => set.read(&folder),
            (Presence::At(path), None) => read_path(&path, &self.columns),
            (Presence::Absent, Some(set)) => self.download(set, &mut progress),
            (Presence::Absent, None) => Err(self.unknown(name_or_path)),
        }
    }

    pub(super) fn download(
        &self,
        set: &NamedSet,
        progress: &mut dyn FnMut(DownloadProgress<'_>),
    ) -> Result<Dataset, LoadError> {
        if let Some(faked) = self.folders(set).find(|folder| set.is_faked_in(folder)) {
            return set.read(&faked);
        }
        let folder = self.cache_dir.join(set.name);
        let files = match set.distribution {
            Distribution::Ogb { archive, .. } => format!("the raw and split folders from {archive}"),
            Distribution::Npz { file, .. } => file.to_owned(),
            _ => format!("the files ind.{}.* from there", set.name),
        };
        let mut remedy = format!("To do without, put {files} in {} or $CDCA_DATA_DIR/{}", folder.display(), set.name);
        for started in self.folders(set).filter(|folder| folder.exists()) {
            remedy.extend(lacking(set, &started).map(|file| format!(". {} lacks {file}", started.display())));
        }
        let base_url = self.base_url.as_deref().or(set.url()).unwrap_or_default().trim_end_matches('/');
        let client = match client(base_url, self.patience) {
            Ok(client) => client,
            Err(cause) => return Err(LoadError::Download { url: base_url.to_owned(), cause, remedy }),
        };
        Download { set, cache: &self.cache_dir, client, base_url, patience: self.patience, remedy, progress }.run()
    }

    fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.data_dir.iter().chain([&self.cache_dir])
    }

    fn folders(&self, set: &NamedSet) -> impl Iterator<Item = PathBuf> {
        self.roots().flat_map(|root| [set.name].into_iter().chain(set.also_in).map(|name| root.join(name)))
    }

    fn unknown(&self, name: &str) -> LoadError {
        if name.contains(['/', '\\', '.']) {
            let cause = io::Error::new(io::ErrorKind::NotFound, "there is no such file or folder");
            return LoadError::Unreadable { path: name.into(), cause };
        }
        let folders = self.roots().flat_map(|root| entries(root).unwrap_or_default());
        let known = Vec::from_iter(CATALOGUE.iter().map(|set| set.name.to_owned()).chain(folders));
        let nearest = nearest_name(name, known.iter().map(String::as_str)).unwrap_or_default();
        LoadError::Unknown { name: name.to_owned(), nearest: nearest.to_owned() }
    }
}

/// The first of the set's files that is not in `folder`.
pub(super) fn lacking(set: &NamedSet, folder: &Path) -> Option<&'static str> {
    set.files().into_iter().find(|file| !folder.join(file).is_file())
}
