//! NumPy arrays, made and read through NumPy's own functions, so that one wheel suits every version of it.

use bytemuck::Pod;
use cdca_graph::Matrix;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyTuple};

/// As torch aligns its own tensors. Some of its kernels add in another order if the alignment differs.
const ALIGNMENT: usize = 64;

/// A number that NumPy has a type for.
pub trait NumpyElement: Pod {
    const DTYPE: &str;
}

impl NumpyElement for f32 {
    const DTYPE: &str = "float32";
}

impl NumpyElement for i64 {
    const DTYPE: &str = "int64";
}

impl NumpyElement for u8 {
    const DTYPE: &str = "bool";
}

/// A new array of zeros that `fill` has written to. It is made in Python's memory, so nothing is copied twice.
pub fn array<'py, T: NumpyElement>(
    py: Python<'py>,
    shape: &[usize],
    fill: impl FnOnce(&mut [T]),
) -> PyResult<Bound<'py, PyAny>> {
    let count: usize = shape.iter().product();
    let bytes = count * size_of::<T>();
    let mut offset = 0;
    let buffer = PyByteArray::new_with(py, bytes + ALIGNMENT, |buffer| {
        offset = buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        fill(bytemuck::cast_slice_mut(&mut buffer[offset..][..bytes]));
        Ok(())
    })?;
    let flat = py.import("numpy")?.call_method1("frombuffer", (buffer, T::DTYPE, count, offset))?;
    flat.call_method1("reshape", (PyTuple::new(py, shape)?,))
}

/// A new array of `values`, in row-major order.
pub fn array_of<'py, T: NumpyElement>(
    py: Python<'py>,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> PyResult<Bound<'py, PyAny>> {
    array(py, shape, |slots| values.enumerate().for_each(|(at, value)| slots[at] = value))
}

/// Nodes as an `int64` array.
pub fn node_array<'py>(py: Python<'py>, nodes: &[usize]) -> PyResult<Bound<'py, PyAny>> {
    array_of(py, &[nodes.len()], nodes.iter().map(|&node| node as i64))
}

/// A copy of a `float32` array of two dimensions.
pub fn matrix_of(array: &Bound<'_, PyAny>) -> PyResult<Matrix> {
    let (rows, width) = array.getattr("shape")?.extract()?;
    let bytes = array.call_method0("tobytes")?.cast_into::<PyBytes>()?;
    let values = bytes.as_bytes().as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)).collect();
    Matrix::new(rows, width, values).map_err(|error| PyValueError::new_err(error.to_string()))
}
