//! Downloads into the cache.
//!
//! One process at a time holds a set's lock. It works in a hidden folder, and moves files into place only once all of
//! them are checked. The system frees the lock of a process that is killed, and the next one clears its folder away.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use crate::io::named::catalogue::{Distribution, check_file};
use crate::io::named::loader::lacking;
use crate::io::read::{Fault, entries};
use crate::io::write::folder_of;
use crate::{Dataset, LoadError, NamedSet, write_atomic};

/// No official file comes near this size, packed or unpacked.
const MOST_BYTES: u64 = 1 << 30;
const OGB_SPLIT: [&str; 3] = ["split/time/train.csv.gz", "split/time/valid.csv.gz", "split/time/test.csv.gz"];

/// How long a download waits, and how often it tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Patience {
    /// The longest silence from the server.
    pub timeout: Duration,
    /// Tries for each file.
    pub attempts: u32,
    /// The pause after the first failure. It doubles after each further one.
    pub pause: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(20), attempts: 3, pause: Duration::from_millis(500) }
    }
}

/// How far the download of one file has come. A retry starts from 0 again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DownloadProgress<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes received.
    pub bytes: u64,
    /// The file's size, if the server gave it.
    pub total: Option<u64>,
}

pub(super) struct Download<'a> {
    pub set: &'a NamedSet,
    pub cache: &'a Path,
    pub client: ureq::Agent,
    pub base_url: &'a str,
    pub patience: Patience,
    /// What to tell the user if it fails.
    pub remedy: String,
    pub progress: &'a mut dyn FnMut(DownloadProgress<'_>),
}

enum Failure {
    /// Another try may work.
    Passing(String),
    Lasting(String),
    Disk(io::Error),
}

impl Download<'_> {
    pub fn run(mut self) -> Result<Dataset, LoadError> {
        let name = self.set.name;
        let (folder, staging) = (self.cache.join(name), self.cache.join(format!(".{name}.partial")));
        let lock = fs::create_dir_all(self.cache).and_then(|()| File::create(self.cache.join(format!(".{name}.lock"))));
        let lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(|cause| self.cache_error(cause))?;
        if lacking(self.set, &folder).is_none() {
            drop(lock);
            return self.set.read(&folder);
        }
        // What cannot be cleared away is only wasted space: every file is written anew.
        let clear = || drop(fs::remove_dir_all(&staging));
        clear();
        let dataset = self.stage(&staging).and_then(|dataset| {
            self.install(&staging, &folder).map(|()| dataset).map_err(|cause| self.cache_error(cause))
        });
        clear();
        dataset
    }

    fn stage(&mut self, staging: &Path) -> Result<Dataset, LoadError> {
        let set = self.set;
        let read_or_refuse =
            || read_apart(set, staging).map_err(|error| Failure::Lasting(format!("it is not {}: {error}", set.name)));
        match set.distribution {
            Distribution::Ogb { archive, .. } => self.fetch(archive, staging, |path| {
                unpack(path, &[&OGB_SPLIT[..], &set.files()].concat())?;
                read_or_refuse()
            }),
            Distribution::Npz { file, .. } => self.fetch(file, staging, |_| read_or_refuse()),
            Distribution::Planetoid(files) => {
                for (file, checksum) in files {
                    self.fetch(file, staging, |path| match check_file(path, checksum) {
                        Err(Fault::Io(cause)) => Err(Failure::Disk(cause)),
                        checked => checked.map_err(|_| Failure::Passing("its checksum is not the official one".into())),
                    })?;
                }
                read_apart(set, staging)
            }
            Distribution::BuiltIn => read_apart(set, staging),
        }
    }

    /// The files that make a set present go last.
    fn install(&self, staging: &Path, folder: &Path) -> io::Result<()> {
        let has_split = entries(staging)?.iter().any(|name| name == "split");
        OGB_SPLIT.into_iter().filter(|_| has_split).chain(self.set.files()).try_for_each(|file| {
            let target = folder.join(file);
            fs::create_dir_all(folder_of(&target))?;
            fs::rename(staging.join(file), target)
        })
    }

    /// Downloads `file` into `staging` until `check` passes or patience runs out.
    fn fetch<T>(
        &mut self,
        file: &str,
        staging: &Path,
        check: impl Fn(&Path) -> Result<T, Failure>,
    ) -> Result<T, LoadError> {
        let (url, path) = (format!("{}/{file}", self.base_url), staging.join(file));
        let (mut attempt, mut pause) = (1, self.patience.pause);
        loop {
            match self.transfer(&url, file, &path).and_then(|()| check(&path)) {
                Ok(checked) => return Ok(checked),
                Err(Failure::Passing(cause)) if attempt < self.patience.attempts => {
                    tracing::info!("trying {url} again: {cause}");
                    std::thread::sleep(pause);
                    (attempt, pause) = (attempt + 1, pause.saturating_mul(2));
                }
                Err(Failure::Passing(cause) | Failure::Lasting(cause)) => {
                    return Err(LoadError::Download { url, cause, remedy: self.remedy.clone() });
                }
                Err(Failure::Disk(cause)) => return Err(self.cache_error(cause)),
            }
        }
    }

    fn transfer(&mut self, url: &str, file: &str, path: &Path) -> Result<(), Failure> {
        let response = self.client.get(url).call();
        let body = response.map(|response| response.into_body()).map_err(|error| match error {
            ureq::Error::StatusCode(400..=407 | 410) | ureq::Error::BadUri(_) => Failure::Lasting(error.to_string()),
            _ => Failure::Passing(error.to_string()),
        })?;
        let total = body.content_length();
        save(body.into_reader(), path, |bytes| (self.progress)(DownloadProgress { file, bytes, total }))
    }

    fn cache_error(&self, cause: io::Error) -> LoadError {
        LoadError::Cache { folder: self.cache.to_owned(), cause }
    }
}

/// Reads on threads of its own. The caller's rayon threads may all be waiting for the lock that this download holds.
fn read_apart(set: &NamedSet, folder: &Path) -> Result<Dataset, LoadError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build();
    let pool = pool.map_err(|error| LoadError::Cache { folder: folder.to_owned(), cause: io::Error::other(error) })?;
    let read = std::thread::scope(|scope| scope.spawn(|| pool.install(|| set.read(folder))).join());
    read.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Takes `files` out of the archive's one folder, and puts them beside the archive.
fn unpack(path: &Path, files: &[&str]) -> Result<(), Failure> {
    let damaged = |error: zip::result::ZipError| Failure::Passing(error.to_string());
    let mut archive =
        zip::ZipArchive::new(BufReader::new(File::open(path).map_err(Failure::Disk)?)).map_err(damaged)?;
    let top = path.file_stem().unwrap_or_default().to_string_lossy();
    files.iter().try_for_each(|file| {
        save(archive.by_name(&format!("{top}/{file}")).map_err(damaged)?, &folder_of(path).join(file), |_| {})
    })
}

/// Copies `source` to a file, and tells a failure of the one from a failure of the other.
fn save(source: impl Read, path: &Path, progress: impl FnMut(u64)) -> Result<(), Failure> {
    let mut source = Watched { source, bytes: 0, progress, failure: None };
    let saved = write_atomic(path, |file| io::copy(&mut source, file).map(drop));
    saved.map_err(|cause| source.failure.unwrap_or(Failure::Disk(cause)))
}

struct Watched<R, P> {
    source: R,
    bytes: u64,
    progress: P,
    failure: Option<Failure>,
}

impl<R: Read, P: FnMut(u64)> Read for Watched<R, P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.progress)(self.bytes);
        if self.bytes > MOST_BYTES {
            self.failure = Some(Failure::Lasting("it is far larger than the official file".into()));
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read =
            self.source.read(buffer).inspect_err(|error| self.failure = Some(Failure::Passing(error.to_string())))?;
        self.bytes += read as u64;
        Ok(read)
    }
}
