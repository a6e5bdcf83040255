//! What a user may choose about a report.

use std::collections::BTreeMap;
use std::str::FromStr;

use cdca_eval::store::StoredSweep;
use serde::{Deserialize, Serialize};

use crate::series::series_of;
use crate::{ReportError, metric};

/// The choices of `cdca report`. Each has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportOptions {
    /// The page's title. In a report of one sweep, it also starts each caption.
    pub title: Option<String>,
    /// What to call a method, a label, a data set, a metric or a setting, by its usual name or key.
    pub names: BTreeMap<String, String>,
    /// The keys of the metrics in the main tables and figures, in order. By default they follow from the sweep.
    pub metrics: Vec<String>,
    /// What follows each mean.
    pub spread: Spread,
    /// Whose best figures are bold. By default the defender's where defenses are compared, and else the attacker's.
    pub view: Option<View>,
    /// Whether seeds of different builds may share a mean, as when each machine compiled the same source.
    pub pool_builds: bool,
}

/// What follows a mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spread {
    /// Half the 95% confidence interval of the mean, from Student's t.
    #[default]
    Interval,
    /// The sample standard deviation over the seeds.
    Std,
}

/// From whose side a table is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// The best attack is bold, among those that meet the same data, defense and victim.
    Attacker,
    /// The best defense is bold, among those that meet the same data, attack and victim.
    Defender,
}

impl ReportOptions {
    /// Refuses a metric or a name that would change nothing.
    pub(crate) fn check(&self, sweeps: &[StoredSweep]) -> Result<(), ReportError> {
        metric::check(&self.metrics, sweeps)?;
        if self.names.is_empty() {
            return Ok(());
        }
        let mut known = metric::known(sweeps);
        known.extend(series_of(sweeps, false)?.iter().flat_map(|series| series.nameable()));
        match self.names.keys().find(|name| !known.contains(*name)) {
            Some(name) => Err(ReportError::unknown("name", name, known.iter().map(String::as_str))),
            None => Ok(()),
        }
    }

    /// What the user calls `name`.
    pub(crate) fn called<'a>(&'a self, name: &'a str) -> &'a str {
        self.names.get(name).map_or(name, String::as_str)
    }

    /// Whether the user has asked for other tables than the paper's sections hold.
    pub(crate) fn changes_layout(&self) -> bool {
        !self.metrics.is_empty() || self.view.is_some()
    }
}

impl Spread {
    pub(crate) fn of(self, estimate: &cdca_eval::Estimate) -> Option<f64> {
        match self {
            Self::Interval => estimate.ci95,
            Self::Std => estimate.std,
        }
    }

    /// Its key in JSON and CSV.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Interval => "ci95",
            Self::Std => "std",
        }
    }

    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Interval => "half its 95% confidence interval",
            Self::Std => "the standard deviation",
        }
    }
}

impl FromStr for Spread {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}

impl FromStr for View {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}
