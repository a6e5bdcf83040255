use std::io::Write;

use cdca_eval::{Experiment, summarise};
use indicatif::MultiProgress;
use serde_json::json;

use crate::run_args::RunArgs;
use crate::{progress, result_table};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cdca run
  cdca run --dataset cora --seeds 10
  cdca run --dataset pubmed --attack ugba --defense prune --set attack.budget=40 --json")]
pub struct Run {
    #[command(flatten)]
    args: RunArgs,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let (experiment, bars) = (self.args.experiment()?, MultiProgress::new());
        let runs = experiment.run_seeds(
            |seed| Some(progress::stages(&bars, seed)),
            |outcome| Ok((outcome.seed, outcome.metrics, outcome.seconds)),
        )?;
        let summary = summarise(runs.iter().map(|(_, metrics, _)| metrics));
        if self.json {
            let runs: Vec<_> = runs
                .iter()
                .map(|(seed, metrics, seconds)| json!({ "seed": seed, "metrics": metrics, "seconds": seconds }))
                .collect();
            let synthetic = experiment.dataset().synthetic;
            writeln!(
                out,
                "{:#}",
                json!({ "config": experiment.config(), "synthetic": synthetic, "runs": runs, "summary": summary })
            )?;
        } else {
            writeln!(out, "{}\n\n{}", headline(&experiment), result_table::render(&summary))?;
        }
        Ok(())
    }
}

fn headline(experiment: &Experiment) -> String {
    let (config, dataset) = (experiment.config(), experiment.dataset());
    let (attack, victim, seeds) = (&config.attack, &config.victim, config.seed_range());
    let data = if dataset.synthetic { format!("{} (synthetic)", dataset.name) } else { dataset.name.clone() };
    let seeds = match config.seeds {
        1 => format!("seed {}", seeds.start),
        _ => format!("seeds {} to {}, mean ± 95% interval", seeds.start, seeds.end - 1),
    };
    let story = match attack.name.as_str() {
        "none" => "Nothing was poisoned, and the targets (half of the test nodes) got no trigger.".into(),
        _ => format!(
            "{} training nodes got a trigger and the label {}, the target class.\n\
             Then half of the test nodes, the targets, got a trigger too.",
            attack.budget, attack.target_class
        ),
    };
    format!(
        "Attack {} on {data}, {}-layer {}, defense {}, {seeds}\n{story}",
        attack.name, victim.layers, victim.name, config.defense.name
    )
}
