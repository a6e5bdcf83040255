use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

use crate::io::cell::{MAY_BE_MISSING, MISSING, is_among, unescape_cell};
use crate::io::read::{Fault, ensure, shown};
use crate::limits;

/// Each node's class, and the names of the classes.
pub(super) struct NodeClasses {
    pub labels: Vec<Option<usize>>,
    pub names: Vec<String>,
    pub notes: Vec<String>,
}

impl NodeClasses {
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

    /// Classes from each node's label as text.
    pub fn from_names(names: Vec<String>) -> Result<Self, Fault> {
        let mut labels = TextLabels::default();
        names.iter().try_for_each(|name| labels.push(name, None))?;
        labels.finish()
    }
}

/// Collects labels as people write them.
#[derive(Default)]
pub(super) struct TextLabels {
    /// Each spelling, with its place in the order of appearance and its first line.
    spellings: BTreeMap<String, (usize, Option<u64>)>,
    nodes: Vec<usize>,
}

impl TextLabels {
    pub fn push(&mut self, label: &str, line: Option<u64>) -> Result<(), Fault> {
        if !self.spellings.contains_key(label) {
            let place = limits::CLASSES.check(self.spellings.len())?;
            self.spellings.insert(label.to_owned(), (place, line));
        }
        self.nodes.push(self.spellings[label].0);
        Ok(())
    }

    /// Whole numbers are [`NodeClasses::numbered`]. Names are sorted, so the order of the rows does not number them.
    pub fn finish(self) -> Result<NodeClasses, Fault> {
        let present = || self.spellings.iter().filter(|(text, _)| !is_among(text, MISSING));
        let certain = present().filter(|(text, _)| !is_among(text, MAY_BE_MISSING));
        let numbers: Option<Vec<_>> = certain.map(|(text, (place, _))| Some((*place, whole_number(text)?))).collect();
        let mut class_at = vec![None; self.spellings.len()];
        let of_nodes = |class_at: Vec<Option<usize>>| self.nodes.iter().map(|&place| class_at[place]).collect();

        // -1 and 1 alone are two classes, not one class and a gap.
        let are_signs = |numbers: &[(usize, i64)]| numbers.iter().all(|(_, number)| number.abs() == 1);
        if let Some(numbers) = numbers.as_ref().filter(|numbers| numbers.len() < 2 || !are_signs(numbers)) {
            numbers.iter().for_each(|&(place, number)| class_at[place] = number.try_into().ok());
            return NodeClasses::numbered(of_nodes(class_at));
        }
        if let Some((text, &(_, line))) = present().find(|(text, _)| is_among(text, MAY_BE_MISSING)) {
            let problem = format!("the label {text:?} may be a class or a gap: write '{text} or leave the cell empty");
            return Err(Fault::Invalid { line, problem });
        }
        let names = Vec::from_iter(BTreeSet::from_iter(present().map(|(text, _)| unescape_cell(text).to_owned())));
        for (text, &(place, _)) in present() {
            class_at[place] = names.binary_search_by(|name| name.as_str().cmp(unescape_cell(text))).ok();
        }
        let mut looks = BTreeMap::new();
        for (text, &(_, line)) in present() {
            if let Some((twin, twin_line)) = looks.insert(look_of(unescape_cell(text)), (text, line))
                && unescape_cell(twin) != unescape_cell(text)
            {
                let (text, twin) = (shown(text), shown(twin));
                let problem =
                    format!("the labels {twin} and {text} look like one class: spell them alike, or rename one");
                return Err(Fault::Invalid { line: line.max(twin_line), problem });
            }
        }
        Ok(NodeClasses { labels: of_nodes(class_at), names, notes: Vec::new() })
    }
}

/// What is left of a name without its case, Unicode form, spacing and closing full stop.
fn look_of(name: &str) -> String {
    let visible = name.trim_end_matches('.').nfkc().filter(|letter| !letter.is_whitespace() && !letter.is_control());
    visible.flat_map(char::to_lowercase).collect()
}

/// Reads `3`, and also `3.0`, which is how a table with gaps often comes out. `03` is a name.
pub(super) fn whole_number(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let number = whole.parse::<i64>().ok().filter(|number| number.to_string() == whole);
    number.filter(|_| matches!(fraction, "" | "0" | "00"))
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
