//! The calls that train.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use cdca_cli::prepare_allocator;
use cdca_cli::text::{print_run, sweep_table};
use cdca_eval::store::{Store, StoredCell, build_id};
use cdca_eval::sweep::{Finished, Limits, Shard, Sweep, SweepPlan, load_unless_large};
use cdca_eval::{Config, EvalError, Experiment, RunResult};
use cdca_models::toml::Table;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use super::{settings_of, with_text};
use crate::data::{DataSources, downloads};
use crate::failure::CallFailure;
use crate::methods::{PythonKind, registry};
use crate::session::Session;
use crate::values::table_of;

#[pyfunction]
pub fn run(
    watcher: &Bound<'_, PyAny>,
    held: &Bound<'_, PyDict>,
    methods: Vec<Bound<'_, PyAny>>,
    layers: Vec<Bound<'_, PyDict>>,
    out: Option<PathBuf>,
) -> PyResult<String> {
    let (sources, methods, settings) = (DataSources::new(held)?, PythonKind::all(&methods)?, settings_of(&layers)?);
    Session::run(watcher, move |session| {
        let registry = registry(methods, session)?;
        let dataset = sources.load(&Config::preview(&registry, &settings)?, session)?;
        let experiment = Experiment::new(&registry, &settings, dataset.into())?;
        prepare_allocator(experiment.memory_needed());

        let store = out.map(Store::open).transpose()?;
        let records = experiment.record_seeds(store.as_ref(), |seed| Some(session.stages(format!("seed {seed}: "))))?;
        let result = serde_json::to_value(RunResult::new(records.clone(), build_id()?))?;
        Ok(with_text(result, |text| print_run(records, false, text))?)
    })
}

/// The flags of `cdca sweep`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SweepOptions {
    out: PathBuf,
    jobs: Option<usize>,
    memory: Option<u64>,
    shard: Option<String>,
    quick: bool,
}

enum WrittenSweep {
    Table(Table),
    File(PathBuf),
}

#[pyfunction]
pub fn sweep(
    watcher: &Bound<'_, PyAny>,
    held: &Bound<'_, PyDict>,
    methods: Vec<Bound<'_, PyAny>>,
    sweeps: Vec<Bound<'_, PyAny>>,
    settings: Bound<'_, PyDict>,
    options: SweepOptions,
) -> PyResult<String> {
    let (sources, methods, settings) = (DataSources::new(held)?, PythonKind::all(&methods)?, settings_of(&[settings])?);
    let written = sweeps.iter().map(WrittenSweep::new).collect::<PyResult<Vec<_>>>()?;
    Session::run(watcher, move |session| {
        let mut sweeps = Vec::new();
        for sweep in written {
            let sweep = sweep.read()?.with(&settings);
            sweeps.push(if options.quick { sweep.quick() } else { sweep });
        }
        let source = |config: &Config| match sources.held(config, session) {
            Some(held) => held.map(Some),
            None => load_unless_large(&config.loader(), &config.dataset, downloads(session)),
        };
        run_plan(&SweepPlan::with_source(&registry(methods, session)?, &sweeps, source)?, options, session)
    })
}

impl WrittenSweep {
    fn new(sweep: &Bound<'_, PyAny>) -> PyResult<Self> {
        match sweep.cast::<PyDict>() {
            Ok(dictionary) => table_of(dictionary).map(Self::Table),
            Err(_) => sweep.extract().map(Self::File),
        }
    }

    fn read(self) -> Result<Sweep, EvalError> {
        match self {
            Self::Table(table) => Sweep::from_table("sweep", table),
            Self::File(path) => Sweep::from_file(&path),
        }
    }
}

fn run_plan(plan: &SweepPlan, options: SweepOptions, session: &Session) -> Result<String, CallFailure> {
    let shard = options.shard.map_or(Ok(Shard::WHOLE), |shard| shard.parse());
    let shard = shard.map_err(|problem| CallFailure::Input(problem.into()))?;
    let store = Store::open(options.out)?;
    let work = plan.work(&store, shard).reporting_to(session.hidden_stages());
    work.check()?;
    prepare_allocator(work.memory_needed());

    let (total, done) = (work.cells().len() as u64, AtomicU64::new(0));
    session.report("sweeping", 0, total);
    let failed = work.run(Limits { jobs: options.jobs, memory: options.memory }, |Finished { cell, failure }| {
        if let Some(failure) = failure {
            tracing::error!("{cell} failed: {}", failure.lines().next().unwrap_or_default());
        }
        session.report("sweeping", done.fetch_add(1, Ordering::Relaxed) + 1, total);
    })?;

    let results = plan.results(&store);
    let tables = results.iter().map(|sweep| sweep_table(sweep, store.build())).collect::<Result<Vec<_>, _>>()?;
    let mut runs = Vec::new();
    for sweep in &results {
        let own = sweep.cells.iter().filter(|cell| cell.asked == SweepPlan::THIS_CALL);
        runs.extend(own.filter_map(|cell| run_json(&sweep.name, cell)));
    }
    let failures = failed.iter().map(|Finished { cell, failure }| json!({ "cell": cell, "reason": failure }));
    let result = json!({
        "runs": runs,
        "ran": work.cells().len() - failed.len(),
        "reused": work.stored(),
        "failures": Value::from_iter(failures),
        "shortfall": work.shortfall(&failed),
        "text": tables.join("\n\n"),
    });
    Ok(result.to_string())
}

fn run_json(sweep: &str, cell: &StoredCell) -> Option<Value> {
    let record = cell.result.as_ref().ok()?;
    Some(json!({
        "sweep": sweep,
        "label": cell.label,
        "axes": cell.axes,
        "seed": cell.seed,
        "caveat": record.caveat,
        "config": record.config,
        "description": record.description,
        "data": record.data,
        "metrics": record.metrics,
        "seconds": record.seconds,
    }))
}
