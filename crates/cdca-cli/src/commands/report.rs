use std::io::Write;
use std::path::PathBuf;

use cdca_eval::store;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca report results
  cdca report shard-1 shard-2 --out report
  cdca report results --markdown docs/results.md")]
pub struct Report {
    /// Folders that `sweep`, `run` or `score` wrote with --out
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where the page, the Markdown, the figures and the tables go [default: report/ in the first DIR]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write only the Markdown, to this file, with its figures in figures/ beside it
    #[arg(long, value_name = "FILE", conflicts_with = "out")]
    markdown: Option<PathBuf>,
}

impl Report {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let report = cdca_report::Report::new(&store::read(&self.folders)?)?;
        let written = match self.markdown {
            Some(file) => report.write_markdown(&file).map(|()| file)?,
            None => report.write(&self.out.unwrap_or_else(|| self.folders[0].join("report")))?,
        };
        Ok(writeln!(out, "{}", written.display())?)
    }
}
