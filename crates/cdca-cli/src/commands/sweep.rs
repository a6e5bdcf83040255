use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::bail;
use cdca_eval::store::Store;
use cdca_eval::sweep::{self, Limits, Shard, SweepPlan};
use cdca_eval::{EvalError, Registry, Settings};
use cdca_graph::{NamedSet, Presence};

use crate::run_args::Overrides;
use crate::{allocator, progress, sweep_table};

#[derive(clap::Args)]
#[command(after_help = "A sweep file holds settings, and a grid of lists to cross:
  dataset = \"demo\"
  seeds = 3
  [grid]
  attack = [\"cdca\", \"ugba\"]
  defense = [\"none\", \"prune\"]

Examples:
  cdca sweep grid.toml
  cdca sweep grid.toml --dry-run
  cdca sweep grid.toml --shard 2/8 --out results")]
pub struct SweepCommand {
    /// Sweep files. Those of one call share their trained models
    #[arg(value_name = "CONFIG.toml", required = true)]
    files: Vec<PathBuf>,
    /// The folder of results. A second call resumes from it. With --quick the default is results/quick
    #[arg(long, value_name = "DIR", default_value = "results", default_value_if("quick", "true", "results/quick"))]
    out: PathBuf,
    /// The most runs at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The memory that those runs may take together [default: what is available]
    #[arg(long, value_name = "MB")]
    memory: Option<u32>,
    /// Run only the I-th of N parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List the cells that would run; download and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Use the files' `[quick]` tables, on the synthetic demo graph
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    overrides: Overrides,
}

impl SweepCommand {
    pub fn execute(self, registry: &Registry, out: &mut impl Write) -> anyhow::Result<()> {
        let sweeps = self.sweeps()?;
        let (plan, store) = (self.plan(registry, &sweeps)?, Store::open(&self.out)?);
        let work = plan.work(&store, self.shard.unwrap_or(Shard::WHOLE));
        work.check()?;
        let count = work.cells().len();

        let tally = format!("{count} cells to run, {} already in {}", work.stored(), self.out.display());
        let mut failed = Vec::new();
        if self.dry_run {
            work.cells().chain([tally]).try_for_each(|line| writeln!(out, "{line}"))?;
        } else {
            tracing::info!("{tally}");
            allocator::prepare_for(work.memory_needed());
            let memory = self.memory.map(|megabytes| u64::from(megabytes) * 1_000_000);
            failed = work.run(Limits { jobs: self.jobs.map(usize::from), memory }, progress::cells(count))?;
            for sweep in plan.results(&store) {
                let printed = writeln!(out, "{}\n", sweep_table::render(&sweep, store.build())?);
                // A closed pipe must not hide a failure.
                printed.or_else(|error| if work.shortfall(&failed).is_none() { Err(error) } else { Ok(()) })?;
            }
        }
        work.shortfall(&failed).map_or(Ok(()), |shortfall| bail!(shortfall))
    }

    fn sweeps(&self) -> Result<Vec<sweep::Sweep>, EvalError> {
        let settings = self.overrides.over(Settings::default())?;
        let sweeps = self.files.iter().map(|file| Ok(sweep::Sweep::from_file(file)?.with(&settings)));
        sweeps.map(|sweep| if self.quick { sweep.map(sweep::Sweep::quick) } else { sweep }).collect()
    }

    fn plan(&self, registry: &Registry, sweeps: &[sweep::Sweep]) -> Result<SweepPlan, EvalError> {
        SweepPlan::with_source(registry, sweeps, |config| {
            let loader = config.loader();
            let name = &config.dataset;
            let would_download = NamedSet::find(name).is_some() && loader.presence(name) == Presence::Absent;
            if self.dry_run && would_download {
                return Ok(None);
            }
            sweep::load_unless_large(&loader, name, progress::downloads())
        })
    }
}
