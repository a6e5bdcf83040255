//! Finding series by their settings.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::series::Series;

/// Some series, in the order of their sweep's file.
#[derive(Debug, Clone, Default)]
pub struct Results<'a>(pub Vec<&'a Series<'a>>);

impl<'a> Results<'a> {
    /// Those of `all` that belong in the main tables.
    pub fn latest(all: &'a [Series<'a>]) -> Self {
        Self(all.iter().filter(|series| !series.is_superseded).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Series<'a>> + Clone {
        self.0.iter().copied()
    }

    pub fn such_that(&self, keep: impl Fn(&Series) -> bool) -> Self {
        Self(self.iter().filter(|series| keep(series)).collect())
    }

    pub fn with(&self, key: &str, value: &str) -> Self {
        self.such_that(|series| series.fact(key) == value)
    }

    pub fn first(&self) -> Option<&'a Series<'a>> {
        self.0.first().copied()
    }

    /// Splits into parts that agree on `key`, in the order in which they first occur.
    pub fn split<K: Eq + Hash>(&self, key: impl Fn(&'a Series<'a>) -> K) -> Vec<Self> {
        let mut places = HashMap::new();
        let mut parts = Vec::new();
        for series in self.iter() {
            let place = *places.entry(key(series)).or_insert(parts.len());
            if place == parts.len() {
                parts.push(Self::default());
            }
            parts[place].0.push(series);
        }
        parts
    }

    /// The values of a setting in ascending order, if it is a number wherever it is set.
    pub fn numbers(&self, key: &str) -> Option<Vec<f64>> {
        let texts = distinct(self.iter().filter_map(|series| series.facts.get(key)));
        let number = |text: &String| text.parse().ok().filter(|number: &f64| number.is_finite());
        let mut numbers: Vec<f64> = texts.into_iter().map(number).collect::<Option<_>>()?;
        numbers.sort_by(f64::total_cmp);
        Some(numbers)
    }
}

/// Each item once, where it first occurs.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
