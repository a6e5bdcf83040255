//! Scrub, an extension of this project's: it repairs rows that carry a feature trigger, in training and at inference.
//!
//! A feature trigger writes into the same few columns of every host. Call such a set of columns a *stamp*. Scrub finds
//! stamps in the training set, and puts the columns' usual values back into any row that has one. The rest of the row
//! is still the node's own, which is why this keeps targets right where unlearning only moves them to another class.
//! A row that no real node could have, even after that, gets the usual values where it is out of range.
//!
//! It proves nothing: a trigger that uses few columns, or other ones for each host, leaves no stamp.

mod columns;
mod stamps;
#[cfg(test)]
mod tests;

use cdca_graph::{Norm, Row, RowTest, rings};
use cdca_models::{Context, Method, ModelError, Needs, SettingError, Source, Trainer, Workload};
use serde::{Deserialize, Serialize};

use self::columns::UsualValues;
use self::stamps::Stamp;
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.scrub]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct ScrubConfig {
    /// The fewest columns of a stamp.
    columns: usize,
    /// The fewest labelled nodes that must carry it.
    hosts: usize,
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Erases the columns of a feature trigger, and impossible values";
    DefenseKind::new("scrub", about, ScrubConfig { columns: 5, hosts: 8 }).sourced(Source::Extension)
}

impl Method for ScrubConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::check(self.columns >= 1, "columns", "at least 1", self.columns)?;
        SettingError::check(self.hosts >= 2, "hosts", "at least 2", self.hosts)
    }
}

impl Defense for ScrubConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let features = plan.set.graph.features().clone();
        let usual = UsualValues::of(&features);
        let stamps = stamps::find(&features, &usual, &plan.set.labelled, *self);
        let scrubber = Scrubber { usual, stamps, domain: plan.set.domain.test() };

        let (mut stamped, mut impossible) = (Vec::new(), Vec::new());
        for (node, row) in features.rows().enumerate() {
            match scrubber.repair(row) {
                Some(Repair { was_impossible: true, .. }) => impossible.push(node),
                Some(_) => stamped.push(node),
                None => {}
            }
        }
        // An impossible row may be a host's or a trigger node's, and then the host is one of its neighbours.
        let around_impossible = rings(plan.set.graph.adjacency(), &impossible, 2).concat();
        plan.drop_labels(&[&around_impossible[..], &stamped].concat());
        plan.isolate(&impossible);
        plan.flagged.extend(stamped);
        plan.rewrite_rows(move |row| scrubber.repair(row).map(|repair| repair.values))
    }

    fn needs(&self, workload: &Workload) -> Needs {
        // At test time a tenth of the rows may be rewritten.
        Needs::tensors(workload.stored_values, 4.0) + Needs::tensors(workload.nodes / 10.0 * workload.features, 2.0)
    }
}

/// All that is learned from the training set. It repairs each row on its own, so that a certificate survives it.
struct Scrubber {
    usual: UsualValues,
    stamps: Vec<Stamp>,
    domain: RowTest,
}

struct Repair {
    values: Vec<f32>,
    /// Whether no real node could have the row even without its stamps.
    was_impossible: bool,
}

impl Scrubber {
    /// `None` if the row is to stay as it is.
    fn repair(&self, row: Row<'_>) -> Option<Repair> {
        let carried = Vec::from_iter(self.stamps.iter().filter(|stamp| stamp.is_on(row, &self.usual)));
        if carried.is_empty() && self.domain.admits(row) {
            return None;
        }
        let medians = self.usual.medians();
        let mut values = Vec::from_iter((0..medians.len()).map(|column| row.get(column)));
        carried.iter().flat_map(|stamp| &stamp.columns).for_each(|&column| values[column] = medians[column]);
        let total = Norm::L1.of(Row::Dense(&values));
        if self.domain.is_simplex() && !carried.is_empty() && total > 0.0 {
            values.iter_mut().for_each(|value| *value /= total);
        }

        let was_impossible = !self.domain.admits(Row::Dense(&values));
        if was_impossible && self.domain.is_simplex() {
            values.copy_from_slice(medians);
        }
        // A new real node may have a rare word more often than any so far. It loses only that word.
        for column in self.domain.columns_out_of_range(Row::Dense(&values)) {
            values[column] = medians[column];
        }
        Some(Repair { values, was_impossible })
    }
}
