//! One file for each subcommand.

mod audit;
mod compare;
mod completions;
mod export;
mod fetch;
mod inspect;
mod list;
mod pack;
mod report;
mod run;
mod score;
mod sweep;

use std::io::Write;

use cdca_eval::Registry;

pub use self::audit::print as print_audit;
pub use self::compare::print as print_comparison;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attack a graph, train a victim on it, and measure attack success and collateral damage
    Run(run::RunCommand),
    /// Run a grid of settings, store every result, and resume where it stopped
    Sweep(sweep::SweepCommand),
    /// Turn stored results into a page, and into tables in Markdown, CSV and LaTeX
    Report(report::ReportCommand),
    /// Say whether two methods differ, from stored results paired by seed
    Compare(compare::CompareCommand),
    /// Put the metrics of stored results into one small file, to publish or to commit
    Pack(pack::PackCommand),
    /// Show what is read from a data set, and what is dropped
    Inspect(inspect::InspectCommand),
    /// Say whether a graph looks poisoned, towards which class, and where
    Audit(audit::AuditCommand),
    /// Write the poisoned graphs as npz files, to attack a model of your own
    Export(export::ExportCommand),
    /// Measure your own model's predictions on an export
    Score(score::ScoreCommand),
    /// Download data sets ahead of time
    Fetch(fetch::FetchCommand),
    /// List the data sets, attacks, defenses, victims, backends and settings
    List(list::ListCommand),
    /// Print a script that completes these commands in a shell
    Completions(completions::CompletionsCommand),
}

impl Command {
    pub fn execute(self, registry: &Registry, out: &mut impl Write) -> anyhow::Result<()> {
        match self {
            Self::Run(command) => command.execute(registry, out),
            Self::Sweep(command) => command.execute(registry, out),
            Self::Report(command) => command.execute(out),
            Self::Compare(command) => command.execute(out),
            Self::Pack(command) => command.execute(out),
            Self::Inspect(command) => command.execute(registry, out),
            Self::Audit(command) => command.execute(out),
            Self::Export(command) => command.execute(registry, out),
            Self::Score(command) => command.execute(out),
            Self::Fetch(command) => command.execute(out),
            Self::List(command) => command.execute(registry, out),
            Self::Completions(command) => command.execute(out),
        }
    }
}
