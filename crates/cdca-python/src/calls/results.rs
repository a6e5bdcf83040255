//! The calls that read stored results. Their options come as JSON.

use std::path::PathBuf;

use cdca_cli::text::print_comparison;
use cdca_eval::store;
use cdca_report::Report;
use pyo3::prelude::*;

use super::with_text;
use crate::failure::CallFailure;
use crate::session::Session;

/// Returns the page's path.
#[pyfunction]
pub fn report(watcher: &Bound<'_, PyAny>, folders: Vec<PathBuf>, out: PathBuf, options: String) -> PyResult<PathBuf> {
    Session::run(watcher, move |_| {
        let options = serde_json::from_str(&options).and_then(serde_json::from_value).map_err(bad_options)?;
        Ok(Report::with_options(&store::read(&folders)?, &options)?.write(&out)?)
    })
}

#[pyfunction]
pub fn compare(watcher: &Bound<'_, PyAny>, folders: Vec<PathBuf>, options: String) -> PyResult<String> {
    Session::run(watcher, move |_| {
        let options = serde_json::from_str(&options).and_then(serde_json::from_value).map_err(bad_options)?;
        let differences = cdca_report::compare(&store::read(&folders)?, &options)?;
        Ok(with_text(serde_json::to_value(&differences)?, |text| print_comparison(&differences, text))?)
    })
}

/// Read from a value, and not from text, the error names no line and column.
fn bad_options(error: serde_json::Error) -> CallFailure {
    CallFailure::Input(format!("in the options: {error}"))
}
