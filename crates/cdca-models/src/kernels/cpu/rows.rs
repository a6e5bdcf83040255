//! Kernels that take a dense matrix row by row.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use rayon::prelude::*;

use super::memory::written;
use super::vectors::{add_scaled, dot, update, vectorised};
use super::{MatrixView, TASK_COST, for_rows};

/// About as many values are added at a time. One row is too short to keep the CPU busy.
const RUN: usize = 256;

pub(super) fn dots(a: MatrixView<'_>, b: MatrixView<'_>, out: &mut [f32]) {
    for_rows(
        out,
        1,
        a.values.len(),
        #[inline(always)]
        |first, out| {
            for (row, out) in (first..).zip(out) {
                *out = dot(a.row(row), b.row(row));
            }
        },
    );
}

pub(super) fn scaled(x: MatrixView<'_>, factors: &[f32]) -> Vec<f32> {
    let fill = |out: &mut [MaybeUninit<f32>]| {
        for_rows(
            out,
            x.width,
            x.values.len(),
            #[inline(always)]
            |first, out| {
                let out = out.write_copy_of_slice(&x.values[first * x.width..][..out.len()]);
                for (out, &factor) in out.chunks_exact_mut(x.width).zip(&factors[first..]) {
                    update(out, |value| value * factor);
                }
            },
        );
    };
    // SAFETY: `for_rows` hands out every value, and `x` is copied over each.
    unsafe { written(x.values.len(), fill) }
}

/// The sum of rows of `width` values each.
pub(super) fn sum(rows: &[f32], width: usize) -> Vec<f32> {
    let run = width.max(1) * RUN.div_ceil(width.max(1));
    let task = run * (TASK_COST / run).max(RUN);
    if rows.len() > task {
        let parts: Vec<_> = rows.par_chunks(task).map(|part| sum(part, width)).collect();
        return sum_in_order(&parts.concat(), width);
    }
    if run == width { sum_in_order(rows, width) } else { sum_in_order(&sum_in_order(rows, run), width) }
}

/// The last row may be short.
fn sum_in_order(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks(width.max(1)) {
                add_scaled(&mut sums[..row.len()], 1.0, row);
            }
        },
    );
    sums
}
