use std::io::Write;
use std::path::PathBuf;

use cdca_eval::store::Store;
use cdca_eval::{Experiment, Record, Registry};
use indicatif::MultiProgress;

use crate::run_args::RunArgs;
use crate::{progress, run_output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca run
  cdca run --dataset cora --seeds 10 --out results
  cdca run --dataset my-graph/ --set attack.target_class=human
  cdca run --dataset pubmed --attack ugba --defense prune --set attack.budget=40 --json")]
pub struct RunCommand {
    #[command(flatten)]
    args: RunArgs,
    /// Use a victim that --out saved, and train none
    #[arg(long, value_name = "FILE")]
    load_victim: Option<PathBuf>,
    /// Store the results for `cdca report`, and the victims and generators as safetensors
    #[arg(long, value_name = "DIR", conflicts_with_all = ["load_victim", "load_generator"])]
    out: Option<PathBuf>,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

impl RunCommand {
    pub fn execute(self, registry: &Registry, out: &mut impl Write) -> anyhow::Result<()> {
        let experiment = self.args.experiment(registry)?;
        let records = if self.load_victim.is_some() || self.args.load_generator.is_some() {
            vec![self.run_saved(&experiment)?]
        } else {
            self.run_seeds(&experiment)?
        };
        Ok(run_output::print(records, self.json, out)?)
    }

    fn run_seeds(&self, experiment: &Experiment) -> anyhow::Result<Vec<Record>> {
        let store = self.out.as_ref().map(Store::open).transpose()?;
        let bars = MultiProgress::new();
        Ok(experiment.record_seeds(store.as_ref(), |seed| Some(progress::stages(&bars, seed)))?)
    }

    fn run_saved(&self, experiment: &Experiment) -> anyhow::Result<Record> {
        let mut trial = self.args.single_trial(experiment, "a saved model")?;
        self.load_victim.iter().try_for_each(|file| experiment.load_victim(&mut trial, file))?;
        Ok(Record::new(experiment, &experiment.run_in(&trial)?))
    }
}
