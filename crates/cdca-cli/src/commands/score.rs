use std::io::Write;
use std::path::PathBuf;

use cdca_eval::score::Exported;
use cdca_eval::store::Store;

use crate::run_output;

#[derive(clap::Args)]
#[command(after_help = "A file of predictions is a .npy array or a table, with a row for each node of its graph:
the class, or a score for each class.

Examples:
  cdca score poisoned --clean clean.npy --triggered triggered.npy
  cdca score poisoned --clean clean.csv --triggered triggered.csv --name gin --layers 3 --out results")]
pub struct ScoreCommand {
    /// The folder that `cdca export` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The model's predictions on test_clean.npz
    #[arg(long, value_name = "FILE")]
    clean: PathBuf,
    /// Its predictions on test_triggered.npz
    #[arg(long, value_name = "FILE")]
    triggered: PathBuf,
    /// The same two files from a model trained without poison, for the clean_model metrics
    #[arg(long, num_args = 2, action = clap::ArgAction::Set, value_names = ["CLEAN", "TRIGGERED"])]
    control: Vec<PathBuf>,
    /// What results call the model
    #[arg(long, default_value = "external")]
    name: String,
    /// How many hops around the targets to measure [default: the export's --layers]
    #[arg(long, value_name = "N")]
    layers: Option<usize>,
    /// Store the result for `cdca report`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

impl ScoreCommand {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let exported = Exported::open(&self.folder)?;
        let victim = exported.predictions(&self.clean, &self.triggered)?;
        let control = self.control.first_chunk().map(|[clean, triggered]| exported.predictions(clean, triggered));
        let layers = self.layers.unwrap_or(exported.manifest().config.layers());
        let record = exported.score(&self.name, layers, &victim, control.transpose()?.as_ref())?;

        self.out.iter().try_for_each(|folder| Store::open(folder)?.save_score(&record.title(), &record))?;
        Ok(run_output::print(vec![record], self.json, out)?)
    }
}
