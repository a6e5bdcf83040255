//! Errors on their way between Rust and Python.

use std::sync::Arc;
use std::{fmt, io};

use cdca_attack::AttackError;
use cdca_eval::EvalError;
use cdca_graph::LoadError;
use cdca_models::ModelError;
use cdca_report::ReportError;
use pyo3::prelude::*;

mod exceptions {
    pyo3::import_exception!(cdca._errors, Error);
    pyo3::import_exception!(cdca._errors, InputError);
}

/// Why a call from Python failed.
#[derive(Debug)]
pub enum CallFailure {
    /// The command would exit with 2.
    Input(String),
    /// It would exit with 1.
    Other(String),
    /// A Python method raised this.
    Raised(Arc<PyErr>),
}

impl CallFailure {
    pub fn into_exception(self, py: Python<'_>) -> PyErr {
        match self {
            Self::Input(message) => exceptions::InputError::new_err(message),
            Self::Other(message) => exceptions::Error::new_err(message),
            Self::Raised(error) => error.clone_ref(py),
        }
    }

    fn new(is_bad_input: bool, error: impl ToString) -> Self {
        if is_bad_input { Self::Input(error.to_string()) } else { Self::Other(error.to_string()) }
    }
}

impl From<EvalError> for CallFailure {
    fn from(error: EvalError) -> Self {
        if let EvalError::Model(cause) | EvalError::Attack(AttackError::Model(cause)) = &error
            && let ModelError::Foreign(foreign) = cause
            && let Some(MethodException { error, .. }) = foreign.0.downcast_ref()
        {
            return Self::Raised(error.clone());
        }
        Self::new(error.is_bad_input(), error)
    }
}

impl From<LoadError> for CallFailure {
    fn from(error: LoadError) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

impl From<ReportError> for CallFailure {
    fn from(error: ReportError) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

impl From<io::Error> for CallFailure {
    fn from(error: io::Error) -> Self {
        Self::new(false, error)
    }
}

impl From<serde_json::Error> for CallFailure {
    fn from(error: serde_json::Error) -> Self {
        Self::new(false, error)
    }
}

/// The exception of a Python method, with a text that can be shown and stored without the GIL.
#[derive(Debug)]
pub struct MethodException {
    text: String,
    error: Arc<PyErr>,
}

impl MethodException {
    /// The text is the exception on one line, and then its traceback.
    pub fn new(py: Python<'_>, method: &str, error: PyErr) -> PyResult<Self> {
        let traceback =
            py.import("traceback")?.call_method1("format_exception", (error.clone_ref(py).into_value(py),))?;
        let traceback = traceback.extract::<Vec<String>>()?.concat();
        let summary = error.to_string();
        let text = format!("{method} raised {}\n{}", summary.lines().next().unwrap_or_default(), traceback.trim_end());
        Ok(Self { text, error: Arc::new(error) })
    }
}

impl fmt::Display for MethodException {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::error::Error for MethodException {}
