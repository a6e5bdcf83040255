use serde::{Deserialize, Serialize};

/// Which columns of a user's table are the label, and which are left out. Names match in any case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The column that holds the classes. If this is empty, it is the one called `label`.
    pub label: String,
    /// The columns that are not read.
    pub drop: Vec<String>,
}
