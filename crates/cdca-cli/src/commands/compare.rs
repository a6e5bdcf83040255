use std::io::Write;
use std::path::PathBuf;

use cdca_eval::{Estimate, store};
use cdca_report::{CompareOptions, Difference, Differences, compare, printable, written};

use crate::text_table::text_table;

#[derive(clap::Args)]
#[command(
    after_help = "Each config of A is set against the config of B that ran under the same conditions, seed by seed.

Examples:
  cdca compare results --between guard prune
  cdca compare results --between cdca \"no collateral terms\" --metric neighbour_damage
  cdca compare results --between attack.budget=60 attack.budget=30 --json"
)]
pub struct CompareCommand {
    /// Folders that `sweep`, `run` or `score` wrote with --out, or files from `pack`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The two sides: attacks, defenses, victims, labels of variants, or KEY=VALUE
    #[arg(long, num_args = 2, action = clap::ArgAction::Set, value_names = ["A", "B"], required = true)]
    between: Vec<String>,
    /// The metrics to compare [default: the main ones for attacks or for defenses]
    #[arg(long = "metric", value_name = "KEY", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Let the seeds of different builds share a mean
    #[arg(long)]
    pool_builds: bool,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

impl CompareCommand {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let between = self.between.first_chunk().cloned().unwrap_or_default();
        let options = CompareOptions { between, metrics: self.metrics, pool_builds: self.pool_builds };
        let differences = compare(&store::read(&self.folders)?, &options)?;
        if self.json {
            return Ok(writeln!(out, "{:#}", serde_json::to_value(&differences)?)?);
        }
        Ok(print(&differences, out)?)
    }
}

/// Prints a table of the differences, under its notes.
pub fn print(
    Differences { between: [a, b], differences, notes }: &Differences,
    out: &mut impl Write,
) -> std::io::Result<()> {
    notes.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))?;
    writeln!(out, "{} minus {}, paired by seed: mean ± 95% interval", printable(a), printable(b))?;
    let header = ["conditions", "A", "B", "metric", "mean of A", "mean of B", "A − B", "seeds", ""].map(String::from);
    writeln!(out, "{}", text_table([header].into_iter().chain(differences.iter().map(row))))
}

fn row(of: &Difference) -> [String; 9] {
    let mean = |mean| written(&of.metric, &Estimate { mean, ..Estimate::default() });
    let outcome = match of.difference.mean {
        Some(difference) if of.significant && difference > 0.0 => "A is higher",
        Some(_) if of.significant => "A is lower",
        Some(_) => "no clear difference",
        None => "",
    };
    [
        of.conditions.clone(),
        of.a.clone(),
        of.b.clone(),
        of.metric.clone(),
        mean(of.mean_a),
        mean(of.mean_b),
        of.written(),
        of.difference.n.to_string(),
        outcome.into(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_that_rounds_to_zero_has_no_sign() {
        let difference = Difference {
            conditions: "demo".into(),
            a: "cdca".into(),
            b: "gta".into(),
            metric: "neighbour_damage".into(),
            measured: true,
            mean_a: Some(-0.04),
            mean_b: None,
            difference: Estimate::default(),
            significant: false,
        };
        assert_eq!(row(&difference)[4..6], ["0.0", "–"]);
    }
}
