//! Files that get their name only once they are whole.
//!
//! On Linux a draft has no name at all, so a process that is killed leaves nothing. Elsewhere, and for a moment before
//! each rename, it has a hidden name and its writer holds its lock. The system frees the lock of a process that dies,
//! which is how the next writer in that folder knows what to clear away.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::path::Path;

use tempfile::{Builder, TempDir, TempPath};

const PREFIX: &str = ".cdca-";
const SUFFIX: &str = ".tmp";

/// A written and synced file that is deleted unless it is published.
pub(super) struct Draft {
    file: File,
    hidden_name: Option<TempPath>,
}

impl Draft {
    /// `folder` must be on the file system where the draft will be published.
    pub fn write(folder: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<Self> {
        let Self { file, hidden_name } = Self::unnamed(folder).or_else(|_| Self::hidden(folder))?;
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        let file = writer.into_inner()?;
        file.sync_all()?;
        Ok(Self { file, hidden_name })
    }

    /// Replaces whatever file is at `path` in one step.
    pub fn publish(mut self, path: &Path) -> io::Result<()> {
        if let Some(name) = self.hidden_name {
            return Ok(name.persist(path)?);
        }
        let folder = super::folder_of(path);
        if let Ok(link) = hidden_names().make_in(folder, |name| nameless::link(&self.file, name)) {
            return Ok(link.into_temp_path().persist(path)?);
        }
        // Linking needs `/proc`, and a file system with hard links.
        let mut copy = Self::hidden(folder)?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy.file)?;
        copy.file.sync_all()?;
        copy.publish(path)
    }

    fn unnamed(folder: &Path) -> io::Result<Self> {
        let file = nameless::create(folder)?;
        hold(&file);
        Ok(Self { file, hidden_name: None })
    }

    fn hidden(folder: &Path) -> io::Result<Self> {
        loop {
            // Opened here, because `tempfile` would make the file private to its owner.
            let (file, name) = hidden_names().make_in(folder, |name| File::create_new(name))?.into_parts();
            hold(&file);
            // Another writer may have cleared it away before it was locked.
            if name.exists() {
                return Ok(Self { file, hidden_name: Some(name) });
            }
        }
    }
}

/// A hidden folder that is deleted unless it is published.
pub(super) struct DraftFolder {
    folder: TempDir,
    _lock: Option<File>,
}

impl DraftFolder {
    pub fn new(parent: &Path) -> io::Result<Self> {
        loop {
            let folder = hidden_names().tempdir_in(parent)?;
            let lock = File::open(&folder).ok().inspect(hold);
            if folder.path().exists() {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn publish(mut self, path: &Path) -> io::Result<()> {
        fs::rename(self.path(), path)?;
        self.folder.disable_cleanup(true);
        Ok(())
    }
}

/// Deletes the drafts in `folder` whose writers have died. What cannot be deleted is only wasted space.
pub(super) fn clear_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX)) {
            continue;
        }
        let path = entry.path();
        if let Ok(draft) = File::open(&path)
            && draft.try_lock().is_ok()
        {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

fn hidden_names() -> Builder<'static, 'static> {
    let mut names = Builder::new();
    names.prefix(PREFIX).suffix(SUFFIX);
    names
}

/// On a file system without locks nothing is cleared either, so a failure does no harm.
fn hold(draft: &File) {
    let _ = draft.lock();
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    pub fn create(folder: &Path) -> io::Result<File> {
        Ok(open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_drafts_without_a_writer_are_cleared() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path();
        fs::create_dir(folder.join(".cdca-folder.tmp")).unwrap();
        for name in [".cdca-killed.tmp", ".cdca-folder.tmp/nodes.csv", ".mine.tmp"] {
            fs::write(folder.join(name), "half").unwrap();
        }
        let live_file = Draft::hidden(folder).unwrap();
        let live_folder = DraftFolder::new(folder).unwrap();
        crate::write_atomic(folder.join("next"), |_| Ok(())).unwrap();
        live_file.publish(&folder.join("file")).unwrap();
        live_folder.publish(&folder.join("folder")).unwrap();
        let mut left = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()));
        left.sort();
        assert_eq!(left, [".mine.tmp", "file", "folder", "next"]);
    }
}
