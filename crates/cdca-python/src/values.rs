//! Settings as Python objects and as TOML values.

use cdca_models::toml::{Table, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyList, PyString};

/// A table of booleans, numbers, strings, lists and dictionaries. The Python half has checked that it has no others.
pub fn table_of(dictionary: &Bound<'_, PyDict>) -> PyResult<Table> {
    dictionary.iter().map(|(key, value)| Ok((key.extract()?, value_of(&value)?))).collect()
}

fn value_of(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if let Ok(dictionary) = object.cast::<PyDict>() {
        Value::Table(table_of(dictionary)?)
    } else if let Ok(list) = object.cast::<PyList>() {
        Value::Array(list.iter().map(|item| value_of(&item)).collect::<PyResult<_>>()?)
    } else if object.is_instance_of::<PyBool>() {
        Value::Boolean(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::String(object.extract()?)
    } else {
        Value::Integer(object.extract()?)
    })
}

pub fn dictionary_of<'py>(py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyDict>> {
    let dictionary = PyDict::new(py);
    table.iter().try_for_each(|(key, value)| dictionary.set_item(key, object_of(py, value)?))?;
    Ok(dictionary)
}

fn object_of<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::String(text) => text.into_bound_py_any(py),
        Value::Integer(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Boolean(truth) => truth.into_bound_py_any(py),
        Value::Datetime(time) => time.to_string().into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| object_of(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Table(table) => dictionary_of(py, table)?.into_bound_py_any(py),
    }
}
