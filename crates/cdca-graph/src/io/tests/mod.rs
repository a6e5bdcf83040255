//! Tests of the readers and writers, on files that they make themselves.

mod arrays;
mod columns;
mod formats;
mod limits;
mod other_formats;
mod predictions;
mod real_data;
pub(crate) mod samples;
mod tables;
mod writers;

use proptest::prelude::*;
use samples::{Sample, SampleFiles, named, save, zipped};

use crate::io::read::read_path;
use crate::tests::{edge_lists, seeded};
use crate::{Columns, Dataset, LoadError};

fn read(files: &SampleFiles) -> Result<Dataset, LoadError> {
    read_with(files, &Columns::default())
}

fn read_with(files: &SampleFiles, columns: &Columns) -> Result<Dataset, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    save(files, folder.path());
    read_path(folder.path(), columns)
}

#[track_caller]
fn assert_refused(files: &SampleFiles, expected: &str) {
    let error = read(files).map(|dataset| dataset.notes).unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains(expected), "expected {expected:?} in: {error}");
}

/// `files` with one replaced or added.
fn with(mut files: SampleFiles, name: &str, content: impl Into<Vec<u8>>) -> SampleFiles {
    files.retain(|file| file.0 != name);
    files.push((name.to_owned(), content.into()));
    files
}

fn npz(arrays: &SampleFiles) -> SampleFiles {
    named([("a.npz", zipped(arrays))])
}

/// `files` as OGB ships them.
pub(crate) fn gzipped(files: SampleFiles) -> SampleFiles {
    let pack = |(name, content): (String, Vec<u8>)| {
        let mut packed = Vec::new();
        std::io::copy(&mut flate2::read::GzEncoder::new(&content[..], flate2::Compression::fast()), &mut packed)
            .unwrap();
        (name + ".gz", packed)
    };
    files.into_iter().map(pack).collect()
}

fn samples() -> impl Strategy<Value = Sample> {
    (4..12usize, 1..6usize, 1..4usize, 1..9u32).prop_flat_map(|(nodes, width, classes, zeros)| {
        let value = prop_oneof![zeros => Just(0.0), 1 => Just(1.0), 2 => prop::num::f32::NORMAL];
        let rows = prop::collection::vec(prop::collection::vec(value, width), nodes);
        let labels = Just(Vec::from_iter((0..nodes).map(|node| node % classes))).prop_shuffle();
        (rows, labels, edge_lists(nodes)).prop_map(|(rows, labels, edges)| Sample { rows, labels, edges })
    })
}
