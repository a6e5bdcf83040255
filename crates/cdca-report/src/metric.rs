//! Which metrics a report shows, and how it reads them. `cdca_eval::metrics` declares what each one is.

use std::collections::BTreeSet;

use cdca_eval::Record;
use cdca_eval::metrics::{self, Direction, declared};
use cdca_eval::store::StoredSweep;

use crate::results::{Results, distinct};
use crate::{ReportError, View};

/// Success and damage, as most tables show them.
pub const MAIN: [&str; 10] = [
    "asr",
    "flip_rate",
    "clean_model_flip_rate",
    "target_accuracy",
    "target_accuracy_untriggered",
    "ca",
    "pac",
    "asr_2",
    "pac_2",
    "neighbour_damage",
];
/// What defenses are judged by. The first ranks them.
pub const DEFENDED: [&str; 9] = [
    "target_accuracy",
    "target_accuracy_untriggered",
    "flip_rate",
    "clean_model_flip_rate",
    "ca",
    "edge_precision",
    "edge_recall",
    "host_precision",
    "host_recall",
];

/// The few that a chart or a comparison shows.
pub fn few(view: View) -> [&'static str; 3] {
    match view {
        View::Attacker => ["flip_rate", "target_accuracy", "neighbour_damage"],
        View::Defender => ["target_accuracy", "flip_rate", "ca"],
    }
}

/// The values that a figure can take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const NONE: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const RATE: Self = Self { low: 0.0, high: 100.0 };

    /// Those of the difference between two such figures.
    pub fn of_difference(self) -> Self {
        Self { low: self.low - self.high, high: self.high - self.low }
    }

    /// The ends of `value ± spread`, as far as they are possible.
    pub fn around(self, value: f64, spread: f64) -> (f64, f64) {
        ((value - spread).max(self.low), (value + spread).min(self.high))
    }
}

pub fn bounds(key: &str) -> Bounds {
    match declared(key) {
        Some(metric) if metric.is_rate() => Bounds::RATE,
        Some(_) if key.contains("damage") => Bounds::RATE.of_difference(),
        Some(_) => Bounds { low: 0.0, ..Bounds::NONE },
        None => Bounds::NONE,
    }
}

/// Its name in words. A metric of a later release has only its key.
pub fn words(key: &str) -> String {
    declared(key).map_or_else(|| key.into(), |metric| metric.name.into())
}

pub fn meaning(key: &str) -> String {
    declared(key).map(|metric| metric.meaning.into()).unwrap_or_default()
}

/// 1 if more of it is better, and -1 if less is.
pub fn sign(key: &str, view: View) -> Option<f64> {
    let metric = declared(key)?;
    let better = if view == View::Attacker { metric.better_for_attacker } else { metric.better_for_defender };
    Some(if better? == Direction::Higher { 1.0 } else { -1.0 })
}

/// `None` if it was not measured, and `Some(None)` if it is undefined.
pub fn read(record: &Record, key: &str) -> Option<Option<f64>> {
    match key.strip_prefix("damage_").and_then(|ring| ring.parse().ok()) {
        Some(ring) if record.metrics.contains_key(&format!("pac_{ring}")) => {
            Some(metrics::damage(&record.metrics, ring))
        }
        _ => record.metrics.get(key).copied(),
    }
}

/// The declared metrics, without those that stand for several.
fn plain_keys() -> impl Iterator<Item = String> {
    metrics::ALL.into_iter().filter(|metric| !metric.is_family()).map(|metric| metric.key.into())
}

/// The certified accuracies, if any of the results has a certificate.
pub fn certified(results: &Results) -> Vec<&'static str> {
    let keys = metrics::CERTIFIED.into_iter().map(|(key, _)| key);
    keys.filter(|key| results.iter().any(|series| !series.values(key).is_empty())).collect()
}

/// Every other metric that is declared or that the results have.
pub fn all_but(shown: &[String], results: &Results) -> Vec<String> {
    let is_certified = |key: &String| metrics::CERTIFIED.iter().any(|(known, _)| known == key);
    let stored = results.iter().flat_map(|series| series.record().metrics.keys().cloned());
    let stored = stored.filter(|key| !is_certified(key)).chain(certified(results).into_iter().map(String::from));
    distinct(plain_keys().chain(stored).filter(|key| !shown.contains(key)))
}

/// The keys that a user may ask for.
pub fn known(sweeps: &[StoredSweep]) -> BTreeSet<String> {
    let records = sweeps.iter().flat_map(|sweep| &sweep.cells).flat_map(|cell| &cell.result);
    let stored = BTreeSet::from_iter(records.flat_map(|record| record.metrics.keys()));
    let rings = stored.iter().filter_map(|key| key.strip_prefix("pac_")?.parse::<usize>().ok());
    let damage = Vec::from_iter(rings.map(|ring| format!("damage_{ring}")));
    stored.into_iter().cloned().chain(damage).chain(plain_keys()).collect()
}

/// The metrics that a user has chosen, each once, or else the `usual` ones.
pub fn chosen_or(chosen: &[String], usual: &[&str]) -> Vec<String> {
    if chosen.is_empty() { usual.iter().map(|&key| key.into()).collect() } else { distinct(chosen.iter().cloned()) }
}

pub fn check(keys: &[String], sweeps: &[StoredSweep]) -> Result<(), ReportError> {
    let known = known(sweeps);
    match keys.iter().find(|key| !known.contains(*key)) {
        Some(key) => Err(ReportError::unknown("metric", key, known.iter().map(String::as_str))),
        None => Ok(()),
    }
}
