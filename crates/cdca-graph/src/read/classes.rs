use std::collections::BTreeSet;

use crate::limits;
use crate::read::{Fault, ensure};

/// Each node's class, and the names of the classes.
pub(super) struct Classes {
    pub labels: Vec<Option<usize>>,
    pub names: Vec<String>,
    pub notes: Vec<String>,
}

impl Classes {
    /// Classes that are named by their numbers.
    ///
    /// A class's index is its number too, even if that leaves some empty, so that "class 1" has one meaning. Only
    /// numbers so far apart that most classes would be empty, such as years, are moved together.
    pub fn numbered(numbers: Vec<Option<usize>>) -> Result<Self, Fault> {
        let mut used = BTreeSet::new();
        for &number in numbers.iter().flatten() {
            used.insert(number);
            limits::CLASSES.check(used.len())?;
        }
        let all: Vec<usize> = match used.last() {
            Some(&largest) if largest <= 2 * used.len() => (0..=largest).collect(),
            _ => used.iter().copied().collect(),
        };
        let empty = all.iter().filter(|number| !used.contains(number));
        let notes = empty.map(|number| format!("No node has class {number}.")).collect();
        let labels = numbers.into_iter().map(|number| all.binary_search(&number?).ok()).collect();
        Ok(Self { labels, names: all.iter().map(usize::to_string).collect(), notes })
    }
}

/// A label from a numeric file, where a negative number or NaN stands for none.
pub(super) fn class_number(value: f64) -> Result<Option<usize>, Fault> {
    if value.is_nan() || value < 0.0 {
        return Ok(None);
    }
    ensure!(value as u32 as f64 == value, "holds {value}, which is not a class number");
    Ok(Some(value as usize))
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
