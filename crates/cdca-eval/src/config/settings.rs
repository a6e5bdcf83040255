use std::collections::BTreeMap;
use std::path::Path;

use cdca_graph::{LoadError, whole_number};
use toml::{Table, Value};

use crate::{Config, EvalError};

/// The keys that a user has set, by their dotted names. Later values replace earlier ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings(BTreeMap<String, Value>);

impl Settings {
    /// Reads a TOML file.
    pub fn from_file(path: &Path) -> Result<Self, EvalError> {
        parse_toml_file(path, |table| Ok(table.into()))
    }

    /// Reads TOML text.
    pub fn from_toml(text: &str) -> Result<Self, EvalError> {
        Ok(parse_toml(text)?.into())
    }

    /// Sets one key. `attack`, `defense` and `victim` are short for their `name`, and `split` for its `preset`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        match (key, value.into()) {
            (_, Value::Table(table)) => {
                table.into_iter().for_each(|(inner, value)| _ = self.set(&format!("{key}.{inner}"), value))
            }
            ("attack" | "defense" | "victim", value) => _ = self.0.insert(format!("{key}.name"), value),
            ("split", value) => _ = self.0.insert("split.preset".into(), value),
            (_, value) => _ = self.0.insert(key.into(), value),
        }
        self
    }

    /// Sets one key from `KEY=VALUE`. Text needs no quotes.
    pub fn assign(&mut self, assignment: &str) -> Result<&mut Self, EvalError> {
        let (key, text) =
            assignment.split_once('=').ok_or_else(|| syntax(format!("`{assignment}` is not KEY=VALUE")))?;
        let (key, text) = (key.trim(), text.trim());
        let value = match text.parse() {
            Ok(quoted @ Value::String(_)) => quoted,
            Ok(list @ Value::Array(_)) if key != "dataset" => list,
            // A path, a column or a class may look like any kind of value.
            _ if key == "dataset" || key.starts_with("columns.") => text.into(),
            _ if key == "attack.target_class" => whole_number(text).map_or_else(|| text.into(), Value::from),
            Ok(value) => value,
            Err(_) => text.parse::<f64>().map_or_else(|_| text.into(), Value::from),
        };
        Ok(self.set(key, value))
    }

    /// These settings with `later` laid over them.
    pub fn and(&self, later: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(later.0.clone()).collect())
    }

    /// Every key with its value, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Every key of `config`.
    pub fn of(config: &Config) -> Result<Self, EvalError> {
        Ok(Table::try_from(config).map_err(syntax)?.into())
    }

    /// The value of one key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// The keys of `table`, each with `prefix` in front, such as `defense.prune.`.
    pub(crate) fn under(prefix: &str, table: Table) -> Self {
        let mut settings = Self::default();
        table.into_iter().for_each(|(key, value)| _ = settings.set(&format!("{prefix}{key}"), value));
        settings
    }

    /// These keys alone, with the values of `later` where it has one.
    pub(crate) fn overridden_by(&self, later: &Self) -> Self {
        let value = |key: &String, own: &Value| later.get(key).map_or_else(|| own.clone(), |typed| like(own, typed));
        Self(self.0.iter().map(|(key, own)| (key.clone(), value(key, own))).collect())
    }

    /// The keys that start with `prefix`, as nested tables without it.
    pub(crate) fn table(&self, prefix: &str) -> Result<Table, EvalError> {
        let mut nested = Table::new();
        for (key, value) in self.iter().filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value))) {
            let (path, name) = key.rsplit_once('.').unwrap_or(("", key));
            let mut table = &mut nested;
            for part in path.split_terminator('.') {
                let inner = table.entry(part).or_insert_with(|| Table::new().into()).as_table_mut();
                table = inner.ok_or_else(|| syntax(format!("`{prefix}{path}` is not a table")))?;
            }
            table.insert(name.into(), value.clone());
        }
        Ok(nested)
    }
}

/// `typed` as the type of `default`, where it stands for one: 2 for 2.0, and `a,b` for a list.
pub(super) fn like(default: &Value, typed: &Value) -> Value {
    match (default, typed) {
        (Value::Float(_), &Value::Integer(number)) => Value::Float(number as f64),
        (Value::Array(_), Value::String(text)) => text.split_terminator(',').map(str::trim).collect::<Vec<_>>().into(),
        _ => typed.clone(),
    }
}

impl From<Table> for Settings {
    fn from(table: Table) -> Self {
        Self::under("", table)
    }
}

pub(crate) fn parse_toml(text: &str) -> Result<Table, EvalError> {
    text.parse().map_err(syntax)
}

/// Reads a TOML file into `interpret`. Any error names the file.
pub(crate) fn parse_toml_file<T>(
    path: &Path,
    interpret: impl FnOnce(Table) -> Result<T, EvalError>,
) -> Result<T, EvalError> {
    let text = std::fs::read_to_string(path).map_err(|cause| LoadError::Unreadable { path: path.into(), cause })?;
    parse_toml(&text).and_then(interpret).map_err(|error| EvalError::invalid(path, error))
}

fn syntax(error: impl ToString) -> EvalError {
    EvalError::Syntax(error.to_string().trim_end().into())
}
