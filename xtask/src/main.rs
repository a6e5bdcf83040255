//! Repository chores. They call the `cdca` binary and hold no experiment logic.

mod commands;
mod shell;
mod timing;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(error) = commands::Command::parse().execute() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
