//! Where named arrays come from: an npz file, or another program's memory.

use std::fs::File;
use std::io::{self, BufReader, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::io::read::{Fault, fault};

/// Arrays that are already in memory, under the keys that an npz file would have.
pub trait NamedArrays {
    /// Every key.
    fn keys(&self) -> Vec<String>;

    /// The bytes that `numpy.save` would write for one array. They are read once, a block at a time.
    fn open(&self, key: &str) -> io::Result<Box<dyn Read + '_>>;
}

pub(super) enum ArraySource<'a> {
    File(ZipArchive<BufReader<File>>),
    Memory(&'a dyn NamedArrays),
}

impl ArraySource<'_> {
    pub fn keys(&self) -> Vec<String> {
        match self {
            Self::File(archive) => {
                archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned())).collect()
            }
            Self::Memory(arrays) => arrays.keys(),
        }
    }

    /// One array as a `.npy` file, and the most bytes that it has.
    pub fn open(&mut self, key: &str) -> Result<(Box<dyn Read + '_>, u64), Fault> {
        match self {
            Self::File(archive) => {
                let member = archive.by_name(&format!("{key}.npy"))?;
                let bytes = member.size();
                Ok((Box::new(member), bytes))
            }
            Self::Memory(arrays) => Ok((arrays.open(key)?, u64::MAX)),
        }
    }
}

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            other => fault!("is truncated, or is not an archive as NumPy writes them ({other})"),
        }
    }
}
