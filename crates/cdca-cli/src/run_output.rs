//! What `run` and `score` print.

use std::collections::BTreeMap;
use std::io::{self, Write};

use cdca_eval::metrics::Metrics;
use cdca_eval::{Config, summarise};
use serde_json::json;

use crate::result_table;

/// A seed, its metrics, and the seconds that its stages took.
pub type SeedResult = (u64, Metrics, BTreeMap<String, f64>);

/// A config and the data set that it ran on.
pub struct Subject<'a> {
    pub config: &'a Config,
    pub data_name: &'a str,
    pub synthetic: bool,
}

impl Subject<'_> {
    pub fn title(&self) -> String {
        let Config { attack, victim, defense, .. } = self.config;
        let data = data_name(self.data_name, self.synthetic);
        format!("Attack {} on {data}, {}-layer {}, defense {}", attack.name, victim.layers, victim.name, defense.name)
    }

    pub fn print(&self, runs: &[SeedResult], as_json: bool, out: &mut impl Write) -> io::Result<()> {
        let summary = summarise(runs.iter().map(|(_, metrics, _)| metrics));
        if !as_json {
            return writeln!(out, "{}\n\n{}", self.headline(), result_table::render(&summary));
        }
        let run =
            |(seed, metrics, seconds): &SeedResult| json!({ "seed": seed, "metrics": metrics, "seconds": seconds });
        let runs = Vec::from_iter(runs.iter().map(run));
        writeln!(
            out,
            "{:#}",
            json!({ "config": self.config, "synthetic": self.synthetic, "runs": runs, "summary": summary })
        )
    }

    fn headline(&self) -> String {
        let (attack, seeds) = (&self.config.attack, self.config.seed_range());
        let seeds = match self.config.seeds {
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
        format!("{}, {seeds}\n{story}", self.title())
    }
}

/// A data set's name, with the mark that generated data always carries.
pub fn data_name(name: &str, synthetic: bool) -> String {
    if synthetic { format!("{name} (synthetic)") } else { name.into() }
}
