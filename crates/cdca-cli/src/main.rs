//! The `cdca` binary, with the built-in methods.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: cdca_cli::Allocator = cdca_cli::ALLOCATOR;

fn main() -> ExitCode {
    cdca_cli::main(&cdca_eval::Registry::default())
}
