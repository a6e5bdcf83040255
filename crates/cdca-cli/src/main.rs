//! The `cdca` binary: arguments, progress and exit codes. Results go to stdout, and all else to stderr.

mod allocator;
mod commands;
mod progress;
mod result_table;
mod run_args;
mod run_output;
mod sweep_table;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use cdca_eval::EvalError;
use cdca_graph::LoadError;
use clap::Parser;

/// Run and compare backdoor attacks on graph neural networks, and defenses against them.
#[derive(Parser)]
#[command(
    name = "cdca",
    version,
    after_help = "Examples:
  cdca run                                      CDCA on a built-in synthetic graph
  cdca run --dataset cora --seeds 10            the same on Cora, which it downloads
  cdca run --dataset my-graph/ --defense prune  your own graph, with a defense
  cdca sweep grid.toml && cdca report results   many runs, and a page that compares them

`cdca COMMAND --help` has examples of each command."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let logs = tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_target(false);
    logs.log_internal_errors(false).init();
    let Err(error) = Cli::parse().command.execute(&mut io::stdout()) else { return ExitCode::SUCCESS };
    // Whoever closed the pipe has read all that they wanted.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {error:#}");
    let is_bad_input = error.downcast_ref().is_some_and(EvalError::is_bad_input)
        || error.downcast_ref().is_some_and(LoadError::is_bad_input);
    ExitCode::from(if is_bad_input { 2 } else { 1 })
}
