//! Dense products. Those of a GNN are long and thin, so the long side is cut into tasks even when it is the summed one.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use rayon::prelude::*;

use super::memory::written;
use super::{MatrixView, rows};
use crate::kernels::product_layout;
use crate::ops::Transposed;

/// Multiply-adds that are worth a task of their own.
const TASK_COST: usize = 1 << 21;
/// Thinner slices of the long side cost more in set-up than a thread gains.
const SHORTEST_SLICE: usize = 64;
const MOST_TASKS: usize = 32;
/// `gemm` is at its best when an output row is a multiple of this many values long.
const VECTOR_PAIR: usize = 32;

pub(super) fn product(a: MatrixView<'_>, b: MatrixView<'_>, transposed: Transposed) -> Vec<f32> {
    // A weight gradient is small, so it is computed the way round that fills the vectors better, and then turned.
    let is_weight_gradient = transposed == Transposed::Left && a.rows > 8 * a.width.max(b.width);
    let padded = |across: usize, along: usize| (across * along.next_multiple_of(VECTOR_PAIR), across);
    if is_weight_gradient && padded(b.width, a.width) < padded(a.width, b.width) {
        let turned = Product::new(b, a, transposed).compute();
        return transpose(MatrixView { values: &turned, rows: b.width, width: a.width });
    }
    // Otherwise each task would turn `b` for itself.
    if transposed == Transposed::Right && a.rows >= 8 * a.width {
        let turned = MatrixView { values: &transpose(b), rows: b.width, width: b.rows };
        return Product::new(a, turned, Transposed::Neither).compute();
    }
    Product::new(a, b, transposed).compute()
}

fn transpose(x: MatrixView<'_>) -> Vec<f32> {
    let mut turned = Vec::with_capacity(x.values.len());
    for column in 0..x.width {
        turned.extend(x.values.chunks_exact(x.width).map(|row| row[column]));
    }
    turned
}

struct Product<'a> {
    a: &'a [f32],
    b: &'a [f32],
    /// Rows, summed length, columns.
    sizes: [usize; 3],
    a_strides: [usize; 2],
    b_strides: [usize; 2],
}

impl<'a> Product<'a> {
    fn new(a: MatrixView<'a>, b: MatrixView<'a>, transposed: Transposed) -> Self {
        let (sizes, a_strides, b_strides) = product_layout([a.rows, a.width], [b.rows, b.width], transposed);
        assert!(a.values.len() == sizes[0] * sizes[1] && b.values.len() == sizes[1] * sizes[2]);
        Self { a: a.values, b: b.values, sizes, a_strides, b_strides }
    }

    fn compute(&self) -> Vec<f32> {
        let [rows, inner, columns] = self.sizes;
        if rows * inner * columns == 0 {
            return vec![0.0; rows * columns];
        }
        let split_sum = inner > 8 * rows;
        let long = if split_sum { inner } else { rows };
        // Each slice of a sum has a whole output of its own, which should be small beside what the slice reads.
        let shortest = if split_sum { SHORTEST_SLICE.max(4 * rows) } else { SHORTEST_SLICE };
        let tasks = (rows * inner * columns / TASK_COST).min(long / shortest).clamp(1, MOST_TASKS);
        // An even share for two, four or eight threads.
        let slice = long.div_ceil(1 << tasks.ilog2());
        let span = |task: usize| task * slice..long.min((task + 1) * slice);
        let (chunk, count) = if split_sum {
            (rows * columns, long.div_ceil(slice) * rows * columns)
        } else {
            (slice * columns, rows * columns)
        };
        let fill = |out: &mut [MaybeUninit<f32>]| {
            out.par_chunks_mut(chunk).enumerate().for_each(|(task, out)| match split_sum {
                true => self.block(0..rows, span(task), out),
                false => self.block(span(task), 0..inner, out),
            });
        };
        // SAFETY: `block` writes all of each chunk.
        let blocks = unsafe { written(count, fill) };
        if count > rows * columns { rows::sum(&blocks, rows * columns) } else { blocks }
    }

    /// `out = a[rows, inner] · b[inner, ..]`.
    fn block(&self, rows: Range<usize>, inner: Range<usize>, out: &mut [MaybeUninit<f32>]) {
        let columns = self.sizes[2];
        assert!(rows.end <= self.sizes[0] && inner.end <= self.sizes[1] && out.len() == rows.len() * columns);
        let a = &self.a[rows.start * self.a_strides[0] + inner.start * self.a_strides[1]..];
        let b = &self.b[inner.start * self.b_strides[0]..];
        if cfg!(target_vendor = "apple") {
            // With a feature that another crate may turn on, `gemm` reads the output there all the same.
            out.fill(MaybeUninit::new(0.0));
        }
        let [[a_row, a_column], [b_row, b_column]] = [self.a_strides, self.b_strides].map(|s| s.map(|s| s as isize));
        // SAFETY: `new` checked that the operands have the sizes that their strides walk over, and the assertion
        // above keeps this block inside them and `out`, which `gemm` is told not to read.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                rows.len(), columns, inner.len(),
                out.as_mut_ptr().cast(), 1, columns as isize, false,
                a.as_ptr(), a_column, a_row,
                b.as_ptr(), b_column, b_row,
                0.0, 1.0, false, false, false, gemm::Parallelism::None,
            );
        };
    }
}
