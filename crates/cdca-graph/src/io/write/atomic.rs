use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use crate::io::write::draft::{Draft, DraftFolder, clear_abandoned};

/// What fills one file of a folder.
pub(super) type Contents<'a> = &'a dyn Fn(&mut BufWriter<File>) -> io::Result<()>;

/// Writes a file so that readers see the old one or the whole new one, whatever happens on the way.
///
/// Missing folders are made. An interrupted write leaves nothing on Linux. Elsewhere it may leave a hidden file, which
/// the next write to that folder clears away. An error names `path`.
pub fn write_atomic(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.as_ref();
    let folder = folder_of(path);
    let written = prepare(folder).and_then(|()| Draft::write(folder, write)?.publish(path));
    written.map_err(|error| cannot_write(path, error))
}

/// Writes `files` into `folder`. A new folder appears with all of them or not at all. In one that exists, they are
/// replaced in their order, and none before all are written.
pub(super) fn write_together(folder: &Path, files: &[(&str, Contents)]) -> io::Result<()> {
    let exists = folder.is_dir();
    let workplace = if exists { folder } else { folder_of(folder) };
    prepare(workplace)?;
    let drafts = files.iter().map(|(_, contents)| Draft::write(workplace, contents)).collect::<io::Result<Vec<_>>>()?;
    let publish_in =
        |target: &Path| drafts.into_iter().zip(files).try_for_each(|(draft, file)| draft.publish(&target.join(file.0)));
    if exists {
        return publish_in(folder);
    }
    let new_folder = DraftFolder::new(workplace)?;
    publish_in(new_folder.path())?;
    new_folder.publish(folder)
}

fn prepare(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    clear_abandoned(folder);
    Ok(())
}

pub(super) fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

/// The folder that holds `file`, which for a bare name is the current one.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/result.txt");
        write_atomic(&path, |file| file.write_all(b"old")).unwrap();
        let fail =
            |file: &mut BufWriter<File>| file.write_all(&[0; 20_000]).and(Err(io::ErrorKind::StorageFull.into()));
        let error = write_atomic(&path, fail).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
        assert!(error.to_string().contains("result.txt"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn a_folder_is_absent_until_it_is_whole() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("graph");
        let whole: Contents = &|file| {
            assert!(!folder.exists());
            file.write_all(b"whole")
        };
        let failing: Contents = &|_| Err(io::ErrorKind::StorageFull.into());
        write_together(&folder, &[("a", whole), ("b", failing)]).unwrap_err();
        assert_eq!(fs::read_dir(&root).unwrap().count(), 0);
        write_together(&folder, &[("a", whole), ("b", whole)]).unwrap();
        write_together(&folder, &[("a", &|_| Ok(())), ("b", failing)]).unwrap_err();
        assert_eq!(fs::read(folder.join("a")).unwrap(), b"whole");
        assert_eq!([root.path(), &folder].map(|folder| fs::read_dir(folder).unwrap().count()), [1, 2]);
    }

    #[test]
    fn files_and_folders_get_the_permissions_of_any_other() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["plain", "atomic"].map(|name| folder.path().join(name));
        fs::write(&paths[0], "").unwrap();
        write_atomic(&paths[1], |_| Ok(())).unwrap();
        let [plain, atomic] = paths.map(|path| fs::metadata(path).unwrap().permissions());
        assert_eq!(plain, atomic);

        let folders = ["made", "drafted"].map(|name| folder.path().join(name));
        fs::create_dir(&folders[0]).unwrap();
        write_together(&folders[1], &[]).unwrap();
        let [made, drafted] = folders.map(|path| fs::metadata(path).unwrap().permissions());
        assert_eq!(made, drafted);
    }
}
