use super::samples::{floats, ints, npy};
use super::*;

fn pyg_with(key: &str, array: Vec<u8>) -> SampleFiles {
    npz(&with(Sample::default().pyg_arrays(), &format!("{key}.npy"), array))
}

fn in_fortran_order(array: Vec<u8>) -> Vec<u8> {
    let at = array.windows(5).position(|word| word == b"False").unwrap();
    [&array[..at], b"True ", &array[at + 5..]].concat()
}

#[test]
fn layouts_and_types_do_not_change_the_graph() {
    let sample = Sample::default();
    let by_column = (0..12).map(|at| sample.rows[at % 4][at / 4]);
    let big_endian = Vec::from_iter(sample.rows.concat().into_iter().flat_map(|value| f64::from(value).to_be_bytes()));
    for files in [
        pyg_with("x", in_fortran_order(npy("<f4", &[4, 3], &floats(by_column)))),
        pyg_with("x", npy(">f8", &[4, 3], &big_endian)),
        pyg_with("edge_index", npy("|u1", &[3, 2], &[0, 1, 1, 3, 3, 2])),
        pyg_with("y", npy("<f4", &[4, 1], &floats([0.0, 1.0, 1.0, 0.0]))),
        pyg_with("y", npy("|b1", &[4, 2], &[1, 0, 0, 1, 0, 1, 1, 0])),
        pyg_with("y", npy("|S2", &[4], b"0\x001\x001\x000\0")),
        pyg_with("metadata", npy("|O", &[], b"never read")),
    ] {
        assert_eq!(read(&files).unwrap().fingerprint(), read(&sample.csv()).unwrap().fingerprint());
    }
}

impl crate::NamedArrays for SampleFiles {
    fn keys(&self) -> Vec<String> {
        self.iter().map(|(name, _)| name.replace(".npy", "")).collect()
    }

    fn open(&self, key: &str) -> std::io::Result<Box<dyn std::io::Read + '_>> {
        Ok(Box::new(&self.iter().find(|(name, _)| *name == format!("{key}.npy")).unwrap().1[..]))
    }
}

#[test]
fn arrays_in_memory_are_read_as_their_file_is() {
    let arrays = Sample::default().pyg_arrays();
    let in_memory = crate::read_arrays("mine", &arrays, &Columns::default()).unwrap();
    assert_eq!((&*in_memory.name, in_memory.fingerprint()), ("mine", read(&npz(&arrays)).unwrap().fingerprint()));
}

#[test]
fn a_class_keeps_its_number() {
    let classes = |labels: [i8; 4]| read(&pyg_with("y", npy("|i1", &[4], &labels.map(|label| label as u8)))).unwrap();
    let from_one = classes([1, 2, -1, 2]);
    assert_eq!(
        (from_one.labels, from_one.class_names.join(" ")),
        (vec![Some(1), Some(2), None, Some(2)], "0 1 2".into())
    );
    assert_eq!(classes([100, 20, 20, 100]).class_names, ["20", "100"]);
}

#[test]
fn the_first_of_several_masks_is_the_given_split() {
    let by_node = npy("|b1", &[4, 2], &[0, 1, 1, 0, 0, 1, 1, 0]);
    let by_split = in_fortran_order(npy("|b1", &[2, 4], &[0, 1, 1, 0, 0, 1, 1, 0]));
    for files in [pyg_with("train_mask", by_node), pyg_with("train_masks", by_split)] {
        assert_eq!(read(&files).unwrap().split.unwrap().train, [1, 3]);
    }
}

#[test]
fn lists_of_nodes_are_a_given_split() {
    for key in ["val_mask", "valid_mask", "idx_val", "valid_idx"] {
        for shape in [&[2][..], &[2, 1]] {
            assert_eq!(
                read(&pyg_with(key, npy("<i4", shape, &ints([3, 1])))).unwrap().split.unwrap().validation,
                [1, 3]
            );
        }
    }
    assert_refused(&pyg_with("train_mask", npy("<i4", &[3], &ints([0, 1, 1]))), "is too short for a mask");
    assert_refused(&pyg_with("train_mask", npy("|b1", &[2], &[0, 1])), "has shape [2], but there are 4 nodes");
}

#[test]
fn an_optional_array_that_is_pickled_is_skipped() {
    for key in ["class_names", "node_names", "attr_names", "train_mask"] {
        let data = read(&pyg_with(key, npy("|O", &[2], b"never read"))).unwrap();
        assert_eq!(data.fingerprint(), read(&Sample::default().csv()).unwrap().fingerprint());
        assert_eq!(data.notes[0], format!("Pickled arrays skipped: {key:?}."));
    }
}

#[test]
fn a_wrong_array_is_named_with_the_cause() {
    for (key, array, expected) in [
        ("x", npy("|O", &[], b""), "array x is a pickled Python object"),
        ("x", npy("<f2", &[4, 1], &[0; 8]), "array x has type <f2"),
        ("x", npy("<f4", &[4, 1], &floats([0.0, f32::NAN, 0.0, 0.0])), "a feature of node 1 is not a finite number"),
        ("x", npy("<f4", &[4, 0], &[]), "has no node features"),
        ("y", npy("<i4", &[3], &ints([0; 3])), "array y has shape [3], but there are 4 nodes"),
        ("y", npy("<f4", &[4], &floats([0.5; 4])), "0.5, which is not a class number"),
        ("y", npy("|b1", &[4, 2], &[1; 8]), "several classes"),
        ("edge_index", npy("<i4", &[2, 1], &ints([0, 4])), "node 4 does not exist"),
        ("edge_index", npy("|i1", &[2, 1], &[0, 255]), "holds -1"),
        ("train_mask", npy("<i4", &[4], &ints([0, 1, 2, 3])), "a mask is true or false"),
        ("node_names", npy("|S1", &[4], b"abca"), "holds \"a\" twice"),
        ("cdca_format_version", npy("<i4", &[], &ints([2])), "format version 2"),
    ] {
        assert_refused(&pyg_with(key, array), expected);
    }
    let disordered = npy("<i4", &[5], &ints([0, 3, 2, 3, 4]));
    assert_refused(&npz(&with(Sample::default().csr_arrays(), "attr_indptr.npy", disordered)), "is not a CSR matrix");
}

#[test]
fn a_changed_byte_in_an_archive_is_noticed() {
    let mut archive = zipped(&Sample::default().pyg_arrays());
    let at = archive.windows(4).position(|value| value == (-2.25f32).to_le_bytes()).unwrap();
    archive[at] ^= 1;
    assert_refused(&named([("a.npz", archive)]), "array x is damaged");
}
