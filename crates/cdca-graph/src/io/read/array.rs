//! NumPy's arrays and SciPy's CSR matrices, whether they come from a `.npy` file or a pickle.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use crate::io::read::feature_rows::FeatureCollector;
use crate::io::read::{Fault, ensure, fault};
use crate::memory::{ensure_fits, grow};
use crate::{Csr, Features, Matrix, limits};

/// The first bytes of a `.npy` file.
pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const WHAT: &str = "an array";
const BLOCK: usize = 1 << 14;

/// An array whose values are still to be read.
pub(super) struct Array<R> {
    pub shape: Vec<usize>,
    dtype: TypeStr,
    by_column: bool,
    len: usize,
    item_bytes: usize,
    data: R,
}

impl<R: Read> Array<R> {
    /// `data` holds at most `bytes` bytes.
    pub fn new(dtype: TypeStr, shape: Vec<usize>, fortran: bool, data: R, bytes: u64) -> Result<Self, Fault> {
        ensure!(
            !dtype.uses_pickled_array(),
            "is a pickled Python object, which is never loaded because it could run code: save it as plain arrays"
        );
        ensure!(shape.len() <= 2, "has {} dimensions, but at most 2 make sense here", shape.len());
        let len = shape.iter().fold(1usize, |len, &side| len.saturating_mul(side));
        let item_bytes = limits::LINE_BYTES.check(dtype.num_bytes().unwrap_or(usize::MAX))?;
        ensure!(item_bytes > 0, "has values of no size");
        let needed = (len as u64).saturating_mul(item_bytes as u64);
        limits::check_unpacked(needed)?;
        ensure!(needed <= bytes, "is truncated: shape {shape:?} needs {needed} bytes, and there are {bytes}");
        let by_column = fortran && shape.len() == 2;
        Ok(Self { shape, dtype, by_column, len, item_bytes, data })
    }

    /// Reads the header of a `.npy` file of `bytes` bytes.
    pub fn from_npy(mut file: R, bytes: u64) -> Result<Self, Fault> {
        let (parsed, header_bytes) = read_header(&mut file)?;
        let DType::Plain(dtype) = parsed.dtype() else { return Err(fault!("is not a plain array")) };
        let shape = parsed.shape().iter().map(|&side| usize::try_from(side).unwrap_or(usize::MAX)).collect();
        Self::new(dtype, shape, parsed.order() == Order::Fortran, file, bytes.saturating_sub(header_bytes))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_text(&self) -> bool {
        matches!(self.dtype.type_char(), TypeChar::UnicodeStr | TypeChar::ByteStr)
    }

    pub fn is_boolean(&self) -> bool {
        self.dtype.type_char() == TypeChar::Bool
    }

    /// The numbers of rows and columns.
    pub fn sides(&self) -> Result<(usize, usize), Fault> {
        ensure!(self.shape.len() == 2, "has shape {:?}, but must be a matrix", self.shape);
        Ok((self.shape[0], self.shape[1]))
    }

    /// Calls `visit` on the bytes of `items` values at a time.
    fn blocks(&mut self, items: usize, mut visit: impl FnMut(&mut [u8]) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut block = Vec::new();
        for start in (0..self.len).step_by(items) {
            block.resize(items.min(self.len - start) * self.item_bytes, 0);
            self.data.read_exact(&mut block)?;
            visit(&mut block)?;
        }
        // An archive compares its checksum on reaching the end.
        ensure!(self.data.read(&mut [0])? == 0, "holds more data than its shape {:?} needs", self.shape);
        Ok(())
    }

    /// Calls `visit` on `items` numbers at a time, in the order of the file.
    fn scan(&mut self, items: usize, mut visit: impl FnMut(&[f64]) -> Result<(), Fault>) -> Result<(), Fault> {
        macro_rules! decoder {
            ($type:ty) => {
                |bytes, out| out.extend(bytes.as_chunks().0.iter().map(|&item| <$type>::from_le_bytes(item) as f64))
            };
        }
        let decode: fn(&[u8], &mut Vec<f64>) = match (self.dtype.type_char(), self.item_bytes) {
            (TypeChar::Float, 4) => decoder!(f32),
            (TypeChar::Float, 8) => decoder!(f64),
            (TypeChar::Int, 1) => decoder!(i8),
            (TypeChar::Int, 2) => decoder!(i16),
            (TypeChar::Int, 4) => decoder!(i32),
            (TypeChar::Int, 8) => decoder!(i64),
            (TypeChar::Uint | TypeChar::Bool, 1) => decoder!(u8),
            (TypeChar::Uint, 2) => decoder!(u16),
            (TypeChar::Uint, 4) => decoder!(u32),
            (TypeChar::Uint, 8) => decoder!(u64),
            _ => return Err(fault!("has type {}: save it as integers, float32 or float64", self.dtype)),
        };
        let (size, is_big_endian, mut numbers) = (self.item_bytes, self.dtype.endianness() == Endianness::Big, vec![]);
        self.blocks(items, |bytes| {
            if is_big_endian {
                bytes.chunks_mut(size).for_each(<[u8]>::reverse);
            }
            numbers.clear();
            decode(bytes, &mut numbers);
            visit(&numbers)
        })
    }

    /// All numbers, row by row.
    pub fn numbers<T: Copy>(mut self, convert: impl Fn(f64) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let (len, mut values) = (self.len, Vec::new());
        ensure_fits(len as u64 * size_of::<T>() as u64 * if self.by_column { 2 } else { 1 }, WHAT)?;
        self.scan(BLOCK, |numbers| {
            grow(&mut values, numbers.len(), len, WHAT)?;
            numbers.iter().try_for_each(|&number| convert(number).map(|value| values.push(value)))
        })?;
        Ok(if self.by_column { transposed(&values, self.shape[1]) } else { values })
    }

    pub fn floats(self) -> Result<Vec<f32>, Fault> {
        self.numbers(|number| Ok(number as f32))
    }

    pub fn indices(self) -> Result<Vec<u32>, Fault> {
        self.numbers(|number| {
            ensure!(number as u32 as f64 == number, "holds {number}, which is not an index from 0 to {}", u32::MAX);
            Ok(number as u32)
        })
    }

    /// A matrix with one row per node.
    pub fn features(mut self) -> Result<Features, Fault> {
        let (nodes, width) = self.sides()?;
        let mut rows = FeatureCollector::new(width, nodes)?;
        if self.by_column {
            limits::FEATURE_VALUES.check(self.len)?;
            return Ok(Matrix::new(nodes, width, self.floats()?)?.into());
        }
        let narrowed = |numbers: &[f64]| Vec::from_iter(numbers.iter().map(|&number| number as f32));
        self.scan(BLOCK.next_multiple_of(width), |numbers| rows.extend(&narrowed(numbers)))?;
        rows.finish()
    }

    /// A list of names. Whole numbers count as names too.
    pub fn names(mut self) -> Result<Vec<String>, Fault> {
        ensure_fits(self.len as u64 * 64, WHAT)?;
        if !self.is_text() {
            let exact = |number: f64| {
                ensure!(number.abs() < 2f64.powi(53), "holds {number}: save names this large as text");
                Ok(number)
            };
            return Ok(self.numbers(exact)?.iter().map(f64::to_string).collect());
        }
        let is_utf32 = self.dtype.type_char() == TypeChar::UnicodeStr;
        let code = if self.dtype.endianness() == Endianness::Big { u32::from_be_bytes } else { u32::from_le_bytes };
        let mut names = Vec::new();
        self.blocks(1, |bytes| {
            let name: Option<String> = match is_utf32 {
                true => bytes.as_chunks().0.iter().map(|&letter| char::from_u32(code(letter))).collect(),
                false => String::from_utf8(bytes.to_vec()).ok(),
            };
            names.push(name.ok_or_else(|| fault!("holds text that is not Unicode"))?.trim_end_matches('\0').to_owned());
            Ok(())
        })?;
        Ok(names)
    }
}

/// The header of a `.npy` file, and its length.
fn read_header(file: &mut impl Read) -> Result<(NpyHeader, u64), Fault> {
    // npyz allocates whatever length the header claims and recurses into its brackets, so both are bounded first.
    let mut header = vec![0; 12];
    file.read_exact(&mut header)?;
    ensure!(header.starts_with(MAGIC), "is not a NumPy array");
    let length_field = &header[8..if header[6] == 1 { 10 } else { 12 }];
    let length = length_field.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    ensure!((4..=1024).contains(&length), "has a header of {length} bytes, which no plain array has");
    let start = 8 + length_field.len();
    header.resize(start + length, 0);
    file.read_exact(&mut header[12..])?;
    let brackets = header[start..].iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= 2, "is not a plain array of numbers or text");
    let parsed = NpyHeader::from_reader(header.as_slice()).map_err(|_| fault!("has a damaged header"))?;
    Ok((parsed, header.len() as u64))
}

/// Whether a `.npy` file holds Python objects.
pub(super) fn is_pickled(mut file: impl Read) -> bool {
    read_header(&mut file)
        .is_ok_and(|(header, _)| matches!(header.dtype(), DType::Plain(dtype) if dtype.uses_pickled_array()))
}

/// The transpose of a row-major matrix with `rows` rows.
pub(super) fn transposed<T: Copy>(values: &[T], rows: usize) -> Vec<T> {
    let width = values.len().checked_div(rows).unwrap_or(0);
    (0..values.len()).map(|at| values[at % rows * width + at / rows]).collect()
}

/// Checks and joins the arrays of a SciPy CSR matrix.
pub(super) fn csr(shape: &[u32], indptr: Vec<u32>, indices: Vec<u32>, data: Vec<f32>) -> Result<Csr, Fault> {
    let &[rows, width] = shape else { return Err(fault!("has a shape of {} numbers, not 2", shape.len())) };
    let rows = limits::NODES.check(rows as usize)?;
    ensure!(indptr.len() == rows + 1, "has {rows} rows, so indptr needs {} entries, not {}", rows + 1, indptr.len());
    Csr::from_parts(width as usize, indptr, indices, data)
        .ok_or_else(|| fault!("is not a CSR matrix: its indptr, indices, data and shape do not fit together"))
}
