//! The native half of the Python package `cdca`. It converts and calls, and holds no experiment logic.
//!
//! Each of the `calls` runs in a `session`: the work goes to other threads, and the calling thread stays behind to
//! show progress, to notice Ctrl-C and to run the user's Python `methods`. No other thread ever takes the GIL.

mod arrays;
mod calls;
mod data;
mod failure;
mod graph;
mod methods;
mod session;
mod status;
mod values;

#[global_allocator]
static ALLOCATOR: cdca_cli::Allocator = cdca_cli::ALLOCATOR;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::calls::{audit, compare, load, report, run, sweep};
    #[pymodule_export]
    use crate::graph::GraphHandle;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Makes `library`, and not the interpreter, the program whose hash names the build.
    #[pyfunction]
    fn set_program(library: PathBuf) {
        cdca_eval::store::set_program(library);
    }

    /// Runs a command of `cdca`, and returns its exit code.
    #[pyfunction]
    fn execute(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let code = py.detach(|| cdca_cli::execute(&cdca_eval::Registry::default(), arguments));
        // Only a Rust program does this by itself when it ends.
        let _ = std::io::stdout().flush();
        code
    }
}
