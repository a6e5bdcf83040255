use super::samples::{ints, npy};
use super::*;

#[test]
fn claims_in_an_array_header_are_refused_unread() {
    let nested = [b"\x93NUMPY\x01\x00\xe8\x03".as_slice(), &[b'['; 1000]].concat();
    for (array, expected) in [
        (npy("<f4", &[1 << 30, 1 << 30], &[]), "more than 64000 MB of unpacked data"),
        (npy("<f4", &[1 << 40, 1 << 40], &[]), "array x has"),
        (npy("<f4", &[1_000_000, 1000], &[]), "is truncated"),
        (npy("|u1", &[1, 1_000_001], &vec![0; 1_000_001]), "more than 1000000 features"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "a header of 4294967295 bytes"),
        (nested, "is not a plain array"),
    ] {
        assert_refused(&npz(&with(Sample::default().pyg_arrays(), "x.npy", array)), expected);
    }
    let shape = npy("<i4", &[2], &ints([2_000_000_000, 3]));
    assert_refused(&npz(&with(Sample::default().csr_arrays(), "attr_shape.npy", shape)), "more than 100000000 nodes");
}

#[test]
fn ogb_counts_past_the_limits_are_refused() {
    let claiming = |name| with(Sample::default().ogb(), name, "2000000000\n");
    assert_refused(&claiming("raw/num-node-list.csv"), "more than 100000000 nodes");
    assert_refused(&claiming("raw/num-edge-list.csv"), "more than 1000000000 edges");
}

#[test]
fn pickles_cannot_nest_run_or_unfold_without_bound() {
    let graph =
        |body: &[&[u8]]| with(Sample::default().planetoid(), "ind.a.graph", [b"\x80\x02", &*body.concat()].concat());
    assert_refused(&graph(&[&[b'('; 65]]), "more than 64 levels of nesting");
    assert_refused(&graph(&[&vec![b'N'; 4_000_001]]), "more than 4000000 pickle instructions");
    assert_refused(&graph(&[b"T\xff\xff\xff\x7f"]), "truncated");
    let shared_list = [b"}(K\0]q\x01(".as_slice(), &b"K\0".repeat(3000), b"e", &b"K\0h\x01".repeat(3000), b"u."];
    assert_refused(&graph(&shared_list), "which is the limit");
}

#[test]
fn an_endless_line_is_refused() {
    let line = vec![b'1'; 33_000_000];
    assert_refused(&with(Sample::default().csv(), "nodes.csv", line.clone()), "32000000 bytes");
    assert_refused(&with(Sample::default().ogb(), "raw/node-feat.csv", line), "32000000 bytes");
}

#[test]
fn ids_in_the_label_column_are_too_many_classes() {
    let sample = Sample { rows: vec![vec![1.0]; 10_100], labels: (0..10_100).collect(), edges: Vec::new() };
    for files in [sample.csv(), sample.ogb()] {
        assert_refused(&files, "more than 10000 classes");
    }
}
