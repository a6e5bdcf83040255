use std::io::Write;
use std::path::PathBuf;

use cdca_eval::outputs::Outputs;
use cdca_eval::store;

#[derive(clap::Args)]
#[command(after_help = "`report` and `compare` take the file in the place of the folders.

Examples:
  cdca pack results --out results.json.gz
  cdca report results.json.gz --out report")]
pub struct PackCommand {
    /// Folders that `sweep`, `run` or `score` wrote with --out
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl PackCommand {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let packed = store::pack(&store::read(&self.folders)?)?;
        let (mut outputs, name) = Outputs::beside(&self.out, "pack")?;
        outputs.write(name, &packed)?;
        Ok(writeln!(out, "{}", self.out.display())?)
    }
}
