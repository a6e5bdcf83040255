use proptest::prelude::*;

use super::*;
use crate::io::cell::unescape_cell;
use crate::{GivenSplit, escape_cell, write_csv_folder, write_npz};

const NAMES: [&str; 12] =
    ["=1+1", "<script>", "a_b%", "'=2", "-1", "NA", "a,b;c", "say \"hi\"", " é", "@x", "'quoted", "007"];

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn what_is_written_reads_back_the_same(
        sample in samples(),
        names in Just(NAMES.map(String::from)).prop_shuffle(),
        [synthetic, with_names, with_split]: [bool; 3],
    ) {
        let mut data = Dataset { synthetic, ..read(&sample.csv()).unwrap() };
        if with_names {
            data.node_names = Some(names[..data.labels.len()].to_vec());
            data.class_names = names[..data.class_names.len()].to_vec();
            data.class_names.sort();
        }
        data.split = with_split.then(|| GivenSplit { train: vec![0, 3], validation: Vec::new(), test: vec![1] });
        let spare = (1..data.labels.len()).find(|&node| data.labels[..node].contains(&data.labels[node])).unwrap();
        data.labels[spare] = None;

        let folder = tempfile::tempdir().unwrap();
        let (archive, tables) = (folder.path().join("a.npz"), folder.path().join("tables"));
        write_npz(&data, &archive).unwrap();
        write_csv_folder(&Dataset { synthetic: true, ..data.clone() }, &tables).unwrap();
        write_csv_folder(&data, &tables).unwrap();
        for path in [archive, tables] {
            prop_assert_eq!(read_path(&path, &Default::default()).unwrap().fingerprint(), data.fingerprint());
        }
    }

    #[test]
    fn feature_names_are_kept_unless_a_table_would_misread_them(
        name in prop::sample::select(&["Age", "=1+1", "a,b", "label", "ID", "train_mask", "index", "", "f1"][..]),
    ) {
        let names = Some(vec![name.to_owned(), "f1".into(), "f2".into()]);
        let data = Dataset { feature_names: names.clone(), ..read(&Sample::default().csv()).unwrap() };
        let folder = tempfile::tempdir().unwrap();
        write_npz(&data, folder.path().join("a.npz")).unwrap();
        write_csv_folder(&data, folder.path().join("tables")).unwrap();
        let [archive, tables] = ["a.npz", "tables"].map(|at| read_path(&folder.path().join(at), &Columns::default()).unwrap());
        prop_assert_eq!(tables.fingerprint(), data.fingerprint());
        prop_assert_eq!(tables.feature_names == names, ["Age", "=1+1", "a,b"].contains(&name));
        prop_assert_eq!(archive.feature_names, names);
    }

    #[test]
    fn an_escaped_cell_is_no_formula_and_reads_back(letters in prop::collection::vec(0..9usize, 0..4)) {
        let text: String = letters.iter().map(|&at| ["'", "=", "+", "-", "@", "\t", "a", "NA", "1"][at]).collect();
        let cell = escape_cell(&text);
        prop_assert!(!cell.starts_with(['=', '+', '-', '@', '\t']));
        prop_assert_eq!(unescape_cell(&cell), &text);
    }
}
