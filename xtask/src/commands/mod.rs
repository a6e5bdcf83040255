//! One file for each chore.

mod reproduce;

/// Repository chores
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask")]
pub enum Command {
    /// Run experiments of the paper and write their report
    Reproduce(reproduce::Reproduce),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Reproduce(command) => command.execute(),
        }
    }
}
