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
    fn an_escaped_cell_is_no_formula_and_reads_back(letters in prop::collection::vec(0..9usize, 0..4)) {
        let text: String = letters.iter().map(|&at| ["'", "=", "+", "-", "@", "\t", "a", "NA", "1"][at]).collect();
        let cell = escape_cell(&text);
        prop_assert!(!cell.starts_with(['=', '+', '-', '@', '\t']));
        prop_assert_eq!(unescape_cell(&cell), &text);
    }
}
