use std::io::Write;
use std::path::PathBuf;

use cdca_eval::store::Store;
use cdca_eval::{Experiment, Outcome};
use indicatif::MultiProgress;

use crate::progress;
use crate::run_args::RunArgs;
use crate::run_output::{SeedResult, Subject};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca run
  cdca run --dataset cora --seeds 10 --out results
  cdca run --dataset my-graph/ --set attack.target_class=human
  cdca run --dataset pubmed --attack ugba --defense prune --set attack.budget=40 --json")]
pub struct Run {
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

impl Run {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let experiment = self.args.experiment()?;
        let dataset = experiment.data().raw();
        let subject = Subject { config: experiment.config(), data_name: &dataset.name, synthetic: dataset.synthetic };
        let runs = if self.load_victim.is_some() || self.args.load_generator.is_some() {
            vec![self.run_saved(&experiment)?]
        } else {
            self.run_seeds(&experiment, &subject.title())?
        };
        Ok(subject.print(&runs, self.json, out)?)
    }

    fn run_seeds(&self, experiment: &Experiment, title: &str) -> anyhow::Result<Vec<SeedResult>> {
        let (store, bars) = (self.out.as_ref().map(Store::open).transpose()?, MultiProgress::new());
        // First, so that a folder that cannot be written costs no training.
        let models = store.as_ref().map(|store| store.list_run(title, experiment)).transpose()?;
        let keep = |outcome| {
            store.iter().try_for_each(|store| store.save_outcome(experiment, &outcome)).map(|()| result(outcome))
        };
        let runs = experiment.run_seeds(|seed| Some(progress::stages(&bars, seed)), keep)?;
        models.iter().for_each(|folder| tracing::info!("the trained models are in {}", folder.display()));
        Ok(runs)
    }

    fn run_saved(&self, experiment: &Experiment) -> anyhow::Result<SeedResult> {
        let mut trial = self.args.single_trial(experiment, "a saved model")?;
        self.load_victim.iter().try_for_each(|file| experiment.load_victim(&mut trial, file))?;
        Ok(result(experiment.run_in(&trial)?))
    }
}

fn result(outcome: Outcome) -> SeedResult {
    (outcome.seed, outcome.metrics, outcome.seconds)
}
