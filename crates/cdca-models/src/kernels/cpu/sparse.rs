//! The product of a sparse matrix and a dense one.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use cdca_graph::Csr;

use super::memory::{prefetch, written};
use super::vectors::{add_scaled, vectorised};
use super::{MatrixView, for_rows, rows};
use crate::Sparse;

/// What starting a row costs, in entries.
const ROW_COST: usize = 2;
/// The values of a dense operand that stay in a core's own cache.
const CACHED_VALUES: usize = 1 << 15;
/// The fewest entries that a piece of a row should have.
const SHORTEST_PIECE: usize = 64;
/// A row of a dense operand that is not cached is asked for this many entries before it is needed.
const ROWS_AHEAD: usize = 32;
/// A long row is read in runs of so many entries, and each asks for those that lie `ENTRIES_AHEAD` further on.
const RUN: usize = 64;
const ENTRIES_AHEAD: usize = 256;
/// A row of the dense operand with more values than this counts as long.
const LONG_ROW: usize = 256;

// What a product asks for ahead of time: nothing, the rows of a large dense operand, or its own stream of entries.
const PREFETCH_NOTHING: u8 = 0;
const PREFETCH_ROWS: u8 = 1;
const PREFETCH_ENTRIES: u8 = 2;

/// `matrix · x`.
pub(super) fn product(matrix: &Sparse, x: MatrixView<'_>) -> Vec<f32> {
    // In a weight gradient every row runs through all of a large `x`. The same piece of every row reads about the
    // same rows of `x`, which then stay in the cache.
    let csr = matrix.csr();
    let pieces = (x.values.len() / CACHED_VALUES).min(matrix.entries() / (SHORTEST_PIECE * csr.rows()).max(1));
    if pieces > 1 {
        let cut = matrix.in_pieces(pieces);
        let of_pieces = SparseProduct::new(&cut, cut.values(), x).compute::<PREFETCH_ENTRIES>();
        return rows::sum(&of_pieces, csr.rows() * x.width);
    }
    product_with_values(csr, csr.values(), x)
}

/// The same, with `values` in place of the matrix's own.
pub(super) fn product_with_values(matrix: &Csr, values: &[f32], x: MatrixView<'_>) -> Vec<f32> {
    let product = SparseProduct::new(matrix, values, x);
    if x.values.len() > 8 * CACHED_VALUES && x.width <= LONG_ROW {
        product.compute::<PREFETCH_ROWS>()
    } else if values.len() > matrix.rows() * RUN / 4 {
        product.compute::<PREFETCH_ENTRIES>()
    } else {
        product.compute::<PREFETCH_NOTHING>()
    }
}

/// Adds that product to `sums`. It is meant for a matrix in which most rows are empty.
pub(super) fn add_product(matrix: &Csr, values: &[f32], x: MatrixView<'_>, sums: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (row, &[start, end]) in matrix.offsets().array_windows().enumerate() {
                let span = start as usize..end as usize;
                for (&column, &value) in matrix.columns()[span.clone()].iter().zip(&values[span]) {
                    add_scaled(&mut sums[row * x.width..][..x.width], value, x.row(column as usize));
                }
            }
        },
    );
}

#[derive(Clone, Copy)]
struct SparseProduct<'a> {
    offsets: &'a [u32],
    columns: &'a [u32],
    values: &'a [f32],
    x: MatrixView<'a>,
}

impl<'a> SparseProduct<'a> {
    fn new(matrix: &'a Csr, values: &'a [f32], x: MatrixView<'a>) -> Self {
        assert!(matrix.width() == x.rows && x.values.len() == x.rows * x.width);
        Self { offsets: matrix.offsets(), columns: matrix.columns(), values, x }
    }

    fn compute<const PREFETCH: u8>(self) -> Vec<f32> {
        let (rows, width) = (self.offsets.len() - 1, self.x.width);
        let fill = |out: &mut [MaybeUninit<f32>]| {
            for_rows(
                out,
                width,
                (self.values.len() + ROW_COST * rows) * width.max(8),
                #[inline(always)]
                |first, out: &mut [_]| {
                    // Long rows go one at a time, so that memory is read in order.
                    let together = if width > LONG_ROW { 1 } else { rows };
                    for (first, out) in (first..).zip(out.chunks_mut(together * width)) {
                        self.rows::<PREFETCH>(first, out);
                    }
                },
            );
        };
        // SAFETY: `for_rows` hands out every row, and the tiles of `rows` cover every column.
        unsafe { written(rows * width, fill) }
    }

    /// Writes the rows from `first` on.
    #[inline(always)]
    fn rows<const PREFETCH: u8>(self, first: usize, out: &mut [MaybeUninit<f32>]) {
        let mut column = 0;
        // A tile of fixed width keeps its sums in registers.
        macro_rules! tiles {
            ($($width:literal)*) => {$(
                while self.x.width - column >= $width {
                    self.tile::<$width, PREFETCH>(first, column, out);
                    column += $width;
                }
            )*};
        }
        tiles!(64 40 32 16 8 7 6 5 4 3 2 1);
    }

    /// The same for the columns `column..column + WIDTH`.
    #[inline(always)]
    fn tile<const WIDTH: usize, const PREFETCH: u8>(self, first: usize, column: usize, out: &mut [MaybeUninit<f32>]) {
        let x = self.x;
        let source = |row: u32| x.values.as_ptr().wrapping_add(row as usize * x.width + column).cast::<[f32; WIDTH]>();
        for (out, &[start, end]) in out.chunks_exact_mut(x.width).zip(self.offsets[first..].array_windows()) {
            let (mut start, end, mut sums) = (start as usize, end as usize, [0.0; WIDTH]);
            while start < end {
                let run = start..if PREFETCH == PREFETCH_ENTRIES { end.min(start + RUN) } else { end };
                if PREFETCH == PREFETCH_ENTRIES {
                    prefetch(self.columns.as_ptr().wrapping_add(start + ENTRIES_AHEAD).cast::<[u32; RUN]>());
                    prefetch(self.values.as_ptr().wrapping_add(start + ENTRIES_AHEAD).cast::<[f32; RUN]>());
                }
                start = run.end;
                let entries = self.columns[run.clone()].iter().zip(&self.values[run.clone()]);
                for ((&row, &value), entry) in entries.zip(run) {
                    if PREFETCH == PREFETCH_ROWS
                        && let Some(&later) = self.columns.get(entry + ROWS_AHEAD)
                    {
                        prefetch(source(later));
                    }
                    // SAFETY: a `Csr` holds only columns below its width, which `new` checked to be `x.rows`, and
                    // `rows` calls this with `column + WIDTH <= x.width`.
                    let source = unsafe { &*source(row) };
                    for lane in 0..WIDTH {
                        sums[lane] += value * source[lane];
                    }
                }
            }
            out[column..column + WIDTH].write_copy_of_slice(&sums);
        }
    }
}
