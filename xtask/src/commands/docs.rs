use std::path::PathBuf;

use crate::shell;

#[derive(clap::Args)]
pub struct Docs {
    /// First add this folder's results to the committed ones, in the place of the sweeps that it has run again
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
}

impl Docs {
    pub fn execute(self) -> anyhow::Result<()> {
        // The test that compares the docs with those results can write them too.
        let mut test = shell::cargo();
        test.args(["test", "--release", "--lib", "docs::"]).env("CDCA_WRITE_DOCS", "1");
        if let Some(results) = self.from {
            test.env("CDCA_NEW_RESULTS", std::path::absolute(results)?);
        }
        shell::run(&mut test)
    }
}
