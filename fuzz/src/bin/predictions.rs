#![no_main]

use std::sync::LazyLock;

use cdca_fuzz::samples::{floats, ints, named, npy};
use cdca_graph::synthetic::Citation;
use cdca_graph::{Dataset, Seed, read_predictions};

static DATASET: LazyLock<Dataset> =
    LazyLock::new(|| Citation { nodes: 3, classes: 2, ..Citation::default() }.generate(Seed(0)));

libfuzzer_sys::fuzz_target!(
    init: {
        let arrays = [npy("<i4", &[3], &ints([0, 1, 1])), npy("<f4", &[3, 2], &floats([0.5; 6]))];
        let texts = ["pred\n0\n1\n0\n", "0,5;1\n2;1\n0;3\n", "id,prediction\n2,0\n0,1\n1,1\n"].map(Vec::from);
        for (at, content) in arrays.into_iter().chain(texts).enumerate() {
            cdca_fuzz::seed(&at.to_string(), &named([("", content)]));
        }
    },
    |input: &[u8]| {
        std::fs::write("predictions", input).unwrap();
        if let Ok(classes) = read_predictions("predictions", &DATASET) {
            assert!(classes.len() == 3 && classes.iter().all(|&class| class < 2));
        }
    }
);
