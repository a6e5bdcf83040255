use std::io::Write;

use clap::CommandFactory;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(cdca completions bash)
  cdca completions fish > ~/.config/fish/completions/cdca.fish")]
pub struct CompletionsCommand {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

impl CompletionsCommand {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        // `generate` panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "cdca", &mut script);
        Ok(out.write_all(&script)?)
    }
}
