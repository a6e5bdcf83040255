#![no_main]

use std::sync::LazyLock;

use cdca_fuzz::samples::{Sample, SampleFiles, named};
use cdca_fuzz::{cut, load, seed};

static SAMPLE: LazyLock<SampleFiles> = LazyLock::new(|| Sample::default().csv());

/// A table with every kind of column that is no feature.
const UNTIDY: &str = ",index,id,label,train_mask,test_mask,timeset,note,x\n\
                      0,5,0.0,unknown,True,0,,ok,\"1,05\"\n\
                      1,3,1.0,-1,False,1,,ok,2\n\
                      2,4,2.0,1,,0,NA,ok,3\n";

libfuzzer_sys::fuzz_target!(
    init: {
        seed("sample", &SAMPLE);
        seed("untidy", &named([("nodes.csv", UNTIDY), ("edges.csv", "src;dst\n0;1.0e+00\n")]));
    },
    |input: &[u8]| load(&cut(input, &SAMPLE))
);
