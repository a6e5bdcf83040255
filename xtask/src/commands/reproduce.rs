use std::path::PathBuf;
use std::process::Command;

use crate::shell;

/// Each has a file in `configs/`.
const EXPERIMENTS: [&str; 12] = [
    "table1",
    "table2",
    "table3",
    "fig3",
    "fig4",
    "fig5",
    "fig6",
    "recipe",
    "physics",
    "baselines",
    "defenses",
    "certificates",
];

#[derive(clap::Args)]
pub struct Reproduce {
    /// The experiments to run
    #[arg(required = true, value_parser = [&EXPERIMENTS[..], &["all"]].concat())]
    experiments: Vec<String>,
    /// Run short forms on the synthetic demo graph, offline
    #[arg(long)]
    quick: bool,
    /// Where the tensors live
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "ndarray", "wgpu"])]
    backend: String,
    /// How many seeds to run [default: each experiment's own]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// The folder of results [default: results, or results/quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Reproduce {
    pub fn execute(self) -> anyhow::Result<()> {
        let cdca = shell::build_cdca(&self.backend)?;
        let out = self.out.unwrap_or_else(|| shell::root().join(if self.quick { "results/quick" } else { "results" }));
        let is_wanted = |name: &&str| self.experiments.iter().any(|wanted| wanted == name || wanted == "all");
        let files =
            EXPERIMENTS.into_iter().filter(is_wanted).map(|name| shell::root().join(format!("configs/{name}.toml")));

        // In one call, the experiments share their trained models.
        let mut sweep = Command::new(&cdca);
        sweep.arg("sweep").args(files).args(["--backend", &self.backend]).arg("--out").arg(&out);
        sweep.args(self.quick.then_some("--quick")).args(self.seeds.map(|seeds| format!("--seeds={seeds}")));
        let swept = shell::run(&mut sweep);
        // The report lists failed cells beside the others.
        let reported = shell::run(Command::new(&cdca).arg("report").arg(&out));
        swept.and(reported)
    }
}
