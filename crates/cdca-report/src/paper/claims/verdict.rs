//! The rule that turns paired differences into a verdict.

use std::collections::BTreeMap;
use std::fmt;

use cdca_eval::Estimate;

use crate::compare::paired;
use crate::results::distinct;

/// The rule in words, for the report.
pub const RULE: &str = "A claim is split into comparisons: one for each data set, baseline and setting that it speaks \
    of. Each takes the difference between two figures seed by seed, signed so that a positive one favours the claim, \
    and its 95% interval. A claimed gain has no effect if the whole interval lies within 1 point of zero. Otherwise a \
    comparison holds if the interval lies above zero, and fails if it lies below. Where a claim says \"within 2 \
    points\", the bar is -2 in place of zero. Fewer than 5 seeds decide nothing. On a data set, a claim holds if all its \
    comparisons do. One comparison is enough against it, but only if it survives Holm's correction for the number of \
    the claim's comparisons; that is waived where all on the data set find no effect. A claim holds in part if it holds \
    on one data set and is refuted on another. Whatever is left is inconclusive.";

const FEWEST_SEEDS: usize = 5;
/// A gain of fewer points than this is none.
const SMALLEST_EFFECT: f64 = 1.0;
/// The chance of error on one side of a 95% interval.
const LEVEL: f64 = 0.025;
/// No experiment would be run on more.
const MOST_SEEDS: usize = 10_000;

/// What the results say of a claim, or of one comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    HoldsInPart,
    NoEffect,
    DoesNotHold,
    Inconclusive,
    NotRun,
}

impl Verdict {
    pub const ALL: [Self; 6] =
        [Self::Holds, Self::HoldsInPart, Self::NoEffect, Self::DoesNotHold, Self::Inconclusive, Self::NotRun];

    fn refutes(self) -> bool {
        matches!(self, Self::NoEffect | Self::DoesNotHold)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Holds => "holds",
            Self::HoldsInPart => "holds in part",
            Self::NoEffect => "no effect",
            Self::DoesNotHold => "does not hold",
            Self::Inconclusive => "inconclusive",
            Self::NotRun => "not run",
        })
    }
}

/// One figure that a claim expects to be larger than another.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The data set of the larger figure.
    pub dataset: String,
    /// What is subtracted from what.
    pub name: String,
    pub difference: Estimate,
    /// How far below zero the difference may lie. With 0 it is a claimed gain.
    pub margin: f64,
}

/// Only the seeds that both sides have count.
pub fn difference(more: &BTreeMap<u64, f64>, less: &BTreeMap<u64, f64>) -> Estimate {
    paired(more, less).map(|(more, less)| more - less).collect()
}

impl Comparison {
    /// Its verdict if it stood alone.
    pub fn verdict(&self) -> Verdict {
        match self.difference.n {
            0 => Verdict::NotRun,
            1..FEWEST_SEEDS => Verdict::Inconclusive,
            _ if self.p_of_no_effect() < LEVEL => Verdict::NoEffect,
            _ if self.difference.p_above(-self.margin) < LEVEL => Verdict::Holds,
            _ if self.difference.p_below(-self.margin) < LEVEL => Verdict::DoesNotHold,
            _ => Verdict::Inconclusive,
        }
    }

    fn p_of_no_effect(&self) -> f64 {
        let within = self.difference.p_below(SMALLEST_EFFECT).max(self.difference.p_above(-SMALLEST_EFFECT));
        if self.margin == 0.0 { within } else { 1.0 }
    }

    /// The one-sided p-value of what it says against the claim.
    fn p_against(&self) -> f64 {
        let p = self.p_of_no_effect().min(self.difference.p_below(-self.margin));
        if self.difference.n < FEWEST_SEEDS { 1.0 } else { p }
    }
}

/// The verdict of each of a claim's comparisons. A refutation too weak for Holm's correction becomes inconclusive.
pub fn corrected(comparisons: &[Comparison]) -> Vec<Verdict> {
    let run = comparisons.iter().filter(|comparison| comparison.difference.n > 0);
    let mut p_values = Vec::from_iter(run.map(Comparison::p_against));
    p_values.sort_by(f64::total_cmp);
    let is_too_weak = |&(rank, &p): &(usize, &f64)| p >= LEVEL / (p_values.len() - rank) as f64;
    let first_too_weak = p_values.iter().enumerate().find(is_too_weak).map_or(f64::INFINITY, |(_, &p)| p);

    let verdict = |comparison: &Comparison| {
        let mut of_its_data = comparisons.iter().filter(|other| other.dataset == comparison.dataset);
        let is_unanimous = of_its_data.all(|other| other.verdict() == Verdict::NoEffect);
        match comparison.verdict() {
            alone if alone.refutes() && !is_unanimous && comparison.p_against() >= first_too_weak => {
                Verdict::Inconclusive
            }
            alone => alone,
        }
    };
    comparisons.iter().map(verdict).collect()
}

/// What the results say of one claim.
#[derive(Debug, Clone, PartialEq)]
pub struct Judgement<'a> {
    pub verdict: Verdict,
    pub by_dataset: Vec<(&'a str, Verdict)>,
    /// The weakest of the comparisons that decided it.
    pub decider: Option<&'a Comparison>,
}

/// The verdict on the claim that has these comparisons.
pub fn judge(comparisons: &[Comparison]) -> Judgement<'_> {
    let judged = Vec::from_iter(comparisons.iter().zip(corrected(comparisons)));
    let on = |dataset| {
        let of_dataset = judged.iter().filter(|(comparison, _)| comparison.dataset == dataset);
        (dataset, of_all(&Vec::from_iter(of_dataset.map(|(_, verdict)| *verdict))))
    };
    let datasets = distinct(comparisons.iter().map(|comparison| comparison.dataset.as_str()));
    let by_dataset = Vec::from_iter(datasets.into_iter().map(on));
    let verdicts = Vec::from_iter(by_dataset.iter().map(|(_, verdict)| *verdict));
    let overall = of_all(&verdicts);

    let mean = |comparison: &&Comparison| comparison.difference.mean.unwrap_or(0.0);
    let weakest = |wanted: Verdict| {
        let those = judged.iter().filter(|(_, verdict)| *verdict == wanted).map(|(comparison, _)| *comparison);
        those.min_by(|one, other| mean(one).total_cmp(&mean(other)))
    };
    let decider = if overall == Verdict::NotRun { None } else { weakest(overall).or_else(|| weakest(Verdict::NotRun)) };
    let is_split = overall.refutes() && verdicts.contains(&Verdict::Holds);
    Judgement { verdict: if is_split { Verdict::HoldsInPart } else { overall }, by_dataset, decider }
}

/// The verdict on the statement that all of some statements are true.
fn of_all(verdicts: &[Verdict]) -> Verdict {
    let first_of = [Verdict::DoesNotHold, Verdict::NoEffect, Verdict::Inconclusive];
    match first_of.into_iter().find(|verdict| verdicts.contains(verdict)) {
        Some(verdict) => verdict,
        None if !verdicts.contains(&Verdict::Holds) => Verdict::NotRun,
        None if verdicts.contains(&Verdict::NotRun) => Verdict::Inconclusive,
        None => Verdict::Holds,
    }
}

/// About how many seeds would decide an inconclusive claim, if its differences kept their means and deviations.
pub fn seeds_to_decide(comparisons: &[Comparison]) -> Option<usize> {
    let is_decided_by = |&seeds: &usize| {
        let projected = |comparison: &Comparison| Comparison {
            difference: comparison.difference.with_count(seeds.max(comparison.difference.n)),
            ..comparison.clone()
        };
        judge(&Vec::from_iter(comparisons.iter().map(projected))).verdict != Verdict::Inconclusive
    };
    // Two digits are as much as such a guess deserves.
    let counts =
        std::iter::successors(Some(FEWEST_SEEDS), |&seeds| Some(seeds + 10usize.pow(seeds.ilog10().max(1) - 1)));
    counts.take_while(|&seeds| seeds <= MOST_SEEDS).find(is_decided_by)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Verdict::*;
    use super::*;

    /// Six seeds, with an interval of about `mean ± half_width`.
    fn on(dataset: &str, mean: f64, half_width: f64) -> Comparison {
        let step = half_width / 1.1496;
        let difference = [-step, step].repeat(3).into_iter().map(|offset| mean + offset).collect();
        Comparison { dataset: dataset.into(), name: format!("{mean} ± {half_width}"), difference, margin: 0.0 }
    }

    fn of(mean: f64, half_width: f64) -> Comparison {
        on("cora", mean, half_width)
    }

    #[test]
    fn the_whole_interval_decides() {
        assert!((of(0.0, 2.0).difference.ci95.unwrap() - 2.0).abs() < 1e-3);
        let intervals = [(3.0, 2.9), (3.0, 3.1), (-3.0, 2.9), (-3.0, 3.1)];
        let verdicts = intervals.map(|(mean, half_width)| of(mean, half_width).verdict());
        assert_eq!(verdicts, [Holds, Inconclusive, DoesNotHold, Inconclusive]);
    }

    #[test]
    fn a_gain_within_a_point_is_no_effect_and_a_tie_is_within_a_margin() {
        let intervals = [(0.0, 0.0), (0.5, 0.4), (-0.5, 0.4), (0.7, 0.4), (0.0, 1.1)];
        let verdicts = intervals.map(|(mean, half_width)| of(mean, half_width).verdict());
        assert_eq!(verdicts, [NoEffect, NoEffect, NoEffect, Holds, Inconclusive]);
        let within_two = |mean| Comparison { margin: 2.0, ..of(mean, 0.0) }.verdict();
        assert_eq!([0.0, -3.0].map(within_two), [Holds, DoesNotHold]);
    }

    #[test]
    fn fewer_than_five_seeds_decide_nothing() {
        for value in [50.0, 0.0, -50.0] {
            let at = |seeds| [Comparison { difference: vec![value; seeds].into_iter().collect(), ..of(0.0, 0.0) }];
            assert!((1..5).all(|seeds| judge(&at(seeds)).verdict == Inconclusive));
            assert_ne!(judge(&at(5)).verdict, Inconclusive);
            assert_eq!(seeds_to_decide(&at(2)), Some(5));
        }
    }

    #[test]
    fn pairing_cancels_what_seeds_share_and_skips_lone_seeds() {
        let more = BTreeMap::from([(0, 11.0), (1, 51.0), (2, 91.0), (7, 0.0)]);
        let less = BTreeMap::from([(0, 10.0), (1, 50.0), (2, 90.0), (8, 99.0)]);
        assert_eq!(difference(&more, &less), Estimate::from_iter([1.0; 3]));
    }

    #[test]
    fn one_of_many_comparisons_must_survive_holms_correction() {
        let among = |narrow: Comparison, others: usize| {
            judge(&Vec::from_iter([narrow].into_iter().chain(vec![of(9.0, 1.0); others]))).verdict
        };
        assert_eq!([0, 11].map(|others| among(of(-3.0, 2.5), others)), [DoesNotHold, Inconclusive]);
        assert_eq!([0, 11].map(|others| among(of(0.0, 0.9), others)), [NoEffect, Inconclusive]);
        assert_eq!(among(of(-3.0, 1.0), 11), DoesNotHold);
        assert_eq!(judge(&vec![of(0.0, 0.9); 12]).verdict, NoEffect);
        // Unlike Bonferroni's, it judges the second smallest p-value at the level for one comparison fewer.
        assert_eq!(corrected(&[of(-3.0, 0.1), of(-3.0, 2.9)]), [DoesNotHold; 2]);
    }

    #[test]
    fn a_claim_is_as_weak_as_its_weakest_comparison() {
        let [strong, narrow, open, failed] =
            [(9.0, 0.1), (2.0, 0.1), (1.0, 5.0), (-2.0, 0.1)].map(|(mean, half_width)| of(mean, half_width));
        let missing = Comparison { difference: Estimate::default(), ..strong.clone() };
        for (comparisons, verdict, decider) in [
            (vec![&strong, &narrow], Holds, Some(&narrow)),
            (vec![&strong, &open], Inconclusive, Some(&open)),
            (vec![&strong, &missing], Inconclusive, Some(&missing)),
            (vec![&strong, &open, &missing, &failed], DoesNotHold, Some(&failed)),
            (vec![&missing], NotRun, None),
            (vec![], NotRun, None),
        ] {
            let comparisons = Vec::from_iter(comparisons.into_iter().cloned());
            let judgement = judge(&comparisons);
            assert_eq!((judgement.verdict, judgement.decider), (verdict, decider));
        }
    }

    #[test]
    fn a_claim_that_the_data_sets_disagree_on_says_which() {
        let comparisons = [on("cora", 5.0, 1.0), on("citeseer", 1.0, 5.0), on("pubmed", 0.0, 0.1)];
        let Judgement { verdict, by_dataset, .. } = judge(&comparisons);
        assert_eq!(verdict, HoldsInPart);
        assert_eq!(by_dataset, [("cora", Holds), ("citeseer", Inconclusive), ("pubmed", NoEffect)]);
    }

    #[test]
    fn the_seeds_that_would_decide_a_claim_grow_with_its_noise() {
        // A deviation of 5.7 and a mean of 2 take (1.96 × 5.7 / 2)² seeds, and two or three more for Student's t.
        assert_eq!(seeds_to_decide(&[of(2.0, 6.0)]), Some(34));
        assert_eq!(seeds_to_decide(&[of(2.0, 600.0)]), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_correction_only_withdraws_refutations(intervals in prop::collection::vec((-4.0..4.0, 0.0..4.0), 1..12)) {
            let comparisons = Vec::from_iter(intervals.into_iter().map(|(mean, half_width)| of(mean, half_width)));
            for (comparison, verdict) in comparisons.iter().zip(corrected(&comparisons)) {
                let alone = comparison.verdict();
                prop_assert!(verdict == alone || (verdict == Inconclusive && alone.refutes()));
            }
        }
    }
}
