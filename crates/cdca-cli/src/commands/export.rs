use std::io::Write;
use std::path::PathBuf;

use cdca_eval::Registry;
use cdca_eval::export::export;

use crate::run_args::RunArgs;

#[derive(clap::Args)]
#[command(after_help = "An export has one seed, and no defense is applied to it.

Examples:
  cdca export --dataset cora --out poisoned
  cdca export --dataset my-graph.npz --attack ugba --seed 3 --out poisoned")]
pub struct ExportCommand {
    #[command(flatten)]
    args: RunArgs,
    /// The folder to write the files into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl ExportCommand {
    pub fn execute(self, registry: &Registry, out: &mut impl Write) -> anyhow::Result<()> {
        let experiment = self.args.experiment(registry)?;
        if experiment.config().defense.name != "none" {
            tracing::warn!("an export holds the graphs as the attacker leaves them, so no defense is applied");
        }
        let manifest = export(&experiment, &self.args.single_trial(&experiment, "an export")?, &self.out)?;
        if let Some(classes) = manifest.provenance.as_ref().map(|made| made.target_classes).filter(|&count| count > 1) {
            tracing::warn!("the attack has {classes} target classes, and the targets get the trigger for one of them");
        }
        Ok(writeln!(
            out,
            "Attack {} on {}, target class {}, is in {}:
  train.npz           the training graph, with {} poisoned hosts
  test_clean.npz      the whole graph
  test_triggered.npz  the whole graph, with triggers on {} targets
  manifest.json       the hosts, the targets and the settings
Train a model on the first, and give its predictions on the next two to `cdca score`.",
            manifest.description.attack(),
            manifest.data.marked_name(),
            manifest.target_class_name,
            self.out.display(),
            manifest.hosts.len(),
            manifest.targets.len()
        )?)
    }
}
