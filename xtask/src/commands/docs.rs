use std::path::PathBuf;
use std::process::Command;

use crate::shell;

#[derive(clap::Args)]
pub struct Docs {
    /// First make this folder of results the committed ones
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
}

impl Docs {
    pub fn execute(self) -> anyhow::Result<()> {
        if let Some(results) = self.from {
            let scratch = tempfile::tempdir()?;
            let packed = scratch.path().join("results.json.gz");
            shell::run(Command::new(shell::build_cdca("cpu")?).arg("pack").arg(results).arg("--out").arg(&packed))?;
            std::fs::copy(packed, shell::root().join("docs/results.json.gz"))?;
        }
        // The test that compares the docs with those results can write them too.
        let mut test = shell::cargo();
        test.args(["test", "--release", "--lib", "docs::"]).env("CDCA_WRITE_DOCS", "1");
        shell::run(&mut test)
    }
}
