//! What cannot be read is named, with the next step.

use super::samples::{ints, npy};
use super::*;

fn without(mut files: SampleFiles, name: &str) -> SampleFiles {
    files.retain(|file| file.0 != name);
    files
}

#[test]
fn another_format_is_named_with_a_recipe_that_the_docs_have() {
    let sample = Sample::default();
    let docs = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/data.md")).unwrap();
    let dgl = named([("meta.yaml", "node_data:\n- file_name: nodes.csv"), ("nodes.csv", "node_id,label,feat\n")]);
    let scipy = sample.graphsaint().into_iter().find(|file| file.0 == "adj_full.npz").unwrap().1;
    for (files, what, recipe) in [
        (dgl, "DGL", "DGL"),
        (named([("a.csv", ""), ("graph.GraphML", "<?xml")]), "is GraphML", "GraphML"),
        (named([("graph.mat", "")]), "MATLAB", "MATLAB"),
        (named([("graph.npz", "MATLAB 5.0 MAT-file")]), "MATLAB", "MATLAB"),
        (named([("data.pt", "PK")]), "PyTorch", "PyG"),
        (with(sample.planetoid(), "ind.a.allx", *b"\x80\x04\x95"), "Python 3", "Planetoid from Python 3"),
        (
            with(sample.planetoid(), "ind.a.allx", *b"\x80\x02cscipy.sparse._csr\n"),
            "Python 3",
            "Planetoid from Python 3",
        ),
        (named([("raw/data.npz", ""), ("raw/node-label.npz", "")]), "binary layout", "Binary OGB"),
        (named([("adj.npz", scipy)]), "one SciPy sparse matrix", "SciPy matrix"),
        (without(sample.csv(), "nodes.csv"), "nodes.csv: is missing", "Edge list"),
        (named([("musae_edges.csv", "")]), "a table", "Edge list"),
        (without(sample.ogb(), "raw/node-feat.csv"), "no node features", "No features"),
        (npz(&without(sample.pyg_arrays(), "x.npy")), "no node features", "No features"),
    ] {
        assert_refused(&files, what);
        assert_refused(&files, &format!("recipe \"{recipe}\" in docs/data.md"));
        assert!(docs.contains(&format!("### {recipe}\n")), "{recipe}");
    }
}

#[test]
fn a_stand_in_for_any_file_is_named() {
    let sample = Sample::default();
    for files in [sample.csv(), sample.linqs(), sample.planetoid(), sample.graphsaint(), npz(&sample.pyg_arrays())] {
        for (name, _) in &files {
            assert_refused(&with(files.clone(), name, "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
            assert_refused(&with(files.clone(), name, "\n<!DOCTYPE html>\n<html>\n"), "a web page");
        }
    }
}

#[test]
fn edges_that_count_from_one_are_told_so() {
    let sample = Sample { edges: vec![(1, 2), (3, 4)], ..Sample::default() };
    for files in [npz(&sample.pyg_arrays()), sample.ogb()] {
        assert_refused(&files, "from 1, but must count from 0");
    }
    let from_one = with(Sample::default().pyg_arrays(), "test_idx.npy", npy("<i4", &[2], &ints([4, 1])));
    assert_refused(&npz(&from_one), "array test_idx lists node 4");
}
