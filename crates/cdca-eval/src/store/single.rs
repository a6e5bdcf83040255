//! Results that come from no sweep. Each config is listed as a sweep of its own, so that a report shows it.

use std::path::PathBuf;

use super::{Manifest, ManifestCell, Store, digest};
use crate::{Config, DataInfo, EvalError, Experiment, Outcome, Record};

impl Store {
    /// Lists the seeds of `experiment` under `title`. Returns the folder that their models will be saved in.
    pub fn list_run(&self, title: &str, experiment: &Experiment) -> Result<PathBuf, EvalError> {
        let (config, data) = (experiment.config(), experiment.data().info());
        self.list(run_name(experiment), title, config, data, |seed| self.key(experiment, seed))?;
        Ok(self.models(experiment))
    }

    /// Stores the record and the models of one of those seeds.
    pub fn save_outcome(&self, experiment: &Experiment, outcome: &Outcome) -> Result<(), EvalError> {
        self.save(&self.key(experiment, outcome.seed), &Record::new(experiment, outcome))?;
        experiment.save_models(outcome, &self.models(experiment).join(format!("seed-{}", outcome.seed)))
    }

    /// Stores the score of an outside model. Scores that differ only in their seed are listed together.
    pub fn save_score(&self, title: &str, record: &Record) -> Result<(), EvalError> {
        let (config, data) = (&record.config, &record.data);
        let key = |seed| digest(format!("score {:?} {}", config.with_seed(seed), data.fingerprint));
        self.save(&key(config.seed), record)?;
        self.list(format!("score-{}", &key(0)[..8]), title, config, data, key)
    }

    fn list(
        &self,
        name: String,
        title: &str,
        config: &Config,
        data: &DataInfo,
        key: impl Fn(u64) -> String,
    ) -> Result<(), EvalError> {
        let cell = |seed| ManifestCell { seed, key: Some(key(seed)), ..ManifestCell::of(config) };
        let manifest = Manifest {
            build: self.build.clone(),
            title: title.into(),
            quick: false,
            plan: name.clone(),
            datasets: vec![data.clone()],
            cells: config.seed_range().map(cell).collect(),
            name,
        };
        // A file for each range of seeds, which a reader merges: no two processes ever have to amend one file.
        self.save_manifest(&format!("{}-seeds-{}+{}", manifest.name, config.seed, config.seeds), &manifest)
    }

    fn models(&self, experiment: &Experiment) -> PathBuf {
        self.folder.join("models").join(run_name(experiment))
    }
}

fn run_name(experiment: &Experiment) -> String {
    let hash = digest(format!("{:?} {}", experiment.config().with_seed(0), experiment.data().info().fingerprint));
    format!("run-{}", &hash[..8])
}
