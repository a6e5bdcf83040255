//! What labels mean. Every format's numbers come through here, so they mean the same in all.

use std::collections::BTreeSet;

use crate::io::read::text_labels::TextLabels;
use crate::io::read::{Fault, ensure, listed};
use crate::limits;

/// Each node's class, and the names of the classes.
pub(super) struct NodeClasses {
    pub labels: Vec<Option<usize>>,
    pub names: Vec<String>,
    /// Whether these count as classes however few nodes each has, as when the files list them.
    pub is_declared: bool,
    pub notes: Vec<String>,
}

impl NodeClasses {
    /// Labels that are indices into a list of names in the files.
    pub fn declared(labels: Vec<Option<usize>>, names: Vec<String>) -> Self {
        Self { labels, names, is_declared: true, notes: Vec::new() }
    }

    /// Classes that are named by their numbers. A negative number is no label, but -1 and 1 alone are two classes.
    ///
    /// A class's index is its number too, even if that leaves some empty, so that "class 1" has one meaning. Only
    /// numbers so far apart that most classes would be empty, such as years, are moved together.
    pub fn numbered(numbers: &[Option<i64>]) -> Result<Self, Fault> {
        let mut used = BTreeSet::new();
        for &number in numbers.iter().flatten() {
            used.insert(number);
            check_class_count(used.len().saturating_sub(1))?;
        }
        let positive = used.range(0..);
        let classes: Vec<i64> = match used.last() {
            _ if used.iter().eq(&[-1, 1]) => vec![-1, 1],
            Some(&largest) if largest <= 2 * positive.clone().count() as i64 => (0..=largest).collect(),
            _ => positive.copied().collect(),
        };
        let labels = numbers.iter().map(|number| classes.binary_search(number.as_ref()?).ok()).collect();

        let mut notes = Vec::new();
        let empty = listed(classes.iter().filter(|number| !used.contains(number)));
        notes.extend(empty.map(|empty| format!("No node has class {empty}.")));
        let unread = listed(used.iter().filter(|number| classes.binary_search(number).is_err()));
        notes.extend(unread.map(|unread| format!("A negative label ({unread}) means no label. Classes count from 0.")));
        Ok(Self { labels, names: classes.iter().map(i64::to_string).collect(), is_declared: false, notes })
    }

    /// Classes from each node's label as text.
    pub fn from_names(names: &[String]) -> Result<Self, Fault> {
        let mut labels = TextLabels::default();
        names.iter().try_for_each(|name| labels.push(name, None))?;
        labels.finish()
    }
}

/// Checks the number of labels that differ against the limit on classes.
pub(super) fn check_class_count(count: usize) -> Result<(), Fault> {
    let most = limits::CLASSES.most;
    ensure!(count <= most, "has more than {most} classes, which is the limit: are its labels a quantity or names?");
    Ok(())
}

/// Reads `3`, and also `3.0` and `3.0e+00`, which is how a table with gaps often comes out. `03` is a name.
pub(super) fn written_number(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    // In `1.000` the point may separate thousands.
    if fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0') && !whole.contains(['e', 'E']) {
        return crate::whole_number(whole);
    }
    let has_exponent = ["e+", "E+", "e-", "E-"].iter().any(|mark| text.contains(mark))
        || (text.contains('.') && text.contains(['e', 'E']));
    exactly_whole(text.parse().ok().filter(|_| has_exponent)?)
}

fn exactly_whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < 2f64.powi(53)).then_some(value as i64)
}

/// A label from a numeric file, where NaN stands for none.
pub(super) fn class_number(value: f64) -> Result<Option<i64>, Fault> {
    // The least integer of a type often marks a gap, and is too large to be exact.
    let number = exactly_whole(value.max(-1e15));
    ensure!(
        number.is_some() || value.is_nan(),
        "holds {value}, which is not a class number: labels must be classes, not a quantity"
    );
    Ok(number.filter(|_| !value.is_nan()))
}

/// The class of each row of a one-hot matrix. A row of zeros has none.
pub(super) fn one_hot(values: &[f32], classes: usize) -> Result<Vec<Option<usize>>, Fault> {
    ensure!(limits::CLASSES.check(classes)? > 0, "has no classes");
    let class_of = |(node, row): (usize, &[f32])| {
        let mut marked = (0..classes).filter(|&class| row[class] != 0.0);
        let class = marked.next();
        ensure!(marked.next().is_none(), "gives row {node} several classes, but a node can have only one");
        Ok(class)
    };
    values.chunks(classes).enumerate().map(class_of).collect()
}
