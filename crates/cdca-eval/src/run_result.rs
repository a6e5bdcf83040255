use std::collections::BTreeMap;

use serde::Serialize;

use crate::metrics::Metrics;
use crate::{Config, DataInfo, Description, Estimate, Provenance, Record, summarise};

/// The seeds of one config together. It serialises to what `cdca run --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunResult {
    /// A sentence that says why the result shows nothing, if that holds for any seed.
    pub caveat: Option<String>,
    /// Its methods and data on one line.
    pub title: String,
    /// The resolved config.
    pub config: Config,
    /// Its methods, and its departures from their defaults.
    pub description: Description,
    /// The data set.
    pub data: DataInfo,
    /// Whether any of that was generated.
    pub synthetic: bool,
    /// A hash of the program that ran it.
    pub build: String,
    /// Each seed.
    pub runs: Vec<SeedResult>,
    /// Each metric over the seeds.
    pub summary: BTreeMap<String, Estimate>,
}

/// One seed of a [`RunResult`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SeedResult {
    /// The seed.
    pub seed: u64,
    /// Why its metrics show nothing, if they do not.
    pub caveat: Option<String>,
    /// Every metric.
    pub metrics: Metrics,
    /// The wall time of each stage and their `total`.
    pub seconds: BTreeMap<String, f64>,
    /// What the metrics were measured on.
    #[serde(flatten)]
    pub provenance: Option<Provenance>,
}

impl RunResult {
    /// Joins the records of one config's seeds, which are in order. There is no result without any.
    pub fn new(records: Vec<Record>, build: String) -> Option<Self> {
        let first = records.first()?.clone();
        Some(Self {
            caveat: caveat_of(&records),
            title: first.title(),
            config: Config { seeds: records.len() as u64, ..first.config },
            description: first.description,
            synthetic: first.data.synthetic,
            data: first.data,
            build,
            summary: summarise(records.iter().map(|record| &record.metrics)),
            runs: records.into_iter().map(SeedResult::from).collect(),
        })
    }
}

/// The sentence to put first if some of these seeds of one config show nothing.
pub fn caveat_of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<String> {
    let records = Vec::from_iter(records);
    let empty = Vec::from_iter(records.iter().filter_map(|record| Some((record.config.seed, record.caveat.as_ref()?))));
    let (seed, reason) = empty.first()?;
    Some(match records.len() {
        1 => format!("This result shows nothing: {reason}."),
        seeds => format!("This result shows nothing at {} of {seeds} seeds. At seed {seed}, {reason}.", empty.len()),
    })
}

impl From<Record> for SeedResult {
    fn from(Record { config, caveat, metrics, seconds, provenance, .. }: Record) -> Self {
        Self { seed: config.seed, caveat, metrics, seconds, provenance }
    }
}
