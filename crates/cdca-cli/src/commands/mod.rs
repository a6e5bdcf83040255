//! One file for each subcommand.

mod run;

use std::io::Write;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attack a graph, train a victim on it, and measure attack success and collateral damage
    Run(run::Run),
}

impl Command {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        match self {
            Self::Run(command) => command.execute(out),
        }
    }
}
