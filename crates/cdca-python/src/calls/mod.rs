//! One function for each function of the package. A result goes to Python as JSON, with the command's text in `text`.

mod data;
mod results;
mod runs;

use std::io;

use cdca_eval::Settings;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;

pub use self::data::{audit, load};
pub use self::results::{compare, report};
pub use self::runs::{run, sweep};
use crate::values::table_of;

/// Each of `layers` lies on those before it.
fn settings_of(layers: &[Bound<'_, PyDict>]) -> PyResult<Settings> {
    layers.iter().try_fold(Settings::default(), |settings, layer| Ok(settings.and(&table_of(layer)?.into())))
}

/// `json` as text, with what `print` writes under the key `text`.
fn with_text(mut json: Value, print: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut text = Vec::new();
    print(&mut text)?;
    json["text"] = String::from_utf8_lossy(&text).trim_end().into();
    Ok(json.to_string())
}
