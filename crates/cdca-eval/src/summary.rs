use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::metrics::Metrics;

/// A mean over seeds. With one value there is no spread, and with none no mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    pub mean: Option<f64>,
    /// The sample standard deviation.
    pub std: Option<f64>,
    /// Half the width of the mean's 95% confidence interval, from Student's t.
    pub ci95: Option<f64>,
    /// The number of values.
    pub n: usize,
}

impl FromIterator<f64> for Estimate {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let (n, count) = (values.len(), values.len() as f64);
        let mean = values.iter().sum::<f64>() / count;
        let std =
            (n > 1).then(|| (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt());
        Self { mean: (n > 0).then_some(mean), std, ci95: None, n }.with_count(n)
    }
}

impl Estimate {
    /// The one-sided p-value of Student's test that the true mean is below `bar`. It is 1 without a spread.
    pub fn p_below(&self, bar: f64) -> f64 {
        self.mean.map_or(1.0, |mean| self.p_of_excess(bar - mean))
    }

    /// The same for a true mean above `bar`.
    pub fn p_above(&self, bar: f64) -> f64 {
        self.mean.map_or(1.0, |mean| self.p_of_excess(mean - bar))
    }

    fn p_of_excess(&self, excess: f64) -> f64 {
        let Some((std, t)) = self.std.zip(student(self.n)) else { return 1.0 };
        if std == 0.0 { f64::from(excess <= 0.0) } else { t.sf(excess / std * (self.n as f64).sqrt()) }
    }

    /// The estimate from `n` values of the same mean and deviation. Without a deviation there is no telling.
    pub fn with_count(self, n: usize) -> Self {
        let ci95 = self.std.zip(student(n)).map(|(std, t)| t.inverse_cdf(0.975) * std / (n as f64).sqrt());
        if self.std.is_some() { Self { ci95, n, ..self } } else { self }
    }
}

fn student(values: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, values as f64 - 1.0).ok()
}

/// Each metric's estimate over the runs in which it is defined.
pub fn summarise<'a>(runs: impl IntoIterator<Item = &'a Metrics>) -> BTreeMap<String, Estimate> {
    let mut values: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (key, value) in runs.into_iter().flatten() {
        values.entry(key.clone()).or_default().extend(value);
    }
    values.into_iter().map(|(key, values)| (key, values.into_iter().collect())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        let estimate = Estimate::from_iter([1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!((estimate.mean, estimate.std), (Some(3.0), Some(2.5f64.sqrt())));
        // t is 2.776 for four degrees of freedom.
        assert!((estimate.ci95.unwrap() - 2.776 * 0.5f64.sqrt()).abs() < 1e-3);
    }

    #[test]
    fn undefined_values_are_left_out() {
        let runs = [Some(4.0), None].map(|value| Metrics::from([("some".into(), value), ("never".into(), None)]));
        let summary = summarise(&runs);
        assert_eq!(summary["some"], Estimate { mean: Some(4.0), std: None, ci95: None, n: 1 });
        assert_eq!(summary["never"], Estimate::default());
    }
}
