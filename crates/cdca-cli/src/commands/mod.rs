//! One file for each subcommand.

mod run;
mod sweep;

use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attack a graph, train a victim on it, and measure attack success and collateral damage
    Run(run::Run),
    /// Run a grid of settings, store every result, and resume where it stopped
    Sweep(sweep::Sweep),
}

impl Command {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        match self {
            Self::Run(command) => command.execute(out),
            Self::Sweep(command) => command.execute(out),
        }
    }
}
