//! One file for each chore.

mod bench;
mod ci;
mod docs;
mod reproduce;
mod standin;
mod survey;

/// Repository chores
#[derive(clap::Parser)]
#[command(bin_name = "cargo xtask")]
pub enum Command {
    /// Run experiments of the paper and write their report
    Reproduce(reproduce::Reproduce),
    /// Write the docs' tables and figures anew from the committed results
    Docs(docs::Docs),
    /// Time `cdca run` side by side with PyTorch Geometric and hand-tuned PyTorch
    Bench(bench::Bench),
    /// Time every attack, defense, victim and command on some data sets
    Survey(survey::Survey),
    /// Write `arxiv-standin`: the real arXiv graph with generated features
    Standin(standin::Standin),
    /// Run every check, by way of `.ci/run`
    Ci(ci::Ci),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Reproduce(command) => command.execute(),
            Self::Docs(command) => command.execute(),
            Self::Bench(command) => command.execute(),
            Self::Survey(command) => command.execute(),
            Self::Standin(command) => command.execute(),
            Self::Ci(command) => command.execute(),
        }
    }
}
