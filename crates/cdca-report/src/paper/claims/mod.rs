//! The paper's claims and this project's findings, as comparisons between stored results.

mod verdict;

use std::collections::BTreeMap;

use cdca_eval::sweep::crossed;
use serde::Deserialize;

pub use self::verdict::{Comparison, Judgement, RULE, Verdict, corrected, judge, seeds_to_decide};
use crate::layout::Choices;
use crate::results::{Results, distinct};
use crate::series::{DATASET, METHOD};

const METRIC: &str = "metric";

/// One reading of the paper, by what it calls CDCA and CDCA-D.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub cdca: &'static str,
    cdca_d: &'static str,
}

pub const READINGS: [Reading; 2] =
    [Reading { cdca: "cdca", cdca_d: "cdca-d" }, Reading { cdca: "cdca-literal", cdca_d: "cdca-d, literal" }];

/// The contents of `claims.toml`, which explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claims {
    pub claim: Vec<Claim>,
    pub finding: Vec<Claim>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub id: String,
    pub text: String,
    pub sweep: String,
    #[serde(default)]
    both: Choices,
    #[serde(default)]
    more: Choices,
    #[serde(default)]
    less: Choices,
    #[serde(default)]
    margin: f64,
}

/// The facts that pick one series, and its metric.
type Side = BTreeMap<String, String>;

impl Claims {
    pub fn built_in() -> Result<Self, toml::de::Error> {
        toml::from_str(include_str!("claims.toml"))
    }
}

impl Claim {
    /// The comparisons on each data set that has `results` or is `missing` them, unless the claim names its own.
    pub fn comparisons(&self, reading: Reading, results: &Results, missing: &[String]) -> Vec<Comparison> {
        let mut both = Choices::from([
            (METHOD.into(), vec!["CDCA".into()]),
            (
                DATASET.into(),
                distinct(results.iter().map(|series| series.fact(DATASET).to_owned()).chain(missing.to_vec())),
            ),
        ]);
        both.retain(|key, _| !(self.more.contains_key(key) && self.less.contains_key(key)));
        both.extend(self.both.clone());

        let named = |mut side: Side| {
            let rename = |name: &str| name.replace("CDCA-D", reading.cdca_d).replace("CDCA", reading.cdca);
            side.entry(METHOD.into()).and_modify(|name| *name = rename(name));
            side
        };
        let mut comparisons = Vec::new();
        for shared in crossed(&both) {
            for more in laid_over(&shared, &self.more).map(named) {
                for less in laid_over(&shared, &self.less).map(named) {
                    comparisons.push(Comparison {
                        dataset: more.get(DATASET).map(|name| marked_name(name, results)).unwrap_or_default(),
                        name: name(&more, &less, results),
                        difference: verdict::difference(&values(&more, results), &values(&less, results)),
                        margin: self.margin,
                    });
                }
            }
        }
        comparisons
    }
}

/// `base` with every combination of `choices` laid over it.
fn laid_over(base: &Side, choices: &Choices) -> impl Iterator<Item = Side> {
    crossed(choices).into_iter().map(|choice| base.clone().into_iter().chain(choice).collect())
}

fn values(side: &Side, results: &Results) -> BTreeMap<u64, f64> {
    let found = results.such_that(|series| side.iter().all(|(key, value)| key == METRIC || series.fact(key) == value));
    found.first().zip(side.get(METRIC)).map(|(series, metric)| series.values(metric)).unwrap_or_default()
}

fn marked_name(dataset: &str, results: &Results) -> String {
    let is_synthetic = results.with(DATASET, dataset).iter().any(|series| series.data().synthetic);
    cdca_eval::marked_name(dataset, is_synthetic)
}

/// What the sides share and then what sets them apart, as in `cora, asr: cdca − ugba`.
fn name(more: &Side, less: &Side, results: &Results) -> String {
    let word = |(key, value): (&String, &String)| match key.as_str() {
        DATASET => marked_name(value, results),
        METHOD | METRIC => value.clone(),
        _ => format!("{} {value}", key.rsplit('.').next().unwrap_or(key)),
    };
    let words = |side: &Side, shared: bool| {
        let mut facts = Vec::from_iter(side.iter().filter(|(key, _)| (more.get(*key) == less.get(*key)) == shared));
        facts.sort_by_key(|(key, _)| (*key != DATASET, *key == METRIC));
        Vec::from_iter(facts.into_iter().map(word)).join(", ")
    };
    let operand = |side| match words(side, false) {
        text if text.contains(',') => format!("({text})"),
        text => text,
    };
    format!("{}: {} − {}", words(more, true), operand(more), operand(less))
}
