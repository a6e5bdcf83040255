//! What is checked of an output before the work that makes it.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::io::write::atomic::cannot_write;
use crate::io::write::folder_of;
use crate::{LoadError, Loader, Presence};

impl Loader {
    /// Refuses an `output` that is the data set `input`, or lies inside it.
    pub fn ensure_outside(&self, input: &str, output: &Path) -> Result<(), LoadError> {
        let Presence::At(input) = self.presence(input) else { return Ok(()) };
        // Folders on the way may not exist yet, so a `..` after one of them is taken by its spelling.
        let real = std::path::absolute(output).ok().map(|output| {
            output.components().fold(PathBuf::new(), |mut real, part| {
                if part == Component::ParentDir {
                    _ = real.pop()
                } else {
                    real.push(part)
                }
                real.canonicalize().unwrap_or(real)
            })
        });
        if real.zip(input.canonicalize().ok()).is_some_and(|(output, input)| output.starts_with(input)) {
            let problem = "it is the input or lies in it, and that is never changed: name another path".into();
            return Err(LoadError::Invalid { path: output.into(), line: None, problem });
        }
        Ok(())
    }
}

/// Makes the folder of `path`, and fails if no file can be written there.
pub fn ensure_writable(path: &Path) -> io::Result<()> {
    let folder = folder_of(path);
    let probe = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe.map(drop).map_err(|error| cannot_write(path, error))
}
