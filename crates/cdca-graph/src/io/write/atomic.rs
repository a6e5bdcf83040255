use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

/// Writes a file so that readers see the old one or the whole new one, whatever happens on the way.
///
/// Missing folders are made. The data goes to a hidden `.tmp` file beside `path`, which is synced and then renamed.
/// An error names `path`.
pub fn write_atomic(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.as_ref();
    let replace = || {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        // Opened here, because `tempfile` would make the file private to its owner.
        let temporary = tempfile::Builder::new().prefix(".").suffix(".tmp").make_in(folder, |at| File::create_new(at));
        let (file, temporary) = temporary?.into_parts();
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        Ok(temporary.persist(path)?)
    };
    replace().map_err(|error| cannot_write(path, error))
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
    fn the_file_gets_the_permissions_of_any_other() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["plain", "atomic"].map(|name| folder.path().join(name));
        fs::write(&paths[0], "").unwrap();
        write_atomic(&paths[1], |_| Ok(())).unwrap();
        let [plain, atomic] = paths.map(|path| fs::metadata(path).unwrap().permissions());
        assert_eq!(plain, atomic);
    }
}
