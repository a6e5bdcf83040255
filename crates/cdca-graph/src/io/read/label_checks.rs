//! Labels that can be read, but would give a result that means nothing.

use crate::io::read::{Fault, ensure, fault, listed, shown};
use crate::{Columns, Dataset, Row};

/// Fewer labelled nodes than this show any of these patterns by chance.
const ENOUGH_NODES: usize = 30;
/// Numbers with at most this many values may be grades or ratings.
const MOST_GRADES: usize = 20;
/// The nodes that must set a column apart from a constant one before it counts as a copy of the label.
const ENOUGH_WITNESSES: usize = 5;

const CHOOSE_ANOTHER: &str = "choose the column of classes with --set columns.label=NAME";

pub(super) fn refuse_unlabelled(dataset: &Dataset) -> Result<(), Fault> {
    let has_labels = dataset.labels.iter().any(Option::is_some);
    ensure!(has_labels, "no node has a label, so nothing can be trained: fill in the labels, or {CHOOSE_ANOTHER}");
    Ok(())
}

/// Refuses labels that are a quantity, such as a price, or the nodes' own names.
pub(super) fn refuse_non_classes(dataset: &Dataset) -> Result<(), Fault> {
    let sizes = dataset.class_sizes();
    let labelled: usize = sizes.iter().sum();
    let used =
        Vec::from_iter((0..sizes.len()).filter(|&class| sizes[class] > 0).map(|class| &dataset.class_names[class]));
    let are_mostly_unique = 2 * sizes.iter().filter(|&&size| size == 1).count() > labelled;
    ensure!(
        labelled < ENOUGH_NODES || !(are_mostly_unique || are_quantity(&used, labelled)),
        "its labels take {} values on {labelled} nodes, so they are a quantity or a name, not classes: \
         group them into classes, or {CHOOSE_ANOTHER}",
        used.len()
    );
    Ok(())
}

/// Many numbers are a quantity if they have fractions, or if each is rare and they do not count up from 0 or 1.
fn are_quantity(names: &[&String], labelled: usize) -> bool {
    let parsed = names.iter().map(|name| name.replace(',', ".").parse::<f64>().ok());
    let Some(numbers) = parsed.collect::<Option<Vec<_>>>().filter(|numbers| numbers.len() > MOST_GRADES) else {
        return false;
    };
    let count_up = numbers.iter().any(|&number| number <= 2.0)
        && numbers.iter().all(|&number| number <= 1.5 * numbers.len() as f64);
    numbers.iter().any(|number| number.fract() != 0.0) || (!count_up && labelled < 10 * numbers.len())
}

/// Refuses features that follow from the label: a copy of it, a code for it, or a flag for one class.
pub(super) fn refuse_label_copies(dataset: &Dataset, columns: &Columns) -> Result<(), Fault> {
    let name = |column: usize| dataset.feature_names.as_ref().map_or(column.to_string(), |names| names[column].clone());
    let copies = Vec::from_iter(label_copies(dataset).into_iter().map(name));
    let Some(names) = listed(copies.iter().map(|name| shown(name))) else { return Ok(()) };
    Err(fault!(
        "the feature column {names} is a copy of the label, as it has one value in each class, and a model would \
         read the answer from it: leave it out with {}",
        columns.flag_to_drop(copies.iter().map(String::as_str))
    ))
}

fn label_copies(dataset: &Dataset) -> Vec<usize> {
    let features = dataset.graph.features();
    let mut members = vec![Vec::new(); dataset.class_names.len()];
    for (node, label) in dataset.labels.iter().enumerate() {
        label.iter().for_each(|&class| members[class].push(node));
    }
    // A node that agrees with another one of its class is a witness to each column's value there.
    let mut witnesses = 0;
    let mut witnessed = vec![Vec::new(); features.width()];
    let mut varies = vec![false; features.width()];
    for nodes in members.iter().filter(|nodes| nodes.len() > 1) {
        let rows = nodes.iter().map(|&node| features.row(node));
        let Some(sparsest) = rows.clone().min_by_key(|row| row.values().len()) else { continue };
        rows.for_each(|row| mark_differences(row, sparsest, &mut varies));
        witnesses += nodes.len() - 1;
        for (column, value) in sparsest.entries().filter(|entry| !varies[entry.0]) {
            witnessed[column].push((value, nodes.len() - 1));
        }
    }
    let is_copy = |&column: &usize| {
        !varies[column] && witnesses - commonest(&mut witnessed[column], witnesses) >= ENOUGH_WITNESSES
    };
    if witnesses < ENOUGH_NODES { Vec::new() } else { (0..features.width()).filter(is_copy).collect() }
}

fn mark_differences(a: Row<'_>, b: Row<'_>, varies: &mut [bool]) {
    for (row, other) in [(a, b), (b, a)] {
        for (column, value) in row.entries() {
            varies[column] = varies[column] || other.get(column) != value;
        }
    }
}

/// How many of `all` witnesses share the commonest value. Those that are not in `non_zeros` have the value 0.
fn commonest(non_zeros: &mut [(f32, usize)], all: usize) -> usize {
    let count = |values: &[(f32, usize)]| values.iter().map(|value| value.1).sum::<usize>();
    non_zeros.sort_by(|a, b| a.0.total_cmp(&b.0));
    non_zeros.chunk_by(|a, b| a.0 == b.0).map(count).fold(all - count(non_zeros), usize::max)
}
