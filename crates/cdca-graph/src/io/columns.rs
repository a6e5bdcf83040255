use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::io::read::{Fault, fault, shown};
use crate::nearest_name;

/// Which column of a user's graph holds the labels, and which are left out. Names match in any case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The column of `nodes.csv`, or the array of an npz file, that holds the classes. Empty means the usual one.
    pub label: String,
    /// The columns that are left out. Features without names go by their number, from 0.
    pub drop: Vec<String>,
}

impl Columns {
    /// The flag that leaves out `names` too, as it can be pasted into a shell.
    pub(crate) fn flag_to_drop<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> String {
        let list = Vec::from_iter(self.drop.iter().map(String::as_str).chain(names)).join(",");
        if list.chars().all(|letter| letter.is_alphanumeric() || "_-.,".contains(letter)) {
            return format!("--set columns.drop={list}");
        }
        let printable = list.replace(char::is_control, "?").replace('\'', r"'\''");
        format!("--set 'columns.drop={printable}'")
    }
}

/// The form in which the names of columns are compared.
pub(crate) fn column_key(name: &str) -> String {
    let lower = name.trim().to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfc().collect() }
}

/// The fault of a `setting` that names a column which is not among `known`.
pub(crate) fn no_such_column(setting: &str, name: &str, known: &[String]) -> Fault {
    let nearest = nearest_name(name, known.iter().map(String::as_str)).unwrap_or_default();
    fault!("has no column {}, which {setting} names: the nearest is {}", shown(name), shown(nearest))
}
