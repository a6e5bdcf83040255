use std::process::Command;

use crate::shell;

#[derive(clap::Args)]
pub struct Ci {}

impl Ci {
    pub fn execute(self) -> anyhow::Result<()> {
        shell::run(Command::new("bash").arg(".ci/run").current_dir(shell::root()))
    }
}
