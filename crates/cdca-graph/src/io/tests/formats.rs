use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::{Adjacency, GivenSplit};

fn in_every_format(sample: &Sample) -> [SampleFiles; 8] {
    let (csr, pyg) = (npz(&sample.csr_arrays()), npz(&sample.pyg_arrays()));
    [
        sample.csv(),
        sample.linqs(),
        sample.ogb(),
        gzipped(sample.ogb()),
        sample.planetoid(),
        sample.graphsaint(),
        csr,
        pyg,
    ]
}

fn moved(files: SampleFiles, folder: &str) -> SampleFiles {
    files.into_iter().map(|(name, content)| (format!("{folder}/{name}"), content)).collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_format_gives_the_graph_that_was_written(sample in samples()) {
        let nodes = Vec::from_iter(0..sample.rows.len());
        let mut fingerprints = Vec::new();
        for files in in_every_format(&sample) {
            let data = read(&files).unwrap();
            prop_assert_eq!(data.graph.features().to_matrix(&nodes).into_values(), sample.rows.concat());
            prop_assert_eq!(data.graph.adjacency(), &Adjacency::from_edges(nodes.len(), sample.edges.clone()).unwrap());
            prop_assert!(data.labels.iter().copied().eq(sample.labels.iter().copied().map(Some)));
            fingerprints.push(Dataset { split: None, ..data }.fingerprint());
        }
        fingerprints.dedup();
        prop_assert_eq!(fingerprints.len(), 1);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn damage_gives_a_sound_graph_or_one_line(file: Index, changes: [(Index, u8); 2], cut in any::<Option<Index>>()) {
        let damaged = |mut files: SampleFiles| {
            let content = &mut file.get_mut(&mut files).1;
            changes.iter().for_each(|(at, byte)| *at.get_mut(content) = *byte);
            content.truncate(cut.map_or(usize::MAX, |at| at.index(content.len())));
            files
        };
        let sample = Sample::default();
        let inside_archives = [sample.csr_arrays(), sample.pyg_arrays()].map(|arrays| npz(&damaged(arrays)));
        for files in in_every_format(&sample).map(damaged).iter().chain(&inside_archives) {
            match read(files) {
                Ok(data) => prop_assert_eq!(data.check(), Ok(())),
                Err(error) => prop_assert!(error.is_bad_input() && !error.to_string().contains('\n'), "{error}"),
            }
        }
    }
}

#[test]
fn a_missing_or_truncated_binary_file_is_named() {
    let sample = Sample::default();
    for files in [sample.planetoid(), gzipped(sample.ogb()), npz(&sample.pyg_arrays())] {
        for (at, (name, content)) in files.iter().enumerate() {
            assert_refused(&with(files.clone(), name, &content[..content.len() / 2]), name);
            if files.len() > 1 && !name.contains("train") {
                assert_refused(&[&files[..at], &files[at + 1..]].concat(), name);
            }
        }
    }
}

#[test]
fn folders_are_found_as_pyg_and_ogb_leave_them_with_their_splits() {
    let planetoid = read(&moved(Sample::default().planetoid(), "Cora/raw")).unwrap();
    assert_eq!(planetoid.split, Some(GivenSplit { train: vec![0], validation: vec![1], test: vec![2, 3] }));
    let ogb = read(&moved(gzipped(Sample::default().ogb()), "ogbn_arxiv")).unwrap();
    assert_eq!(ogb.split, Some(GivenSplit { train: vec![0], validation: vec![1], test: vec![2] }));
    assert_eq!((&*planetoid.name, &*ogb.name, ogb.synthetic), ("Cora", "ogbn_arxiv", false));
    let two = ["Cora/raw", "PubMed/raw"].map(|folder| moved(Sample::default().planetoid(), folder));
    assert_refused(&two.concat(), "holds several data sets");
    assert_refused(&named([("notes.txt", "")]), "holds no data set");
}

#[test]
fn a_graphsaint_folder_is_one_set_with_its_roles() {
    let files = with(Sample::default().graphsaint(), "adj_train.npz", "never read");
    let flickr = read(&moved(files.clone(), "Flickr/raw")).unwrap();
    assert_eq!(flickr.split, Some(GivenSplit { train: vec![0], validation: vec![1], test: vec![2] }));
    let labelled = |classes: &str| with(files.clone(), "class_map.json", classes);
    let one_hot = read(&labelled(r#"{"3": [0, 1], "0": [1, 0], "1": [0, 0]}"#)).unwrap();
    assert_eq!(one_hot.labels, [Some(0), None, None, Some(1)]);
    assert_refused(&labelled(r#"{"2": [1, 1]}"#), "gives node 2 several classes");
    assert_refused(&labelled(r#"{"4": 0}"#), "names the node \"4\", but feats.npy has 4 rows");
}

#[test]
fn a_marker_or_the_stand_in_name_marks_a_set_as_synthetic() {
    assert!(read(&with(Sample::default().ogb(), "raw/SYNTHETIC", "features")).unwrap().synthetic);
    assert!(read(&moved(Sample::default().ogb(), "arxiv-standin")).unwrap().synthetic);
}

#[test]
fn notes_say_what_was_dropped() {
    let notes = read(&with(Sample::default().linqs(), "a.cites", "0\t1\n1\t0\n2\t2\n0\tgone\n")).unwrap().notes;
    let dangling = "Edges dropped for an id without a row: 1.";
    assert_eq!(notes, [dangling, "Self-loops dropped: 1.", "Repeated or reversed edges merged: 1."]);
    assert_refused(&with(Sample::default().linqs(), "a.cites", ""), "a.cites: is empty");
    assert_refused(&with(Sample::default().linqs(), "a.cites", "x\ty\n"), "is it this set's file?");
}

#[test]
fn a_pickle_that_would_run_code_is_refused() {
    let files = with(Sample::default().planetoid(), "ind.a.graph", *b"\x80\x02cos\nsystem\nU\x04true\x85R.");
    assert_refused(&files, "ind.a.graph: asks for the Python object \"os.system\"");
}

#[test]
fn planetoid_files_must_belong_together() {
    let files = Sample::default().planetoid();
    assert_refused(&with(files.clone(), "ind.a.allx", files[1].1.clone()), "ind.a.allx: does not hold a sparse matrix");
    assert_refused(&with(files.clone(), "ind.a.test.index", "3\n3\n"), "gives node 3 a second row");
    assert_refused(&with(files, "ind.a.test.index", "3\n4000000000\n"), "lists node 4000000000");
}

#[test]
fn a_long_ogb_file_keeps_its_order_and_its_line_numbers() {
    let rows = Vec::from_iter((0..9000).map(|node| vec![node as f32 + 0.5; 80]));
    let files = Sample { rows: rows.clone(), labels: vec![0; 9000], edges: Vec::new() }.ogb();
    assert!(read(&files).unwrap().graph.features().rows().zip(&rows).all(|(read, row)| read.values() == row));
    let text = String::from_utf8(files[3].1.clone()).unwrap().replacen("8765.5", "oops", 1);
    assert_refused(&with(files, "raw/node-feat.csv", text), "node-feat.csv, line 8766: \"oops\"");
}

#[test]
fn ogb_files_must_match_their_counts() {
    let changed = |name, text| with(Sample::default().ogb(), name, text);
    assert_refused(&changed("raw/node-label.csv", "0\n1\n"), "has 2 lines, but should have 4");
    assert_refused(&changed("raw/edge.csv", "0,1\n0,1\n0,4\n0,1\n0,1\n"), "line 3: node 4 does not exist");
    assert_refused(&changed("raw/node-feat.csv", "1,2\n1\n"), "line 2: has 1 values, but should have 2");
}
