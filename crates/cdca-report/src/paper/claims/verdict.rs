//! The rule that turns paired differences into a verdict.

use std::collections::BTreeMap;
use std::fmt;

use cdca_eval::Estimate;

use crate::compare::paired;

/// The rule in words, for the report.
pub const RULE: &str = "A claim is split into comparisons: one for each data set, baseline and setting that it speaks \
    of. Each takes the difference between two figures seed by seed, signed so that a positive one favours the claim, \
    and its 95% interval. The comparison holds if the whole interval lies above zero, and fails if none of it does. \
    Where a claim says \"within 2 points\", the bar is -2 in place of zero. A claim holds if all its comparisons hold, \
    and does not hold if one fails. Otherwise it is inconclusive: an interval straddles the bar, or a run is missing. \
    Intervals are not corrected for the number of comparisons. Each verdict shows the weakest of the comparisons that \
    decided it.";

/// What the results say of a claim, or of one comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    DoesNotHold,
    Inconclusive,
    NotRun,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Holds => "holds",
            Self::DoesNotHold => "does not hold",
            Self::Inconclusive => "inconclusive",
            Self::NotRun => "not run",
        })
    }
}

/// One figure that a claim expects to be larger than another.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// What is subtracted from what.
    pub name: String,
    pub difference: Estimate,
    /// How far below zero the difference may lie.
    pub margin: f64,
}

impl Comparison {
    /// Only the seeds that both sides have count.
    pub fn paired(name: String, more: &BTreeMap<u64, f64>, less: &BTreeMap<u64, f64>, margin: f64) -> Self {
        let difference = paired(more, less).map(|(more, less)| more - less).collect();
        Self { name, difference, margin }
    }

    pub fn verdict(&self) -> Verdict {
        match (self.difference.mean, self.difference.ci95) {
            (None, _) => Verdict::NotRun,
            (Some(mean), Some(half)) if mean - half > -self.margin => Verdict::Holds,
            (Some(mean), Some(half)) if mean + half <= -self.margin => Verdict::DoesNotHold,
            _ => Verdict::Inconclusive,
        }
    }
}

/// The verdict on a claim, with the comparison that decided it.
pub fn judge(comparisons: &[Comparison]) -> (Verdict, Option<&Comparison>) {
    let mean = |comparison: &Comparison| comparison.difference.mean.unwrap_or(0.0);
    let weakest = |verdict| {
        let those = comparisons.iter().filter(|comparison| comparison.verdict() == verdict);
        those.min_by(|one, other| mean(one).total_cmp(&mean(other)))
    };
    match [Verdict::DoesNotHold, Verdict::Inconclusive, Verdict::NotRun, Verdict::Holds].map(weakest) {
        [Some(failed), ..] => (Verdict::DoesNotHold, Some(failed)),
        [_, Some(open), ..] | [_, _, Some(open), Some(_)] => (Verdict::Inconclusive, Some(open)),
        [.., Some(passed)] => (Verdict::Holds, Some(passed)),
        _ => (Verdict::NotRun, None),
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn of(differences: &[f64], margin: f64) -> Comparison {
        Comparison { name: format!("{differences:?}"), difference: differences.iter().copied().collect(), margin }
    }

    #[test]
    fn the_whole_interval_decides() {
        assert_eq!(of(&[3.0, 4.0, 5.0], 0.0).verdict(), Holds);
        assert_eq!(of(&[1.0, 2.0, 3.0], 0.0).verdict(), Inconclusive);
        assert_eq!(of(&[-3.0, -4.0, -5.0], 0.0).verdict(), DoesNotHold);
    }

    #[test]
    fn a_tie_is_not_better_but_is_within_a_margin() {
        assert_eq!(of(&[0.0; 3], 0.0).verdict(), DoesNotHold);
        assert_eq!(of(&[0.0; 3], 2.0).verdict(), Holds);
        assert_eq!(of(&[-3.0; 3], 2.0).verdict(), DoesNotHold);
    }

    #[test]
    fn one_seed_decides_nothing() {
        assert_eq!([50.0, -50.0].map(|difference| of(&[difference], 0.0).verdict()), [Inconclusive; 2]);
    }

    #[test]
    fn pairing_cancels_what_seeds_share_and_skips_lone_seeds() {
        let more = BTreeMap::from([(0, 11.0), (1, 51.0), (2, 91.0), (7, 0.0)]);
        let less = BTreeMap::from([(0, 10.0), (1, 50.0), (2, 90.0), (8, 99.0)]);
        let comparison = Comparison::paired(String::new(), &more, &less, 0.0);
        assert_eq!((comparison.verdict(), comparison.difference.n), (Holds, 3));
    }

    #[test]
    fn a_claim_is_as_weak_as_its_weakest_comparison() {
        let [strong, narrow, open, failed, missing] =
            [&[9.0, 9.0][..], &[1.0, 1.0], &[-20.0, 1.0], &[-1.0, -1.0], &[]].map(|values| of(values, 0.0));
        for (comparisons, verdict, decider) in [
            (vec![&strong, &narrow], Holds, Some(&narrow)),
            (vec![&strong, &open], Inconclusive, Some(&open)),
            (vec![&strong, &missing], Inconclusive, Some(&missing)),
            (vec![&strong, &open, &missing, &failed], DoesNotHold, Some(&failed)),
            (vec![&missing], NotRun, None),
            (vec![], NotRun, None),
        ] {
            assert_eq!(judge(&Vec::from_iter(comparisons.into_iter().cloned())), (verdict, decider));
        }
    }
}
