use std::io::Write;
use std::path::{Path, PathBuf};

use cdca_eval::store;
use cdca_report::{ReportOptions, Spread, View};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca report results
  cdca report shard-1 shard-2 --out report
  cdca report results --markdown results.md
  cdca report results --title \"Defenses on Cora\" --name prune=Prune --metric target_accuracy,ca --spread std")]
pub struct ReportCommand {
    /// Folders that `sweep`, `run` or `score` wrote with --out, or files from `pack`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where the page, the Markdown, the figures and the tables go [default: report/ in the first DIR, or beside a file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write only the Markdown, to this file, with its figures in figures/ beside it
    #[arg(long, value_name = "FILE", conflicts_with = "out")]
    markdown: Option<PathBuf>,
    /// The page's title. In a report of one sweep, it also starts each caption
    #[arg(long)]
    title: Option<String>,
    /// What to call a method, a label, a data set, a metric or a setting. May be repeated
    #[arg(long = "name", value_name = "USUAL=YOURS", value_parser = renaming)]
    names: Vec<(String, String)>,
    /// The metrics of the main tables and figures, in order [default: those that suit the sweep]
    #[arg(long = "metric", value_name = "KEY", value_delimiter = ',')]
    metrics: Vec<String>,
    /// What follows each mean: half its 95% interval, or the standard deviation
    #[arg(long, value_name = "interval|std", default_value = "interval")]
    spread: Spread,
    /// Whose best figures are bold [default: the defender's where defenses are compared]
    #[arg(long, value_name = "attacker|defender")]
    view: Option<View>,
    /// Let the seeds of different builds share a mean
    #[arg(long)]
    pool_builds: bool,
}

/// A label may have ` = ` in it, so an equals sign between spaces does not split.
fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let mut signs = text.match_indices('=').map(|(at, _)| at);
    let at = signs.clone().find(|&at| !text[..at].ends_with(' ')).or(signs.next());
    let at = at.ok_or("give the usual name, an equals sign and yours, as in prune=Prune")?;
    Ok((text[..at].trim().into(), text[at + 1..].trim().into()))
}

impl ReportCommand {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let Self { folders, title, names, metrics, spread, view, pool_builds, .. } = self;
        let options = ReportOptions { title, names: names.into_iter().collect(), metrics, spread, view, pool_builds };
        let report = cdca_report::Report::with_options(&store::read(&folders)?, &options)?;
        let written = match self.markdown {
            Some(file) => report.write_markdown(&file).map(|()| file)?,
            None => report.write(&self.out.unwrap_or_else(|| default_folder(&folders[0])))?,
        };
        Ok(writeln!(out, "{}", written.display())?)
    }
}

fn default_folder(results: &Path) -> PathBuf {
    if results.is_file() { results.with_file_name("report") } else { results.join("report") }
}
