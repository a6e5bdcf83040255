//! The arrays are zipped here, since a changed archive would seldom get past its checksums.
#![no_main]

use std::sync::LazyLock;

use cdca_fuzz::samples::{Sample, SampleFiles, named, npy, zipped};
use cdca_fuzz::{cut, load, seed};

static SAMPLES: LazyLock<[SampleFiles; 2]> = LazyLock::new(|| {
    let extras = named([
        ("train_mask.npy", npy("|b1", &[4], &[1, 0, 0, 0])),
        ("test_masks.npy", npy("|b1", &[1, 4], &[0, 1, 0, 0])),
        ("node_names.npy", npy("|S1", &[4], b"abcd")),
        ("class_names.npy", npy("<U1", &[2], b"a\0\0\0b\0\0\0")),
        ("synthetic.npy", npy("|b1", &[], &[1])),
    ]);
    [[Sample::default().pyg_arrays(), extras].concat(), Sample::default().csr_arrays()]
});

libfuzzer_sys::fuzz_target!(
    init: {
        seed("pyg", &SAMPLES[0]);
        seed("csr", &SAMPLES[1]);
        seed("archive", &named([("a.npz", zipped(&SAMPLES[0]))]));
    },
    |input: &[u8]| {
        // The PyG sample starts with a matrix of floats, and the CSR sample with a list of integers.
        let is_pyg = input.iter().take(24).any(|&byte| byte == b'f');
        let arrays = cut(input, &SAMPLES[usize::from(!is_pyg)]);
        load(&named([("a.npz", if input.starts_with(b"PK") { input.to_vec() } else { zipped(&arrays) })]));
    }
);
