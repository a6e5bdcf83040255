use std::sync::Arc;

use burn::tensor::Device;
use cdca_graph::Seed;

/// Hears `(stage, steps done, steps in all)` from every training loop, on whichever thread runs it.
pub type Progress = Arc<dyn Fn(&str, usize, usize) + Send + Sync>;

/// What a piece of training needs besides its data: a device, a random stream and somewhere to report progress.
#[derive(Clone)]
pub struct Context {
    /// Where tensors live.
    pub device: Device,
    /// The root of every random draw.
    pub seed: Seed,
    stage: String,
    progress: Option<Progress>,
}

impl Context {
    /// A context that reports no progress.
    pub fn new(device: Device, seed: Seed) -> Self {
        Self { device, seed, stage: String::new(), progress: None }
    }

    /// This context, reporting to `progress`.
    pub fn reporting_to(self, progress: Option<Progress>) -> Self {
        Self { progress, ..self }
    }

    /// The context of a named stage, which has a random stream of its own.
    pub fn stage(&self, name: &str) -> Self {
        Self { seed: self.seed.stream(name), ..self.renamed(name) }
    }

    /// The same random stream under another name in progress reports.
    pub fn renamed(&self, name: &str) -> Self {
        Self { stage: name.into(), ..self.clone() }
    }

    /// Counts `0..total`, and reports each step as it is finished.
    pub fn steps(&self, total: usize) -> impl Iterator<Item = usize> + '_ {
        let report = move |&done: &usize| self.progress.iter().for_each(|progress| progress(&self.stage, done, total));
        (0..=total).inspect(report).filter(move |&step| step < total)
    }
}
