use std::path::PathBuf;

use super::*;
use crate::{Loader, Presence};

fn data_dir() -> PathBuf {
    std::env::var_os("CDCA_DATA_DIR").expect("CDCA_DATA_DIR names the folder of real data").into()
}

/// Nodes, edges, features, and the classes that occur.
fn counts(data: &Dataset) -> [usize; 4] {
    let classes = data.class_sizes().iter().filter(|&&size| size > 0).count();
    [data.graph.nodes(), data.graph.adjacency().edges().count(), data.graph.features().width(), classes]
}

#[test]
#[ignore = "needs Cora, CiteSeer and PubMed in CDCA_DATA_DIR"]
fn the_planetoid_sets_have_their_published_counts() {
    let loader = Loader { data_dir: Some(data_dir()), ..Loader::from_env() };
    for (name, expected, non_zeros, unlabelled, training_nodes) in [
        ("cora", [2708, 5278, 1433, 7], 49_216, 0, 140),
        ("citeseer", [3327, 4552, 3703, 6], 105_165, 15, 120),
        ("pubmed", [19_717, 44_324, 500, 3], 988_031, 0, 60),
    ] {
        assert_eq!(loader.presence(name), Presence::At(data_dir().join(name)));
        let data = loader.load(name).unwrap();
        assert_eq!(counts(&data), expected);
        assert_eq!(data.graph.features().rows().flat_map(|row| row.entries()).count(), non_zeros);
        assert_eq!(data.labels.iter().filter(|label| label.is_none()).count(), unlabelled);
        let split = data.split.unwrap();
        assert_eq!((split.train.len(), split.validation.len(), split.test.len()), (training_nodes, 500, 1000));
    }
}

#[test]
#[ignore = "needs the folder formats in CDCA_DATA_DIR"]
fn published_files_give_their_counts_or_the_cause() {
    let read = |file: &str| read_path(&data_dir().join("formats").join(file), &Default::default());
    for (file, expected) in [
        ("cora.npz", [2708, 5278, 1433, 7]),
        ("citeseer.npz", [3312, 4536, 3703, 6]),
        ("amazon_photo.npz", [7650, 119_081, 745, 8]),
        ("blogcatalog.npz", [5196, 171_743, 8189, 6]),
        ("chameleon_filtered.npz", [890, 8854, 2325, 5]),
        ("cora-linqs", [2708, 5278, 1433, 7]),
    ] {
        assert_eq!(counts(&read(file).unwrap()), expected, "{file}");
    }
    for (file, cause) in
        [("polblogs.npz", "has no node features"), ("amazon_photo_pickled.npz", "pickled Python object")]
    {
        assert!(read(file).unwrap_err().to_string().contains(cause), "{file}");
    }
}
