//! Which figures of a table are bold.

use std::collections::HashMap;

use super::MetricCell;
use crate::document::{Cell, Mean, rounded};
use crate::naming::identity;
use crate::series::{ATTACK, DEFENSE, role_of};
use crate::{View, metric};

/// Marks the best among the entries that differ only in the method of `view`. Returns a note if it marked any.
pub fn mark<'e, 'a: 'e>(
    entries: impl Iterator<Item = &'e mut MetricCell<'a>>,
    view: View,
    shown: &[String],
) -> Option<String> {
    // Attacks compete at equal settings, such as one budget. Two defenses have no setting in common.
    let is_fixed = |key: &&String| match view {
        View::Attacker => *key != ATTACK,
        View::Defender => role_of(key) != DEFENSE,
    };
    let mut contests: HashMap<_, Vec<(f64, &mut Mean)>> = HashMap::new();
    for MetricCell { metric, series, cell } in entries {
        let (Some(series), Cell::Mean(mean), Some(sign)) = (*series, cell, metric::sign(metric, view)) else {
            continue;
        };
        // An attack that is there for reference does little, so its low damage earns no mark.
        if view == View::Attacker && series.is_control(ATTACK) {
            continue;
        }
        let conditions = Vec::from_iter(shown.iter().filter(is_fixed).map(|key| identity(series, key, shown)));
        contests.entry((*metric, conditions)).or_default().push((sign * rounded(mean.value), mean));
    }
    contests.retain(|_, entrants| entrants.len() > 1);
    for entrants in contests.values_mut() {
        let top = entrants.iter().map(|(score, _)| *score).fold(f64::MIN, f64::max);
        entrants.iter_mut().for_each(|(score, mean)| mean.is_best = *score == top);
    }
    let winner = if view == View::Attacker { "attack" } else { "defense" };
    (!contests.is_empty()).then(|| format!("Bold marks the best {winner} under equal conditions."))
}
