//! The records of a sweep, grouped over seeds and found by their settings.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use toml::Value;

use cdca_eval::store::StoredSweep;
use cdca_eval::{DataInfo, Estimate, EvalError, Record, Settings, metrics};

/// The fact that names an attack together with its variant's label.
pub const METHOD: &str = "method";
pub const DATASET: &str = "dataset";
pub const DEFENSE: &str = "defense";
/// The attacks and defenses that this project adds to the paper and its baselines.
const EXTENSIONS: [&str; 2] = ["cdca-plus", "guard"];

/// The seeds of one config that have a record. There is at least one.
#[derive(Debug, Clone)]
pub struct Series<'a> {
    /// Every setting as text, and [`METHOD`].
    pub facts: BTreeMap<String, String>,
    pub records: Vec<&'a Record>,
}

impl<'a> Series<'a> {
    fn new(sweep: &StoredSweep, label: Option<&str>, records: Vec<&'a Record>) -> Result<Self, EvalError> {
        let Record { config, data, .. } = records[0];
        let fact = |(key, value): (&str, &Value)| {
            let text = match value {
                Value::String(text) => text.clone(),
                Value::Float(number) => number.to_string(),
                other => other.to_string(),
            };
            (key.strip_suffix(".name").unwrap_or(key).to_owned(), text)
        };
        let mut facts: BTreeMap<_, _> =
            Settings::of(config)?.iter().filter(|(key, _)| *key != "seed").map(fact).collect();
        let attack = &config.attack.name;
        facts.insert(METHOD.into(), label.map_or_else(|| attack.clone(), |label| format!("{attack}, {label}")));
        facts.insert(DATASET.into(), sweep.name_of(data).into());
        Ok(Self { facts, records })
    }

    pub fn fact(&self, key: &str) -> &str {
        self.facts.get(key).map_or("", String::as_str)
    }

    /// A fact as a reader sees it, with synthetic data and our extensions marked.
    pub fn shown(&self, key: &str) -> String {
        match key {
            DATASET => shown_data(self.fact(key), &self.records[0].data),
            METHOD | DEFENSE | "attack" => shown_method(self.fact(key)),
            _ => self.fact(key).into(),
        }
    }

    /// A metric by seed. `damage_K` is neighbour damage in ring K.
    pub fn values(&self, metric: &str) -> BTreeMap<u64, f64> {
        let value = |record: &Record| match metric.strip_prefix("damage_") {
            Some(ring) => metrics::damage(&record.metrics, ring.parse().ok()?),
            None => *record.metrics.get(metric)?,
        };
        self.records.iter().filter_map(|record| Some((record.config.seed, value(record)?))).collect()
    }

    pub fn estimate(&self, metric: &str) -> Estimate {
        self.values(metric).into_values().collect()
    }
}

/// Some series, in the order of their sweep's file.
#[derive(Debug, Clone, Default)]
pub struct Results<'a>(pub Vec<&'a Series<'a>>);

impl<'a> Results<'a> {
    pub fn such_that(&self, keep: impl Fn(&Series) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|series| keep(series)).collect())
    }

    pub fn with(&self, key: &str, value: &str) -> Self {
        self.such_that(|series| series.fact(key) == value)
    }

    pub fn first(&self) -> Option<&'a Series<'a>> {
        self.0.first().copied()
    }

    /// Splits by one fact. Each part comes with its value as it is shown.
    pub fn by(&self, key: &str) -> Vec<(String, Self)> {
        let values = distinct(self.0.iter().map(|series| series.shown(key)));
        values.into_iter().map(|value| (value.clone(), self.such_that(|series| series.shown(key) == value))).collect()
    }

    /// Splits by several facts, of which the last changes fastest.
    pub fn by_all(&self, keys: &[&str]) -> Vec<Self> {
        let whole = Vec::from_iter(self.first().map(|_| self.clone()));
        keys.iter().fold(whole, |parts, key| parts.iter().flat_map(|part| part.by(key)).map(|(_, part)| part).collect())
    }

    /// A metric of the first series.
    pub fn estimate(&self, metric: &str) -> Estimate {
        self.first().map(|series| series.estimate(metric)).unwrap_or_default()
    }
}

/// The configs of `sweep` that have a result.
pub fn series_of(sweep: &StoredSweep) -> Result<Vec<Series<'_>>, EvalError> {
    let points = sweep.cells.chunk_by(|one, other| one.point == other.point);
    let (mut all, mut places) = (Vec::<Series>::new(), BTreeMap::new());
    for cells in points {
        let records = Vec::from_iter(cells.iter().flat_map(|cell| &cell.result));
        if !records.is_empty() {
            let series = Series::new(sweep, cells[0].label.as_deref(), records)?;
            // Points that differ only in their seeds are one config.
            let place = *places.entry(series.facts.clone()).or_insert(all.len());
            match all.get_mut(place) {
                Some(Series { records, .. }) => {
                    records.extend(series.records);
                    records.sort_by_key(|record| record.config.seed);
                    records.dedup_by_key(|record| record.config.seed);
                }
                None => all.push(series),
            }
        }
    }
    Ok(all)
}

pub fn shown_data(name: &str, data: &DataInfo) -> String {
    if data.synthetic { format!("{name} (synthetic)") } else { name.into() }
}

/// An attack, or a chain of defenses.
pub fn shown_method(name: &str) -> String {
    let is_ours = name.split(',').any(|part| EXTENSIONS.contains(&part.trim()));
    if is_ours { format!("{name} (our extension)") } else { name.into() }
}

/// Each item once, where it first occurs.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
