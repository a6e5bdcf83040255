//! Records grouped over their seeds. Only seeds of one config, one build and one version of each method share a mean.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use cdca_eval::store::{StoredCell, StoredSweep};
use cdca_eval::{DataInfo, Estimate, EvalError, Record, Settings, caveat_of, plain_value};
use cdca_models::Source;

use crate::metric;
use crate::results::distinct;

pub const DATASET: &str = "dataset";
pub const ATTACK: &str = "attack";
pub const DEFENSE: &str = "defense";
pub const VICTIM: &str = "victim";
/// The facts that have a name of their own. Every setting belongs to one of them.
pub const ROLES: [&str; 4] = [DATASET, ATTACK, DEFENSE, VICTIM];
/// The fact that names an attack together with its variant's label.
pub const METHOD: &str = "method";
pub const BUILD: &str = "build";
pub const VERSIONS: &str = "versions";
/// Counts the results that one config and seed has from one build, from the latest back.
pub const ATTEMPT: &str = "attempt";

/// Settings by their keys, as text.
pub type Facts = BTreeMap<String, String>;

/// One seed with its record.
#[derive(Debug, Clone, Copy)]
pub struct SeedRun<'a> {
    pub sweep: &'a StoredSweep,
    pub cell: &'a StoredCell,
    pub record: &'a Record,
}

/// The seeds of one config that have a record. There is at least one.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    /// Every setting but the seed, and the facts that have a constant above.
    pub facts: Facts,
    /// The settings that differ from their defaults.
    pub departures: Facts,
    /// The role whose name its label follows.
    pub label_role: &'static str,
    pub runs: Vec<SeedRun<'a>>,
    /// Whether a later attempt at this config takes its place in the main tables.
    pub is_superseded: bool,
}

/// What must be equal for two seeds to share a mean, besides their settings.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Edition<'a> {
    build: Option<&'a str>,
    versions: String,
    has_failed_since: bool,
}

/// The series of one config and edition, each with its place in the order of the sweeps.
#[derive(Default)]
struct Attempts<'a> {
    series: Vec<(usize, Series<'a>)>,
    /// The axes of a grid that this config does not read. It holds their defaults, which say nothing.
    idle_axes: HashSet<&'a str>,
}

/// The configs of `sweeps` that have a result, in the order of their files.
pub fn series_of<'a>(
    sweeps: impl IntoIterator<Item = &'a StoredSweep>,
    pool_builds: bool,
) -> Result<Vec<Series<'a>>, EvalError> {
    let mut runs = Vec::from_iter(sweeps.into_iter().flat_map(runs_of).enumerate());
    runs.sort_by_key(|(_, (run, _))| Reverse(run.cell.asked));

    let mut configs: HashMap<_, Attempts> = HashMap::new();
    let mut latest = HashMap::new();
    for (position, (run, has_failed_since)) in runs {
        let mut series = Series::of(run)?;
        let build = (!pool_builds).then_some(run.cell.build.as_str());
        let edition = Edition { build, versions: series.fact(VERSIONS).into(), has_failed_since };
        let is_latest = *latest.entry(series.subject()).or_insert_with(|| edition.clone()) == edition;
        series.is_superseded = !is_latest || has_failed_since;
        configs.entry((series.subject(), series.facts.clone(), edition)).or_default().add(position, series);
    }

    let mut all = Vec::from_iter(configs.into_values().flat_map(Attempts::finished));
    all.sort_by_key(|(position, _)| *position);
    let mut all = Vec::from_iter(all.into_iter().map(|(_, series)| series));
    let label_role = role_of_labels(&all);
    all.iter_mut().for_each(|series| series.label_role = label_role);
    Ok(all)
}

impl<'a> Attempts<'a> {
    /// Takes a series of one run. Where its seed already has another result, that is a further attempt.
    fn add(&mut self, position: usize, mut single: Series<'a>) {
        let run = single.runs[0];
        let ignored =
            run.cell.axes.iter().filter(|(key, value)| !single.has(key, value.as_str().unwrap_or(&value.to_string())));
        self.idle_axes.extend(ignored.map(|(key, _)| key.as_str()).filter(|key| key.contains('.')));
        let mut at_this_seed = self.series.iter().filter_map(|(_, series)| series.at_seed(run.seed()));
        if at_this_seed.any(|other| other.record.metrics == run.record.metrics) {
            return;
        }
        if let Some((_, open)) = self.series.iter_mut().find(|(_, series)| series.at_seed(run.seed()).is_none()) {
            return open.runs.push(run);
        }
        single.is_superseded |= !self.series.is_empty();
        single.facts.insert(ATTEMPT.into(), (self.series.len() + 1).to_string());
        self.series.push((position, single));
    }

    fn finished(mut self) -> Vec<(usize, Series<'a>)> {
        for (_, series) in &mut self.series {
            series.runs.sort_by_key(SeedRun::seed);
            series.facts.retain(|key, _| !self.idle_axes.contains(key.as_str()));
            series.facts.insert(BUILD.into(), distinct(series.runs.iter().map(SeedRun::build)).join(" + "));
        }
        self.series
    }
}

/// Each with whether a later attempt at its cell has failed.
fn runs_of(sweep: &StoredSweep) -> impl Iterator<Item = (SeedRun<'_>, bool)> {
    let failed = sweep.cells.iter().filter(|cell| cell.result.is_err());
    let failed: HashSet<_> = failed.map(|cell| (cell.point, cell.seed)).collect();
    sweep.cells.iter().filter_map(move |cell| {
        let record = cell.result.as_ref().ok()?;
        Some((SeedRun { sweep, cell, record }, failed.contains(&(cell.point, cell.seed))))
    })
}

/// Labels follow the attack, unless all of them meet the same attacks and it is another role that they vary.
fn role_of_labels(all: &[Series]) -> &'static str {
    let is_varied = |role: &&str| {
        let mut methods: HashMap<_, HashSet<_>> = HashMap::new();
        for series in all {
            let departures = Vec::from_iter(series.departures_of(role));
            methods.entry(series.label()).or_default().insert((series.fact(role), departures));
        }
        methods.values().any(|these| methods.values().next() != Some(these))
    };
    [ATTACK, DEFENSE, VICTIM].into_iter().find(is_varied).unwrap_or(ATTACK)
}

/// The role that a setting belongs to. Those of the protocol go with the data set.
pub fn role_of(key: &str) -> &'static str {
    let table = key.split('.').next().unwrap_or(key);
    ROLES.into_iter().find(|role| *role == table).unwrap_or(DATASET)
}

/// Every setting as text. `attack`, `defense` and `victim` stand for their `name`.
fn facts_of(settings: &Settings) -> Facts {
    let fact = |(key, value): (&str, &toml::Value)| {
        let role = key.strip_suffix(".name").filter(|table| ROLES.contains(table));
        (role.unwrap_or(key).to_owned(), plain_value(value))
    };
    settings.iter().filter(|(key, _)| !["seed", "seeds"].contains(key)).map(fact).collect()
}

impl<'a> SeedRun<'a> {
    pub fn seed(&self) -> u64 {
        self.record.config.seed
    }

    /// Its build, with a hash cut to its first digits.
    pub fn build(&self) -> &'a str {
        let build = &self.cell.build;
        let is_hash = build.chars().all(|character| character.is_ascii_hexdigit());
        build.get(..8).filter(|_| is_hash).unwrap_or(build)
    }
}

impl<'a> Series<'a> {
    fn of(run: SeedRun<'a>) -> Result<Self, EvalError> {
        let Record { config, data, description, .. } = run.record;
        let mut facts = facts_of(&Settings::of(config)?);
        let attack = &config.attack.name;
        let method = run.cell.label.as_ref().map_or_else(|| attack.clone(), |label| format!("{attack}, {label}"));
        let versions = description.methods.iter().map(|method| format!("{} {}", method.name, method.version));
        facts.insert(METHOD.into(), method);
        facts.insert(DATASET.into(), data.name.clone());
        facts.insert(VERSIONS.into(), Vec::from_iter(versions).join(", "));
        let departures = description.departures.iter().map(|(key, value)| (key.clone(), plain_value(value))).collect();
        Ok(Self { facts, departures, label_role: ATTACK, runs: vec![run], is_superseded: false })
    }

    /// What it is a result of, in terms that hold across builds.
    fn subject(&self) -> (&'a str, [String; 4], Facts) {
        let names = [DATASET, METHOD, DEFENSE, VICTIM].map(|key| self.fact(key).to_owned());
        (&self.data().fingerprint, names, self.departures.clone())
    }

    /// The record of its first seed.
    pub fn record(&self) -> &'a Record {
        self.runs[0].record
    }

    pub fn data(&self) -> &'a DataInfo {
        &self.record().data
    }

    pub fn label(&self) -> Option<&'a str> {
        self.runs[0].cell.label.as_deref()
    }

    /// Empty if none of its methods has such a setting.
    pub fn fact(&self, key: &str) -> &str {
        self.facts.get(key).map_or("", String::as_str)
    }

    /// Whether a setting has `value`, however that number is spelled.
    pub fn has(&self, key: &str, value: &str) -> bool {
        let as_number = value.parse::<f64>().map(|number| number.to_string());
        self.facts.get(key).is_some_and(|fact| fact == value || as_number.as_ref() == Ok(fact))
    }

    pub fn departures_of(&self, role: &str) -> impl Iterator<Item = (&str, &str)> {
        let departures = self.departures.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        departures.filter(move |(key, _)| role_of(key) == role)
    }

    /// The name and the source of each method in `role`. A chain of defenses has several.
    pub fn methods(&self, role: &str) -> impl Iterator<Item = (&'a str, &'a Source)> {
        let methods = self.record().description.methods.iter().filter(move |method| method.role.to_string() == role);
        methods.map(|method| (method.name.as_str(), &method.source))
    }

    /// Whether what fills `role` is only there for reference.
    pub fn is_control(&self, role: &str) -> bool {
        self.methods(role).all(|(_, source)| matches!(source, Source::Control))
    }

    /// Why this result shows nothing, if that holds for any of its seeds.
    pub fn caveat(&self) -> Option<String> {
        caveat_of(self.runs.iter().map(|run| run.record))
    }

    /// Everything in it that a user may give another name.
    pub fn nameable(&self) -> impl Iterator<Item = String> {
        let names = ROLES.into_iter().flat_map(|role| self.fact(role).split(',').chain([self.fact(role)]));
        names.chain(self.label()).map(str::to_owned).chain(self.facts.keys().cloned())
    }

    pub fn at_seed(&self, seed: u64) -> Option<&SeedRun<'a>> {
        self.runs.iter().find(|run| run.seed() == seed)
    }

    /// Whether the metric was looked for. It may still be undefined, as a rate over no nodes is.
    pub fn has_measured(&self, metric: &str) -> bool {
        self.runs.iter().any(|run| metric::read(run.record, metric).is_some())
    }

    /// A metric by seed.
    pub fn values(&self, metric: &str) -> BTreeMap<u64, f64> {
        self.runs.iter().filter_map(|run| Some((run.seed(), metric::read(run.record, metric)??))).collect()
    }

    pub fn estimate(&self, metric: &str) -> Estimate {
        self.values(metric).into_values().collect()
    }
}
