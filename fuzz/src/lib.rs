//! What the fuzz targets share. An input is the contents of all of a format's files, with a line between them.
//!
//! Targets run in a folder of their own, where they keep `corpus/` and `files/`.

#[path = "../../crates/cdca-graph/src/io/tests/samples.rs"]
pub mod samples;

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::sync::Once;

use samples::{SampleFiles, save};

const BETWEEN: &[u8] = b"\n~~~~\n";
/// Inputs have a few kilobytes, so a larger allocation than this trusts what one of them claims.
const HUGE: usize = 64 << 20;

/// Puts a valid input into the corpus.
pub fn seed(name: &str, files: &SampleFiles) {
    let contents = Vec::from_iter(files.iter().map(|file| file.1.as_slice()));
    save(&[(name.to_owned(), contents.join(BETWEEN))], Path::new("corpus"));
}

/// The files of `sample`, with the contents that `input` gives them.
pub fn cut(mut input: &[u8], sample: &SampleFiles) -> SampleFiles {
    let next = |(name, _): &(String, _)| {
        let end = input.windows(BETWEEN.len()).position(|window| window == BETWEEN).unwrap_or(input.len());
        let content = input[..end].to_vec();
        input = input.get(end + BETWEEN.len()..).unwrap_or_default();
        (name.clone(), content)
    };
    sample.iter().map(next).collect()
}

/// Loads `files`. Any error will do, but what loads must be consistent.
pub fn load(files: &SampleFiles) {
    // Handing such small files to other threads would take most of the time.
    static ONE_THREAD: Once = Once::new();
    ONE_THREAD
        .call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    save(files, Path::new("files"));
    match cdca_graph::load("./files") {
        Ok(dataset) => assert!(dataset.check().is_ok() && dataset.fingerprint().len() == 64),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// A target for a format that is a folder of files.
#[macro_export]
macro_rules! folder_target {
    ($format:ident) => {
        static SAMPLE: std::sync::LazyLock<$crate::samples::SampleFiles> =
            std::sync::LazyLock::new(|| $crate::samples::Sample::default().$format());
        libfuzzer_sys::fuzz_target!(init: $crate::seed("sample", &SAMPLE), |input: &[u8]| {
            $crate::load(&$crate::cut(input, &SAMPLE))
        });
    };
}

/// libFuzzer's own limit on one allocation needs a sanitizer, and so nightly Rust.
struct Bounded;

#[global_allocator]
static ALLOCATOR: Bounded = Bounded;

// SAFETY: every request goes to the system's allocator unchanged, or fails with a null pointer.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises about `layout` carry over.
        if layout.size() > HUGE { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}
