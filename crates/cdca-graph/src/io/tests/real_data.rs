use std::path::PathBuf;

use super::*;
use crate::{Loader, Presence, Scaling};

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
        ("actor.npz", [7600, 26_659, 932, 5]),
        ("tolokers.npz", [11_758, 519_000, 10, 2]),
        ("reddit_anomalies.npz", [10_984, 78_516, 64, 2]),
        ("twitch_tabular.npz", [1912, 31_299, 3, 2]),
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

#[test]
#[ignore = "needs Physics in CDCA_DATA_DIR"]
fn physics_loads_though_its_class_names_are_pickled() {
    let data = Loader { data_dir: Some(data_dir()), ..Loader::from_env() }.load("physics").unwrap();
    assert_eq!(counts(&data), [34_493, 247_962, 8415, 5]);
    assert_eq!(Scaling::suited_to(data.graph.features()), Scaling::L2);
}

#[test]
#[ignore = "needs the folder formats in CDCA_DATA_DIR"]
fn published_features_get_the_scaling_of_their_kind() {
    let features = |file: &str| {
        let path = data_dir().join("formats").join(format!("{file}.npz"));
        read_path(&path, &Columns::default()).unwrap().graph.features().clone()
    };
    for (files, expected) in [
        (&["cora", "citeseer", "amazon_photo", "blogcatalog", "chameleon_filtered", "actor"][..], Scaling::L2),
        (&["twitch_tabular", "reddit_anomalies"], Scaling::Standard),
        (&["twitch_standardised", "tolokers"], Scaling::None),
    ] {
        for file in files {
            assert_eq!(Scaling::suited_to(&features(file)), expected, "{file}");
            assert_eq!(Scaling::suited_to(&features(file).scaled(expected)), Scaling::None, "{file}");
        }
    }
    let scaled = features("twitch_tabular").scaled(Scaling::Standard);
    for (ours, theirs) in scaled.rows().zip(features("twitch_standardised").rows()) {
        assert!((0..3).all(|column| (ours.get(column) - theirs.get(column)).abs() < 1e-5));
    }
}
