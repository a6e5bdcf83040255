//! Dense products. Those of a GNN are long and thin, so the long side is cut into tasks, whichever it is.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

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
/// A right operand with more values than this is too large for every task to read all of it.
const LARGE_OPERAND: usize = 1 << 18;

/// The three sides of a product, in the order of its sizes.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Rows,
    Sum,
    Columns,
}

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
        let side = self.side_to_cut();
        let (length, slice) = (self.sizes[side as usize], self.slice_of(side));
        let tasks = length.div_ceil(slice);
        // Each slice of a sum has a whole output of its own.
        let outputs = if side == Side::Sum { tasks } else { 1 };
        let fill = |out: &mut [MaybeUninit<f32>]| {
            if cfg!(target_vendor = "apple") {
                // With a feature that another crate may turn on, `gemm` reads the output there all the same.
                out.fill(MaybeUninit::new(0.0));
            }
            // Slices of columns interleave, so the tasks share a pointer.
            let out = AtomicPtr::new(out.as_mut_ptr().cast::<f32>());
            (0..tasks).into_par_iter().for_each(|task| {
                let mut block = self.sizes.map(|size| 0..size);
                block[side as usize] = task * slice..length.min((task + 1) * slice);
                let output = out.load(Ordering::Relaxed).wrapping_add(task % outputs * rows * columns);
                // SAFETY: `output` is one of `outputs` whole matrices, and tasks that share one have other blocks.
                unsafe { self.write_block(block, output) }
            });
        };
        // SAFETY: the tasks' blocks cover every output.
        let parts = unsafe { written(outputs * rows * columns, fill) };
        if outputs > 1 { rows::sum(&parts, rows * columns) } else { parts }
    }

    fn side_to_cut(&self) -> Side {
        let [rows, inner, columns] = self.sizes;
        if inner > 8 * rows {
            Side::Sum
        } else if columns > 8 * rows && inner * columns > LARGE_OPERAND {
            Side::Columns
        } else {
            Side::Rows
        }
    }

    /// How much of `side` each task takes.
    fn slice_of(&self, side: Side) -> usize {
        let ([rows, inner, columns], length) = (self.sizes, self.sizes[side as usize]);
        // What a task has to itself should be large beside the output or operand that each has in full.
        let shortest = if side == Side::Rows { SHORTEST_SLICE } else { SHORTEST_SLICE.max(4 * rows) };
        let tasks = (rows * inner * columns / TASK_COST).min(length / shortest).clamp(1, MOST_TASKS);
        // An even share for two, four or eight threads.
        length.div_ceil(1 << tasks.ilog2())
    }

    /// `output[rows, columns] = a[rows, inner] · b[inner, columns]`.
    ///
    /// # Safety
    /// `output` must have room for the whole product, and nothing else may use this block of it meanwhile.
    unsafe fn write_block(&self, [rows, inner, columns]: [Range<usize>; 3], output: *mut f32) {
        assert!(rows.end <= self.sizes[0] && inner.end <= self.sizes[1] && columns.end <= self.sizes[2]);
        let a = &self.a[rows.start * self.a_strides[0] + inner.start * self.a_strides[1]..];
        let b = &self.b[inner.start * self.b_strides[0] + columns.start * self.b_strides[1]..];
        let width = self.sizes[2];
        let [[a_row, a_column], [b_row, b_column]] = [self.a_strides, self.b_strides].map(|s| s.map(|s| s as isize));
        // SAFETY: `new` checked that the operands have the sizes that their strides walk over, and the assertion
        // above keeps this block inside them and `output`, which `gemm` is told not to read.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                rows.len(), columns.len(), inner.len(),
                output.add(rows.start * width + columns.start), 1, width as isize, false,
                a.as_ptr(), a_column, a_row,
                b.as_ptr(), b_column, b_row,
                0.0, 1.0, false, false, false, gemm::Parallelism::None,
            );
        };
    }
}
